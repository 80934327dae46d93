import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventsIn } from '../support/claude.js';
import { sharedDaemon } from '../support/home.js';
import { json } from '../support/programs.js';
import { fixture } from '../support/scratch.js';

// Recorded from Gemini CLI 0.27, 0.38, 0.58 and 0.72. The expected figures are those that the API served.
const expected = JSON.parse(readFileSync(fixture('gemini-expected.json'), 'utf8'));
const all = Object.entries(expected.sessions);
const shared = sharedDaemon((scratch) => scratch.copyFixture('gemini-home', '.gemini'));

const sessionOf = (prefix) =>
  Object.entries(shared.client.state.sessions).find(([id]) => id.startsWith(prefix))[1];
async function labelOf(prefix, agent) {
  const session = Object.keys(shared.client.state.sessions).find((id) => id.startsWith(prefix));
  return (await shared.client.request({ op: 'label', session, agent })).result.text;
}
const report = (by) => json(shared.scratch, 'mishkan-watch', ['usage', '--json', '--by', by]);
const total = (counts) => counts.reduce((sum, count) => sum + count, 0);
const sumOf = (usages) =>
  Object.fromEntries(
    Object.keys(expected.totals).map((key) => [key, total(usages.map((usage) => usage[key]))]),
  );

function byModel(entries) {
  const models = entries.flatMap(({ by_model }) => Object.keys(by_model));
  return Object.fromEntries(
    models.map((model) => [model, sumOf(entries.flatMap(({ by_model }) => by_model[model] ?? []))]),
  );
}

const families = all
  .filter(([, { parent }]) => !parent)
  .map(([id, own]) => [
    own.scenario,
    id,
    [own, ...all.flatMap(([, other]) => (other.parent === id ? other : []))],
  ]);

test.each(families)('%s (%s) has the tokens, calls and folder that the API side saw', (_name, id, family) => {
  const session = sessionOf(id);
  const usage = sumOf(family.map((each) => each.usage));
  expect(session).toMatchObject({ provider: 'gemini', status: 'ended', project: family[0].project, usage });
  expect(session.usage_by_model).toMatchObject(byModel(family));
  expect(session.usage.unpriced_models).toEqual([]);
  expect(total(Object.values(session.tool_calls))).toBe(total(family.map((each) => each.tool_calls)));
  expect(session.tool_outcomes.error).toBe(total(family.map((each) => each.tool_errors)));
});

test('usage agrees with the state and the API side, and nothing is skipped', async () => {
  const [sessions, models, projects] = await Promise.all(['session', 'model', 'project'].map(report));
  const keyed = ({ rows }) => Object.fromEntries(rows.map((row) => [row.key, row]));
  expect(sessions.totals).toMatchObject(expected.totals);
  expect(Object.keys(shared.client.state.sessions).sort()).toEqual(families.map(([, id]) => id).sort());
  for (const [, id] of families) expect(keyed(sessions)[id]).toMatchObject(sessionOf(id).usage);
  expect(keyed(models)).toMatchObject(byModel(Object.values(expected.sessions)));
  expect(new Set(Object.keys(keyed(projects)))).toEqual(new Set(all.map(([, { project }]) => project)));
  expect(Object.values(shared.client.state.sources).flatMap(({ problems }) => problems)).toEqual([]);
});

test('a subagent has its own figures, and one that gave up has failed', async () => {
  for (const [id, { parent, usage, tool_calls, tool_errors }] of all.filter(([, each]) => each.parent)) {
    const agent = sessionOf(parent).agents[id];
    expect(agent).toMatchObject({ name: 'reviewer', usage, tool_outcomes: { error: tool_errors } });
    expect(total(Object.values(agent.tool_calls))).toBe(tool_calls);
  }
  const agents = Object.entries(sessionOf('c41213e6').agents).map(async ([id, { status }]) => [
    await labelOf('c41213e6', id),
    status,
  ]);
  expect(Object.fromEntries(await Promise.all(agents))).toEqual({
    'Check the rounding': 'completed',
    'Check the taxes': 'failed',
  });
});

test('a denial, an interruption, an API error and a compression are each told once', async () => {
  const session = sessionOf('652be548');
  expect(await labelOf('652be548')).toBe('Make the build folder');
  expect(session).toMatchObject({
    title: null,
    prompts: 9,
    compactions: 1,
    context: { tokens: 24072, window: 1_048_576 },
    tool_outcomes: { ok: 1, denied: 1, interrupted: 1 },
    attention: null,
  });
  expect(eventsIn(session, 'error').map(({ payload }) => payload)).toEqual([
    { message: '400 Request contains an invalid argument.', severity: 'fatal', context: 'api', status: 400 },
  ]);
});

test('edits, tasks and a failed command', () => {
  const session = sessionOf('e1c54b2d');
  expect(session).toMatchObject({
    changes: { files: 2, lines_added: 5, lines_removed: 1 },
    tasks: { done: 1, total: 2, current: null },
  });
  expect(eventsIn(session, 'error').map(({ payload }) => payload.message)).toContain(
    'Exit Code: 3 1 test failed',
  );
});

test('a summary is the title, a killed session has died, and copies hold no prompts', async () => {
  expect(sessionOf('3913b4f8').title).toBe('Summary: Start afresh');
  expect(sessionOf('ab317f36').attention).toMatchObject({ kind: 'died', target: 'touch published' });
  expect(sessionOf('229f11db')).toMatchObject({ title: null, prompts: 1 });
  expect(await labelOf('229f11db')).toBe('Try another approach');
  expect([sessionOf('3de1a751').prompts, sessionOf('b6e70f30').prompts]).toEqual([2, 1]);
});
