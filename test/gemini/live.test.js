import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventsOf } from '../../src/model/events.ts';
import { tookText } from '../../src/ui/event-text.ts';
import { ago } from '../support/claude.js';
import { clientScript, FakeChat, shell, startClient } from '../support/gemini.js';
import { sharedDaemon } from '../support/home.js';
import { json, run } from '../support/programs.js';
import { openTerminal } from '../support/tmux.js';
import { pastStartRounding, until } from '../support/until.js';

const shared = sharedDaemon((home) => mkdirSync(home.path('.gemini/tmp'), { recursive: true }));
const { scratch } = shared;
const read = (chat) => shared.read(chat);
const becomes = (chat, fields) =>
  expect.poll(() => shared.client.state.sessions[chat.id], { timeout: 20_000 }).toMatchObject(fields);
const detailOf = ({ id }) => json(scratch, 'mishkan-watch', ['show', id, '--json']);

let folders = 0;
const newFolder = () => scratch.path(`project-${++folders}`);

async function open(cwd = newFolder()) {
  if (existsSync(cwd)) await pastStartRounding();
  const client = await startClient(scratch, cwd);
  return Object.assign(new FakeChat(scratch, { cwd }).begin(), client);
}

function notify({ id, cwd, file }, details) {
  const hook = {
    session_id: id,
    transcript_path: scratch.path(file),
    cwd,
    hook_event_name: 'Notification',
    notification_type: 'ToolPermission',
    details,
  };
  return run(scratch, 'mishkan-emit', ['hook', '--provider', 'gemini'], { input: JSON.stringify(hook) });
}

test('a session is idle, busy, done and ended, and is not done between a reply without text and its calls', async () => {
  const chat = await open();
  await becomes(chat, {
    provider: 'gemini',
    status: 'idle',
    pid: chat.pid,
    project: chat.cwd,
    attention: null,
  });
  chat.append(chat.prompt());
  expect(await read(chat)).toMatchObject({ status: 'busy', status_guessed: true });
  const bare = chat.reply({ content: '' });
  expect(await read(chat.append(bare))).toMatchObject({ status: 'busy', attention: null });
  chat.append(chat.reply());
  await becomes(chat, { status: 'idle', attention: { kind: 'done' } });
  await chat.stop();
  await becomes(chat, { status: 'ended', attention: null });
});

test('a rewind takes back the last question, and the size of the context is unknown until the next reply', async () => {
  const chat = await open();
  const prompt = chat.prompt();
  chat.append(prompt, chat.reply({ content: 'Shall I go on?' }));
  await becomes(chat, { outcome: { asks: true }, context: { tokens: expect.any(Number) } });
  chat.append({ $rewindTo: prompt.id });
  await becomes(chat, { status: 'idle', outcome: { rewound: true, asks: false }, context: { tokens: null } });
  chat.append(chat.prompt());
  await becomes(chat, { status: 'busy', outcome: { rewound: false } });
});

test('a command without a process is a guessed wait, which its start ends, and a kill is a death', async () => {
  const chat = await open();
  chat.append(chat.prompt(), chat.calls(['read_file', { file_path: 'a' }], shell('make')));
  await becomes(chat, {
    status: 'waiting',
    status_guessed: true,
    attention: { kind: 'permission', target: 'make' },
  });
  chat.runCommand();
  await becomes(chat, { status: 'busy', attention: null, current_tool: { target: 'make' } });
  process.kill(chat.pid, 'SIGKILL');
  await becomes(chat, { status: 'ended', attention: { kind: 'died' } });
});

test('of several calls that could be asking, only a hook names one, and a denial ends the turn', async () => {
  const chat = await open();
  const reply = chat.calls(shell('ls'), ['replace', { file_path: 'a.js', old_string: 'a', new_string: 'b' }]);
  chat.append(chat.prompt(), reply);
  await becomes(chat, { status: 'waiting', attention: { kind: 'permission', target: null } });
  const path = `${chat.cwd}/a.js`;
  expect(await notify(chat, { type: 'edit', title: 'Confirm Edit: a.js', filePath: path })).toMatchObject({
    stdout: '',
    exitCode: 0,
  });
  expect(await read(chat)).toMatchObject({
    status_guessed: false,
    attention: { tool: 'replace', target: path },
  });
  expect(JSON.stringify(await detailOf(chat))).toContain('"diff":"-a\\n+b');
  chat.append(chat.ended(reply, 'cancelled', { error: 'Reason: User denied execution.' }));
  expect(await read(chat)).toMatchObject({ status: 'idle', attention: null, tool_outcomes: { denied: 2 } });
});

test('a question, a plan and a subagent that asks', async () => {
  const [asking, planning, parent] = [await open(), await open(), await open()];
  const questions = [{ question: 'Which?', options: [{ label: 'This', description: 'one' }] }];
  asking.append(asking.prompt(), asking.calls(['ask_user', { questions }]));
  planning.append(planning.prompt(), planning.calls(['exit_plan_mode', { plan_filename: '../../p.md' }]));
  scratch.write(`.gemini/tmp/${planning.slug}/${planning.id}/plans/p.md`, '# The plan');
  parent.append(parent.prompt(), parent.calls(['invoke_agent', { agent_name: 'tidy', prompt: 'Clean' }]));
  const child = new FakeChat(scratch, { cwd: parent.cwd, parent: parent.id }).begin();
  child.append(child.prompt('Clean'), child.calls(shell('rm x')));
  await notify(asking, { type: 'ask_user' });
  await notify(planning, { type: 'exit_plan_mode' });
  await notify(parent, { type: 'exec', command: 'rm x' });
  expect((await read(asking)).attention).toMatchObject({ kind: 'question', target: 'Which?' });
  expect((await read(planning)).attention.kind).toBe('plan');
  expect(await read(parent)).toMatchObject({
    attention: { target: 'rm x', agent_id: child.id },
    agents: { [child.id]: { name: 'tidy', status: 'running' } },
  });
  expect(JSON.stringify(await detailOf(asking))).toContain('"label":"This"');
  expect(JSON.stringify(await detailOf(planning))).toContain('# The plan');
  expect(JSON.stringify(await detailOf(parent))).toContain('"command":"rm x"');
});

test('a loop is warned of, and an API error fails the turn', async () => {
  const chat = await open();
  let group = 0;
  const failure = () =>
    chat.ended(chat.calls(shell('./test')), 'success', {
      output: `Output: no\nExit Code: 1\nProcess Group PGID: ${++group}`,
    });
  chat.append(chat.prompt(), failure(), failure(), failure(), failure());
  expect((await read(chat)).warnings).toMatchObject([{ kind: 'loop' }]);
  chat.append(chat.message('error', '[API Error: Quota exceeded]'));
  expect(await read(chat)).toMatchObject({
    status: 'idle',
    attention: { kind: 'failed', target: 'Quota exceeded' },
  });
});

test('a compression leaves the turn open, and a resume does not', async () => {
  const chat = await open();
  const reload = { $set: { sessionId: chat.id } };
  chat.append(chat.prompt(), reload, chat.prompt('<state_snapshot>…'), chat.prompt('A kept prompt'), {
    $patch: {},
  });
  expect(await read(chat)).toMatchObject({ status: 'busy', prompts: 1, compactions: 1 });
  chat.append(chat.calls(shell('make')));
  await chat.stop();
  await becomes(chat, { status: 'ended' });
  const { pid } = await startClient(scratch, chat.cwd, ['--resume']);
  chat.append(reload, { $set: { lastUpdated: ago(0) } });
  await becomes(chat, { status: 'idle', pid, current_tool: null, attention: null });
});

test('two sessions in one folder keep their processes, through a restart, a /clear and an exit', async () => {
  const first = await open();
  const openedMs = Date.now();
  const second = await open(first.cwd);
  for (const chat of [second, first]) chat.append(chat.prompt(), chat.reply());
  const pids = async (...chats) => Promise.all(chats.map(async (chat) => (await read(chat)).pid));
  expect(await pids(first, second)).toEqual([first.pid, second.pid]);
  await shared.client.request({ op: 'restart', actor: 'sessions' });
  expect(await pids(first, second)).toEqual([first.pid, second.pid]);
  first.append(first.prompt(), first.reply());
  const repliedMs = Date.now();
  // A session that begins in a client's first second or two may be its first, and no /clear.
  await until(() => Date.now() > Math.max(repliedMs, openedMs + 2000));
  const cleared = new FakeChat(scratch, { cwd: first.cwd }).begin();
  expect(await pids(first, second, cleared)).toEqual([null, second.pid, first.pid]);
  await second.stop();
  expect(await pids(first, second, cleared)).toEqual([null, null, first.pid]);
});

test('a session whose file a later client deleted goes on under its short id, with its hooks and subagents', async () => {
  const first = await open();
  const second = await open(first.cwd);
  rmSync(scratch.path(first.file));
  expect((await read(second)).pid).toBe(second.pid);
  first.append(first.prompt(), first.calls(['invoke_agent', { agent_name: 'tidy', prompt: 'Clean' }]));
  const child = new FakeChat(scratch, { cwd: first.cwd, parent: first.id }).begin();
  child.append(child.prompt('Clean'), child.calls(shell('rm x')));
  await notify(first, { type: 'exec', command: 'rm x' });
  const { sessions } = await shared.client.sync();
  expect(sessions[first.id.slice(0, 8)]).toMatchObject({
    pid: first.pid,
    status_guessed: false,
    attention: { agent_id: child.id },
  });
  expect([sessions[first.id], sessions[second.id].pid]).toEqual([undefined, second.pid]);
});

test('a typed !command opens no turn, and a quit after it is no death', async () => {
  const chat = await open();
  chat.append(chat.prompt(), chat.reply());
  chat.append(
    chat.prompt('I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:'),
  );
  await becomes(chat, { status: 'idle', prompts: 1, attention: { kind: 'done' } });
  await chat.stop();
  await becomes(chat, { status: 'ended', attention: null });
});

test.each([
  [['write_file', { file_path: 'a', content: '' }], 'permission'],
  [['exit_plan_mode', { plan_filename: 'p.md' }], 'plan'],
])('without a pane or a hook, %j that stays open is a wait', async (call, kind) => {
  const chat = await open();
  chat.append(chat.prompt(), chat.calls(call));
  await becomes(chat, { status: 'waiting', status_guessed: true, attention: { kind, tool: call[0] } });
});

test('after a fallback to another model, a hook with a new id is still about the same session', async () => {
  const chat = await open();
  chat.append(chat.prompt(), chat.calls(['web_fetch', { prompt: 'Read it' }]));
  const id = randomUUID();
  await notify({ ...chat, id }, { type: 'info' });
  expect(await read(chat)).toMatchObject({ status: 'waiting', status_guessed: false });
  expect(shared.client.state.sessions[id]).toBeUndefined();
});

test('Ctrl+C in the second call of a reply ends the turn, and the quit that follows is no death', async () => {
  const chat = await open();
  const reply = chat.calls(['write_file', { file_path: 'a', content: '' }], shell('make'));
  const [written] = chat.ended(reply).toolCalls;
  const cancelled = (reason) => {
    const error = `[Operation Cancelled] Reason: ${reason}`;
    return { ...reply, toolCalls: [written, chat.ended(reply, 'cancelled', { error }).toolCalls[1]] };
  };
  chat.append(
    chat.prompt(),
    reply,
    cancelled('User cancelled operation'),
    cancelled('Operation cancelled by user'),
  );
  expect(await read(chat)).toMatchObject({ status: 'idle', attention: null });
  await chat.stop();
  await becomes(chat, { status: 'ended', attention: null });
});

test('gemini --version takes no session', async () => {
  const chat = await open();
  await chat.stop();
  await startClient(scratch, chat.cwd, ['--version']);
  const later = new FakeChat(scratch, { cwd: chat.cwd }).begin();
  later.append(later.prompt(), later.reply());
  expect(await read(later)).toMatchObject({ status: 'ended', pid: null });
});

test('a session under Seatbelt has a row, a cost and a resume command', async () => {
  const cwd = newFolder();
  const { pid, stop } = await startClient(scratch, cwd);
  const chat = new FakeChat(scratch, { cwd, root: '.cache/.gemini' }).begin();
  chat.append(chat.prompt(), chat.reply({ tokens: { input: 1_000_000 } }));
  await becomes(chat, { status: 'idle', pid, project: cwd });
  const report = await json(scratch, 'mishkan-watch', ['sessions', '--json']);
  expect(JSON.stringify(report)).toContain(chat.id);
  await stop();
  await becomes(chat, { status: 'ended', usage: { tokens_in: 1_000_000 } });
  expect(JSON.stringify(await detailOf(chat))).toContain(
    `GEMINI_SANDBOX=sandbox-exec gemini --resume ${chat.id}`,
  );
});

async function inTerminal(cwd) {
  const terminal = await openTerminal(scratch);
  mkdirSync(cwd, { recursive: true });
  await terminal.type(`cd ${cwd}; ${process.execPath} ${clientScript(scratch)}`);
  await terminal.press('Enter');
  const said = await until(async () => /pid (\d+)/.exec(await terminal.tmux('capture-pane', '-p')));
  return { ...terminal, pid: Number(said[1]) };
}

test("the pane's title tells a wait for a fetch", async () => {
  const cwd = newFolder();
  const { tmux, pid } = await inTerminal(cwd);
  const chat = new FakeChat(scratch, { cwd }).begin();
  chat.append(chat.prompt(), chat.calls(['web_fetch', { prompt: 'Read it' }]));
  await becomes(chat, { status: 'busy', pid, pane: { id: '%0' } });
  await tmux('select-pane', '-T', '✋  Action Required (project)');
  await becomes(chat, { status: 'waiting', status_guessed: true, attention: { tool: 'web_fetch' } });
});

test('a session that goes on without a process here is a guess, and is not dead', async () => {
  const chat = new FakeChat(scratch, { cwd: newFolder() }).begin();
  chat.append(chat.prompt());
  await becomes(chat, { status: 'busy', status_guessed: true, pid: null, attention: null });
  await pastStartRounding();
  chat.append(chat.reply());
  await becomes(chat, { status: 'idle', status_guessed: true, attention: { kind: 'done' } });
});

test('a client that takes its prompt back and exits has failed', async () => {
  const chat = await open();
  const prompt = chat.prompt();
  await becomes(chat.append(prompt), { status: 'busy', pid: chat.pid });
  await read(chat.append({ $rewindTo: prompt.id }));
  await chat.stop();
  await becomes(chat, { status: 'ended', attention: { kind: 'failed' } });
});

test("a call's duration is marked where it may include the wait for approval", async () => {
  const chat = new FakeChat(scratch, { cwd: newFolder() }).begin();
  const reply = chat.calls(shell('make'), ['read_file', { file_path: 'a' }]);
  const timestamp = new Date(Date.parse(reply.timestamp) + 5000).toISOString();
  const { recent_events } = await read(
    chat.append(chat.prompt(), chat.ended(reply, 'success', {}, { timestamp })),
  );
  const calls = eventsOf(recent_events).filter(({ type }) => type === 'tool_call');
  expect(calls.map(tookText).sort()).toEqual(['5.0s', '≤5.0s']);
});
