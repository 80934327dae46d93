import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HarnessState } from '../../src/model/schema/harness.ts';
import { UsageReport } from '../../src/model/schema/usage.ts';
import { eventsIn } from '../support/claude.js';
import { json, run, startDaemon } from '../support/programs.js';
import { fixture, Scratch } from '../support/scratch.js';

// The expected values were counted on the API's side, not from these transcripts.
const expected = JSON.parse(readFileSync(fixture('claude-expected.json'), 'utf8'));
const scratch = new Scratch().copyFixture('claude-home', '.claude');
let state;
let bySession;

beforeAll(async () => {
  ({ state } = (await startDaemon(scratch)).client);
  bySession = await json(scratch, 'mishkan-watch', ['usage', '--by', 'session', '--json']);
});
afterAll(() => scratch.remove());

function usageOf(...byModel) {
  const sum = (key) => byModel.flatMap(Object.values).reduce((total, tokens) => total + tokens[key], 0);
  return {
    requests: sum('requests'),
    tokens_in: sum('input'),
    tokens_out: sum('output'),
    cache_read: sum('cacheRead'),
    cache_write_5m: sum('cacheWrite5m'),
    cache_write_1h: sum('cacheWrite1h'),
    cost_usd: expect.closeTo(sum('costUSD'), 8),
    unpriced_models: [],
  };
}

const sessionWith = (scenario) =>
  state.sessions[
    Object.keys(expected.sessions).find((id) => expected.sessions[id].scenarios.includes(scenario))
  ];
const allEvents = (type) => Object.values(state.sessions).flatMap((session) => eventsIn(session, type));

test('the state and the report follow their schemas, with no session more or less and nothing skipped', () => {
  expect(HarnessState.parse(state)).toEqual(state);
  expect(UsageReport.parse(bySession)).toEqual(bySession);
  expect(Object.keys(state.sessions).sort()).toEqual(Object.keys(expected.sessions).sort());
  expect(Object.values(state.sources).flatMap((source) => source.problems)).toEqual([]);
});

describe.each(Object.entries(expected.sessions))('session %s', (id, truth) => {
  test('tokens and cost, live and in the report', () => {
    const usage = usageOf(truth.tokens, truth.compactionTokens);
    expect(state.sessions[id].usage).toEqual(usage);
    expect(bySession.rows.find((row) => row.key === id)).toEqual({ key: id, ...usage });
  });

  test('calls, outcomes and compactions', () => {
    const { project, status, tool_calls, tool_outcomes, compactions } = state.sessions[id];
    expect([project, status, tool_calls, tool_outcomes, compactions]).toEqual([
      truth.cwd,
      'ended',
      truth.toolCalls,
      truth.toolOutcomes,
      truth.compactions,
    ]);
  });

  test('subagents and workflows', () => {
    const { agents, workflows } = state.sessions[id];
    expect(Object.keys(agents)).toHaveLength(truth.subagents.length);
    for (const agent of truth.subagents) {
      expect(agents[agent.agentId]).toMatchObject({
        name: agent.type,
        description: agent.description,
        status: agent.status,
        parent_id: agent.parentAgentId,
        tool_use_id: agent.toolUseId,
        background: agent.background,
        run_id: agent.runId,
        phase: agent.phase,
        usage: usageOf(agent.tokens),
      });
      expect(agents[agent.agentId].tool_calls).toEqual(agent.toolCalls);
    }
    const runs = Object.entries(workflows).map(([runId, { name, phases, status, agents: ids }]) => ({
      runId,
      name,
      phases,
      status,
      agents: ids.length,
    }));
    expect(runs.sort((a, b) => a.runId.localeCompare(b.runId))).toEqual(
      truth.workflows.toSorted((a, b) => a.runId.localeCompare(b.runId)),
    );
  });
});

test.each(['day', 'project', 'model'])('the report by %s has the same total', async (by) => {
  const { rows, totals } = await json(scratch, 'mishkan-watch', ['usage', '--by', by, '--json']);
  expect(totals).toEqual(usageOf(expected.totals.tokens, expected.totals.compactionTokens));
  expect(rows.reduce((sum, row) => sum + row.tokens_out, 0)).toBe(totals.tokens_out);
});

test('the report reads as a table', async () => {
  const { stdout } = await run(scratch, 'mishkan-watch', ['usage', '--by', 'project'], {
    env: { COLUMNS: '120' },
  });
  expect(stdout).toMatch(/^project +requests +input +output +cache read +cache write +cost$/m);
  expect(stdout).toMatch(/^total +84 +35,415 +63,524 +1,794,702 +253,479 +\$2\.83$/m);
});

test('every kind of event is found, each call and request once', () => {
  const types =
    'agent_spawn agent_complete inter_agent skill_invoke plan permission compaction file_change error web_query cron_event';
  expect(types.split(' ').filter((type) => allEvents(type).length === 0)).toEqual([]);
  expect(allEvents('tool_call')).toHaveLength(
    Object.values(expected.totals.toolCalls).reduce((a, b) => a + b),
  );
  expect(allEvents('token_usage')).toHaveLength(84);
  expect(allEvents('agent_spawn')).toHaveLength(6);
  expect(allEvents('agent_complete')).toHaveLength(6);
  const reasons = allEvents('tool_call').flatMap((event) =>
    event.outcome === 'blocked' ? event.payload.reason : [],
  );
  expect(reasons.sort()).toEqual(['blocked', 'blocked', 'denied', 'denied', 'denied', 'interrupted']);
});

test('a workflow tells its phases, agents, stages, barrier, failures and end', () => {
  const session = sessionWith('workflow');
  const of = (type) => eventsIn(session, type).filter((event) => event.payload.run_id === 'wf_528ea728-e12');
  const payloads = (type) => of(type).map((event) => event.payload);
  expect(session.workflows['wf_528ea728-e12']).toMatchObject({
    barrier_phases: ['Scan'],
    planned_agents: { Scan: 3, Verify: 2 },
    schema_checks: [false, true],
  });
  expect(payloads('workflow_start')).toMatchObject([
    { name: 'cart-audit', phases: ['Scan', 'Verify', 'Report'] },
  ]);
  expect(payloads('workflow_phase').map(({ phase }) => phase)).toEqual(['Scan', 'Verify', 'Report']);
  expect(payloads('workflow_stage')).toMatchObject([
    { phase: 'Scan', items_count: 3 },
    { phase: 'Verify', items_count: 2 },
  ]);
  expect(payloads('workflow_barrier_wait')).toMatchObject([{ phase: 'Scan' }]);
  expect(of('workflow_agent_call')).toHaveLength(6);
  expect(of('workflow_agent_result').find((event) => event.payload.label === 'scan:style')).toMatchObject({
    tokens_in: 882,
    tokens_out: 2408,
    payload: { model: 'claude-haiku-5-5', success: true, schema_valid: true },
  });
  expect(
    payloads('workflow_error')
      .map(({ context, label }) => `${context} ${label}`)
      .sort(),
  ).toEqual(['agent scan:deps', 'schema scan:style']);
  expect(payloads('workflow_complete')).toMatchObject([{ status: 'completed', total_agents: 6 }]);
});

test("MCP servers are known by what transcripts say; a tool's own error does not make one down", () => {
  const called = Object.values(state.sessions).find((session) => session.tool_calls.mcp__notes__explode);
  expect(called.mcp).toMatchObject({ notes: { status: 'up', last_call: { tool: 'explode' } } });
  expect(sessionWith('workflow').mcp.broken).toMatchObject({ status: 'down', detail: 'Connection closed' });
});
