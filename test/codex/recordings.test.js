import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HarnessState } from '../../src/model/schema/harness.ts';
import { eventsIn } from '../support/claude.js';
import { json, startDaemon } from '../support/programs.js';
import { fixture, Scratch } from '../support/scratch.js';

// The expected values were counted on the API's side, not from these rollouts.
const RECORDINGS = ['0.177', '0.130', 'switch'];
const expected = RECORDINGS.map((name) =>
  JSON.parse(readFileSync(fixture(`codex/${name}-expected.json`), 'utf8')),
);
const threads = Object.assign({}, ...expected.map(({ sessions }) => sessions));
const tops = Object.keys(threads).filter((id) => !threads[id].parent);
const scratch = new Scratch();
for (const name of RECORDINGS) scratch.copyFixture(`codex/${name}`, '.codex');
const usage = (by) => json(scratch, 'mishkan-watch', ['usage', '--provider', 'codex', '--by', by, '--json']);
let state;
let bySession;

beforeAll(async () => {
  ({ state } = (await startDaemon(scratch)).client);
  bySession = await usage('session');
});
afterAll(() => scratch.remove());

const total = (numbers) => numbers.reduce((sum, n) => sum + n, 0);
const sum = (all) =>
  Object.fromEntries(
    ['tokens_in', 'tokens_out', 'cache_read'].map((key) => [key, total(all.map((each) => each[key]))]),
  );

function byModel(truths) {
  const models = new Set(truths.flatMap((truth) => Object.keys(truth.by_model)));
  return Object.fromEntries(
    [...models].map((model) => [model, sum(truths.flatMap((truth) => truth.by_model[model] ?? []))]),
  );
}

const session = (scenario) => state.sessions[tops.find((id) => threads[id].scenario === scenario)];
const callsIn = (scenario) =>
  eventsIn(session(scenario), 'tool_call').map(({ tool, payload, outcome }) => [
    tool,
    payload.input_excerpt,
    outcome,
  ]);

test('the state follows its schema, with no session more or less and nothing skipped', () => {
  expect(HarnessState.parse(state)).toEqual(state);
  expect(Object.keys(state.sessions).sort()).toEqual(tops.toSorted());
  expect(Object.values(state.sources).flatMap((source) => source.problems)).toEqual([]);
});

describe.each(tops.map((id) => [threads[id].scenario, id]))('%s', (_, id) => {
  const children = Object.keys(threads).filter((child) => threads[child].parent === id);
  const family = [id, ...children].map((each) => threads[each]);

  test('tokens by session, subagent and model, live and in the report', () => {
    const { usage, usage_by_model, agents } = state.sessions[id];
    expect(usage).toMatchObject(sum(family.map((truth) => truth.usage)));
    expect(usage_by_model).toMatchObject(byModel(family));
    expect(bySession.rows.find((row) => row.key === id)).toMatchObject(usage);
    expect(Object.keys(agents).sort()).toEqual(children.sort());
    for (const child of children) expect(agents[child].usage).toMatchObject(threads[child].usage);
  });

  test('calls and errors', () => {
    const { project, provider, status, tool_calls, tool_outcomes } = state.sessions[id];
    expect([provider, project, status]).toEqual(['codex', threads[id].project, 'ended']);
    expect(total(Object.values(tool_calls))).toBe(total(family.map((truth) => truth.tool_calls)));
    expect(tool_outcomes.error).toBe(total(family.map((truth) => truth.tool_errors)));
  });
});

test('the report by model', async () => {
  const { rows, totals } = await usage('model');
  expect(Object.fromEntries(rows.map((row) => [row.key, sum([row])]))).toEqual(
    byModel(Object.values(threads)),
  );
  expect(totals).toMatchObject(sum(expected.map((each) => each.totals)));
});

test('a model is priced, the default one too, and twice as high at priority', () => {
  expect(session('direct-tools').usage.cost_usd).toBeCloseTo((14943 * 5 + 49920 * 0.5 + 832 * 30) / 1e6, 8);
  const { tokens_in, cache_read, tokens_out, cost_usd } = session('yield').usage;
  expect(cost_usd).toBeCloseTo((2 * (tokens_in * 2 + cache_read * 0.2 + tokens_out * 10)) / 1e6, 8);
  const retry = session('retry').usage;
  expect(retry.cost_usd).toBeCloseTo(
    (retry.tokens_in * 8 + retry.cache_read * 0.4 + retry.tokens_out * 40) / 1e6,
    8,
  );
});

test('a script shows as what it runs, and its edit and plan count although it failed', () => {
  expect(callsIn('code-mode+resume')).toEqual([
    ['exec_command', 'cat src/cart.js', 'completed'],
    ['apply_patch', 'src/missing.js', 'errored'],
    ['exec', 'apply_patch src/cart.js; echo 1 test failed; exit 3', 'errored'],
    ['exec', 'mcp__notes__search cart; mcp__notes__explode', 'errored'],
  ]);
  expect(session('code-mode+resume')).toMatchObject({
    changes: { files: 1, lines_added: 2, lines_removed: 1 },
    tasks: { done: 0, total: 2, current: 'Read the cart' },
    model: 'gpt-6.1-terra',
    context: { tokens: 473 + 18304 + 250, window: 475_000 },
    prompts: 2,
    branch: 'main',
    title: null,
  });
  expect(session('tools+resume').changes).toEqual({ files: 1, lines_added: 1, lines_removed: 0 });
});

test('a script that yields is followed through the call that waits for it', () => {
  expect(callsIn('yield').slice(0, 2)).toEqual([
    ['exec_command', 'sleep 2; exit 4', 'completed'],
    ['wait', 'sleep 2; exit 4', 'errored'],
  ]);
});

test('a terminal session has its last title, and tells a denial from an interrupt', () => {
  expect(session('terminal')).toMatchObject({
    title: 'Cart marker',
    tool_outcomes: { ok: 1, denied: 1, interrupted: 1, error: 0 },
    compactions: 1,
    prompts: 5,
    attention: null,
  });
});

test('subagents have their names, models, calls and ends', () => {
  expect(Object.values(session('subagents').agents)).toMatchObject([
    {
      name: 'review',
      status: 'completed',
      model: 'gpt-6.3-astra',
      parent_id: null,
      tool_use_id: expect.any(String),
    },
    { name: 'tests', status: 'completed', model: 'gpt-6-luna', tool_outcomes: { error: 1 } },
  ]);
  expect(Object.values(session('subagent').agents)).toMatchObject([
    { name: 'Ohm', description: null, status: 'completed' },
  ]);
  const reports = eventsIn(session('subagents'), 'inter_agent').map(({ payload }) => payload.summary);
  expect(reports).toEqual(['No rounding bugs.', 'There are no tests.']);
});

test('only the killed session has died', () => {
  expect(session('killed').attention).toMatchObject({ kind: 'died', target: 'sleep 60' });
  expect(Object.values(state.sessions).filter(({ attention }) => attention)).toHaveLength(1);
});
