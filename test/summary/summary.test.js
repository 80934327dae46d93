import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { ASKING, recorded, sessionWith } from '../detail/support.js';
import { ago, FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import {
  connectTo,
  json,
  openClient,
  run,
  startDaemon,
  stopDaemon,
  whileStopped,
} from '../support/programs.js';
import { openTerminal } from '../support/tmux.js';
import { until } from '../support/until.js';

const summary = (home, ...args) => run(home, 'mishkan-watch', ['summary', ...args]);

function workingDay() {
  const home = scratchHome();
  home.onCleanup(() => stopDaemon(home));
  recorded(home, 'permission', ASKING);
  recorded(home, 'plan', ASKING);
  recorded(home, 'failed', { status: 'idle' });
  recorded(home, 'done', { status: 'idle' });
  recorded(home, 'running', { status: 'busy' });
  return home;
}

test('one line: plain, for tmux, or as JSON, with the cost of the whole state', async () => {
  const home = workingDay();
  const { client } = await startDaemon(home);
  const usd = Object.values(client.state.sessions).reduce((sum, { usage }) => sum + usage.cost_usd, 0);
  expect(usd).toBeGreaterThan(0.1);
  expect((await summary(home)).stdout).toBe(`⏸ 2 ? 1 ✗ 1 ● 1 $${usd.toFixed(2)}`);
  expect((await summary(home, '--format', 'tmux')).stdout).toBe(
    `#[fg=black,bg=yellow]⏸ 2#[default] #[fg=black,bg=cyan]? 1#[default] #[fg=white,bg=red]✗ 1#[default] ● 1 $${usd.toFixed(2)}`,
  );
  expect(await json(home, 'mishkan-watch', ['summary', '--json'])).toMatchObject({
    waiting: 2,
    failed: 1,
    done: 1,
    busy: 1,
    cost_usd: expect.closeTo(usd, 6),
    since: 'all',
  });
  const unpriced = sessionWith(home, {});
  unpriced.append(unpriced.reply({ model: 'house-model' }));
  await client.sync();
  expect((await summary(home)).stdout).toMatch(/● 2 \$[\d.]+\+\?$/);

  const past = new FakeSession(home, { cwd: '/work/past' });
  for (const times of [1, 2]) {
    past.append(past.reply({ usage: { input_tokens: 1e6, output_tokens: 0 }, timestamp: ago(3_600_000) }));
    await client.sync();
    expect((await client.request({ op: 'summary' })).result.cost_usd).toBeCloseTo(usd + 4 * times, 6);
  }

  // Other settings are not answered with this daemon's figures, and a wrong call is not answered at all.
  home.onCleanup(() => stopDaemon(home, '--since', '1h'));
  expect((await json(home, 'mishkan-watch', ['summary', '--json', '--since', '1h'])).since).toBe('1h');
  for (const args of [['--format', 'xml'], ['--json', '--format', 'tmux'], ['more'], ['--since', 'then']])
    expect(await summary(home, ...args)).toMatchObject({ exitCode: 2, stdout: '' });
});

test('with no daemon it starts one that lingers, also when called twice at once, and `start` takes over', async () => {
  const home = workingDay();
  for (const { stdout } of await Promise.all([summary(home), summary(home)]))
    expect(stdout).toMatch(/^⏸ 2 \? 1 ✗ 1 ● 1 /);
  const { pid, on_demand, uptime_ms } = await json(home, 'mishkan-watchd', ['status', '--json']);
  expect(on_demand).toBe(true);
  // A daemon with a shorter timeout is the clock: by its exit, a viewer's daemon would have gone too.
  await run(scratchHome(), 'mishkan-watchd', ['start', '--idle-timeout', '4s']);
  const later = await json(home, 'mishkan-watchd', ['status', '--json']);
  expect([later.pid, later.uptime_ms > uptime_ms + 4000]).toEqual([pid, true]);
  const { client } = await startDaemon(home);
  expect((await client.request({ op: 'about' })).result.on_demand).toBe(false);
});

test('with --no-autostart, summary fails and the viewer waits', async () => {
  const home = workingDay();
  expect(await summary(home, '--no-autostart')).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringContaining('no daemon is running'),
  });
  const terminal = await openTerminal(home);
  await terminal.launch('mishkan-watch', ['--no-autostart']);
  await terminal.waitFor(/daemon/i);
  expect(existsSync(home.socket)).toBe(false);
  await startDaemon(home);
  await terminal.waitFor('infra');
  expect((await summary(home, '--no-autostart')).stdout).toMatch(/^⏸ 2/);
});

test('start --idle-timeout stays while it has a client, and exits after the last', async () => {
  const home = scratchHome();
  const { daemon, client } = await startDaemon(home, ['--idle-timeout', '2s']);
  await until(async () => (await client.request({ op: 'status' })).result.uptime_ms > 4000);
  client.socket.destroy();
  expect([(await daemon).exitCode, existsSync(home.socket)]).toEqual([0, false]);
  for (const span of ['0', 'soon', '30d'])
    expect((await run(home, 'mishkan-watchd', ['start', '--idle-timeout', span])).exitCode).toBe(2);
});

test('a client that declines the state at once gets no snapshot, and one that says nothing gets its own', async () => {
  const home = workingDay();
  const { daemon } = await startDaemon(home);
  const socket = await whileStopped(daemon, async () => {
    const socket = connectTo(home.socket).end('{"op":"subscribe","state":false}\n{"op":"summary"}\n');
    await once(socket, 'finish');
    return socket;
  });
  expect((await text(socket)).trim().split('\n').map(JSON.parse)).toMatchObject([
    { type: 'reply', result: { waiting: 2 } },
  ]);
  const silent = await openClient(home);
  expect(Object.keys((await until(() => silent.state)).sessions)).toHaveLength(5);
});

test("a viewer's period is not the status bar's, which gets a daemon beside it", async () => {
  const home = workingDay();
  const { client } = await startDaemon(home, ['--on-demand', '--since', '7d']);
  expect((await json(home, 'mishkan-watch', ['summary', '--json'])).since).toBe('24h');
  expect((await json(home, 'mishkan-watch', ['summary', '--json', '--since', '7d'])).since).toBe('7d');
  await summary(home);
  expect(client.closed).toBe(false);
  expect((await stopDaemon(home)).stderr.match(/Stopped/g)).toHaveLength(2);
});

test('a status bar with other folders does not keep a daemon alive', async () => {
  const home = workingDay();
  const env = { CODEX_HOME: home.path('elsewhere') };
  const { daemon, client } = await startDaemon(home, ['--idle-timeout', '4s'], { env });
  client.socket.destroy();
  await until(async () => (await summary(home)) && daemon.exitCode !== null);
  expect((await daemon).exitCode).toBe(0);
});

test.each([
  ['a transcript', (home) => home.write(new FakeSession(home).file, '{broken\n')],
  ['a database', (home) => home.write('.local/share/opencode/opencode.db', 'no database '.repeat(99))],
])('%s that cannot be read is not taken for no cost', async (_, damage) => {
  const home = scratchHome();
  damage(home);
  const { client } = await startDaemon(home);
  expect((await summary(home)).stdout).toMatch(/\$\?$/);
  const priced = new FakeSession(home);
  priced.append(priced.reply({ usage: { input_tokens: 1e6, output_tokens: 0 } }));
  await client.sync();
  expect((await summary(home)).stdout).toMatch(/\$4\.00\+\?$/);
});
