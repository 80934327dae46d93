import { mkdirSync, utimesSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { bash, FakeCopilot, startClient } from '../support/copilot.js';
import { sharedDaemon } from '../support/home.js';
import { openServer } from '../support/panes.js';
import { json, whileStopped } from '../support/programs.js';
import { pastStartRounding } from '../support/until.js';

const shared = sharedDaemon((home) => mkdirSync(home.path('.copilot/session-state'), { recursive: true }));
const { scratch } = shared;
const cwd = scratch.path('shop');
const becomes = ({ id }, fields) => expect.poll(() => shared.client.state.sessions[id]).toMatchObject(fields);
const inputOf = async ({ id }) =>
  (await json(scratch, 'mishkan-watch', ['show', id, '--json'])).calls[0].input;
const waits = (kind, target) => ({ status: 'waiting', status_guessed: false, attention: { kind, target } });

async function open(name) {
  const { pid, kill } = await startClient(scratch, cwd, name);
  return Object.assign(new FakeCopilot(scratch, { cwd }).lock(pid), { kill });
}
const atWork = async () => (await open()).begin().prompt().working(true);

test('a session is idle, busy, done and quit, beside another in its folder', async () => {
  const [session, other] = [await open(), await atWork()];
  await becomes(session, { provider: 'copilot', status: 'idle', pid: session.pid, project: cwd });
  await becomes(session.begin().prompt(), { status: 'busy', status_guessed: false });
  expect(await shared.read(session.request())).toMatchObject({ status: 'busy', attention: null });
  await becomes(session.finish(), { status: 'idle', status_guessed: false, attention: { kind: 'done' } });
  session.add('tool.user_requested', { toolCallId: `${session.id}own` }).result('own');
  expect(await shared.read(session)).toMatchObject({ status: 'idle', attention: { kind: 'done' } });
  session.quit();
  await becomes(session, { status: 'ended', attention: null });
  await becomes(other, { status: 'busy', pid: other.pid });
});

test('of two prompts the older is shown, and each is approved or denied', async () => {
  const session = (await atWork()).calls([bash('a', 'TOKEN=hunter2 make\nrm -r x'), bash('b', 'mkdir y')]);
  await becomes(session.ask('a').ask('b'), waits('permission', 'TOKEN=*** make ⏎ rm -r x'));
  expect(await inputOf(session)).toMatchObject({ kind: 'command', command: 'TOKEN=*** make\nrm -r x' });
  await becomes(session.answer('a'), waits('permission', 'mkdir y'));
  session
    .answer('b', 'denied-interactively-by-user')
    .result('b', { success: false, error: { code: 'denied' } });
  await becomes(session, {
    status: 'busy',
    current_tool: { state: 'running' },
    tool_outcomes: { denied: 1 },
  });
  session.add('assistant.turn_end').add('abort').working(false);
  await becomes(session, { status: 'idle', attention: null, tool_outcomes: { interrupted: 1 } });
});

test('a question, a plan, and each file of a patch wait for the user', async () => {
  const requestedSchema = { properties: { answer: { enum: ['Postgres', 'SQLite'] } } };
  const session = (await atWork()).calls([['q', 'ask_user', { message: 'Which?', requestedSchema }]]);
  await becomes(session, waits('question', 'Which?'));
  expect((await inputOf(session)).questions).toMatchObject([{ options: [{ label: 'Postgres' }, {}] }]);
  await becomes(session.result('q').calls([['p', 'exit_plan_mode', { summary: 'Do' }]]), waits('plan', 'Do'));
  const patch = '*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** Add File: b\n+1\n+2\n*** End Patch\n';
  session
    .result('p')
    .calls([['e', 'apply_patch', patch]])
    .ask('e', { fileName: `${cwd}/a` });
  await becomes(session.answer('e').ask('e', { fileName: `${cwd}/b` }), waits('permission', `${cwd}/b`));
  await becomes(session.answer('e').result('e'), { changes: { files: 2, lines_added: 3, lines_removed: 1 } });
});

test('background work keeps a session busy, and a subagent may ask after the turn', async () => {
  const fields = { agentId: 'helper' };
  const session = (await atWork()).calls([bash('s', 'serve'), ['t', 'task', { agent_type: 'explore' }]]);
  session.add('subagent.started', { toolCallId: `${session.id}t`, executionMode: 'background' }, fields);
  session.result('s', { result: { content: '<command started in background with shellId: 0>' } });
  session.result('t').finish().prompt('Look', fields);
  const agents = { helper: { name: 'explore', status: 'running' } };
  await becomes(session, { status: 'busy', background_commands: [{ command: 'serve' }], agents });
  // The client may write a subagent's prompt before its call.
  session.ask('m', {}, fields).calls([bash('m', 'mkdir z')], fields);
  await becomes(session, { attention: { kind: 'permission', target: 'mkdir z', agent_id: 'helper' } });
  session
    .answer('m')
    .finish('Seen.', fields)
    .add('system.notification', { kind: { shellId: '0' } });
  const over = { background_commands: [], agents: { helper: { status: 'completed' } } };
  await becomes(session.working(false), { status: 'idle', attention: { kind: 'done' }, ...over });
});

test('a failed request needs the user', async () => {
  const session = (await open()).begin().prompt().add('assistant.turn_end');
  session.add('session.error', { message: '400 Bad' });
  await becomes(session, { status: 'idle', attention: { kind: 'failed', target: '400 Bad' } });
});

test('a kill at a prompt is a death, and the prompt is gone once the session is resumed', async () => {
  const session = (await atWork()).calls([bash('a', 'make')]).ask('a');
  await becomes(session, waits('permission', 'make'));
  await session.kill();
  await becomes(session, { status: 'ended', attention: { kind: 'died', target: 'make' } });
  await pastStartRounding();
  const { pid } = await startClient(scratch, cwd);
  // Until its next prompt, a resumed session has no lock and no new record.
  session.resumeIn(pid);
  await becomes(session, { status: 'idle', pid, attention: null, current_tool: null });
  session.lock(pid).add('session.resume').prompt();
  await becomes(session, { status: 'busy', pid, current_tool: null, tool_outcomes: { interrupted: 1 } });
});

test("a lock whose pid is another program's, or a later process's, holds nothing", async () => {
  // A session that the daemon sees go on without a process would count as one in a container.
  const sessions = await whileStopped(shared.daemon, async () => {
    const [foreign, reused] = [await open('editor'), await open()];
    utimesSync(scratch.path(reused.folder, `inuse.${reused.pid}.lock`), 1000, 1000);
    return [foreign, reused].map((session) => session.begin().prompt().finish());
  });
  for (const session of sessions) await becomes(session, { status: 'ended', pid: null });
});

test('the requests of a release that logs none arrive from the database', async () => {
  const session = await atWork();
  await becomes(session.row(), { usage: { requests: 1 }, context: { tokens: 100 } });
  await becomes(session.row({ inputTokens: 200 }), { usage: { requests: 2 }, context: { tokens: 200 } });
});

test('a session in tmux has its pane', async () => {
  const { tmux } = await openServer(scratch);
  const command = ['bash', '-c', 'exec -a copilot cat'];
  const made = await tmux('new-window', '-d', '-P', '-F', '#{pane_pid} #{pane_id}', ...command);
  const [pid, pane] = made.split(' ');
  // A client takes its lock only once it runs.
  await expect.poll(async () => (await execa('ps', ['-o', 'args=', '-p', pid])).stdout).toMatch(/^copilot/);
  const session = new FakeCopilot(scratch, { cwd }).lock(Number(pid)).begin().prompt();
  await expect.poll(() => JSON.stringify(shared.client.state.sessions[session.id]?.pane)).toContain(pane);
});
