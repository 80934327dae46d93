import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Snapshot } from '../../src/model/schema/harness.ts';
import { paneOf } from '../../src/terminals/tmux/panes.ts';
import { ProcessTable } from '../../src/os/processes.ts';
import { ps } from '../../src/os/ps.ts';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { openServer, recordTmuxCalls } from '../support/panes.js';
import { json, snapshot, startDaemon } from '../support/programs.js';

const QUICK = { MISHKAN_POLL_SCALE: '0.02' };

test('a session gets its own pane on any server, under any wrapper, though the ids repeat', async () => {
  const scratch = scratchHome();
  const [one, two] = [await openServer(scratch), await openServer(scratch, { name: 'other' })];
  const direct = await one.agent();
  const wrapped = await two.agent({ wrap: (command) => `env -i PATH="$PATH" ${command}; true` });
  // The registry's own claim is not believed.
  const outside = new FakeSession(scratch);
  outside.append(outside.prompt()).register({ tmux: 'work:@1.%1' });
  const { sessions, panes, terminals, sources } = Snapshot.parse(await snapshot(scratch));
  expect(sessions[direct.id].pane).toEqual({ id: '%1', socket: one.socket, name: 'work:1' });
  expect(sessions[wrapped.id].pane).toEqual({ id: '%1', socket: two.socket, name: 'work:1' });
  expect(sessions[outside.id].pane).toBeNull();
  expect(panes[`%1@${two.pid}`]).toMatchObject({ kind: 'tmux', cols: 60, driver: { session: wrapped.id } });
  expect([Object.keys(panes).length, terminals, sources.panes.problems]).toEqual([2, {}, []]);
});

test('a process that has lost its parent is found by its tty', async () => {
  const scratch = scratchHome();
  const agent = await (await openServer(scratch)).agent({ wrap: (command) => `(${command} &); exec cat` });
  expect((await snapshot(scratch)).sessions[agent.id].pane.id).toBe(agent.paneId);
});

test("a server whose socket lies anywhere is found from the agent's own $TMUX", async () => {
  const scratch = scratchHome();
  const server = await openServer(scratch, { socket: scratch.path('a, b.sock') });
  const agent = await server.agent();
  expect((await snapshot(scratch)).sessions[agent.id].pane.socket).toBe(server.socket);
});

test('ps, which macOS needs, gives the same ancestry', async () => {
  const scratch = scratchHome();
  const server = await openServer(scratch);
  const { pid, tty } = await server.agent({ wrap: (command) => `${command}; true` });
  const chain = new ProcessTable(await ps.list(0)).ancestry(pid).slice(0, 3);
  expect(chain).toMatchObject([{ pid, tty }, { tty }, { pid: server.pid, tty: null }]);
  const own = (await ProcessTable.look(0)).ancestry(pid).slice(0, 3);
  expect(own).toMatchObject(chain.map((each) => ({ pid: each.pid, parent: each.parent, tty: each.tty })));
});

test('of two panes around a process, the inner one is its own', () => {
  const panes = [10, 20].map((pid) => ({ pid, tty: `/dev/pts/${pid}` }));
  const chain = [30, 20, 15, 10].map((pid) => ({ pid, tty: null }));
  expect(paneOf(chain, panes)).toBe(panes[1]);
});

test('the pane appears with its session, follows a move and a rename, and goes with it', async () => {
  const scratch = scratchHome(QUICK);
  const { client } = await startDaemon(scratch);
  const server = await openServer(scratch);
  const agent = await server.agent();
  const pane = () => client.state.sessions[agent.id]?.pane;
  await expect.poll(pane).toMatchObject({ id: agent.paneId, name: 'work:1' });
  await server.tmux(
    'new-session',
    '-d',
    '-s',
    'late',
    'cat',
    ';',
    'join-pane',
    '-s',
    agent.paneId,
    '-t',
    'late:0',
  );
  await server.tmux('rename-session', '-t', 'late', '夜 shift');
  await expect.poll(pane).toMatchObject({ id: agent.paneId, name: '夜 shift:0.1' });
  await server.tmux('kill-pane', '-t', agent.paneId);
  await expect.poll(pane).toBeNull();
  await expect.poll(() => client.state.panes).toEqual({});
});

test('a hung tmux is stale and keeps its panes, and the other servers are still read', async () => {
  const scratch = scratchHome(QUICK);
  const [hung, well] = [await openServer(scratch), await openServer(scratch, { name: 'well' })];
  const before = await hung.agent();
  const { client } = await startDaemon(scratch);
  process.kill(hung.pid, 'SIGSTOP');
  await expect.poll(() => client.state.sources.panes.state).toBe('stale');
  const after = await well.agent();
  await expect.poll(() => client.state.sessions[after.id]?.pane?.socket).toBe(well.socket);
  expect(client.state.sessions[before.id].pane.socket).toBe(hung.socket);
  process.kill(hung.pid, 'SIGCONT');
  await expect.poll(() => client.state.sources.panes.state).toBe('running');
  expect(await client.actor('panes')).toMatchObject({ restarts: 0 });
});

test('without tmux on the PATH there are no panes and no complaints', async () => {
  const scratch = scratchHome();
  const agent = await (await openServer(scratch)).agent();
  mkdirSync(scratch.path('empty'));
  const { sessions, sources } = await json(scratch, 'mishkan-watch', ['snapshot'], {
    env: { PATH: scratch.path('empty') },
  });
  expect(sessions[agent.id]).toMatchObject({ status: 'busy', pane: null });
  expect(sources.panes).toEqual({ state: 'running', skipped: 0, problems: [] });
});

test('tmux is not run for a socket that has outlived its server, nor while no session is open', async () => {
  const scratch = scratchHome();
  const { env, count } = recordTmuxCalls(scratch);
  const { socket, stop } = await openServer(scratch);
  const { client, daemon } = await startDaemon(scratch, [], { env });
  await stop();
  const session = new FakeSession(scratch);
  session.append(session.prompt()).register();
  expect((await client.sync()).sessions[session.id].pane).toBeNull();
  daemon.kill();
  await once(daemon, 'exit');
  expect(count(socket)).toBe(0);
});

test('list shows panes only when asked, so that scripts get what they always did', async () => {
  const scratch = scratchHome();
  const agent = await (await openServer(scratch)).agent();
  expect(await json(scratch, 'mishkan-watch', ['list', '--json'])).toEqual({ terminals: [] });
  expect(await json(scratch, 'mishkan-watch', ['list', '--json', '--panes'])).toMatchObject({
    terminals: [{ kind: 'tmux', id: agent.paneId, name: 'work:1', status: 'running' }],
  });
});
