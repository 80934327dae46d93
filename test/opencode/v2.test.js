import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HarnessState } from '../../src/model/schema/harness.ts';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { driversOf, ROOT } from '../support/opencode.js';
import { Database2 } from '../support/opencode2.js';
import { json, startDaemon } from '../support/programs.js';
import { fixture } from '../support/scratch.js';
import { problemsOf, usage, watched } from './support.js';

// What OpenCode 2 wrote, and 1.x before and after the upgrade, against what their API served.
const SEED = 20270101;
const expected = JSON.parse(readFileSync(fixture('opencode2-expected.json'), 'utf8'));
const rows = Object.entries(expected.sessions);
const roots = rows.filter(([, { parent }]) => !parent);
const recorded = (scratch = scratchHome()) => scratch.copyFixture('opencode2-home', ROOT);
const shared = sharedDaemon(recorded);

const idOf = (scenario) => roots.find(([, row]) => row.scenario === scenario)[0];
const viewOf = (scenario) => shared.client.state.sessions[idOf(scenario)];
const total = (numbers) => numbers.reduce((sum, each) => sum + each, 0);
const sum = (all) =>
  Object.fromEntries(Object.keys(expected.totals).map((key) => [key, total(all.map((each) => each[key]))]));
const counts = ({ tokens_in, tokens_out, cache_read, cache_write_5m }) => {
  return { tokens_in, tokens_out, cache_read, cache_write: cache_write_5m };
};
const totalsOf = ({ sessions }) => sum(Object.values(sessions).map((view) => counts(view.usage)));

test('the state has each session once, fits its schema and reports no problem', () => {
  const { state } = shared.client;
  expect(Object.keys(state.sessions).sort()).toEqual(roots.map(([id]) => id).sort());
  expect(HarnessState.parse(state)).toEqual(state);
  expect(problemsOf(state)).toEqual([]);
});

test.each(roots.map(([id, row]) => [row.scenario, id]))(
  '%s has the usage and the calls that were served',
  (_, id) => {
    const view = shared.client.state.sessions[id];
    const family = rows.flatMap(([each, row]) => (each === id || row.parent === id ? row : []));
    expect(view).toMatchObject({ project: expected.sessions[id].project, status: 'ended' });
    expect(counts(view.usage)).toEqual(sum(family.map((row) => row.usage)));
    for (const [model, used] of Object.entries(view.usage_by_model))
      expect(counts(used)).toEqual(
        sum(family.flatMap((row) => row.by_model[model === '?' ? 'unknown' : model] ?? [])),
      );
    expect(total(Object.values(view.tool_calls))).toBe(total(family.map((row) => row.tool_calls)));
    expect(view.tool_outcomes.error).toBe(total(family.map((row) => row.tool_errors)));
  },
);

test('`usage` gives the same, and no file is made or changed', async () => {
  const report = await usage(shared.scratch, '--by', 'session');
  for (const { key, ...used } of report.rows) expect(used).toEqual(shared.client.state.sessions[key].usage);
  expect(counts(report.totals)).toEqual(expected.totals);
  const hashOf = (path) => createHash('sha256').update(readFileSync(path)).digest('hex');
  expect(readdirSync(shared.scratch.path(ROOT))).toEqual(['opencode.db']);
  expect(hashOf(shared.scratch.path(ROOT, 'opencode.db'))).toBe(
    hashOf(fixture('opencode2-home/opencode.db')),
  );
});

test('title, outcomes, changes, subagents and how each turn ended', async () => {
  expect(viewOf('tools')).toMatchObject({
    title: 'Fix the cart total',
    model: 'claude-sonnet-4-6',
    tool_outcomes: { ok: 4, error: 4, denied: 1 },
    changes: { files: 2, lines_added: 3, lines_removed: 1 },
    attention: null,
  });
  expect(viewOf('continue-and-switch-model').changes).toEqual({ files: 1, lines_added: 1, lines_removed: 0 });
  expect(viewOf('fork')).toMatchObject({ prompts: 1, changes: { files: 0 } });
  expect(viewOf('terminal')).toMatchObject({ prompts: 6, compactions: 1, tool_outcomes: { interrupted: 1 } });
  expect(viewOf('rejected')).toMatchObject({ tool_outcomes: { denied: 1 }, attention: null });
  expect(viewOf('killed').attention).toMatchObject({ kind: 'died', tool: 'shell', target: 'sleep 700' });
  expect(
    Object.values(viewOf('subagents').agents).sort((a, b) => a.name.localeCompare(b.name)),
  ).toMatchObject([
    { name: 'explore', description: 'Find the sources', status: 'completed' },
    { name: 'general', description: 'Check the style', status: 'completed' },
  ]);
  const found = await json(shared.scratch, 'mishkan-watch', ['sessions', 'survey up', '--json']);
  expect(JSON.stringify(found)).toContain(idOf('v1-before'));
  const shown = await json(shared.scratch, 'mishkan-watch', ['show', idOf('tools'), '--json']);
  expect(JSON.stringify(shown)).toContain('"text":"The total is fixed."');
});

test('a copied session that is deleted in 2 does not come back from the old tables', async () => {
  const scratch = recorded();
  const { db, client } = await watched(scratch, new Database2(scratch, { isNew: false }));
  db.run('DELETE FROM session_v2 WHERE ?1 IN (id, parent_id)', idOf('v1-before'));
  await expect.poll(() => Object.keys(client.state.sessions)).toHaveLength(roots.length - 1);
  expect(client.state.sessions[idOf('v1-before')]).toBeUndefined();
});

test('a row that is completed in place, a title, an undo, and parts in a table of their own', async () => {
  const scratch = scratchHome();
  const { db, seen } = await watched(scratch, new Database2(scratch));
  const session = db.session().prompt();
  const finish = session.step();
  await seen(session, ({ prompts }) => prompts === 1);
  finish().end().set(`title = 'Named', tokens_output = tokens_output + 7, time_updated = ?`, Date.now());
  const named = await seen(session, ({ usage }) => usage.tokens_out === 27);
  expect(named).toMatchObject({
    title: 'Named',
    model: 'claude-sonnet-4-6',
    usage_by_model: { '?': { tokens_out: 7 } },
  });
  db.exec('DELETE FROM session_message');
  session.prompt().step()();
  const undone = await seen(
    session,
    (view) => view.usage_by_model['?'].tokens_out === 27 && view.usage.requests === 2,
  );
  expect(undone.usage.tokens_out).toBe(47);
  const call = { type: 'tool', name: 'glob', state: { status: 'completed', input: {} } };
  db.run(
    `INSERT INTO session_part SELECT id, session_id, 0, 'tool', '', 0, 0, ? FROM session_message WHERE type = 'assistant'`,
    JSON.stringify(call),
  );
  session.end();
  await seen(session, ({ tool_calls }) => tool_calls.glob === 1);
});

test('the recorded rows, written one by one among checkpoints and kills, end in the state of a cold read', async () => {
  const scratch = recorded();
  const db = new Database2(scratch, { isNew: false });
  const all = db.all('SELECT * FROM session_message ORDER BY time_created, seq');
  db.exec('DELETE FROM session_message');
  const { daemon, client } = await watched(scratch, db);
  const between = fc.oneof(
    { weight: 20, arbitrary: fc.constantFrom('sync', 'about', 'about') },
    {
      weight: 2,
      arbitrary: fc.constantFrom('checkpoint', 'driver', 'aggregator', 'sessions', 'transcripts'),
    },
  );
  for (const [at, step] of fc.sample(between, { seed: SEED, numRuns: all.length }).entries()) {
    db.put('session_message', { ...all[at], time_updated: all[at].time_created - 1, data: '{}' });
    db.put('session_message', all[at]);
    // The client stamps the session too, with the time of the write.
    db.run('UPDATE session_v2 SET time_idle = ? WHERE id = ?', Date.now(), all[at].session_id);
    if (step === 'checkpoint') db.exec('PRAGMA db.wal_checkpoint(TRUNCATE)');
    else if (step === 'driver') for (const pid of driversOf(daemon)) process.kill(pid, 'SIGKILL');
    else
      await client.request(
        step === 'sync' || step === 'about' ? { op: step } : { op: 'restart', actor: step },
      );
  }
  const patched = await client.sync();
  expect(totalsOf(patched)).toEqual(expected.totals);
  daemon.kill();
  await daemon;
  expect(patched.sessions).toEqual((await startDaemon(scratch)).client.state.sessions);
});

test('rows with odd fields, bad JSON or bad bytes cost only themselves', async () => {
  const scratch = recorded();
  const db = new Database2(scratch, { isNew: false });
  const ODD = [null, -1, 1e300, true, [], {}, [null], '', '__proto__', '\x1b[2J', 'x'.repeat(5000)];
  const random = fc.sample(fc.nat(), { seed: SEED, numRuns: 20_000 });
  const pick = (count) => random.pop() % count;
  const mutate = (value) => {
    if (pick(12) === 0) return ODD[pick(ODD.length)];
    if (Array.isArray(value)) return value.map(mutate);
    if (typeof value !== 'object' || !value) return value;
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, mutate(each)]));
  };
  const spared = idOf('tools');
  for (const { id, data } of db.all('SELECT id, data FROM session_message WHERE session_id != ?', spared))
    db.run('UPDATE session_message SET data = ? WHERE id = ?', JSON.stringify(mutate(JSON.parse(data))), id);
  db.run(
    `UPDATE session_message SET data = CAST(x'7bff00' AS TEXT) WHERE session_id != ? AND rowid % 17 = 0`,
    spared,
  );
  db.run(`UPDATE session_v2 SET title = CAST(x'1b5b324aff' AS TEXT), cost = 'much' WHERE id != ?`, spared);
  const { client } = await startDaemon(scratch);
  const state = await client.sync();
  expect(HarnessState.parse(state)).toEqual(state);
  expect(JSON.stringify(state)).not.toMatch(/\\u001b/);
  expect(Object.keys(state.sessions)).toHaveLength(roots.length);
  expect(counts(state.sessions[spared].usage)).toEqual(expected.sessions[spared].usage);
  expect(problemsOf(state).filter((problem) => !/skipped/.test(problem))).toEqual([]);
  expect(state.sources.transcripts.skipped).toBeGreaterThan(2);
  for (const session of Object.keys(state.sessions))
    expect((await client.request({ op: 'detail', session })).result.session).toBe(session);
});
