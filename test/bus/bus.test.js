import { randomUUID } from 'node:crypto';
import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { expect, test } from 'vitest';
import { formatLine } from '../../src/formats/bus/event-line.ts';
import { eventsOfHook } from '../../src/providers/claude/hook-payload.ts';
import { ago, eventsIn, FakeSession } from '../support/claude.js';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { openClient, snapshot } from '../support/programs.js';

const shared = sharedDaemon((home) => mkdirSync(home.path('.claude/mishkan/logs'), { recursive: true }));
const { scratch, read } = shared;

const PLACEHOLDERS = {
  team: null,
  sprint: null,
  tokens_input: 0,
  tokens_cached: 0,
  tokens_output: 0,
  cost: 0,
  cognee_writes: 0,
};

function busLog(id = randomUUID()) {
  const file = `.claude/mishkan/logs/${id}.jsonl`;
  const log = {
    id,
    path: scratch.path(file),
    append: (...lines) => (scratch.append(file, ...lines), log),
    /** A line of the original hooks. */
    original(type, { tool = null, ts = ago(0), ...fields } = {}) {
      const head = {
        ts,
        session: id,
        project: '/srv/app',
        agent: null,
        subagent_id: null,
        type,
        tool,
        outcome: 'completed',
        payload: {},
      };
      return log.append({
        ...head,
        timestamp: `${ago(0).slice(0, 19)}Z`,
        tool_calls: tool ? [tool] : [],
        ...PLACEHOLDERS,
        ...fields,
      });
    },
    /** The lines that mishkan-emit writes for a hook. */
    hook(hook_event_name, fields) {
      const events = eventsOfHook({ session_id: id, cwd: '/srv/app', hook_event_name, ...fields });
      return log.append(...events.map((event) => JSON.parse(formatLine(event, Date.now()))));
    },
  };
  return log;
}

const types = (session) =>
  eventsIn(session)
    .map((event) => event.type)
    .sort();

test('every shape of line is read, and placeholder zeros are unknown', async () => {
  const log = busLog();
  log.append({
    session: log.id,
    tool_calls: ['Read'],
    outcome: 'blocked',
    timestamp: '2026-05-30T09:00:00Z',
    agent: null,
    ...PLACEHOLDERS,
  });
  log.original('tool_call', {
    tool: 'Bash',
    ts: '2026-06-10T09:00:00.3NZ',
    timestamp: '2026-06-10T09:00:00Z',
    duration_ms: 0,
  });
  log.append({
    ts: '2026-06-11T09:00:00.120Z',
    session: log.id,
    agent: 'reviewer',
    subagent_id: 'a1',
    type: 'tool_call',
    tool: 'Write',
    outcome: 'completed',
    tokens_in: 12,
    tokens_out: 0,
    duration_ms: 40,
  });
  log.append({ ts: '2026-06-12T09:00:00.000Z', type: 'deploy', payload: { to: 'staging' } });
  const session = await read(log);
  const [sparse, enriched, spec, unknown] = eventsIn(session);
  expect(sparse).toMatchObject({ type: 'tool_call', tool: 'Read', outcome: 'errored', session: log.id });
  expect(enriched.ts).toBe('2026-06-10T09:00:00.000Z');
  expect(Object.keys(enriched).filter((key) => /duration|tokens/.test(key))).toEqual([]);
  expect([spec.agent, spec.duration_ms, spec.tokens_in, spec.tokens_out]).toEqual([
    'reviewer',
    40,
    12,
    undefined,
  ]);
  expect(unknown).toMatchObject({ type: 'deploy', payload: { to: 'staging' } });
  expect(session).toMatchObject({
    project: '/srv/app',
    status: 'ended',
    tool_outcomes: { ok: 2, error: 1 },
    usage: { requests: 0, cost_usd: null },
  });
});

test('milestones and lines with no session belong to none, and other files are left alone', async () => {
  scratch.append('.claude/mishkan/logs/milestones.jsonl', {
    event: 'reporter_milestone',
    team: 'web',
    timestamp: '2026-06-10T09:00:00Z',
  });
  scratch.write('.claude/mishkan/logs/aggregate-1.json', '{');
  scratch.write('.claude/mishkan/logs/_tui-debug.log', 'text');
  busLog('unknown').original('hook_fire');
  const state = await shared.client.sync();
  expect(eventsIn(state)).toMatchObject([
    { type: 'reporter_milestone', session: null, payload: { team: 'web' } },
    { type: 'hook_fire', session: null },
  ]);
  expect([state.sessions.milestones, state.sessions.unknown, state.sources.bus.problems]).toEqual([
    undefined,
    undefined,
    [],
  ]);
});

test('a session with only a log of the original hooks has agents, usage and workflows', async () => {
  const log = busLog();
  const spawn = (payload, outcome = 'started') =>
    log.original('agent_spawn', {
      tool: 'Agent',
      outcome,
      payload: { subagent_type: 'reviewer', ...payload },
    });
  spawn({ tool_use_id: 't1' });
  spawn({ tool_use_id: 't2' });
  spawn({}, 'completed');
  log.original('agent_complete', {
    tool: 'Agent',
    subagent_id: 'a1',
    payload: { subagent_type: 'reviewer', tool_use_id: 't1', agentId: 'a1' },
  });
  const usage = {
    model: 'claude-opus-5-5',
    tokens_in: 1e6,
    tokens_out: 0,
    cache_read: 1e6,
    cache_write: 0,
    cost_estimate_usd: 0,
  };
  log.original('token_usage', { payload: usage }).original('token_usage', { payload: usage });
  log.original('workflow_start', {
    tool: 'Workflow',
    payload: { name: 'audit', run_id: 'wf-1', workflow_id: 'wf-1' },
  });
  const session = await read(log);
  expect(
    Object.entries(session.agents)
      .map(([id, { status }]) => `${id} ${status}`)
      .sort(),
  ).toEqual(['a1 completed', 't2 running']);
  expect(session).toMatchObject({
    status: 'busy',
    status_guessed: true,
    usage: { requests: 1, cost_usd: 4.2 },
    workflows: { 'wf-1': { name: 'audit', status: 'running' } },
  });
  expect(eventsIn(session, 'token_usage')).toMatchObject([{ payload: { cost_estimate_usd: 4.2 } }]);
});

test('a session with only our hooks shows its current call, takes an end before its start, and stops', async () => {
  const log = busLog();
  const call = (tool_use_id) => ({
    tool_name: 'Bash',
    tool_input: { command: `make ${tool_use_id}` },
    tool_use_id,
  });
  log
    .hook('PostToolUse', { ...call('x1'), duration_ms: 3 })
    .hook('PreToolUse', call('x1'))
    .hook('PreToolUse', call('x2'));
  log.hook('SubagentStart', { agent_id: 'a1', agent_type: 'reviewer' });
  const session = await read(log);
  expect(session).toMatchObject({
    current_tool: { target: 'make x2' },
    tool_calls: { Bash: 2 },
    tool_outcomes: { ok: 1 },
    agents: { a1: { name: 'reviewer', status: 'running' } },
  });
  expect(session.recent_events['tool_call:x1']).toMatchObject({ outcome: 'completed', duration_ms: 3 });
  const stopped = await read(log.hook('Interrupt', { reason: 'permission_denied' }));
  expect(stopped).toMatchObject({ current_tool: null, tool_outcomes: { ok: 1, denied: 1 } });
  expect(stopped.recent_events['tool_call:x2']).toMatchObject({
    outcome: 'blocked',
    payload: { reason: 'denied' },
  });
  expect(await read(log.hook('SessionEnd', { reason: 'other' }))).toMatchObject({
    status: 'ended',
    current_tool: null,
    agents: { a1: { status: 'unfinished' } },
  });
});

test('beside the original hooks and a transcript, nothing shows or counts twice', async () => {
  const one = new FakeSession(scratch);
  const log = busLog(one.id);
  const client = await openClient(scratch);
  await client.request({ op: 'subscribe', filter: { session: one.id }, events: true });
  const edit = (id) => {
    const call = {
      tool_name: 'Edit',
      tool_input: { file_path: '/a', old_string: 'a', new_string: 'b' },
      tool_use_id: id,
    };
    log.hook('PreToolUse', call).hook('PostToolUse', call);
    log
      .original('tool_call', { tool: 'Edit' })
      .original('file_change', { tool: 'Edit', payload: { path: '/a' } });
    return [one.call(id, 'Edit', call.tool_input), one.result(id)];
  };
  const records = edit('e1');
  log.original('hook_fire', {
    tool: 'Edit',
    payload: { hook: 'guard', decision: 'allow', tool_use_id: 'e1' },
  });
  expect(types(await read(log))).toEqual(['file_change', 'hook_fire', 'tool_call']);

  log.original('token_usage', { payload: { model: 'claude-opus-5-5', tokens_in: 10, tokens_out: 5 } });
  const both = await read(one.append(...records));
  expect(types(both)).toEqual(['file_change', 'hook_fire', 'token_usage', 'tool_call']);
  expect(both).toMatchObject({ usage: { requests: 1, tokens_in: 10 }, tool_outcomes: { ok: 1 } });

  await client.sync();
  client.frames.length = 0;
  one.append(...edit('e2'));
  log.original('error', { payload: { message: "from the user's own script" } });
  await client.sync();
  expect(
    client
      .events()
      .map((event) => event.type)
      .sort(),
  ).toEqual(['error', 'file_change', 'token_usage', 'tool_call']);
});

test.each([
  ['renaming', (path) => renameSync(path, `${path}.1`)],
  ['copying and truncating', (path) => (copyFileSync(path, `${path}-20261225`), truncateSync(path))],
  [
    'a copy that is found before it is filled',
    async (path) => {
      writeFileSync(`${path}.1`, '');
      await shared.client.sync();
      appendFileSync(`${path}.1`, readFileSync(path));
      await shared.client.sync();
      truncateSync(path);
    },
  ],
])('a log is followed across rotation by %s, and nothing is announced again', async (_name, rotate) => {
  const log = busLog();
  const client = await openClient(scratch);
  await client.request({ op: 'subscribe', filter: { session: log.id }, events: true });
  await read(log.original('before', { ts: ago(5) }));
  await rotate(log.path);
  log.original('after');
  await expect
    .poll(() => types(shared.client.state.sessions[log.id] ?? { recent_events: {} }))
    .toEqual(['after', 'before']);
  await client.sync();
  expect(client.events().flatMap((event) => (event.session ? event.type : []))).toEqual(['before', 'after']);
});

test('the logs of another install are read through MISHKAN_LOG_DIR or --log-dir; a bad line costs only itself', async () => {
  const home = scratchHome();
  home.write(
    '.ares/logs/s1.jsonl',
    `\ufeff{"ts":"${ago(0)}","type":"one"}\r\n\r\n{"team":"a"b"}\r\n{"ts":"${ago(0)}","type":"two"}`,
  );
  const byFlag = await snapshot(home, ['--log-dir', '.ares/logs']);
  home.env.MISHKAN_LOG_DIR = home.path('.ares/logs');
  for (const state of [byFlag, await snapshot(home)]) {
    expect(types(state.sessions.s1)).toEqual(['one', 'two']);
    expect(state.sources.bus.skipped).toBe(1);
  }
});

test('a log that is younger than its lines is not announced again when an old one is removed', async () => {
  const log = busLog();
  const client = await openClient(scratch);
  await client.request({ op: 'subscribe', filter: { session: log.id }, events: true });
  const old = scratch.write(`.claude/mishkan/logs/${log.id}.jsonl.1`, '');
  await read(log.original('once', { ts: ago(100) }));
  rmSync(old);
  await read(log);
  await client.sync();
  expect(client.events().flatMap((event) => (event.session ? event.type : []))).toEqual(['once']);
});
