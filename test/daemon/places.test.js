import { chmodSync, existsSync, mkdirSync, readdirSync, rmdirSync, statSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { PROVIDERS } from '../../src/providers/index.ts';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { bin, json, run, startDaemon, stopDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { openViewer } from '../ui/support.js';

const status = (home) => json(home, 'mishkan-watchd', ['status', '--json']);

function addSession(home) {
  const session = new FakeSession(home);
  return session.append(session.prompt());
}

/** Runs a program from a shell whose folder has been deleted. */
function inDeletedFolder(home, name, ...args) {
  const script = 'cd "$(mktemp -d "$HOME/gone.XXXXXX")" && rmdir "$PWD" && exec "$@"';
  const options = { env: home.env, extendEnv: false, reject: false, stdin: 'ignore' };
  return execa('sh', ['-c', script, 'sh', process.execPath, bin(name), ...args], options);
}

test('commands work in a deleted folder, and refuse a path that is relative to it', async () => {
  const home = scratchHome();
  home.onCleanup(() => stopDaemon(home));
  const { id } = addSession(home);
  const calls = [
    [['mishkan-watch', 'snapshot'], id],
    [['mishkan-watch', 'usage', '--json'], '"rows"'],
    [['mishkan-watch', 'summary', '--json', '--socket', home.path('long'.repeat(30), 's')], '"busy"'],
    [['mishkan-watchd', 'stop', '--socket', home.path('long'.repeat(30), 's')], ''],
    [['mishkan-emit', 'deploy'], ''],
  ];
  for (const [call, text] of calls)
    expect(await inDeletedFolder(home, ...call)).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining(text),
    });
  expect(await inDeletedFolder(home, 'mishkan-watchd', 'start', '--socket', 'my.sock')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('"my.sock" is relative to a folder that has been deleted'),
  });
});

test('the viewer opens in a deleted folder', async () => {
  const home = scratchHome();
  addSession(home);
  mkdirSync(home.path('gone'));
  const viewer = await openViewer(home, { cwd: `${home.path('gone')}'; rmdir '../gone` });
  await viewer.tab('Usage');
  expect(existsSync(home.path('gone'))).toBe(false);
});

test('a daemon restarts its workers after its folder was deleted', async () => {
  const home = scratchHome();
  const cwd = home.path('worktree');
  mkdirSync(cwd);
  const { id } = addSession(home);
  const { client } = await startDaemon(home, [], { cwd });
  rmdirSync(cwd);
  await client.request({ op: 'restart', actor: 'sessions' });
  await until(async () => (await client.actor('sessions')).restarts > 0);
  const next = addSession(home);
  expect(Object.keys((await client.sync()).sessions).sort()).toEqual([id, next.id].sort());
});

test('an absent Claude folder is not created, and its daemon is found after it appears', async () => {
  const home = scratchHome();
  const { daemon } = await startDaemon(home);
  expect(existsSync(home.claude)).toBe(false);
  expect(statSync(dirname(home.spareSocket)).mode & 0o777).toBe(0o700);
  const { stdout } = await run(home, 'mishkan-watch', ['doctor']);
  expect(stdout).toContain(`no folder at ${home.claude}`);
  expect(stdout).toContain(home.spareSocket);

  addSession(home);
  expect((await status(home)).pid).toBe(daemon.pid);
  expect(await run(home, 'mishkan-watch', ['summary', '--no-autostart'])).toMatchObject({ exitCode: 0 });
  expect((await run(home, 'mishkan-watchd', ['start'])).stderr).toContain('already running');
  await stopDaemon(home);
  await startDaemon(home);
  expect([existsSync(home.usualSocket), existsSync(home.spareSocket)]).toEqual([true, false]);
});

test('a ~ that the shell has left is the home', async () => {
  const home = scratchHome({ CLAUDE_CONFIG_DIR: '~/.claud' });
  home.onCleanup(() => stopDaemon(home));
  expect(await run(home, 'mishkan-watch', ['summary'])).toMatchObject({ exitCode: 0 });
  expect((await status(home)).roots.claude_dir).toBe(home.path('.claud'));
  expect(readdirSync(home.home)).toEqual([`mishkan-watch-${process.getuid()}`]);
});

test('a Claude folder that cannot be written is still watched', async () => {
  const home = scratchHome();
  const { id } = addSession(home);
  // No mode stops root, but a link that leads nowhere does.
  if (process.getuid() === 0) {
    mkdirSync(home.path('.claude/mishkan'));
    symlinkSync('nowhere', home.path('.claude/mishkan/run'));
  }
  chmodSync(home.claude, 0o555);
  home.onCleanup(() => chmodSync(home.claude, 0o755));
  const { client } = await startDaemon(home);
  expect([Object.keys(client.state.sessions), existsSync(home.spareSocket)]).toEqual([[id], true]);
});

test('a spare folder that is open to others is used by neither side', async () => {
  const home = scratchHome();
  home.env.TMPDIR = home.home;
  await startDaemon(home);
  chmodSync(dirname(home.spareSocket), 0o777);
  expect((await run(home, 'mishkan-watchd', ['status'])).stderr).toContain('no daemon is running');
  expect(await run(home, 'mishkan-watchd', ['start'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('--socket'),
  });
});

test.each(PROVIDERS.slice(1).map(({ variable }) => variable))(
  'a daemon with another %s is not used, and doctor names it',
  async (variable) => {
    const home = scratchHome();
    addSession(home);
    const env = { [variable]: home.path('elsewhere') };
    await startDaemon(home, ['--since', 'all'], { env });
    // Without --since, a daemon that is used lends its period.
    const periodSeen = async (env) => (await run(home, 'mishkan-watch', ['doctor'], { env })).stdout;
    expect(await periodSeen(env)).toMatch(/all history[^]*✓ daemon/);
    expect(await periodSeen({})).toMatch(/last 24h[^]*! daemon .*other folders: .*elsewhere/);
  },
);
