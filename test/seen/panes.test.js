import { expect, test } from 'vitest';
import { ASKING } from '../detail/support.js';
import { scratchHome } from '../support/home.js';
import { openServer, recordTmuxCalls } from '../support/panes.js';
import { bin, run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { attentionOf, counts, finish } from './support.js';

const IDLE = { status: 'idle' };

async function desk() {
  const home = scratchHome();
  const server = await openServer(home);
  const agent = await server.agent({ title: 'Fix the cart', ...IDLE });
  const user = await server.attach();
  const show = (paneId) => server.tmux('switch-client', '-c', user.tty, '-t', paneId);
  return { home, server, agent, user, show };
}

/** tmux tells the time of input in whole seconds, so this types until one is later than the turn's end. */
const typeUntilSeen = (user, client, { id }) =>
  until(async () => (await user.press('x'), client.state.sessions[id].attention.seen));

const nextSecond = () => {
  const second = Math.floor(Date.now() / 1000);
  return until(() => Math.floor(Date.now() / 1000) > second);
};

test('a pane is read only by a client that shows it, and was touched after the turn ended', async () => {
  const { home, server, agent, user, show } = await desk();
  const { client } = await startDaemon(home);
  // A `sync` makes the daemon look at the clients.
  const isSeen = async () => (await attentionOf(client, agent), (await attentionOf(client, agent)).seen);
  await server.tmux('select-window', '-t', agent.paneId);
  finish(agent);
  await nextSecond();
  await user.press('x');
  await user.waitFor('x');
  expect(await isSeen(), 'the active pane of a detached session').toBe(false);

  finish(agent.append(agent.prompt()));
  await show(agent.paneId);
  expect(await isSeen(), 'shown to a user who has left').toBe(false);

  await server.tmux('choose-tree', '-t', agent.paneId);
  await nextSecond();
  await user.press('Down');
  expect(await isSeen(), 'covered by the tree of windows').toBe(false);
  await user.press('q');
  await typeUntilSeen(user, client, agent);
  expect(await counts(home)).toBe('');
});

test('with focus-events, a client in the background reads nothing until it comes to the front', async () => {
  const { home, server, agent, user, show } = await desk();
  await server.tmux('set', '-g', 'focus-events', 'on');
  const isFocused = async () =>
    (await server.tmux('list-clients', '-F', '#{client_flags}')).includes('focused');
  finish(agent, { secondsAgo: 5 });
  await show(agent.paneId);
  await user.type('\x1b[O');
  await expect.poll(isFocused).toBe(false);
  const { client } = await startDaemon(home);
  expect((await attentionOf(client, agent)).seen).toBe(false);
  await user.type('\x1b[I');
  await until(() => client.state.sessions[agent.id].attention.seen);
});

test('an unread pane with no client costs no calls of tmux, and attaching to it reads it', async () => {
  const home = scratchHome();
  const server = await openServer(home);
  const agent = finish(await server.agent(IDLE), { secondsAgo: 5 });
  const calls = recordTmuxCalls(home);
  const { client } = await startDaemon(home, [], { env: calls.env });
  const scansLater = (count) => {
    const wanted = calls.count('list-panes') + count;
    return until(() => calls.count('list-panes') >= wanted);
  };
  await scansLater(1);
  const asked = calls.count('list-clients');
  await scansLater(2);
  expect([calls.count('list-clients'), client.state.sessions[agent.id].attention.seen]).toEqual([
    asked,
    false,
  ]);
  const user = await server.attach();
  await server.tmux('switch-client', '-c', user.tty, '-t', agent.paneId);
  await until(() => client.state.sessions[agent.id].attention.seen);
});

test('jump reads a question and then each finished turn once, with no daemon too, and keeps going back to the blocked', async () => {
  const { home, server, agent: older, user, show } = await desk();
  finish(older, { secondsAgo: 20 });
  const newer = finish(await server.agent(IDLE), { secondsAgo: 10 });
  const asking = finish(await server.agent(IDLE), { secondsAgo: 15, text: 'Shall I push it?' });
  const jump = async () => {
    const { stderr } = await run(home, 'mishkan-watch', ['jump'], { env: user.env });
    return stderr || user.shownPane();
  };
  expect([await jump(), await jump(), await jump()]).toEqual(
    [asking, newer, older].map(({ paneId }) => paneId),
  );
  expect(await jump()).toMatch(/no session needs you/);
  const blocked = await server.agent(ASKING);
  expect(await jump()).toBe(blocked.paneId);
  await show(user.ownPane);
  expect(await jump()).toBe(blocked.paneId);
});

test('what a popup has read is read in the next one', async () => {
  const { home, server, agent, user, show } = await desk();
  finish(agent);
  await startDaemon(home);
  const viewer = `${process.execPath} ${bin('mishkan-watch')}`;
  for (const row of [/done • .*Fix the cart[^]*work:1/, /done {2}.*Fix the cart[^]*work:1/]) {
    const popup = server.tmux('display-popup', '-c', user.tty, '-E', '-w', '100%', '-h', '100%', viewer);
    await user.waitFor(row);
    await user.press('o');
    await popup;
    await show(user.ownPane);
    expect(await counts(home)).toBe('');
  }
});
