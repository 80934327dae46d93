import { readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HarnessState } from '../../src/model/schema/harness.ts';
import { Database, driversOf, ROOT } from '../support/opencode.js';
import { settled, startDaemon } from '../support/programs.js';
import { fixture } from '../support/scratch.js';
import { problemsOf, recordedHome, watched } from './support.js';

const SEED = 20261226;

/** Plays one of the recorded events as the client did: its row, and then the event itself. */
function replay(db, { type, aggregate_id: session, data }) {
  const event = JSON.parse(data);
  const told = [session, type.replace(/\.1$/, ''), event];
  if (type.startsWith('session.')) {
    const { id, parentID = null, directory, title, agent = null, time } = event.info;
    const row = {
      id,
      project_id: 'global',
      slug: id,
      version: '1',
      parent_id: parentID,
      directory,
      title,
      agent,
    };
    return db.put('session', { ...row, time_created: time.created, time_updated: time.updated }, told);
  }
  const { id, sessionID: session_id, messageID: message_id, ...rest } = event.part ?? event.info;
  const time_created = event.part ? event.time : rest.time.created;
  const row = { id, session_id, time_created, time_updated: time_created, data: JSON.stringify(rest) };
  db.put(event.part ? 'part' : 'message', event.part ? { ...row, message_id } : row, told);
}

const between = fc.oneof(
  { weight: 12, arbitrary: fc.constant('sync') },
  { weight: 88, arbitrary: fc.constant('about') },
  { weight: 3, arbitrary: fc.constantFrom('checkpoint', 'driver') },
  { weight: 1, arbitrary: fc.constantFrom('aggregator', 'sessions', 'transcripts') },
);

test('the recorded writes, among checkpoints and kills, end in the state of a cold read', async () => {
  const { scratch, db, daemon, client } = await watched();
  db.exec(`ATTACH 'file:${fixture('opencode-home/opencode.db')}?immutable=1' AS recorded`);
  const events = db.all('SELECT * FROM recorded.event ORDER BY rowid');
  db.exec('DETACH recorded');
  const steps = fc.sample(between, { seed: SEED, numRuns: events.length });
  for (const [index, step] of steps.entries()) {
    replay(db, events[index]);
    if (step === 'checkpoint') db.exec('PRAGMA db.wal_checkpoint(TRUNCATE)');
    else if (step === 'driver') for (const pid of driversOf(daemon)) process.kill(pid, 'SIGKILL');
    else
      await client.request(
        step === 'sync' || step === 'about' ? { op: step } : { op: 'restart', actor: step },
      );
  }
  const patched = await settled(client);
  const { totals } = JSON.parse(readFileSync(fixture('opencode-expected.json'), 'utf8'));
  expect(Object.values(patched.sessions).reduce((sum, { usage }) => sum + usage.tokens_out, 0)).toBe(
    totals.tokens_out,
  );
  daemon.kill();
  await daemon;
  expect(patched).toEqual(await settled((await startDaemon(scratch)).client));
});

async function expectSound(client) {
  const state = await client.sync();
  expect(HarnessState.parse(state)).toEqual(state);
  expect(JSON.stringify(state)).not.toMatch(/\\u001b/);
  const { actors } = (await client.request({ op: 'status' })).result;
  expect(actors.filter((actor) => actor.last_error)).toEqual([]);
  return state;
}

test('rows with odd fields, bad JSON or bad bytes cost only themselves', async () => {
  const scratch = recordedHome();
  const db = new Database(scratch, { isNew: false });
  const ODD = [null, -1, 1e300, true, [], {}, [null], '', '__proto__', '\x1b[2J', 'x'.repeat(5000)];
  const random = fc.sample(fc.nat(), { seed: SEED, numRuns: 20_000 });
  const pick = (count) => random.pop() % count;
  const mutate = (value) => {
    if (pick(12) === 0) return ODD[pick(ODD.length)];
    if (Array.isArray(value)) return value.map(mutate);
    if (typeof value !== 'object' || !value) return value;
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, mutate(each)]));
  };
  const [{ id: spared }] = db.all('SELECT id FROM session ORDER BY time_created LIMIT 1');
  for (const table of ['message', 'part']) {
    for (const { id, data } of db.all(`SELECT id, data FROM ${table} WHERE session_id != ?`, spared))
      db.run(`UPDATE ${table} SET data = ? WHERE id = ?`, JSON.stringify(mutate(JSON.parse(data))), id);
    db.run(
      `UPDATE ${table} SET data = CAST(x'7bff00' AS TEXT) WHERE session_id != ? AND rowid % 17 = 0`,
      spared,
    );
  }
  db.run(
    `UPDATE session SET title = CAST(x'1b5b324aff' AS TEXT), time_updated = 'soon' WHERE id != ?`,
    spared,
  );
  const { client } = await startDaemon(scratch);
  const state = await expectSound(client);
  expect(Object.keys(state.sessions)).toHaveLength(8);
  expect(state.sessions[spared].usage.tokens_out).toBe(1765);
  expect(problemsOf(state).filter((problem) => !/skipped/.test(problem))).toEqual([]);
  expect(state.sources.transcripts.skipped).toBeGreaterThan(5);
  for (const session of Object.keys(state.sessions))
    expect((await client.request({ op: 'detail', session })).result.session).toBe(session);
});

test('a database with damaged pages is named or read right, and never takes an actor down', async () => {
  const scratch = recordedHome();
  const path = scratch.path(ROOT, 'opencode.db');
  const good = readFileSync(path);
  const { client } = await startDaemon(scratch);
  const requestsIn = ({ sessions }) =>
    Object.values(sessions).reduce((sum, { usage }) => sum + usage.requests, 0);
  const all = requestsIn(client.state);
  for (const pages of fc.sample(fc.array(fc.nat(good.length / 1024 - 1), { minLength: 12 }), {
    seed: SEED,
    numRuns: 4,
  })) {
    const bytes = Buffer.from(good);
    for (const page of pages) bytes.fill(0xff, page * 1024, page * 1024 + 8);
    writeFileSync(path, bytes);
    await client.request({ op: 'restart', actor: 'aggregator' });
    const state = await expectSound(client);
    if (problemsOf(state).length === 0) expect(requestsIn(state)).toBe(all);
  }
});
