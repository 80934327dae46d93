import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { HarnessState } from '../../src/model/schema/harness.ts';
import { Frame } from '../../src/protocol/frames.ts';
import { patched } from '../../src/terminals/screen.ts';
import { repository } from '../git/support.js';
import { textOf } from '../mirror/support.js';
import { finish, finished } from '../seen/support.js';
import { FakeTerminal } from '../support/agent-tty.js';
import { ago, DEAD_PID, FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { byCommand, farHome, nameHosts, setClockAhead, unplug, writeScript } from '../support/hosts.js';
import { openServer } from '../support/panes.js';
import { json, openClient, run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { hostIs, quickHome, resultOf, twoHomes } from './support.js';

const MINUTE_MS = 60_000;
const canUnshare = spawnSync('unshare', ['-Urpf', '--mount-proc', 'true']).status === 0;

test("a host's sessions are in the state and the counts, and its daemon answers for them", async () => {
  const { scratch, far } = twoHomes();
  const { path: cwd } = repository(far, 'shop');
  const edit = (session) =>
    session
      .append(
        session.prompt('Fix the cart'),
        session.call('edit', 'Edit', { file_path: `${cwd}/a.txt` }),
        session.result('edit'),
      )
      .register();
  const there = edit(new FakeSession(far, { cwd }));
  far.write('shop/a.txt', 'two\n');
  const here = finished(scratch, 'Here');
  const { client } = await startDaemon(scratch);
  await hostIs(client, 'box', 'up');
  const key = `${there.id}@box`;
  const state = HarnessState.parse(await client.sync());
  expect(Object.keys(state.sessions).sort()).toEqual([here.id, key].sort());
  expect(state.sessions[here.id]).toMatchObject({ host: null, stale: false });
  expect(state.sessions[key]).toMatchObject({
    host: 'box',
    stale: false,
    status: 'busy',
    project: cwd,
    pid: process.pid,
    pid_checked: false,
    git: { dirty: 1 },
  });
  // That folder exists here too, and would be found if it were looked up.
  expect(state.worktrees).toEqual({});
  expect(await resultOf(client, { op: 'summary' })).toMatchObject({ busy: 1, done: 1 });

  await client.request({ op: 'subscribe', events: true });
  there.append(there.call('run', 'Bash', { command: 'npm test\nnpm run lint' }));
  await expect.poll(() => client.state.sessions[key].current_tool?.target).toBe('npm test ⏎ npm run lint');
  await expect
    .poll(() => client.events())
    .toContainEqual(expect.objectContaining({ session: key, tool: 'Bash' }));
  const ask = (op) => resultOf(client, { op, session: key });
  expect(await ask('detail')).toMatchObject({
    session: key,
    calls: [{ input: { command: 'npm test\nnpm run lint' } }],
  });
  expect((await ask('diff')).uncommitted.files[0].diff).toContain('-one\n+two');
  expect(await ask('label')).toEqual({ text: 'Fix the cart' });
  expect(await ask('events')).toEqual(client.state.sessions[key].recent_events);
  expect(await resultOf(client, { op: 'detail', session: 'nobody@box' })).toBe(
    'box: no session has the id "nobody"',
  );

  // The same path on two machines is two files.
  const twin = edit(new FakeSession(scratch, { cwd }));
  expect((await client.sync()).sessions[twin.id].warnings).toEqual([]);
  expect(await client.actor('host:box')).toMatchObject({ group: 'hosts', state: 'running' });
  await client.request({ op: 'restart', actor: 'host:box' });
  await expect.poll(() => client.actor('host:box')).toMatchObject({ state: 'running', restarts: 1 });
  await client.request({ op: 'restart', actor: 'aggregator' });
  await expect.poll(() => client.actor('host:box')).toMatchObject({ state: 'running', restarts: 2 });
  await expect.poll(() => client.state.sessions[key]?.stale).toBe(false);
  nameHosts(scratch, {});
  expect(await client.sync()).toMatchObject({ hosts: {} });
  expect(Object.keys(client.state.sessions)).not.toContain(key);
});

test('a lost link leaves its rows as they were, and times and read marks hold across it whatever the clocks say', async () => {
  const { scratch, far } = twoHomes((home) => setClockAhead(home, 7 * MINUTE_MS));
  const done = finished(far, 'Done', { secondsAgo: 30 - 7 * 60 });
  const endedMs = Date.now() - 30_000;
  const busy = new FakeSession(far);
  busy.append(busy.prompt()).register();
  const { client } = await startDaemon(scratch);
  expect(await hostIs(client, 'box', 'up')).toMatchObject({
    clock_ahead_ms: expect.closeTo(7 * MINUTE_MS, -4),
  });
  const row = ({ id }) => client.state.sessions[`${id}@box`];
  const { since, host_since } = row(done).attention;
  expect(Date.parse(since)).toBeCloseTo(endedMs, -4);
  const before = structuredClone(row(busy));

  const plugIn = await unplug(far);
  const { since: heard } = await hostIs(client, 'box', 'unreachable');
  expect(row(busy)).toEqual({ ...before, stale: true, stale_since: heard });
  expect(await resultOf(client, { op: 'detail', session: `${busy.id}@box` })).toBe('box is down: no route');
  expect(await client.actor('host:box')).toMatchObject({
    state: 'stale',
    last_error: 'unreachable: no route',
  });
  await client.request({ op: 'seen', session: `${done.id}@box`, kind: 'done', since });
  expect((await client.sync()).sessions[`${done.id}@box`].attention.seen).toBe(true);

  setClockAhead(far, 9 * MINUTE_MS);
  plugIn();
  await client.request({ op: 'host', name: 'box' });
  expect(await hostIs(client, 'box', 'up')).toMatchObject({
    clock_ahead_ms: expect.closeTo(9 * MINUTE_MS, -4),
  });
  expect(row(done)).toMatchObject({ stale: false, stale_since: null, attention: { since, seen: true } });
  const farClient = await openClient(far);
  await expect
    .poll(() => farClient.state?.sessions[done.id].attention)
    .toMatchObject({ since: host_since, seen: true });

  // A far daemon that is reading its files again has yet to find them all.
  await farClient.request({ op: 'restart', actor: 'aggregator' });
  await farClient.sync();
  finish(busy.register({ status: 'idle' }));
  await expect.poll(() => row(busy)).toMatchObject({ stale: false, status: 'idle' });
  const removals = client.frames.filter(
    ({ op, path }) => op === 'remove' && /^\/sessions\/[^/]+$/.test(path),
  );
  expect(removals).toEqual([]);
});

test('after a sleep a link is tried at once, and a clock that is set is measured again', async () => {
  // A refusal is then tried again only after 45 s.
  const scratch = scratchHome({ MISHKAN_POLL_SCALE: '1.5' });
  const far = farHome(scratch);
  const { command } = byCommand(far);
  const gate = writeScript(scratch, 'gate', 'echo "Permission denied (publickey)." >&2; exit 255');
  nameHosts(scratch, { box: { command: [gate, ...command] } });
  setClockAhead(scratch, 0);
  const { client } = await startDaemon(scratch);
  await hostIs(client, 'box', 'refused');
  writeScript(scratch, 'gate', 'exec "$@"');
  setClockAhead(scratch, 60 * MINUTE_MS);
  expect((await hostIs(client, 'box', 'up')).clock_ahead_ms).toBeCloseTo(-60 * MINUTE_MS, -4);
  setClockAhead(scratch, 0);
  await expect.poll(() => client.state.hosts.box.clock_ahead_ms).toBe(0);
});

test('viewers mirror different far terminals over the one connection, and go on after it is lost', async () => {
  const { scratch, far } = twoHomes();
  const agent = await (await openServer(far)).agent();
  agent.output('in the pane');
  const terminal = new FakeTerminal(far).output('in agent-tty');
  const { client } = await startDaemon(scratch);
  const pane = await until(() => Object.values(client.state.panes)[0]);
  expect(pane).toMatchObject({ host: 'box', driver: { session: `${agent.id}@box` } });
  const listed = await until(() => client.state.terminals[`${terminal.id}@box`]);
  const [first, second] = await Promise.all(
    [pane, listed].map(async ({ host, kind, home, id, server_pid }) => {
      const viewer = await openClient(scratch);
      await viewer.request({ op: 'follow', host, kind, home, terminal: id, server_pid });
      return () => {
        const frames = viewer.frames
          .filter(({ type }) => type === 'screen')
          .map((frame) => Frame.parse(frame));
        const screen = frames.reduce((all, { patch }) => (patch ? patched(all, patch) : all), null);
        return [textOf(screen)?.trim(), frames.at(-1)?.stale];
      };
    }),
  );
  await expect
    .poll(() => [first(), second()])
    .toEqual([
      ['in the pane', false],
      ['in agent-tty', false],
    ]);
  const { actors } = await resultOf(client, { op: 'status' });
  expect(actors.filter(({ group }) => group === 'followers')).toEqual([]);
  const plugIn = await unplug(far);
  await expect.poll(second).toEqual(['in agent-tty', true]);
  terminal.output(', later');
  plugIn();
  await client.request({ op: 'host', name: 'box' });
  await expect
    .poll(() => [first(), second()])
    .toEqual([
      ['in the pane', false],
      ['in agent-tty, later', false],
    ]);
});

test('two hosts that name each other show each session once, and do not keep each other running', async () => {
  const { scratch, far } = twoHomes();
  const here = finished(scratch, 'Here');
  const there = finished(far, 'There');
  nameHosts(far, { laptop: byCommand(scratch) });
  const { daemon, client } = await startDaemon(scratch, ['--idle-timeout', '4s']);
  await hostIs(client, 'box', 'up');
  const farClient = await openClient(far);
  await hostIs(farClient, 'laptop', 'up');
  expect(Object.keys((await client.sync()).sessions).sort()).toEqual([here.id, `${there.id}@box`].sort());
  expect(Object.keys((await farClient.sync()).sessions).sort()).toEqual(
    [there.id, `${here.id}@laptop`].sort(),
  );
  for (const each of [client, farClient]) each.socket.destroy();
  expect((await daemon).exitCode).toBe(0);
  await until(() => !existsSync(far.socket));
});

test.skipIf(!canUnshare)(
  'a home that is shared with another pid namespace counts once, from where each process is seen',
  async () => {
    const scratch = quickHome();
    const ours = finished(scratch, 'Ours');
    const over = new FakeSession(scratch);
    finish(over.append(over.prompt('Go', { timestamp: ago(MINUTE_MS) })));
    // The client in the container registers a pid that means something else out here.
    const theirs = new FakeSession(scratch);
    theirs.append(theirs.prompt());
    const entry = JSON.stringify({
      pid: 1,
      sessionId: theirs.id,
      cwd: theirs.cwd,
      status: 'busy',
      startedAt: Date.now(),
      procStart: 'START',
    });
    const container = writeScript(
      scratch,
      'container',
      `echo '${entry}' | sed "s/START/$(cut -d' ' -f22 /proc/1/stat)/" > ${scratch.claude}/sessions/900.json; exec "$@"`,
    );
    nameHosts(scratch, {
      box: byCommand(scratch, ['unshare', '-Urpf', '--mount-proc', '--kill-child', container]),
    });
    const { daemon, client } = await startDaemon(scratch);
    await hostIs(client, 'box', 'up');
    const keys = () => Object.keys(client.state.sessions).sort();
    await expect.poll(() => client.sync().then(keys)).toEqual([ours.id, over.id, `${theirs.id}@box`].sort());
    expect(client.state.sessions[`${theirs.id}@box`].status).toBe('busy');
    const summary = await resultOf(client, { op: 'summary' });
    expect(summary).toMatchObject({ busy: 1, done: 1, failed: 0 });
    expect(summary.cost_usd).toBeCloseTo(2 * client.state.sessions[ours.id].usage.cost_usd, 10);
    expect(await resultOf(await openClient(scratch), { op: 'about' })).toMatchObject({ pid: daemon.pid });

    // It stays that host's row once it has ended.
    theirs.register({ slot: 900, pid: DEAD_PID });
    await expect.poll(() => client.state.sessions[`${theirs.id}@box`]?.status).toBe('ended');
    nameHosts(scratch, {});
    expect(await client.sync().then(keys)).toEqual([ours.id, over.id, theirs.id].sort());
  },
);

test.skipIf(!canUnshare)(
  'a daemon that a relay has started in a container is not taken for ours',
  async () => {
    const scratch = quickHome();
    const { id } = finished(scratch, 'Ours');
    const [program, ...args] = byCommand(scratch, [
      'unshare',
      '-Urpf',
      '--mount-proc',
      '--kill-child',
    ]).command;
    const relay = spawn(program, args, { stdio: ['pipe', 'pipe', 'ignore'] });
    const exited = once(relay, 'exit');
    scratch.onCleanup(() => (relay.stdin.end(), exited));
    await once(relay.stdout, 'data');
    const { sessions } = await json(scratch, 'mishkan-watch', ['snapshot']);
    expect(sessions[id]).toMatchObject({ status: 'idle', pid_checked: true });
  },
);

test('a command without a daemon waits for each host, and a faulty entry loses only itself', async () => {
  const scratch = quickHome();
  const far = farHome(scratch);
  const session = finished(far, 'There');
  const box = byCommand(far);
  nameHosts(scratch, {
    box,
    absent: { command: ['no-such-program'] },
    option: { ssh: '-oProxyCommand=false' },
    half: { command: ['env', 7] },
    both: { ...box, ssh: 'a' },
  });
  // A machine under load may take longer over a first attempt than a command waits.
  const { sessions, hosts, sources } = await until(async () => {
    const state = await json(scratch, 'mishkan-watch', ['snapshot']);
    return state.hosts.box.state !== 'connecting' && state;
  });
  expect(Object.keys(sessions)).toEqual([`${session.id}@box`]);
  expect(Object.keys(hosts)).toEqual(['box', 'absent']);
  expect(hosts.absent.failure).toMatchObject({
    kind: 'failed',
    cause: 'no-such-program is not installed on this machine',
  });
  expect(sources.sessions.problems.map((text) => text.replace(/^\S+ /, ''))).toEqual([
    'hosts.option.ssh: expected an ssh destination, such as devbox or me@devbox',
    'hosts.half.command[1]: expected a text',
    'hosts.both: a command takes the place of ssh and program',
  ]);
  const { stdout } = await run(far, 'mishkan-watchd', ['relay'], {
    input: '{"op":"subscribe","state":false}\n{"op":"summary","id":1}\n',
  });
  expect(JSON.parse(stdout.split('\n').at(-1))).toMatchObject({ type: 'reply', id: 1 });
});
