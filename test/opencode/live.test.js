import { expect, test } from 'vitest';
import { startClient } from '../support/opencode.js';
import { snapshot } from '../support/programs.js';
import { pastStartRounding, until } from '../support/until.js';
import { watched } from './support.js';

const REJECTED = 'The user rejected permission to use this specific tool call.';
const is = (status) => (view) => view.status === status;
const needs = (kind) => (view) => view.attention?.kind === kind;

/** A client that has just been given a prompt. */
async function prompted() {
  const world = await watched();
  const opencode = await startClient(world.scratch);
  const session = opencode.prompt(world.db.session());
  const detail = async () => (await world.client.request({ op: 'detail', session: session.id })).result;
  return { ...world, opencode, session, detail };
}

test('busy, waiting, approved, done and quit', async () => {
  const { opencode, session, seen, detail } = await prompted();
  expect(await seen(session, is('busy'))).toMatchObject({
    pid: opencode.pid,
    status_guessed: true,
    title: null,
  });
  session.name('Clean up');
  const step = session.step();
  step.call('read', { filePath: 'big.log' });
  const call = step.call('bash', { command: 'rm -r build' });
  const { attention } = await seen(session, needs('permission'));
  expect(attention).toMatchObject({ tool: 'bash', target: 'rm -r build', call_id: call.id });
  call({ metadata: { output: 'removing\n' } });
  await seen(session, (view) => is('busy')(view) && view.current_tool?.target === 'rm -r build');
  expect((await detail()).calls.at(-1)).toMatchObject({
    input: { command: 'rm -r build' },
    output: { text: 'removing' },
  });
  call({ status: 'completed', metadata: { exit: 0 } }).end({ finish: 'tool-calls' });
  expect((await seen(session, ({ usage }) => usage.requests === 1)).status).toBe('busy');
  session.step().say('All clean.').end();
  expect(await seen(session, needs('done'))).toMatchObject({ status: 'idle', title: 'Clean up' });
  await opencode.kill();
  expect(await seen(session, is('ended'))).toMatchObject({ attention: null, pid: null });
});

test('an edit waits once the log says that it asks, and a rejection leaves the session idle but not done', async () => {
  const { opencode, session, seen, detail } = await prompted();
  const call = session.step().call('edit', { filePath: 'a.js', oldString: 'one', newString: 'two' });
  expect((await seen(session, (view) => view.current_tool)).status).toBe('busy');
  opencode.log('asking id=per_1 permission=edit patterns="[\\"a.js\\"]"');
  expect((await seen(session, needs('permission'))).attention).toMatchObject({
    tool: 'edit',
    target: 'a.js',
  });
  expect((await detail()).calls[0].input).toMatchObject({
    kind: 'edit',
    diff: expect.stringContaining('-one\n+two'),
  });
  call({ status: 'error', error: REJECTED }).end({ finish: 'tool-calls' });
  const view = await seen(session, (each) => is('idle')(each) && each.usage.requests === 1);
  expect(view).toMatchObject({ attention: null, tool_outcomes: { denied: 1 }, changes: { files: 0 } });
});

test("a subagent's question is its session's, also with a prompt typed ahead", async () => {
  const { db, session, seen, detail } = await prompted();
  const task = session.step().call('task', { description: 'Ask', subagent_type: 'general' });
  const child = db.session({ parent: session, agent: 'general', title: 'Ask (@general subagent)' });
  task({ metadata: { sessionId: child.id } });
  session.prompt('And then this');
  const questions = [{ question: 'Which one?', options: [{ label: 'This', description: 'The first' }] }];
  child.prompt().step().call('question', { questions });
  const view = await seen(
    session,
    (each) => each.attention?.target && each.prompts === 2 && each.agents[child.id].tool_use_id,
  );
  expect(view).toMatchObject({
    attention: { kind: 'question', target: 'Which one?', agent_id: child.id },
    current_tool: { tool: 'task' },
    agents: { [child.id]: { status: 'running', description: 'Ask', tool_use_id: task.id } },
  });
  expect((await detail()).calls[0].input).toMatchObject({ kind: 'questions', questions });
});

test('a loop, retries and then a failure', async () => {
  const { opencode, session, seen } = await prompted();
  for (let run = 0; run < 4; run++) session.command('./test.sh', { output: '1 failed', exit: 1 });
  const step = session.step();
  opencode.log(
    `"stream error" session.id=${session.id} small=false error.error="AI_APICallError: Overloaded"`,
  );
  expect((await seen(session, ({ warnings }) => warnings.length === 2)).warnings).toMatchObject([
    { kind: 'retrying', detail: 'attempt 2 after Overloaded' },
    { kind: 'loop' },
  ]);
  step.end({ output: 0, error: { name: 'APIError', data: { message: 'Overloaded', statusCode: 529 } } });
  expect(await seen(session, needs('failed'))).toMatchObject({
    attention: { target: '529 Overloaded' },
    warnings: [],
  });
});

test('a killed client has died, and one that resumes its session is idle', async () => {
  const { scratch, opencode, session, seen } = await prompted();
  session.step().call('bash', { command: 'sleep 700' }, { metadata: {} });
  await seen(session, (view) => is('busy')(view) && view.current_tool);
  await opencode.kill();
  expect((await seen(session, needs('died'))).attention.target).toBe('sleep 700');
  await pastStartRounding();
  const again = await startClient(scratch, { args: ['-s', session.id] });
  expect(await seen(session, is('idle'))).toMatchObject({
    pid: again.pid,
    attention: null,
    current_tool: null,
  });
});

test('a new session is busy before the log tells of it, and then ends the one before', async () => {
  const { db, opencode, session, seen } = await prompted();
  session.step().end();
  await seen(session, needs('done'));
  const next = db.session().prompt();
  expect(await seen(next, ({ prompts }) => prompts === 1)).toMatchObject({
    status: 'busy',
    pid: opencode.pid,
  });
  opencode.log(`loop session.id=${next.id} step=0`);
  await seen(session, is('ended'));
});

test.each([0, 1])(
  'two sessions in one folder do not swap, also after client %i is killed',
  async (killed) => {
    const { scratch, db, client, seen } = await watched();
    const clients = [await startClient(scratch)];
    const firstMs = Date.now();
    await seen(clients[0].prompt(db.session()).step().end(), needs('done'));
    // Clients that start within a second of each other are the next test's.
    await until(() => Date.now() - firstMs > 1100);
    await pastStartRounding();
    clients.push(await startClient(scratch));
    // The later client is prompted first.
    const sessions = clients
      .toReversed()
      .map((each) => each.prompt(db.session()))
      .reverse();
    const pidsIn = (state) => sessions.map(({ id }) => state.sessions[id].pid);
    expect(pidsIn(await client.sync())).toEqual(clients.map(({ pid }) => pid));
    await clients[killed].kill();
    const left = clients.map(({ pid }, index) => (index === killed ? null : pid));
    expect(pidsIn(await client.sync())).toEqual(left);
    await client.request({ op: 'restart', actor: 'sessions' });
    expect(pidsIn(await client.sync())).toEqual(left);
    expect(pidsIn(await snapshot(scratch))).toEqual(left);
  },
);

test('clients that start together have no pid until a command shows which is which', async () => {
  const { scratch, db, seen } = await watched();
  const clients = await Promise.all([0, 1].map(() => startClient(scratch, { logsStart: false })));
  for (const each of clients.toReversed()) each.logStart();
  const sessions = clients.map((each) => each.prompt(db.session()));
  for (const session of sessions) expect((await seen(session, is('busy'))).pid).toBe(null);
  sessions[1].step().call('bash', { command: 'read line' }, { metadata: {} });
  await pastStartRounding();
  clients[1].runCommand('read line');
  for (const index of [0, 1])
    expect((await seen(sessions[index], ({ pid }) => pid)).pid).toBe(clients[index].pid);
});
