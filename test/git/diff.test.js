import { rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isSecretFile } from '../../src/formats/secret-files.ts';
import { SessionDiff } from '../../src/model/schema/diff.ts';
import { sessionIn } from '../pollers/support.js';
import { DEAD_PID } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { json, openClient, run, startDaemon } from '../support/programs.js';
import { openViewer } from '../ui/support.js';
import { folderIn, liveIn, repository } from './support.js';

const diffOf = async (home, { id }) =>
  SessionDiff.parse(await json(home, 'mishkan-watch', ['diff', id, '--json']));
const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');

test('prints the files with their counts, and then the diff', async () => {
  const home = scratchHome();
  const shop = repository(home, 'shop', {
    'a b.txt': 'one\n',
    gone: 'bye\n',
    old: numbered(9),
    'q"\t*': 'x\n',
  });
  shop.git('mv', 'old', 'né');
  rmSync(`${shop.path}/gone`);
  shop.write({
    'a b.txt': 'one\n  two\n',
    'q"\t*': 'y\n',
    'src/new.js': '\ufeffa\r\nb',
    'logo.png': '\0',
    empty: '',
  });
  const { id } = liveIn(home, `${shop.path}/src`);
  const { stdout } = await run(home, 'mishkan-watch', ['diff', id.slice(0, 6)]);
  expect(stdout).toBe(`Uncommitted: 7 files · main · ${shop.path}
M     +1         a b.txt
D            -1  gone
R                old → né
M     +1     -1  q" *
A                empty
A                logo.png · binary
A     +2         src/new.js

── a b.txt
@@ -1 +1,2 @@
 one
+  two

── gone
@@ -1 +0,0 @@
-bye

── q" *
@@ -1 +1 @@
-x
+y

── src/new.js
@@ -0,0 +1,2 @@
+a
+b`);
  const inColour = await run(home, 'mishkan-watch', ['diff', id], { env: { FORCE_COLOR: '1' } });
  expect(inColour.stdout).toContain('\x1b[31m-bye');
});

test('leaks no secret, nothing behind a link and no escape sequence, and only the asker gets it', async () => {
  const home = scratchHome();
  const shop = repository(home, 'shop', {
    '.env': 'A=1\n',
    'docs/x': 'a\n',
    'key.pem': `${numbered(9)}LEAK\n`,
    f: 'a\n',
  });
  home.write('outside/x', 'LEAK\n');
  for (const name of ['docs', 'f']) rmSync(`${shop.path}/${name}`, { recursive: true });
  for (const [name, target] of Object.entries({ docs: '', f: 'x', link: 'x' }))
    symlinkSync(home.path('outside', target), `${shop.path}/${name}`);
  shop.git('mv', 'key.pem', 'moved');
  shop.write({
    moved: `${numbered(9)}LEAK\nmore\n`,
    '.env': 'A=LEAK\n',
    'api/.env.local': 'B=LEAK\n',
    'app\x1b[2J.js': 'const password = "LEAK-hunter2";\nvisible\x1b]0;title\x07\n',
  });
  const session = liveIn(home, shop.path);
  const { client } = await startDaemon(home);
  const other = await openClient(home);
  const { result } = await client.request({ op: 'diff', session: session.id });
  expect(JSON.stringify(result)).not.toMatch(/LEAK|\\u001b|\\u0007/);
  expect(Object.fromEntries(result.uncommitted.files.map(({ path, omitted }) => [path, omitted]))).toEqual({
    '.env': 'secret',
    'api/.env.local': 'secret',
    moved: 'secret',
    'app.js': null,
    'docs/x': null,
    f: null,
    docs: 'link',
    link: 'link',
  });
  expect(JSON.stringify(result)).toContain('+const password = ***;\\n+visible␛]0;title␇');
  await other.sync();
  expect(JSON.stringify(other.frames)).not.toContain('visible');
});

test('tells secret files from code by their names', () => {
  const secret = [
    '.env.production',
    'a/prod.env',
    'id_ed25519',
    'tls.key',
    'k8s/db-secret.yaml',
    '.aws/config',
    '.npmrc',
  ];
  const plain = [
    '.env.example',
    'id_ed25519.pub',
    'src/secrets.ts',
    'token.go',
    'env.py',
    'docs/credentials.md',
  ];
  expect([...secret, ...plain].filter(isSecretFile)).toEqual(secret);
});

test('is bounded, also before the first commit', async () => {
  const home = scratchHome();
  const shop = repository(home, 'shop', null);
  shop.write({ big: 'x'.repeat(2 ** 21), long: numbered(2001), small: 'a\n' });
  shop.git('add', '.');
  shop.write({ bigger: 'x'.repeat(2 ** 21), minified: 'x'.repeat(200_000) });
  for (let index = 100; index < 700; index++) shop.write({ [`z${index}`]: numbered(100) });
  const { files, files_omitted } = (await diffOf(home, liveIn(home, shop.path))).uncommitted;
  expect(files.slice(0, 6).map(({ path, omitted }) => `${path} ${omitted}`)).toEqual([
    'big huge',
    'long huge',
    'small null',
    'bigger huge',
    'minified huge',
    'z100 null',
  ]);
  expect([files.length, files_omitted]).toEqual([500, 105]);
  expect(files.at(-1)).toMatchObject({ lines_added: 100, diff: null, omitted: 'limit' });
});

test('has the commits that the session made and no others, also once it has ended', async () => {
  const home = scratchHome();
  const shop = repository(home, 'shop', null);
  const session = sessionIn(home, 'shop').register({ pid: DEAD_PID });
  const startMs = Date.now() - 60_000;
  const at = (seconds) => ({ timestamp: new Date(startMs + seconds * 1000).toISOString() });
  function commit(seconds, message) {
    home.env.GIT_AUTHOR_DATE = home.env.GIT_COMMITTER_DATE = at(seconds).timestamp;
    return folderIn(home, 'shop').commit(message, { [message]: `${message}\n` });
  }
  const ran = (id, command, from, to, text) =>
    session.append(session.call(id, 'Bash', { command }, at(from)), session.result(id, { text, ...at(to) }));
  commit(0, 'while it asked');
  ran('t1', 'git commit -qam quiet', 0, 2, commit(1, 'quiet') && '');
  ran('t2', 'sleep 5', 4, 9, commit(6, 'theirs') && '');
  ran('t3', 'git commit -am named', 12, 20, commit(19, 'named'));
  commit(20, 'beside it');
  shop.write({ later: '' });

  const { commits, ended } = await diffOf(home, session);
  expect(ended).toBe(true);
  expect(commits).toMatchObject([
    { subject: 'named', files: [{ path: 'named', diff: '@@ -0,0 +1 @@\n+named' }] },
    { subject: 'quiet' },
  ]);
  expect((await run(home, 'mishkan-watch', ['diff', session.id])).stdout).toContain('whoever changed them');
});

test('says so outside a repository', async () => {
  const home = scratchHome();
  const { id, cwd } = sessionIn(home, 'plain');
  const { exitCode, stderr } = await run(home, 'mishkan-watch', ['diff', id]);
  expect([exitCode, stderr]).toEqual([1, `mishkan-watch: ${cwd} is in no git worktree`]);
});

test('d opens the diff, which scrolls, is read again on r, and closes', async () => {
  const home = scratchHome();
  const shop = repository(home, 'shop');
  shop.write({ 'new.txt': numbered(200) });
  for (const status of ['idle', 'idle']) liveIn(home, shop.path, status);
  const viewer = await openViewer(home);
  await viewer.waitFor('Left behind: 1 dirty (shared with 1 other session)');
  const opened = await viewer.after('d', /DIFF.*with 1 other session[^]*A +\+200 +new\.txt[^]*\+line 1\b/);
  expect(opened).not.toContain('line 200');
  await viewer.after('G', '+line 200');
  shop.write({ 'new.txt': 'short\n' });
  await viewer.after('r', '+short');
  await viewer.after('Escape', 'ACTIVE');
});
