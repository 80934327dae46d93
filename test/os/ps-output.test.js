import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { folderKey } from '../../src/status/folder-key.ts';
import { joinPaths } from '../../src/os/join-paths.ts';
import { decodePs, parseLsof, parsePs } from '../../src/os/ps-output.ts';
import { scratchHome } from '../support/home.js';

// These follow the forms in Apple's sources. They were not recorded on a Mac.
const PS = String.raw`
    1     0     0 4006 Ss   ??       Mon Dec 28 08:00:01 2026     /sbin/launchd
  310     1    -2 4006 S    ??       Mon Dec 28 08:00:09 2026     /usr/sbin/distnoted agent
 4100  4090   501 4006 S+   ttys003  Fri Jan  1 09:05:07 2027     codex one\012two\011cafM-CM-)
 4101  4100   501 4006 Ss   ??       Fri Jan  1 09:05:09 2027     /bin/zsh -lc make
 4102  4100   501 4006 Z+   ttys003  Fri Jan  1 09:05:09 2027     <defunct>
 4103  4100   501 4006 ?E+  ttys003  Fri Jan  1 09:05:10 2027     (git remote)
 4104  4100   501    6 R+   ttys003  Fri Jan  1 09:05:11 2027     codex
99998  4090   501 4006 TN   ttys012  Fri Jan  1 09:06:00 2027     gemini   
`;

test("Apple's ps: terminals, dates, states, other users, zombies and escapes", () => {
  const byPid = parsePs(PS, 501);
  expect([...byPid.keys()]).toEqual([1, 310, 4100, 4101, 4102, 4103, 4104, 99998]);
  expect(byPid.get(4100)).toEqual({
    pid: 4100,
    parent: 4090,
    startedMs: Date.UTC(2027, 0, 1, 9, 5, 7),
    startKey: 'Fri Jan 1 09:05:07 2027',
    tty: '/dev/ttys003',
    argv: ['codex', 'one\ntwo\tcafé'],
    isLeader: false,
    isStopped: false,
    isFork: false,
  });
  expect(byPid.get(4104).isFork).toBe(true);
  expect([byPid.get(1).argv, byPid.get(310).argv]).toEqual([[], []]);
  expect(byPid.get(4101)).toMatchObject({ tty: null, isLeader: true });
  expect(byPid.get(4102)).toBe(null);
  expect(byPid.get(4103).argv).toEqual(['git remote']);
  expect(byPid.get(99998)).toMatchObject({ argv: ['gemini'], isStopped: true });
});

test.each([
  ['M-bM^@M^T', '—'],
  ['voilM-C\\240', 'voilà'],
  ['ARM-64 LLM-aLLM-b M-xM-y', 'ARM-64 LLM-aLLM-b M-xM-y'],
])('ps prints %s for %s', (printed, text) => expect(decodePs(printed)).toBe(text));

test("lsof: each process's folder and files, with their names decoded", () => {
  const output = String.raw`p41
fcwd
n/private/tmp/caf\xc3\xa9 \\x41\nb
ftxt
n/usr/lib/dyld
f0
n/dev/ttys003
f5
n->0x6d1c2f0a
f6
n127.0.0.1:50000->127.0.0.1:443
f7
n/Users/me/cafe\xcc\x81.lock
p42
fcwd
ncwd|rtd info error: Operation not permitted
p43
fcwd
n/proc/43/cwd (readlink: Permission denied)
`;
  expect([...parseLsof(output)]).toEqual([
    [41, { cwd: '/private/tmp/café \\x41\nb', paths: ['/dev/ttys003', '/Users/me/cafe\u0301.lock'] }],
    [42, { cwd: null, paths: [] }],
    [43, { cwd: null, paths: [] }],
  ]);
});

test('a path with spaces is one argument again, and nothing else is joined', () => {
  const home = scratchHome();
  const node = home.write('Application Support/fnm/node', '');
  const codex = home.write('bin/codex', '');
  const project = home.path('my  new project');
  for (const folder of [project, home.path('my'), home.path('Application')]) mkdirSync(folder);
  for (const argv of [
    [node, codex, 'resume', 'src/a.js'],
    [codex, '-C', project, 'fix', 'it'],
    [codex, `--cd=${project}`, 'exec'],
    [home.path('Since Removed/bin/codex'), 'exec', '--json'],
  ])
    expect(joinPaths(argv.join(' ').split(' '))).toEqual(argv);
});

test("a folder's spellings have one key", () => {
  expect(folderKey('/private/tmp/cafe\u0301')).toBe(folderKey('/tmp/caf\u00e9'));
  expect(folderKey('/private/tmpl')).not.toBe(folderKey('/tmpl'));
});
