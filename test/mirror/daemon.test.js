import { once } from 'node:events';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { isAlive } from '../../src/os/proc.ts';
import { patched } from '../../src/terminals/screen.ts';
import { Frame } from '../../src/protocol/frames.ts';
import { FakeTerminal } from '../support/agent-tty.js';
import { scratchHome } from '../support/home.js';
import { openClient, startDaemon } from '../support/programs.js';
import { hasGhostty, textOf } from './support.js';

const follow = (client, { home, id }, renderer) =>
  client.request({ op: 'follow', home, terminal: id, renderer });
const screenFrames = (client) => client.frames.filter(({ type }) => type === 'screen');
const shown = (client) =>
  textOf(
    screenFrames(client).reduce((screen, { patch }) => (patch ? patched(screen, patch) : screen), null),
  )?.trim();

async function followers(client) {
  const { actors } = (await client.request({ op: 'status' })).result;
  return actors.filter(({ group }) => group === 'followers').map(({ name }) => name);
}

async function childrenOf(pid) {
  const { stdout } = await execa('ps', ['-A', '-o', 'ppid=,pid=']);
  const pairs = stdout.split('\n').map((row) => row.trim().split(/\s+/).map(Number));
  return pairs.filter(([parent]) => parent === pid).map(([, child]) => child);
}

test('viewers share a follower, get only changed rows, and leave it to end', async () => {
  const scratch = scratchHome({ MISHKAN_POLL_SCALE: '0.05' });
  const terminal = new FakeTerminal(scratch, { env: { KEY: 'hunter2' } }).output('one\r\n');
  const { client: bystander } = await startDaemon(scratch);
  const viewers = [await openClient(scratch), await openClient(scratch)];
  for (const viewer of viewers) {
    await follow(viewer, terminal);
    await expect.poll(() => shown(viewer)).toBe('one');
  }
  terminal.event('input_text', { data: 'hunter2' }).output('two');
  for (const viewer of viewers) {
    await expect.poll(() => shown(viewer)).toBe('one\ntwo');
    const patches = screenFrames(viewer).flatMap((frame) => Frame.parse(frame).patch ?? []);
    expect(patches.at(-1).lines).toEqual({ 1: [{ text: 'two' }] });
    expect(JSON.stringify(viewer.frames)).not.toContain('hunter2');
  }
  expect(await followers(bystander)).toEqual([`follower:${terminal.id}`]);
  expect(screenFrames(bystander)).toEqual([]);
  viewers[0].send({ op: 'unfollow' });
  viewers[1].socket.destroy();
  await expect.poll(() => followers(bystander)).toEqual([]);
});

test('the list follows a start, a dead host and a collection', async () => {
  const scratch = scratchHome({ MISHKAN_POLL_SCALE: '0.1' });
  const { client } = await startDaemon(scratch);
  const terminal = new FakeTerminal(scratch, { hostPid: null });
  const listed = () => client.state.terminals[terminal.id];
  await expect.poll(listed).toMatchObject({ status: 'running', starting: true });
  const host = execa('sleep', ['600'], { reject: false });
  scratch.onCleanup(() => host.kill());
  terminal.update({ hostPid: host.pid });
  await expect.poll(listed).toMatchObject({ status: 'running', starting: false });
  terminal.output('its last words');
  host.kill('SIGKILL');
  await expect.poll(listed).toMatchObject({ status: 'failed', failure: 'the host died' });
  terminal.collect();
  await expect.poll(listed).toBeUndefined();
});

test('a killed follower leaves its screen up, marked stale, and replays', async () => {
  const scratch = scratchHome();
  const terminal = new FakeTerminal(scratch).output('before');
  const { client } = await startDaemon(scratch);
  await follow(client, terminal);
  await expect.poll(() => shown(client)).toBe('before');
  await client.request({ op: 'restart', actor: `follower:${terminal.id}` });
  expect(screenFrames(client).filter(({ stale }) => stale)[0]).toMatchObject({ patch: null });
  terminal.output(' after');
  await expect.poll(() => shown(client)).toBe('before after');
  expect(screenFrames(client).at(-1).stale).toBe(false);
});

test('scrolling through 100 terminals starts a follower for few of them', async () => {
  const scratch = scratchHome();
  const terminals = Array.from({ length: 100 }, (_, n) => new FakeTerminal(scratch).output(`screen ${n}`));
  const { client } = await startDaemon(scratch);
  for (const terminal of terminals) {
    void follow(client, terminal);
    await client.request({ op: 'about' });
  }
  await expect.poll(() => shown(client)).toBe('screen 99');
  expect(new Set(screenFrames(client).map(({ terminal }) => terminal)).size).toBeLessThan(10);
});

test('the 33rd follower is refused until one is free', async () => {
  const scratch = scratchHome();
  const terminals = Array.from({ length: 33 }, () => new FakeTerminal(scratch).output('up'));
  const { client } = await startDaemon(scratch);
  const viewers = await Promise.all(terminals.slice(1).map(() => openClient(scratch)));
  await Promise.all(viewers.map((viewer, index) => follow(viewer, terminals[index + 1])));
  expect((await follow(client, terminals[0])).message).toMatch(/^32 terminals are already followed/);
  await viewers[0].request({ op: 'unfollow' });
  await follow(client, terminals[0]);
  await expect.poll(() => shown(client)).toBe('up');
  expect(await followers(client)).toHaveLength(32);
});

test('a viewer that stops reading loses frames, and then gets the whole screen', async () => {
  const scratch = scratchHome();
  const terminal = new FakeTerminal(scratch, { cols: 500, rows: 200 }).output('start');
  const { client: quick } = await startDaemon(scratch);
  const slow = await openClient(scratch);
  await Promise.all([follow(quick, terminal), follow(slow, terminal)]);
  slow.socket.pause();
  for (const letter of 'abcdefghijkl') {
    terminal.output(`\x1b[H${letter.repeat(100_000)}`);
    await expect.poll(() => shown(quick)?.[0]).toBe(letter);
  }
  terminal.output('\x1b[Hend');
  await expect.poll(() => shown(quick).slice(0, 3)).toBe('end');
  slow.socket.resume();
  await expect.poll(() => shown(slow) === shown(quick)).toBe(true);
  expect(screenFrames(slow).length).toBeLessThan(screenFrames(quick).length);
});

test('an id cannot lead out of its home', async () => {
  const scratch = scratchHome();
  const { client } = await startDaemon(scratch);
  expect((await follow(client, { home: scratch.home, id: '../..' })).message).toBe(
    'terminal: not a terminal id',
  );
});

test.skipIf(!hasGhostty)(
  'the libghostty-vt process is replaced when it dies, and never outlives its follower',
  async () => {
    const scratch = scratchHome({ MISHKAN_POLL_SCALE: '0.05' });
    const terminal = new FakeTerminal(scratch).output('one');
    const { client, daemon } = await startDaemon(scratch);
    const onlyChild = async () => {
      await expect.poll(() => childrenOf(daemon.pid)).toHaveLength(1);
      return (await childrenOf(daemon.pid))[0];
    };
    await follow(client, terminal, 'libghostty-vt');
    await expect.poll(() => shown(client)).toBe('one');
    process.kill(await onlyChild(), 'SIGKILL');
    terminal.output(' two');
    await expect.poll(() => shown(client)).toBe('one two');
    client.send({ op: 'unfollow' });
    await expect.poll(() => childrenOf(daemon.pid)).toEqual([]);

    await follow(client, terminal.output(' three'), 'libghostty-vt');
    await expect.poll(() => shown(client)).toBe('one two three');
    const orphan = await onlyChild();
    daemon.kill('SIGKILL');
    await once(daemon, 'exit');
    await expect.poll(() => isAlive(Number(orphan))).toBe(false);
  },
);
