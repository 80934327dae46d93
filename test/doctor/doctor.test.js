import { once } from 'node:events';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, test } from 'vitest';
import { reportOf } from '../../src/cli/commands/doctor.ts';
import { absentSocket, checkDaemon } from '../../src/cli/doctor/daemon.ts';
import { folder } from '../../src/cli/doctor/files.ts';
import { node, renderer, terminal, watches } from '../../src/cli/doctor/machine.ts';
import { DoctorReport } from '../../src/cli/doctor/report.ts';
import { FileError } from '../../src/tail/file.ts';
import { checkRenderer } from '../../src/terminals/renderers/readiness.ts';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { run, startDaemon } from '../support/programs.js';

/** Each check's rows as `status detail → remedy`, by name. */
function rowsOf({ checks }) {
  const rows = {};
  for (const { name, status, detail, remedy } of checks) {
    expect(remedy === null, `${name} has a remedy unless it is ok`).toBe(status === 'ok');
    rows[name] = `${rows[name] ?? ''}${status} ${detail} → ${remedy}\n`;
  }
  return rows;
}

async function doctor(scratch) {
  const { stdout, exitCode } = await run(scratch, 'mishkan-watch', ['doctor', '--json']);
  return { exitCode, ...rowsOf(DoctorReport.parse(JSON.parse(stdout))) };
}

test('an empty home is told where it was searched, and stays empty', async () => {
  const scratch = scratchHome();
  const { stdout, exitCode } = await run(scratch, 'mishkan-watch', ['doctor']);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(new RegExp(`! claude_dir +no folder at ${scratch.claude}\n +→ .*CLAUDE_CONFIG_DIR`));
  expect(stdout).toMatch(/✓ renderer +xterm is ready/);
  expect(stdout).toMatch(/○ daemon +not running/);
  expect(readdirSync(scratch.home)).toEqual([]);
});

test('broken files and unpriced models are named', async () => {
  const scratch = scratchHome();
  const session = new FakeSession(scratch);
  session.append(session.prompt(), session.reply({ model: 'claude-unheard-of-9' }));
  const broken = [
    '.claude/mishkan/models.json',
    '.claude/.claude.json',
    '.agent-tty/sessions/A/session.json',
  ];
  const paths = broken.map((path) => scratch.write(path, '{ nonsense'));
  scratch.write('.claude/settings.json', '{ nonsense');
  const { daemon } = await startDaemon(scratch);
  const rows = await doctor(scratch);
  for (const path of paths) expect(rows.sources).toContain(path);
  expect(rows.prices).toMatch(/^warn .*claude-unheard-of-9 → .*models\.json/);
  expect(rows.hooks).toMatch(/^warn .*settings\.json/);
  expect(rows.daemon).toMatch(`ok pid ${daemon.pid}`);
  expect(rows.socket).toMatch(`ok ${scratch.socket}`);
  daemon.kill('SIGKILL');
  await daemon;
  expect((await doctor(scratch)).socket).toMatch(/^info .*left over/);
});

test('a file in the way of the socket is a failure', async () => {
  const scratch = scratchHome();
  scratch.write('.claude/mishkan/run/watch.sock', 'notes');
  expect(await doctor(scratch)).toMatchObject({
    exitCode: 1,
    socket: expect.stringMatching(/^fail .*not a socket/),
  });
});

test.each([
  ['a missing folder', (scratch) => scratch.path('none')],
  ['a file', (scratch) => scratch.write('file', '')],
  [
    'a folder that others could use',
    (scratch) => (mkdirSync(dirname(scratch.spareSocket), 0o755), scratch.home),
  ],
])('with no Claude folder, and %s as the spare place, the socket is a failure', async (_, place) => {
  const scratch = scratchHome();
  scratch.env.XDG_RUNTIME_DIR = scratch.env.TMPDIR = place(scratch);
  expect((await doctor(scratch)).socket).toMatch(/^fail .*cannot be created/);
  expect((await run(scratch, 'mishkan-watchd', ['start'])).exitCode).toBe(1);
});

test('a daemon of another version is named, and its state is not used', async () => {
  const scratch = scratchHome();
  mkdirSync(dirname(scratch.usualSocket), { recursive: true });
  const older = createServer((socket) =>
    createInterface({ input: socket })
      .on('error', () => {})
      .on('line', (line) => {
        const reply = { type: 'reply', id: JSON.parse(line).id, result: { pid: 7, version: '0.0.1' } };
        socket.write(`${JSON.stringify(reply)}\n`);
      }),
  ).listen(scratch.socket);
  scratch.onCleanup(() => older.close());
  await once(older, 'listening');
  const rows = await doctor(scratch);
  expect(rows.daemon).toMatch(/^warn pid 7 is version 0\.0\.1.*mishkan-watchd stop/);
  expect(rows.sources).toMatch(/^ok/);
});

describe('what this machine cannot be made to show', () => {
  const tty = (columns, rows, bits) => ({ columns, rows, getColorDepth: () => bits });
  const env = { TERM: 'xterm-256color', LANG: 'C.UTF-8' };
  const deny = () => {
    throw new FileError('EACCES: permission denied');
  };

  test.each([
    [/^fail 20\.9\.0 is too old → Install Node 20\.19/, () => node('20.9.0', 'linux')],
    [/^ok/, () => node('100.1.0', 'darwin')],
    [/^warn .*polled → .*sysctl/, () => watches('ENOSPC', null, 'linux')],
    [/^warn only 100 inotify/, () => watches(null, 100, 'linux')],
    [/^ok xterm-256color, 120x40, 256 colours/, () => terminal(tty(120, 40, 8), env)],
    [/^warn 60x20.*\nwarn the locale is C/, () => terminal(tty(60, 20, 8), { ...env, LANG: 'C' })],
    [/^warn TERM is dumb.*\ninfo no colour/, () => terminal(tty(120, 40, 1), { ...env, TERM: 'dumb' })],
    [/^fail .*cannot be created \(EACCES/, () => absentSocket('/s', deny)],
    [/^fail it does not answer/, () => checkDaemon({}, new Error('it does not answer'))],
  ])('%s', (row, check) => {
    expect(rowsOf(reportOf({ check: check() })).check).toMatch(row);
  });

  test('an unreadable folder is a failure', () => {
    const loop = scratchHome().path('loop');
    symlinkSync(loop, loop);
    expect(rowsOf(reportOf({ dir: folder(loop, true, '') })).dir).toMatch(/^fail .*\/loop: ELOOP/);
  });

  test('a missing optional renderer is no failure, and comes with its install command', async () => {
    const readiness = await checkRenderer('libghostty-vt', () => Promise.reject(new Error('not installed')));
    const report = reportOf({ renderer: renderer('libghostty-vt', readiness) });
    expect(rowsOf(report).renderer).toMatch(/^info .*not available.*npm install @coder\/libghostty-vt-node/);
    expect(report.ok).toBe(true);
  });
});
