import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { formatLine, MAX_LINE_BYTES } from '../../src/formats/bus/event-line.ts';
import { cleanPayload } from '../../src/formats/bus/own-payload.ts';
import { eventsOfHook, originOf } from '../../src/providers/claude/hook-payload.ts';
import { BusLine } from '../../src/model/schema/bus.ts';
import { fixture } from '../support/scratch.js';
import { payloads } from './lines.js';

const linesOf = (hook) => eventsOfHook(hook).map((event) => JSON.parse(formatLine(event, 1_800_000_000_123)));
const lines = payloads.flatMap(linesOf);
const ofType = (type) => lines.filter((line) => line.type === type);
const recorded = (name) => payloads.filter((hook) => hook.hook_event_name === name);
const expected = JSON.parse(readFileSync(fixture('claude-expected.json'), 'utf8'));

test('every line passes the shipped JSON Schema, which refuses a line without its keys', () => {
  const shipped = z.fromJSONSchema(
    JSON.parse(readFileSync(new URL('../../dist/schema/bus-line.json', import.meta.url), 'utf8')),
  );
  for (const line of lines) shipped.parse(line);
  expect(shipped.safeParse({ ...lines[0], session: undefined }).success).toBe(false);
});

test('a finished call has its agent, id, duration and the legacy keys', () => {
  const hook = recorded('PostToolUse').find(({ agent_id }) => agent_id);
  expect(linesOf(hook)).toEqual([
    {
      ts: '2027-01-15T08:00:00.123Z',
      session: hook.session_id,
      project: '/home/dev/code/shop',
      agent: 'reviewer',
      subagent_id: 'a53f0e92dbbfd4990',
      type: 'tool_call',
      tool: 'Read',
      outcome: 'completed',
      duration_ms: hook.duration_ms,
      payload: { tool_use_id: hook.tool_use_id, input_excerpt: '/home/dev/code/shop/src/cart.js' },
      timestamp: '2027-01-15T08:00:00Z',
      tool_calls: ['Read'],
      team: null,
      sprint: null,
      tokens_input: 0,
      tokens_cached: 0,
      tokens_output: 0,
      cost: 0,
      cognee_writes: 0,
    },
  ]);
});

test('each call starts once and ends once, with the outcome that the API side saw', () => {
  const calls = ofType('tool_call');
  const ids = (list) => list.map((line) => line.payload.tool_use_id);
  const ended = calls.filter((line) => line.outcome !== 'started');
  const count = (outcome) => ended.filter((line) => (line.payload.reason ?? line.outcome) === outcome).length;
  expect(ids(calls.filter((line) => line.outcome === 'started'))).toEqual(
    recorded('PreToolUse').map((hook) => hook.tool_use_id),
  );
  expect(new Set(ids(ended)).size).toBe(ended.length);
  const { ok, error, denied, blocked, interrupted } = expected.totals.toolOutcomes;
  // The two calls that a person stopped have no hook that names them.
  expect(ended.length + ofType('interrupt').length).toBe(ok + error + denied + blocked + interrupted);
  expect([count('completed'), count('errored'), count('blocked'), count('denied')]).toEqual([
    ok,
    error,
    blocked,
    denied - 1,
  ]);
});

test('agents start and end as they did, and compaction is no agent', () => {
  const agents = Object.values(expected.sessions).flatMap((session) => session.subagents);
  const statuses = Object.fromEntries(
    ofType('agent_complete').map((line) => [line.subagent_id, line.payload.status]),
  );
  const seen = ofType('agent_spawn').map((line) => [
    line.subagent_id,
    [line.agent, statuses[line.subagent_id] ?? 'unfinished'],
  ]);
  expect(Object.fromEntries(seen)).toEqual(
    Object.fromEntries(agents.map((agent) => [agent.agentId, [agent.type, agent.status]])),
  );
  expect(Object.keys(statuses)).toHaveLength(agents.filter(({ status }) => status !== 'unfinished').length);
  expect(ofType('compaction')).toHaveLength(expected.totals.compactions);
});

test.each([
  ['file_change', { path: '/home/dev/code/shop/src/cart.js', op: 'edit', lines_added: 2, lines_removed: 1 }],
  ['file_change', { path: '/home/dev/code/shop/NOTES.md', op: 'write', lines_added: 3, lines_removed: 0 }],
  ['error', { message: 'Exit code 3 1 test failed', severity: 'soft', context: 'Bash' }],
  ['error', { message: 'API Error: 400 The request was malformed', severity: 'fatal' }],
  ['skill_invoke', { skill: 'changelog', args: 'tax rules' }],
  ['skill_invoke', { skill: 'changelog', args: 'refunds' }],
  ['web_query', { kind: 'fetch', query: 'List the rates', success: false }],
  ['cron_event', { action: 'create', cron_id: '65a3cbbf', schedule: '7 9 29 2 *' }],
  ['plan', { phase: 'exit', approved: true }],
  ['permission', { tool: 'Write', decision: 'ask' }],
  ['permission', { tool: 'Bash', decision: 'deny' }],
  ['workflow_start', { name: 'cart-audit', run_id: 'wf_528ea728-e12', workflow_id: 'wf_528ea728-e12' }],
  ['inter_agent', { subagent_type: 'tester', summary: 'Empty cart gives 0.' }],
  ['tool_call', { agentId: 'ab7ec46765f2bf9c9' }],
  ['session_start', { source: 'resume' }],
  ['session_stop', { reason: 'clear' }],
])('the recording gives %s %j', (type, payload) => {
  expect(ofType(type).map((line) => line.payload)).toContainEqual(expect.objectContaining(payload));
});

test('a call with invalid input, which has no hook of its own, ends with its batch', () => {
  const call = {
    tool_name: 'Edit',
    tool_use_id: 't1',
    tool_response: '<tool_use_error>No such text</tool_use_error>',
  };
  expect(linesOf({ hook_event_name: 'PostToolBatch', tool_calls: [call] })).toMatchObject([
    { type: 'tool_call', tool: 'Edit', outcome: 'errored', payload: { tool_use_id: 't1' } },
    { type: 'error', payload: { message: 'No such text' } },
  ]);
});

test('credentials, prompts and file contents stay off the bus', () => {
  const secret = 'hunter2hunter2';
  const command = `PGPASSWORD=${secret} curl -H "Authorization: Bearer ${secret}" https://u:${secret}@h.test`;
  const hooks = [
    {
      hook_event_name: 'PostToolUseFailure',
      tool_name: 'Bash',
      tool_input: { command },
      error: `bad token=${secret}`,
    },
    { hook_event_name: 'PostToolUse', tool_name: 'Write', tool_input: { file_path: '/a', content: secret } },
    {
      hook_event_name: 'PreToolUse',
      tool_name: 'Agent',
      tool_input: { description: 'Look', prompt: secret },
    },
    { hook_event_name: 'UserPromptSubmit', prompt: secret },
  ];
  const own = cleanPayload({ api_key: secret, tokens_in: 5, env: [{ DB_PASSWORD: secret }], command });
  expect(hooks.flatMap(linesOf)).toHaveLength(5);
  expect(own.tokens_in).toBe(5);
  expect(JSON.stringify([hooks.flatMap(linesOf), own])).not.toContain(secret);
});

const long = fc.constantFrom('界', '"', '😀', '\ud800', 'a').map((unit) => unit.repeat(5000));

function expectSound(event) {
  const text = formatLine(event, 0);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(MAX_LINE_BYTES);
  expect(text.indexOf('\n')).toBe(text.length - 1);
  return BusLine.parse(JSON.parse(text));
}

test('a recorded payload with any of its fields spoilt gives sound lines or none', () => {
  const changes = fc.array(fc.tuple(fc.nat(), fc.oneof(long, fc.jsonValue())), { maxLength: 12 });
  const property = fc.property(fc.constantFrom(...payloads), changes, (original, spoils) => {
    const hook = structuredClone(original);
    const fields = [hook, hook.tool_input ?? {}].flatMap((part) =>
      Object.keys(part).map((key) => [part, key]),
    );
    for (const [index, value] of spoils) Reflect.set(...fields[index % fields.length], value);
    eventsOfHook(hook).forEach(expectSound);
  });
  fc.assert(property, { seed: 4, numRuns: 2000 });
});

test('a line that would be too long keeps its short keys, and says that it lost some', () => {
  const texts = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`text${n}`, '界'.repeat(400)]));
  const line = expectSound({
    ...originOf({}),
    type: 'note',
    outcome: null,
    payload: { ...texts, tool_use_id: 't1' },
  });
  expect(line.payload).toMatchObject({ tool_use_id: 't1', text0: texts.text0, truncated: true });
});
