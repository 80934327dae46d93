import { existsSync, readdirSync } from 'node:fs';
import { constants } from 'node:os';
import { expect, test } from 'vitest';
import { isAlive } from '../../src/os/proc.ts';
import { scratchHome } from '../support/home.js';
import { run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { lacks, liveSession, openViewer, programPid } from './support.js';

/** The shell has its terminal back: main screen, cursor, wrapping, no mouse reports, echo and line editing. */
async function expectRestored(viewer, status) {
  const flags = () =>
    viewer.tmux('display', '-p', '#{alternate_on}#{cursor_flag}#{wrap_flag}#{mouse_any_flag}');
  await expect.poll(flags).toBe('0110');
  await viewer.waitFor(/[$#]$/m);
  await viewer.type(`echo "status $? raw $(stty -a | grep -cE ' -(echo|icanon) |^-?isig -icanon')"`);
  expect(await viewer.after('Enter', /status \d+ raw \d/)).toContain(`status ${status} raw 0`);
}

test('every way out restores the terminal', async () => {
  const home = scratchHome();
  await startDaemon(home, []);
  const ways = [
    [(viewer) => viewer.press('q'), 0],
    [(viewer) => viewer.press('/', 'x', 'C-c'), 0],
    [async (viewer) => process.kill(await programPid(viewer), 'SIGTERM'), 143],
    [async (viewer) => process.kill(await programPid(viewer), 'SIGHUP'), 129],
  ];
  for (const [leave, status] of ways) {
    const viewer = await openViewer(home);
    await leave(viewer);
    await expectRestored(viewer, status);
  }
});

test('a crash restores the terminal and leaves its message on it', async () => {
  const home = scratchHome();
  const crasher = home.write(
    'crash.cjs',
    "process.on('SIGUSR2', () => { throw new Error('planted fault'); });",
  );
  await startDaemon(home, []);
  const viewer = await openViewer(home, {
    cols: 200,
    rows: 60,
    env: { NODE_OPTIONS: `--require ${crasher}` },
  });
  process.kill(await programPid(viewer), 'SIGUSR2');
  await viewer.waitFor('Error: planted fault');
  await expectRestored(viewer, 1);
});

test('Ctrl-Z hands the terminal back, and fg redraws at the size it has by then', async () => {
  const home = scratchHome();
  liveSession(home, 'shop');
  const viewer = await openViewer(home);
  await viewer.after('C-z', 'Stopped');
  await expectRestored(viewer, 128 + constants.signals.SIGTSTP);
  await viewer.resize(80, 24);
  await viewer.waitFor((text) => text.split('\n').length <= 24);
  await viewer.after('f g Enter', (text) => /^══ ACTIVE ═{61} 1 busy ═$/m.test(text));
  await viewer.tab('Usage');

  await viewer.resize(30, 8);
  await viewer.waitFor('Terminal too small (30x8)');
  await viewer.resize(100, 30);
  await viewer.waitFor((text) => lacks('too small')(text) && text.includes('q quit'));
});

test('the demo is labelled, fills the tabs, and ends with its terminal, leaving nothing', async () => {
  const home = scratchHome();
  home.write('tmp/.keep', '');
  const viewer = await openViewer(home, { args: ['--demo'], env: { TMPDIR: home.path('tmp') } });
  await viewer.waitFor(/DEMO +⏸ \d/);
  await viewer.tab('Workflows');
  await viewer.waitFor(/phase 3\/3 Report +▓+/);
  await viewer.tab('Knowledge');
  await viewer.waitFor((text) =>
    [/[\d,]+ nodes +▁/, /ingest \d\d:\d\d/, /✗ DOWN/, /search +\w+/].every((wanted) => wanted.test(text)),
  );
  const pid = await programPid(viewer);
  await viewer.tmux('kill-server');
  await until(() => !isAlive(pid));
  await expect.poll(() => readdirSync(home.path('tmp'))).toEqual(['.keep']);
  expect(existsSync(home.claude)).toBe(false);
});

test('a pipe and a wrong flag get a message', async () => {
  const home = scratchHome();
  const calls = [[], ['--theme', 'pink'], ['--demo', 'snapshot']];
  expect(await Promise.all(calls.map((args) => run(home, 'mishkan-watch', args)))).toMatchObject([
    { exitCode: 1, stdout: '', stderr: expect.stringContaining('requires an interactive terminal') },
    { exitCode: 2, stderr: expect.stringContaining('dark, light') },
    { exitCode: 2, stdout: '', stderr: expect.stringContaining('--demo opens the main view') },
  ]);
});

test('colours follow the theme, the depth of the terminal and NO_COLOR', async () => {
  const home = scratchHome();
  await startDaemon(home, []);
  const envs = [{}, { MISHKAN_THEME: 'light' }, { FORCE_COLOR: '2' }, { NO_COLOR: '1' }];
  const viewers = await Promise.all(envs.map((env) => openViewer(home, { env: { CI: 'true', ...env } })));
  const [dark, light, few, none] = await Promise.all(
    viewers.map((viewer) => viewer.screen({ colours: true })),
  );
  expect(dark).toContain('48;2;15;17;23');
  expect(light).toContain('48;2;252;253;254');
  expect(few).toContain('48;5;233');
  expect(few).not.toContain('8;2;');
  expect(none).not.toMatch(/[[;](?:[349][0-8]|10[0-7])[;m]/);
  await viewers[0].press('T');
  await expect.poll(() => viewers[0].screen({ colours: true })).not.toContain('48;2;15;17;23');
});
