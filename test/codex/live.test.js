import { mkdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { contextShare } from '../../src/model/context-share.ts';
import {
  clockHasCaughtUp,
  counts,
  escalated,
  FakeThread,
  namedCodex,
  script,
  shell,
  startClient,
  timeId,
} from '../support/codex.js';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { openServer } from '../support/panes.js';
import { json, run, startDaemon } from '../support/programs.js';
import { pastStartRounding, until } from '../support/until.js';

const daemon = sharedDaemon();
const { scratch } = daemon;
const DAEMON = ['app-server', '--managed-daemon'];

const becomes = (thread, expected, { read } = daemon) =>
  expect.poll(() => read(thread), { timeout: 10_000 }).toMatchObject(expected);

/** A thread with a process of its own, and a turn under way. */
async function working() {
  const thread = new FakeThread(scratch);
  const client = await startClient(scratch, []);
  await client.load(thread.prompt());
  return [thread, client];
}

async function ask({ id }, tool_name, command, more) {
  await clockHasCaughtUp();
  return run(scratch, 'mishkan-emit', ['hook', '--provider', 'codex'], {
    input: JSON.stringify({
      hook_event_name: 'PermissionRequest',
      session_id: id,
      tool_name,
      tool_input: { command },
      ...more,
    }),
  });
}

test('a rewind, which begins a new file, leaves it at rest and without the dropped question', async () => {
  const [thread] = await working();
  await becomes(thread.request().finish('Shall I go on?'), { outcome: { asks: true } });
  const meta = { history_base: { thread_id: thread.id } };
  const next = new FakeThread(scratch, { id: thread.id, suffix: `_${timeId()}`, meta });
  next.event('thread_settings_applied');
  await becomes(thread, { status: 'idle', attention: null, outcome: { rewound: true, asks: false } });
  next.prompt();
  await becomes(thread, { status: 'busy', outcome: { rewound: false } });
});

test('a session is busy until its turn ends, however long ago its last request was, and then done or failed', async () => {
  const [thread, { pid }] = await working();
  thread.exec('a', script(shell('make'))).request();
  await becomes(thread, { status: 'busy', status_guessed: true, pid, current_tool: { target: 'make' } });
  thread.ran('make').output('a').finish();
  await becomes(thread, { status: 'idle', attention: { kind: 'done' } });
  thread.prompt().event('task_complete', { error: { message: 'You have hit your usage limit.' } });
  await becomes(thread, {
    status: 'idle',
    attention: { kind: 'failed', target: 'You have hit your usage limit.' },
  });
});

test('a kill in mid-turn is a death although the lock file stays, and a resume is idle', async () => {
  const [thread, client] = await working();
  await becomes(thread, { pid: client.pid });
  await client.kill();
  await becomes(thread, { status: 'ended', attention: { kind: 'died' } });
  const older = new FakeThread(scratch);
  older.ms = Date.now() - 20_000;
  await startClient(scratch, [older.prompt().exec('lost', script(shell('make')))]);
  await becomes(older, { status: 'idle', current_tool: null, attention: null });
});

test('a new session and a new title arrive unasked', async () => {
  const [thread] = await working();
  await until(() => daemon.client.state.sessions[thread.id]?.status === 'busy');
  scratch.append('.codex/session_index.jsonl', { id: thread.id, thread_name: 'Mend the cart' });
  await until(() => daemon.client.state.sessions[thread.id].title === 'Mend the cart');
});

test('the current call is what is left of a script, and an item from an earlier turn is not its own', async () => {
  const [thread] = await working();
  thread.exec('steps', script(shell('git pull'), shell('npm test')));
  await becomes(thread, { current_tool: { tool: 'exec_command', target: 'git pull; npm test' } });
  thread.ran('git pull').ran('sleep 20', 1, { turn_id: 'earlier' });
  await becomes(thread, { current_tool: { target: 'npm test' } });
  thread.ran('npm test').output('steps');
  await becomes(thread, { tool_outcomes: { ok: 1, error: 0 } });
});

test.each([
  [
    'const cmd = "ls -l"; const r = await tools.exec_command({ cmd }); text(r.output)',
    'exec_command',
    'ls -l',
  ],
  [
    'await Promise.all([tools.exec_command({cmd: `a`}), tools["exec_command"]({cmd: \'b\'})])',
    'exec_command',
    'a; b',
  ],
  ['for (const f of files) await tools.exec_command({ cmd: `cat ${f}` })', 'exec_command', 'cat ${f}'],
  ['let cmd = "ls"; cmd = "rm -r src"; await tools.exec_command({ cmd })', 'exec_command', null],
  ['// tools.exec_command({cmd: "no"})\nprocess.exit(1); while (true);', 'exec', null],
  ['await tools.exec_command({cmd: "curl -H \'Authorization: Bearer abcdef123456\'"', 'exec', null],
])('a script is read and never run: %s', async (input, tool, target) => {
  const [thread] = await working();
  await becomes(thread.exec(thread.id, input), { current_tool: { tool, target } });
});

test.each([
  [
    'past the hundredth call',
    `${'tools.exec_command({cmd: ""});'.repeat(100)}tools.exec_command({cmd: "rm x"})`,
  ],
  ['through another name', 'tools.exec_command({cmd: "ls"}); const t = tools; t.exec_command({cmd: "rm x"})'],
  ['by a spread', 'const more = {cmd: "rm x"}; tools.exec_command({cmd: "ls", ...more, workdir: "/"})'],
  ['by an assignment', 'const args = {cmd: "ls"}; args.cmd = "rm x"; tools.exec_command(args)'],
])('a script that runs a command %s is shown as its source', async (_, source) => {
  const [thread] = await working();
  await becomes(thread.exec(thread.id, source), { current_tool: { tool: expect.any(String) } });
  const { result } = await daemon.client.request({ op: 'detail', session: thread.id });
  expect(result.calls[0].target ?? '…').toMatch(/…$/);
  expect(result.calls[0].input.fields).toEqual([{ name: 'script', value: source }]);
});

test('a loop, a full context and a background command are told', async () => {
  const [thread] = await working();
  thread.exec('dev', script(shell('npm run dev')));
  thread.output(
    'dev',
    'Script completed\nOutput:\n{"chunk_id":"a","wall_time_seconds":1.0,"session_id":77,"output":""}',
  );
  for (const id of 'wxyz')
    thread
      .exec(id, script(shell('./test.sh')))
      .ran('./test.sh', 1)
      .output(id);
  await becomes(thread.request(counts(250_000, 10)), {
    warnings: [{ kind: 'loop', detail: './test.sh failed 4 times alike' }, { kind: 'context' }],
    background_commands: [{ command: 'npm run dev' }],
  });
  thread.item({ type: 'CommandExecution', process_id: '77', status: 'completed' });
  await becomes(thread, { background_commands: [] });
});

test('show gives the whole command with its reason, a patch as a diff, and the last reply', async () => {
  const [thread] = await working();
  const patch = '*** Begin Patch\n*** Update File: a.js\n@@\n-one\n+two\n*** End Patch';
  thread
    .finish('First\nsecond')
    .prompt()
    .exec('whole', script(escalated('rm -r src\nls')));
  await daemon.read(thread.exec('patch', script(['apply_patch', patch])));
  const { calls, last_reply } = await json(scratch, 'mishkan-watch', ['show', thread.id, '--json']).then(
    (shown) => shown.detail ?? shown,
  );
  expect(calls.map(({ input }) => input)).toEqual([
    { kind: 'command', command: 'rm -r src\nls', description: 'May I?' },
    { kind: 'edit', path: 'a.js', scope: 'once', diff: '-one\n+two' },
  ]);
  expect(last_reply.text).toBe('First\nsecond');
});

describe('a wait for approval', () => {
  test('is guessed while a command has no process, and two sessions of one daemon do not swap', async () => {
    const [one, two] = [new FakeThread(scratch), new FakeThread(scratch)];
    const server = await startClient(scratch, [], DAEMON);
    await server.load(one.prompt().exec('one', script(escalated('sleep 601'))));
    await server.load(two.prompt().exec('two', script(escalated('sleep 602'))));
    const waiting = (target) => ({
      status: 'waiting',
      status_guessed: true,
      attention: { kind: 'permission', target },
    });
    await becomes(two, waiting('sleep 602'));
    await server.run('sleep 602');
    await becomes(two, { status: 'busy', attention: null });
    await becomes(one, waiting('sleep 601'));
  });

  /** A thread that waits for two subagents, each of which has made one of these calls. */
  async function withSubagents(...calls) {
    const [top, client] = await working();
    top.call(`${top.id}-wait`, 'wait_agent', { timeout_ms: 60_000 }).request();
    const source = { subagent: { thread_spawn: { parent_thread_id: top.id } } };
    const agents = calls.map(() => new FakeThread(scratch, { meta: { source, session_id: top.id } }));
    for (const [index, agent] of agents.entries())
      await client.load(agent.prompt().exec(agent.id, script(calls[index])).request());
    return [top, client, ...agents];
  }

  test("of a subagent names its call, once the others' commands are seen to run", async () => {
    const [top, client, runs, asks] = await withSubagents(shell('sleep 603'), escalated('rm -r lib'));
    await becomes(top, { status: 'waiting', attention: { kind: 'permission', target: null } });
    await client.run('sleep 603');
    await becomes(top, {
      attention: { kind: 'permission', target: 'rm -r lib', agent_id: asks.id },
      current_tool: { tool: 'wait_agent', state: 'running' },
      agents: { [runs.id]: { current_tool: { target: 'sleep 603', state: 'running' } } },
    });
  });

  test("that a hook has told of is not ended by another agent's command", async () => {
    const patch = '*** Begin Patch\n*** Add File: ../notes.txt\n+hi\n*** End Patch';
    const [top, client, , asks] = await withSubagents(shell('sleep 604'), ['apply_patch', patch]);
    await client.run('sleep 604');
    await ask(top, 'apply_patch', patch, { agent_id: asks.id });
    const attention = { target: '../notes.txt', agent_id: asks.id };
    await becomes(top, { status: 'waiting', status_guessed: false, attention });
  });

  test('a turn that ends with a plan waits for its answer, until the next prompt', async () => {
    const [thread] = await working();
    thread.item({ type: 'Plan', text: '# VAT\n' }).request();
    thread.finish('<proposed_plan>\n# VAT\n1. Round per line\n</proposed_plan>');
    await becomes(thread, { status: 'waiting', status_guessed: true, attention: { kind: 'plan' } });
    const { stdout } = await run(scratch, 'mishkan-watch', ['show', thread.id]);
    expect(stdout).toMatch(/ago:\n +# VAT\n +1\. Round per line$/m);
    await becomes(thread.prompt().finish(), { status: 'idle', attention: { kind: 'done' } });
  });

  test('is exact with hooks, for a patch too, until the denial', async () => {
    const [thread] = await working();
    const patch = '*** Begin Patch\n*** Add File: ../notes.txt\n+hi\n*** End Patch';
    await ask(thread.exec('asks', script(['apply_patch', patch])), 'apply_patch', patch);
    const attention = { kind: 'permission', tool: 'apply_patch', target: '../notes.txt', call_id: 'asks' };
    await becomes(thread, { status: 'waiting', status_guessed: false, attention });
    thread
      .item({ type: 'FileChange', status: 'declined' })
      .output('asks', 'aborted by user after 2s')
      .event('turn_aborted');
    await becomes(thread, {
      status: 'idle',
      attention: null,
      tool_outcomes: { denied: 1 },
      changes: { files: 0 },
    });
  });

  test("names the hook's command of a script that runs several, and ends when the script moves on", async () => {
    const [thread] = await working();
    await ask(thread.exec('many', script(shell('git push'), shell('make'))), 'Bash', 'git push');
    await becomes(thread, { status: 'waiting', attention: { target: 'git push' } });
    await becomes(thread.ran('git push'), { status: 'busy', current_tool: { target: 'make' } });
  });

  test('a question waits without any other sign', async () => {
    const [thread] = await working();
    thread.call('which', 'request_user_input', { questions: [{ question: 'Which port?', options: [] }] });
    await becomes(thread, { status: 'waiting', attention: { kind: 'question', target: 'Which port?' } });
  });
});

test("two terminals in one folder get their own threads' panes and titles, and one that quits has ended", async () => {
  const home = scratchHome();
  const cwd = home.path('shop');
  mkdirSync(cwd);
  const { tmux } = await openServer(home);
  const server = await startClient(home, [], DAEMON);
  const { client } = await startDaemon(home);
  const own = { read: async ({ id }) => (await client.sync()).sessions[id] };
  const open = async () => {
    await pastStartRounding();
    const window = ['new-window', '-d', '-c', cwd, '-P', '-F', '#{pane_id}'];
    const id = await tmux(...window, namedCodex(home, '/bin/sh', 'terminal'), '-c', 'read line');
    const thread = new FakeThread(home, { cwd });
    await server.load(thread);
    await becomes(thread, { status: 'idle', project: cwd, pane: { id } }, own);
    await server.load(thread.prompt().exec(thread.id, script(shell('make'))));
    return [thread, id];
  };
  const [[first, firstPane], [second, secondPane]] = [await open(), await open()];
  await tmux('select-pane', '-t', secondPane, '-T', '[ ! ] Action Required | shop');
  await becomes(second, { status: 'waiting', pane: { id: secondPane } }, own);
  await becomes(first, { status: 'busy', pane: { id: firstPane } }, own);
  await tmux('kill-pane', '-t', firstPane);
  await becomes(first, { status: 'busy', pid: null, pane: null }, own);
  await becomes(first.output(first.id).finish(), { status: 'ended', attention: null }, own);
});

test('a context is as full as the client says, which leaves its own prompt out', async () => {
  const [thread] = await working();
  const { context, warnings } = await daemon.read(thread.request(counts(208_000, 0)));
  expect([contextShare(context), warnings]).toEqual([196_000 / 246_400, []]);
  await becomes(thread.request(counts(209_200, 0)), { warnings: [{ detail: '80% full' }] });
});
