import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive } from '../../src/os/proc.ts';
import { Status } from '../../src/protocol/frames.ts';
import { Snapshot } from '../../src/model/schema/harness.ts';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import {
  json,
  openClient,
  run,
  snapshot,
  startDaemon,
  stopDaemon,
  whileStopped,
} from '../support/programs.js';
import { removeFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

const watchd = (home, ...args) => run(home, 'mishkan-watchd', args);
const status = (home, ...args) => json(home, 'mishkan-watchd', ['status', '--json', ...args]);

/** `tail` is a viewer that needs no terminal. */
async function startViewer(home) {
  const viewer = run(home, 'mishkan-watch', ['tail', '--json']);
  home.onCleanup(() => (viewer.kill(), stopDaemon(home)));
  viewer.said = '';
  for (const stream of [viewer.stdout, viewer.stderr]) stream.on('data', (chunk) => (viewer.said += chunk));
  const following = (times) =>
    until(
      () => viewer.said.split('Following').length > times,
      () => viewer.said,
    );
  await following(1);
  return { viewer, following };
}

test('start, status, restart and stop', async () => {
  const home = scratchHome();
  const one = new FakeSession(home);
  home.write(one.file, `{broken\n${JSON.stringify(one.reply())}\n`);
  expect(await watchd(home, 'status')).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringContaining('no daemon'),
  });
  const { daemon, client } = await startDaemon(home);
  expect([statSync(home.socket).mode & 0o777, statSync(dirname(home.socket)).mode & 0o777]).toEqual([
    0o600, 0o700,
  ]);

  expect((await watchd(home, 'restart', 'transcripts')).exitCode).toBe(0);
  expect(await watchd(home, 'restart', 'nobody')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('aggregator, sessions'),
  });
  expect((await client.sync()).sessions[one.id].usage.requests).toBe(1);
  const { pid, actors } = Status.parse(await status(home));
  expect(pid).toBe(daemon.pid);
  expect(actors.find((actor) => actor.name === 'transcripts')).toMatchObject({
    state: 'running',
    restarts: 1,
    timeouts: 0,
    skipped: 1,
    last_error: null,
  });
  const { stdout } = await watchd(home, 'status');
  expect(stdout).toMatch(/│ {2}├─ transcripts +● running +\S+ +1 +0 +1$/m);
  expect(stdout).toContain(`${one.path}: 1 skipped, the first at byte 0: not valid JSON`);

  expect((await watchd(home, 'stop')).exitCode).toBe(0);
  expect(isAlive(daemon.pid)).toBe(false);
  expect((await daemon).exitCode).toBe(0);
  expect(readdirSync(dirname(home.socket))).toEqual([]);
});

test('a stale socket is reclaimed by exactly one of several daemons that start at once', async () => {
  const home = scratchHome();
  const { daemon } = await startDaemon(home);
  daemon.kill('SIGKILL');
  await daemon;
  const rivals = [1, 2, 3].map(() => watchd(home, 'start'));
  const ended = [];
  for (const rival of rivals) void rival.then((result) => ended.push(result));
  await until(() => ended.length === 2);
  expect(ended).toMatchObject(
    [1, 2].map(() => ({ exitCode: 1, stderr: expect.stringMatching(/already running|has taken/) })),
  );
  expect((await status(home)).pid).toBe(rivals.find((rival) => rival.exitCode === null).pid);
});

test("a suspended daemon keeps its socket, and a user's file is never replaced", async () => {
  const home = scratchHome();
  const { daemon } = await startDaemon(home);
  const refused = await whileStopped(daemon, () => watchd(home, 'start'));
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('does not answer') });
  expect((await status(home)).pid).toBe(daemon.pid);
  const file = home.write('notes.txt', 'keep');
  expect(await watchd(home, '--socket', file, 'start')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('is not a socket'),
  });
  expect(readFileSync(file, 'utf8')).toBe('keep');
});

test('a path too long for a socket works, and a name too long is refused', async () => {
  const home = scratchHome();
  const socket = home.path('a'.repeat(150), 'watch.sock');
  const daemon = watchd(home, 'start', '--socket', socket);
  await once(daemon.stderr, 'data');
  expect((await status(home, '--socket', socket)).pid).toBe(daemon.pid);
  expect(statSync(socket).isSocket()).toBe(true);
  const { exitCode, stderr } = await watchd(home, 'start', '--socket', home.path('b'.repeat(150)));
  expect([exitCode, stderr]).toEqual([
    1,
    expect.stringMatching(/^mishkan-watchd: the socket's file name is over 101 bytes[^\n]*$/),
  ]);
});

test('viewers share a daemon on demand, which exits after the last is killed and leaves nothing', async () => {
  const home = scratchHome();
  const viewers = await Promise.all([startViewer(home), startViewer(home)]);
  const { pid, on_demand, viewers: count } = await status(home);
  expect([on_demand, count]).toEqual([true, 2]);
  for (const { viewer } of viewers) viewer.kill('SIGKILL');
  await until(() => !isAlive(pid));
  expect(readdirSync(dirname(home.socket))).toEqual([]);
});

test('start takes over from a daemon on demand, and a viewer outlives the death of either', async () => {
  const home = scratchHome();
  const one = new FakeSession(home).register();
  const { viewer, following } = await startViewer(home);
  const before = await status(home);
  const { daemon } = await startDaemon(home, []);
  await following(2);
  await until(() => !isAlive(before.pid));
  expect(await status(home)).toMatchObject({ pid: daemon.pid, on_demand: false });
  daemon.kill('SIGKILL');
  await following(3);
  one.append(one.reply({ id: 'survived' }));
  await until(() => viewer.said.includes('token_usage:survived'));
});

test('a command that asks for other roots or another --since gets a tree of its own, which writes nothing', async () => {
  const home = scratchHome();
  const one = new FakeSession(home);
  one.append(one.reply({ timestamp: '2020-01-01T00:00:00Z' }));
  expect(Object.keys((await snapshot(home)).sessions)).toEqual([one.id]);
  expect(readdirSync(home.claude)).toEqual(['projects']);
  await startDaemon(home, []);
  expect((await snapshot(home, [])).sessions).toEqual({});
  expect(Snapshot.parse(await snapshot(home)).sessions[one.id].recent_events).toMatchObject([
    { type: 'token_usage' },
  ]);
  const moved = await json(home, 'mishkan-watch', ['--projects-dir', 'nowhere', 'snapshot']);
  expect(moved.roots.projects_dir).toBe(home.path('nowhere'));
});

test('a Claude folder that is missing, appears, is deleted and comes back is followed, socket and all', async () => {
  const home = scratchHome();
  const { client } = await startDaemon(home);
  for (const round of [1, 2]) {
    const one = new FakeSession(home, { cwd: `/work/${round}` });
    one.append(one.reply());
    await expect.poll(() => Object.keys(client.state.sessions)).toEqual([one.id]);
    one.append(one.reply());
    await expect.poll(() => client.state.sessions[one.id].usage.requests).toBe(2);
    await removeFolder(home.claude);
    await expect.poll(() => client.state.sessions).toEqual({});
    await until(() => existsSync(home.socket));
    expect((await (await openClient(home)).sync()).sessions).toEqual({});
  }
});

test('a socket that another program holds is named, and left alone', async () => {
  const home = scratchHome();
  const server = createServer((socket) => socket.on('error', () => {}).end('hello\n'));
  await once(server.listen(home.path('other.sock')), 'listening');
  home.onCleanup(() => void server.close());
  const args = ['start', '--socket', home.path('other.sock')];
  const { exitCode, stderr } = await run(home, 'mishkan-watchd', args, { timeout: 15_000 });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('another program')]);
});

test.each([
  ['mishkan-watchd', 'start'],
  ['mishkan-watch', 'tail'],
])("%s %s fails in one line if a file is where the socket's folder should be", async (name, command) => {
  const home = scratchHome();
  home.write('.claude/mishkan', 'a file');
  const { exitCode, stderr } = await run(home, name, [command], { timeout: 20_000 });
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/^.*ENOTDIR.*$/)]);
});
