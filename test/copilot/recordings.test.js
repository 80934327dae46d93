import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { json, snapshot } from '../support/programs.js';
import { fixture } from '../support/scratch.js';

// Recorded from Copilot CLI 1.0.60, 1.0.92 and 1.0.102. The expected figures are those that the API served.
const expected = JSON.parse(readFileSync(fixture('copilot-expected.json'), 'utf8'));
const all = Object.entries(expected.sessions);

const contentsOf = (root) =>
  readdirSync(root, { recursive: true })
    .sort()
    .map((name) => [name, statSync(`${root}/${name}`).isFile() && readFileSync(`${root}/${name}`, 'latin1')]);
const shared = sharedDaemon((scratch) => scratch.copyFixture('copilot-home', '.copilot'));

const sessionOf = (prefix) =>
  Object.entries(shared.client.state.sessions).find(([id]) => id.startsWith(prefix))[1];
const total = (counts) => counts.reduce((sum, count) => sum + count, 0);
const sumOf = (usages) =>
  Object.fromEntries(
    Object.keys(expected.totals).map((key) => [
      key.replace('write', 'write_5m'),
      total(usages.map((usage) => usage[key])),
    ]),
  );
const byModel = (entries) =>
  Object.fromEntries(
    entries
      .flatMap(({ by_model }) => Object.keys(by_model))
      .map((model) => [model, sumOf(entries.flatMap(({ by_model }) => by_model[model] ?? []))]),
  );
const families = all
  .filter(([, { parent }]) => !parent)
  .map(([id, own]) => [own.scenario, id, [own, ...all.flatMap(([, sub]) => (sub.parent === id ? sub : []))]]);

test.each(families)('%s (%s) has the tokens, calls and folder that the API side saw', (_name, id, family) => {
  const session = sessionOf(id);
  const usage = { ...sumOf(family.map((each) => each.usage)), unpriced_models: [] };
  expect(session).toMatchObject({ provider: 'copilot', status: 'ended', project: family[0].project, usage });
  expect(session.usage_by_model).toMatchObject(byModel(family));
  expect(total(Object.values(session.tool_calls))).toBe(total(family.map((each) => each.tool_calls)));
  expect(session.tool_outcomes.error).toBe(total(family.map((each) => each.tool_errors)));
});

test('usage agrees with the state and the API side, nothing is skipped, and no file changes', async () => {
  const report = (by) => json(shared.scratch, 'mishkan-watch', ['usage', '--json', '--by', by]);
  const [sessions, models] = await Promise.all(['session', 'model'].map(report));
  const keyed = ({ rows }) => Object.fromEntries(rows.map((row) => [row.key, row]));
  expect(sessions.totals).toMatchObject(sumOf([expected.totals]));
  for (const [, id] of families) expect(keyed(sessions)[id]).toMatchObject(sessionOf(id).usage);
  expect(keyed(models)).toMatchObject(byModel(Object.values(expected.sessions)));
  expect(Object.values(shared.client.state.sources).flatMap(({ problems }) => problems)).toEqual([]);
  expect(contentsOf(shared.scratch.path('.copilot'))).toEqual(contentsOf(fixture('copilot-home')));
});

test('without the database, only what is nowhere else is missing', async () => {
  const home = scratchHome().copyFixture('copilot-home', '.copilot');
  rmSync(home.path('.copilot/session-store.db'));
  const { sessions } = await snapshot(home);
  for (const [, id, family] of families) {
    const { tokens_in, tokens_out, cache_read, cache_write_5m } = sessions[id].usage;
    const found = { tokens_in, tokens_out, cache_read, cache_write: cache_write_5m };
    expect(sumOf([found].concat(expected.only_in_database[id] ?? []))).toEqual(
      sumOf(family.map((each) => each.usage)),
    );
  }
});

test('each subagent has its own name, call and usage', () => {
  const { agents } = sessionOf('d880');
  expect(
    Object.values(agents)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['explore', 'reviewer']);
  for (const [id, { usage, tool_errors }] of all.filter(([, { parent }]) => parent)) {
    expect(agents[id]).toMatchObject({
      status: 'completed',
      tool_use_id: expect.stringMatching(/^call_/),
      usage: sumOf([usage]),
      tool_outcomes: { error: tool_errors },
    });
  }
});

test('a title is only what the user named, and a fork has none of its origin', async () => {
  expect(sessionOf('ff51')).toMatchObject({
    title: 'Billing clean-up',
    branch: 'main',
    compactions: 1,
    tool_outcomes: { ok: 2, denied: 1, interrupted: 2 },
    context: { tokens: 6964, window: 936_000 },
  });
  expect(sessionOf('320e')).toMatchObject({ title: null, prompts: 1, compactions: 0 });
  expect(JSON.stringify(shared.client.state)).not.toMatch(/Start afresh|Fix the cart total|Check the taxes/);
  const shown = await json(shared.scratch, 'mishkan-watch', ['show', '320e', '--json']);
  expect(shown).toMatchObject({
    label: 'Translate the note',
    last_reply: { text: 'Version un est sortie.' },
  });
});

test('changes, a death, and the model and context of releases that log no requests', () => {
  expect(sessionOf('a72d').changes).toEqual({ files: 2, lines_added: 5, lines_removed: 1 });
  expect(sessionOf('f351').attention).toMatchObject({ kind: 'died', tool: 'bash' });
  const model = 'claude-sonnet-4.6';
  expect(sessionOf('366f')).toMatchObject({ model, context: { tokens: 25_432, window: null } });
  expect(sessionOf('ee03')).toMatchObject({ model, context: { tokens: 15_784 }, usage: { requests: 3 } });
});
