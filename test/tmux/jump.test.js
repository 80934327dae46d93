import { expect, test } from 'vitest';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { openServer } from '../support/panes.js';
import { bin, run, startDaemon } from '../support/programs.js';
import { openTerminal } from '../support/tmux.js';

const waitingFor = (seconds) => ({
  status: 'waiting',
  waitingFor: 'permission prompt',
  updatedAt: Date.now() - seconds * 1000,
});
const refusal = (message) => ({ exitCode: 1, stdout: '', stderr: expect.stringMatching(message) });

async function desk() {
  const scratch = scratchHome();
  const server = await openServer(scratch);
  const client = await server.attach();
  const jump = (...args) => run(scratch, 'mishkan-watch', ['jump', ...args], { env: client.env });
  return { scratch, server, client, jump };
}

test("jump ID moves the user's own client, and no other", async () => {
  const { server, client, jump } = await desk();
  const bystander = await server.attach();
  const agent = await server.agent();
  await server.tmux('split-window', '-t', agent.paneId, 'cat');
  expect(await jump(agent.id.slice(0, 8))).toMatchObject({ exitCode: 0, stdout: '', stderr: '' });
  expect([await client.shownPane(), await bystander.shownPane()]).toEqual([agent.paneId, bystander.ownPane]);
});

test('with no id it goes to the longest wait, then on to the next, and round again', async () => {
  const { scratch, server, client, jump } = await desk();
  await server.agent();
  expect(await jump()).toMatchObject(refusal(/no session needs you/));
  const newer = await server.agent(waitingFor(10));
  const older = await server.agent(waitingFor(20));
  await (await openServer(scratch, { name: 'out-of-reach' })).agent(waitingFor(30));
  const failed = await server.agent({ status: 'idle' });
  failed.append(
    failed.reply({
      model: '<synthetic>',
      isApiErrorMessage: true,
      content: [{ type: 'text', text: 'API Error: 529 Overloaded' }],
    }),
  );
  await startDaemon(scratch);
  const visited = [];
  while (visited.length < 4) visited.push([(await jump()).exitCode, await client.shownPane()]);
  expect(visited).toEqual([older, newer, failed, older].map(({ paneId }) => [0, paneId]));
  expect(await jump(older.id)).toMatchObject(refusal(/already there/));
});

test('when it moves nothing it exits 1 with the reason', async () => {
  const { scratch, client, jump } = await desk();
  const other = await openServer(scratch, { name: 'other' });
  const remote = await other.agent();
  const paneless = new FakeSession(scratch);
  paneless.append(paneless.prompt()).register();
  await startDaemon(scratch);
  expect(await jump(remote.id)).toMatchObject(
    refusal(`another server; run: tmux -S ${other.socket} attach -t %1$`),
  );
  expect(await jump(paneless.id)).toMatchObject(refusal(`in no tmux pane .*pid ${process.pid}, /work/shop`));
  expect(await jump('zzz')).toMatchObject(refusal(`no session has the id "zzz"[^]*${remote.id}`));
  expect(await client.shownPane()).toBe(client.ownPane);
});

test('outside tmux it prints a command, which attaches to that very pane', async () => {
  const scratch = scratchHome();
  const server = await openServer(scratch, { name: "it's mine" });
  const agent = await server.agent();
  const result = await run(scratch, 'mishkan-watch', ['jump', agent.id]);
  expect(result).toMatchObject(refusal(/not in tmux; run: tmux /));
  const terminal = await openTerminal(scratch);
  await terminal.type(`env -u TMUX ${result.stderr.split('run: ')[1]}\n`);
  await expect.poll(() => server.tmux('list-clients', '-F', '#{pane_id}')).toBe(agent.paneId);
});

test('o in the viewer moves the client, and the viewer stays in its pane', async () => {
  const { server, client } = await desk();
  const agent = await server.agent({ title: 'Fix the cart' });
  await client.launch('mishkan-watch');
  await client.waitFor(/══ Fix the cart .*work:1/);
  await client.press('s');
  await client.waitFor('work:1 Fix the cart');
  await client.press('o');
  await expect.poll(client.shownPane).toBe(agent.paneId);
  await server.tmux('switch-client', '-c', client.tty, '-t', client.ownPane);
  await client.press('s');
  await client.waitFor('══ ACTIVE');
});

test('o says why nothing moved', async () => {
  const { scratch, client } = await desk();
  const other = await openServer(scratch, { name: 'other' });
  await other.agent({ title: 'Far away' });
  // Under a Mac's $TMPDIR, the socket's path is long.
  await client.resize(160, 40);
  await client.launch('mishkan-watch');
  await client.waitFor(/══ Far away .*work:1/);
  await client.press('o');
  await client.waitFor(`It is on another server; run: tmux -S ${other.socket} attach -t %1`);
  expect(await client.shownPane()).toBe(client.ownPane);
});

test('from a popup, the viewer closes after the jump, also if the pane was under it', async () => {
  const { scratch, server, client } = await desk();
  const agent = await server.agent({ title: 'Fix the cart' });
  agent.output('the agent itself');
  await startDaemon(scratch);
  const viewer = `${process.execPath} ${bin('mishkan-watch')}`;
  for (const shownBefore of [client.ownPane, agent.paneId]) {
    expect(await client.shownPane()).toBe(shownBefore);
    const popup = server.tmux('display-popup', '-c', client.tty, '-E', '-w', '100%', '-h', '100%', viewer);
    await client.waitFor(/Fix the cart .*work:1/);
    await client.press('o');
    await popup;
    await client.waitFor((text) => text.includes('the agent itself') && !text.includes('ACTIVE'));
  }
  expect(await client.shownPane()).toBe(agent.paneId);
});
