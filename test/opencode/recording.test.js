import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { HarnessState } from '../../src/model/schema/harness.ts';
import { sharedDaemon } from '../support/home.js';
import { ROOT } from '../support/opencode.js';
import { json } from '../support/programs.js';
import { fixture } from '../support/scratch.js';
import { problemsOf, usage } from './support.js';

// What the real client wrote, against what its API served.
const expected = JSON.parse(readFileSync(fixture('opencode-expected.json'), 'utf8'));
const rows = Object.entries(expected.sessions);
const roots = rows.filter(([, { parent }]) => !parent);
const shared = sharedDaemon((scratch) => scratch.copyFixture('opencode-home', ROOT));

const idOf = (scenario) => roots.find(([, row]) => row.scenario === scenario)[0];
const viewOf = (scenario) => shared.client.state.sessions[idOf(scenario)];
const familyOf = (root) =>
  rows.filter(([id, { parent }]) => id === root || parent === root).map(([, row]) => row);
const total = (numbers) => numbers.reduce((sum, each) => sum + each, 0);
const sum = (all) =>
  Object.fromEntries(Object.keys(expected.totals).map((key) => [key, total(all.map((each) => each[key]))]));
const counts = ({ tokens_in, tokens_out, cache_read, cache_write_5m, cache_write_1h }) => {
  return { tokens_in, tokens_out, cache_read, cache_write: cache_write_5m + cache_write_1h };
};
function byModel(some) {
  const all = some.flatMap((row) => Object.entries(row.by_model));
  return Object.fromEntries(
    all.map(([model]) => [model, sum(all.filter(([id]) => id === model).map(([, used]) => used))]),
  );
}
const countsByKey = (entries) => Object.fromEntries(entries.map(([key, used]) => [key, counts(used)]));

test('the state has each session once, fits its schema and reports no problem', () => {
  const { state } = shared.client;
  expect(Object.keys(state.sessions).sort()).toEqual(roots.map(([id]) => id).sort());
  expect(HarnessState.parse(state)).toEqual(state);
  expect(problemsOf(state)).toEqual([]);
});

test.each(roots.map(([id, row]) => [row.scenario, id]))(
  '%s has the usage and the calls that were served',
  (_, id) => {
    const [view, family] = [shared.client.state.sessions[id], familyOf(id)];
    expect(view).toMatchObject({
      provider: 'opencode',
      project: expected.sessions[id].project,
      status: 'ended',
    });
    expect(counts(view.usage)).toEqual(sum(family.map((row) => row.usage)));
    expect(countsByKey(Object.entries(view.usage_by_model))).toEqual(byModel(family));
    expect(total(Object.values(view.tool_calls))).toBe(total(family.map((row) => row.tool_calls)));
    expect(view.tool_outcomes.error).toBe(total(family.map((row) => row.tool_errors)));
    for (const [child, row] of rows.filter(([, { parent }]) => parent === id))
      expect(counts(view.agents[child].usage)).toEqual(row.usage);
  },
);

test('`usage` gives the same by session, by model and by provider', async () => {
  const [sessions, models, providers] = await Promise.all(
    ['session', 'model', 'provider'].map((by) => usage(shared.scratch, '--by', by)),
  );
  for (const { key, ...used } of sessions.rows) expect(used).toEqual(shared.client.state.sessions[key].usage);
  expect(sessions.rows).toHaveLength(roots.length);
  expect(counts(sessions.totals)).toEqual(expected.totals);
  expect(countsByKey(models.rows.map((row) => [row.key, row]))).toEqual(byModel(rows.map(([, row]) => row)));
  expect(providers.rows).toEqual([{ key: 'opencode', ...sessions.totals }]);
});

test("a fork counts none of the history that it copied, and the client's 0 is no price", () => {
  expect(viewOf('fork')).toMatchObject({
    prompts: 1,
    changes: { files: 0 },
    usage: { requests: 2, cost_usd: null, unpriced_models: ['local-coder'] },
  });
});

test('title, outcomes, tasks, changes and context', () => {
  expect(viewOf('tools')).toMatchObject({
    title: 'Fix the cart total',
    model: 'claude-sonnet-4-6',
    context: { tokens: 759 + 13_506 + 2115, window: 1_000_000 },
    tool_calls: { bash: 3, deploy: 1, edit: 1, read: 2, todowrite: 2, write: 1 },
    tool_outcomes: { ok: 6, error: 3, denied: 1 },
    tasks: { done: 1, total: 2, current: 'Run tests' },
    changes: { files: 2, lines_added: 3, lines_removed: 1 },
    attention: null,
  });
  expect(viewOf('continue-and-switch-model').changes).toEqual({ files: 1, lines_added: 1, lines_removed: 0 });
});

test('interruptions, compactions and a kill', () => {
  expect(viewOf('terminal')).toMatchObject({
    prompts: 4,
    compactions: 1,
    context: { tokens: null },
    tool_outcomes: { ok: 1, denied: 1, interrupted: 1, error: 0 },
    attention: null,
  });
  expect(viewOf('auto-compaction-and-headless-ask')).toMatchObject({
    prompts: 2,
    compactions: 1,
    attention: null,
  });
  expect(viewOf('killed').attention).toMatchObject({ kind: 'died', tool: 'bash', target: 'sleep 700' });
});

test('subagents have their type, their task and the call that started them', () => {
  const common = { status: 'completed', parent_id: null, tool_use_id: expect.stringMatching(/^prt_/) };
  expect(
    Object.values(viewOf('subagents').agents).sort((a, b) => a.name.localeCompare(b.name)),
  ).toMatchObject([
    { name: 'explore', description: 'Find the sources', ...common },
    { name: 'general', description: 'Check the style', ...common },
  ]);
});

test('`show` has the last reply, the tasks and the changed files', async () => {
  const show = async (scenario) =>
    JSON.stringify(await json(shared.scratch, 'mishkan-watch', ['show', idOf(scenario), '--json']));
  const shown = await show('tools');
  for (const text of [
    '"text":"The total is fixed."',
    '"subject":"Fix total"',
    '"path":"/home/dev/code/shop/NOTES.md"',
  ])
    expect(shown).toContain(text);
});
