import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { duplexPair } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { readState, watchState } from '../../src/index.ts';
import { Connection } from '../../src/protocol/connection.ts';
import { Server } from '../../src/protocol/server.ts';
import { scratchHome } from '../support/home.js';
import { bin, json, openClient, run, startDaemon, stopDaemon } from '../support/programs.js';
import { openTerminal } from '../support/tmux.js';

const snapshotOf = (state, version = 1) => ({
  type: 'snapshot',
  version,
  epoch: 'e',
  seq: 0,
  state: { terminals: {}, ...state },
});

/** A daemon that sends `first` to each client, and answers each request with `answer`. */
async function scriptedDaemon(home, first, answer = () => []) {
  const server = createServer((socket) => {
    const send = (frames) => socket.write(frames.map((frame) => `${JSON.stringify(frame)}\n`).join(''));
    send(first);
    createInterface({ input: socket })
      .on('error', () => socket.destroy())
      .on('line', (line) => line && send(answer(JSON.parse(line))));
  });
  mkdirSync(dirname(home.socket), { recursive: true });
  await once(server.listen(home.socket), 'listening');
  const replica = watchState({ socket: home.socket });
  onTestFinished(() => (replica.close(), void server.close()));
  return replica;
}

test.each([
  [2, 'upgrade this program'],
  [0, 'mishkan-watchd stop'],
])('a daemon that speaks protocol %i gets the advice: %s', async (version, advice) => {
  const home = scratchHome();
  const replica = await scriptedDaemon(home, [snapshotOf({ unheard: 'of' }, version)]);
  await expect(readState({ socket: home.socket })).rejects.toThrow(advice);
  await expect.poll(() => replica.link.error).toContain(advice);
  expect(replica.state).toBeNull();
});

test('after a delta that does not apply, a client asks for a snapshot and goes on from that', async () => {
  const add = (path) => ({ type: 'delta', seq: 1, op: 'add', path, value: 1 });
  const replica = await scriptedDaemon(
    scratchHome(),
    [snapshotOf({ sessions: {} }), add('/sessions/missing/pid'), add('/stale')],
    ({ op }) => (op === 'resync' ? [snapshotOf({ sessions: { a: {} } }), add('/sessions/a/pid')] : []),
  );
  await expect.poll(() => replica.state?.sessions).toEqual({ a: expect.objectContaining({ pid: 1 }) });
  expect(replica.state).not.toHaveProperty('stale');
});

test('a snapshot past the limit is refused with the cause, to a silent client and to one that subscribes', async () => {
  const server = new Server({
    wantSnapshot: (filter) => setImmediate(() => server.snapshot(filter, null)),
    demandChanged: async () => {},
    left() {},
  });
  onTestFinished(() => server.close());
  const [ours, theirs] = duplexPair();
  server.accept(ours);
  const connection = new Connection(theirs);
  const [frames] = await once(connection, 'frames');
  expect(frames).toEqual([{ type: 'error', message: expect.stringContaining('over 256 MiB') }]);
  await expect(connection.subscribe()).rejects.toThrow('shorter --since');
});

test.each(['upgraded', 'removed'])('a daemon whose package is %s says so and makes way', async (what) => {
  const home = scratchHome();
  const built = dirname(bin('mishkan-watchd'));
  home.binDir = home.path('package');
  home.write('package/package.json', { type: 'module' });
  cpSync(built, home.binDir, { recursive: true });
  const { daemon } = await startDaemon(home);
  rmSync(home.binDir, { recursive: true });
  if (what === 'upgraded') cpSync(built, home.binDir, { recursive: true });
  expect(await daemon).toMatchObject({
    exitCode: 75,
    stderr: expect.stringContaining('upgraded or removed'),
  });
});

test('a viewer whose package has gone says so when it needs more of it, and stays open', async () => {
  const home = scratchHome();
  await startDaemon(home);
  home.write('package/package.json', { type: 'module' });
  cpSync(dirname(bin('mishkan-watch')), home.path('package'), { recursive: true });
  const viewer = await openTerminal(home);
  await viewer.type(`'${process.execPath}' '${home.path('package/mishkan-watch.js')}'`);
  await viewer.press('Enter');
  await viewer.waitFor('══ ACTIVE');
  rmSync(home.path('package'), { recursive: true });
  await viewer.press('?');
  await viewer.waitFor('upgraded or removed');
  await viewer.press('7');
  expect(await viewer.waitFor((text) => !text.includes('══ ACTIVE'))).toContain('7 Usage');
});

const about = (home) => json(home, 'mishkan-watchd', ['status', '--json']);

/** The same home, for a copy of the programs that has another digest. */
async function withOtherBuild(home) {
  const { daemon, client } = await startDaemon(home);
  const { build } = (await client.request({ op: 'about' })).result;
  expect(build).toMatch(/^[\da-f]{16}$/);
  daemon.kill();
  await daemon;
  home.onCleanup(() => stopDaemon(home));
  home.write('other/package.json', { type: 'module' });
  cpSync(dirname(dirname(bin('mishkan-watchd'))), home.path('other/dist'), { recursive: true });
  symlinkSync(fileURLToPath(new URL('../../node_modules', import.meta.url)), home.path('other/node_modules'));
  const binDir = home.path('other/dist/bin');
  for (const path of readdirSync(binDir).map((name) => `${binDir}/${name}`))
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(build, 'other'));
  return {
    home: home.home,
    env: home.env,
    socket: home.socket,
    binDir,
    onCleanup: (end) => home.onCleanup(end),
  };
}

test("another build's daemon is replaced if a command started it, and refused if the user did", async () => {
  const home = scratchHome();
  const other = await withOtherBuild(home);
  await run(other, 'mishkan-watch', ['summary']);
  // A command that is only looking whose daemon this is, as `summary` itself does first, is no viewer.
  const probe = await openClient(home);
  await probe.request({ op: 'subscribe', state: false });
  await probe.request({ op: 'about' });
  await expect.poll(() => about(home)).toMatchObject({ build: 'other', viewers: 0 });
  expect(await run(home, 'mishkan-watch', ['summary'])).toMatchObject({ exitCode: 0 });
  expect((await about(home)).build).not.toBe('other');

  const { daemon } = await startDaemon(other);
  for (const command of ['summary', 'jump', 'tail'])
    expect(await run(home, 'mishkan-watch', [command])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('another build. Run mishkan-watchd stop'),
    });
  expect((await about(home)).pid).toBe(daemon.pid);
});

test("a status bar leaves another build's viewer alone, and a viewer that has lost its daemon does not take it back", async () => {
  const home = scratchHome();
  const other = await withOtherBuild(home);
  const viewer = await openTerminal(home);
  await viewer.type(`'${process.execPath}' '${other.binDir}/mishkan-watch.js'`);
  await viewer.press('Enter');
  await viewer.waitFor('══ ACTIVE');
  expect(await run(home, 'mishkan-watch', ['summary'])).toMatchObject({ exitCode: 0 });
  expect((await about(home)).build).toBe('other');
  void run(home, 'mishkan-watch', ['tail']);
  await viewer.waitFor('is another build');
  expect((await about(home)).build).not.toBe('other');
});
