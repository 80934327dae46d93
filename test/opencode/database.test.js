import { execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { Database, driversOf, ROOT, startClient } from '../support/opencode.js';
import { bin, json, openClient, run, snapshot, startDaemon } from '../support/programs.js';
import { makeFifo } from '../support/scratch.js';
import { until } from '../support/until.js';
import { problemsOf, recordedHome, usage, watched } from './support.js';

const answered = (db, options, end) => db.session(options).prompt().step().end(end);

/** Other programs do the reading: closing a database in this process would drop the locks of its writer. */
const filesOf = (scratch) =>
  `${execFileSync('sh', ['-c', 'find . | sort; find . -type f -exec cksum {} + | sort'], { cwd: scratch.path(ROOT) })}`;

const STATES = {
  'with no WAL': (db) => db.close(),
  'with the WAL of a running client': () => {},
  'with the WAL that a killed client left': (db, { home }) => {
    execFileSync('cp', ['-R', ROOT, 'left'], { cwd: home });
    db.close();
    cpSync(`${home}/left`, `${home}/${ROOT}`, { recursive: true });
  },
};

test.each(Object.keys(STATES))('reading changes no byte and makes no file, %s', async (state) => {
  const scratch = scratchHome();
  const db = new Database(scratch);
  const { id } = answered(db, {}, { output: 77 });
  STATES[state](db, scratch);
  const before = filesOf(scratch);
  expect(before.includes('-wal')).toBe(state !== 'with no WAL');
  const { daemon, client } = await startDaemon(scratch);
  expect(client.state.sessions[id].usage.tokens_out).toBe(77);
  expect((await usage(scratch)).totals.tokens_out).toBe(77);
  expect((await run(scratch, 'mishkan-watch', ['show', id])).exitCode).toBe(0);
  daemon.kill();
  await daemon;
  expect(filesOf(scratch)).toBe(before);
});

test('no lock is held between two looks, so a client that exits can remove its WAL', async () => {
  const { scratch, db, client, seen } = await watched();
  await startClient(scratch);
  await seen(answered(db));
  await until(() => (db.close(), !filesOf(scratch).includes('-wal') || void db.open()));
  await seen(answered(db.open()), ({ usage }) => usage.requests === 1);
  expect(problemsOf(await client.sync())).toEqual([]);
});

test('a writer that keeps closing never gets a WAL of our making, and loses no row', async () => {
  const { db, client } = await watched();
  const session = db.session();
  // A slow close is what lets a reader see a WAL that is gone when it gets the lock.
  for (let closes = 0; closes < 40; closes++) {
    db.exec('PRAGMA db.synchronous = FULL');
    session.prompt().step().end();
    await client.request({ op: 'about' });
    db.close();
    await client.request({ op: 'about' });
    expect(existsSync(`${db.path}-wal`)).toBe(existsSync(`${db.path}-shm`));
    db.open();
  }
  expect((await client.sync()).sessions[session.id].usage.requests).toBe(40);
});

test('a database behind a symbolic link is read and followed with its WAL', async () => {
  const scratch = scratchHome();
  const db = new Database(scratch, { name: '../moved/sessions.db' });
  mkdirSync(scratch.path(ROOT), { recursive: true });
  symlinkSync(db.path, scratch.path(ROOT, 'opencode.db'));
  answered(db, {}, { output: 77 });
  expect((await usage(scratch)).totals.tokens_out).toBe(77);
  const { client } = await startDaemon(scratch);
  const { id } = answered(db);
  await until(() => client.state.sessions[id]?.usage.requests === 1);
});

test('rows that are only in the WAL are seen, although the database looks old', async () => {
  const { db, seen } = await watched();
  utimesSync(db.path, 1e9, 1e9);
  const session = answered(db);
  await seen(session, ({ usage }) => usage.requests === 1);
  session.prompt().step().end();
  await seen(session, ({ usage }) => usage.requests === 2);
  expect(statSync(db.path).mtimeMs).toBe(1e12);
});

test('the driver runs only while there is work or a client of that folder, so its own reading starts no other', async () => {
  const scratch = scratchHome();
  const { daemon, client } = await startDaemon(scratch);
  expect(driversOf(daemon)).toEqual([]);
  expect((await run(scratch, 'mishkan-watchd', ['status'])).stdout).toMatch(/sqlite +○ idle/);
  await startClient(scratchHome());
  const { id } = answered(new Database(scratch));
  await until(() => client.state.sessions[id]?.usage.requests);
  expect(driversOf(daemon)).toHaveLength(1);
  await until(() => driversOf(daemon).length === 0);
  await client.sync();
  expect(driversOf(daemon)).toEqual([]);
});

test('a driver that aborts is replaced, and no other actor notices', async () => {
  const { scratch, db, daemon, client, seen } = await watched();
  const session = (await startClient(scratch)).prompt(db.session());
  for (const requests of [1, 2, 3]) {
    const [driver] = await until(() => driversOf(daemon).length > 0 && driversOf(daemon));
    session.step().end();
    process.kill(driver, 'SIGKILL');
    await seen(session, ({ usage }) => usage.requests === requests);
  }
  const { actors } = (await client.request({ op: 'status' })).result;
  expect(actors.filter(({ restarts }) => restarts > 0)).toMatchObject([
    { name: 'sqlite', group: 'services', restarts: 3, last_error: 'ended with SIGKILL' },
  ]);
});

/** A copy of the programs, whose libsql has this source, or is missing. */
function installWith(scratch, source) {
  const dist = dirname(dirname(bin('mishkan-watch')));
  cpSync(dist, scratch.path('app/dist'), { recursive: true });
  scratch.write('app/package.json', { type: 'module' });
  mkdirSync(scratch.path('app/node_modules'));
  symlinkSync(`${dist}/../node_modules/piscina`, scratch.path('app/node_modules/piscina'));
  if (source) scratch.write('app/node_modules/libsql/index.js', source);
  scratch.binDir = scratch.path('app/dist/bin');
}

test.each([
  ['always crashes', 'process.kill(process.pid, "SIGSEGV")', /the SQLite driver ended with SIGSEGV/],
  ['is not installed', null, /needs the optional package libsql.*--include=optional/],
])('a driver that %s costs only OpenCode, and `doctor` says so', async (_, source, cause) => {
  const scratch = recordedHome();
  const claude = new FakeSession(scratch);
  claude.append(claude.prompt('Hello'));
  installWith(scratch, source);
  const { client } = await startDaemon(scratch);
  expect(Object.keys(client.state.sessions)).toEqual([claude.id]);
  expect(problemsOf(client.state)).toEqual([expect.stringMatching(cause)]);
  expect((await run(scratch, 'mishkan-watch', ['doctor'])).stdout).toMatch(cause);
  expect((await run(scratch, 'mishkan-watch', ['usage'])).stderr).toMatch(cause);
});

test('a driver that hangs holds up neither the sessions of another product nor their `show`', async () => {
  const scratch = recordedHome();
  const claude = new FakeSession(scratch);
  claude.append(claude.prompt('Hello'));
  installWith(scratch, 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000)');
  const shown = () => json(scratch, 'mishkan-watch', ['show', claude.id.slice(0, 8), '--json']);
  expect((await shown()).session).toBe(claude.id);
  run(scratch, 'mishkan-watchd', ['start']);
  await until(() => existsSync(scratch.socket));
  const client = await openClient(scratch);
  await until(() => client.state?.sessions[claude.id]);
  expect((await shown()).session).toBe(claude.id);
  // The daemon has not yet given up on its driver.
  expect(await client.actor('sqlite')).toMatchObject({ state: 'starting', timeouts: 0 });
});

test('old JSON files beside the database are not counted again, and alone they are named', async () => {
  const scratch = scratchHome();
  const db = new Database(scratch);
  const { id } = answered(db);
  scratch.write(`${ROOT}/storage/session/global/${id}.json`, { id, directory: scratch.home });
  for (const row of db.all('SELECT id, data FROM message'))
    scratch.write(`${ROOT}/storage/message/${id}/${row.id}.json`, row.data);
  expect((await usage(scratch)).totals).toMatchObject({ requests: 1, tokens_out: 10 });
  const { client } = await startDaemon(scratch);
  expect(client.state.sessions[id].usage.requests).toBe(1);
  db.close();
  rmSync(db.path);
  expect((await client.sync()).sessions).toEqual({});
  expect(problemsOf(client.state)).toEqual([expect.stringContaining('JSON files of OpenCode before 1.2')]);
});

test('children and grandchildren are rolled into their root, once', async () => {
  const { scratch, db, client } = await watched();
  const root = answered(db, {}, { output: 1 });
  const child = answered(db, { parent: root, agent: 'general' }, { output: 10 });
  const grandchild = answered(db, { parent: child, agent: 'explore' }, { output: 100 });
  const { sessions } = await client.sync();
  expect(Object.keys(sessions)).toEqual([root.id]);
  expect(sessions[root.id]).toMatchObject({
    usage: { tokens_out: 111 },
    agents: {
      [child.id]: { name: 'general', parent_id: null, usage: { tokens_out: 10 } },
      [grandchild.id]: { name: 'explore', parent_id: child.id, usage: { tokens_out: 100 } },
    },
  });
  expect((await usage(scratch, '--by', 'session')).rows).toMatchObject([{ key: root.id, tokens_out: 111 }]);
});

test('one part that is updated has only its own message read again', async () => {
  const { scratch, db, client } = await watched();
  const session = db.session().prompt();
  const call = session.step().call('bash', { command: 'make' }, { metadata: {} });
  const { id: spoiled } = session.step();
  for (let step = 0; step < 450; step++) session.command(`echo ${step}`);
  expect((await client.sync()).sessions[session.id].tool_outcomes.ok).toBe(450);
  // No event tells of this row, so only a reading of the whole session would find it.
  db.run(`UPDATE message SET data = 'spoiled' WHERE id = ?`, spoiled);
  call({ status: 'completed', metadata: { exit: 0 } });
  expect((await client.sync()).sessions[session.id].tool_outcomes.ok).toBe(451);
  expect(problemsOf(client.state)).toEqual([]);
  expect((await usage(scratch)).totals.requests).toBe(450);
  await client.request({ op: 'restart', actor: 'transcripts' });
  expect(problemsOf(await client.sync())).toEqual([
    expect.stringContaining(`row ${spoiled}: not valid JSON`),
  ]);
});

test.each([
  ['session_v3', 'CREATE TABLE db.session_v3 (id text)'],
  ['session_v2', `CREATE TABLE db.session_v2 (id text); INSERT INTO session_v2 VALUES ('ses_new')`],
  [
    'session_message',
    `INSERT INTO session_message VALUES ('msg_new', 'ses_new', 'assistant', 1, 1, 1, '{}')`,
  ],
])('a table %s of an unknown form is named, and the old tables are still read', async (table, sql) => {
  const { scratch, db, client } = await watched();
  const { id } = answered(db);
  db.exec(sql);
  const named = new RegExp(`cannot read \\(${table}\\)`);
  await until(() => named.test(problemsOf(client.state)));
  expect((await client.sync()).sessions[id].usage.requests).toBe(1);
  expect((await run(scratch, 'mishkan-watch', ['doctor'])).stdout).toMatch(named);
  expect((await run(scratch, 'mishkan-watch', ['usage'])).stderr).toMatch(named);
});

test('a release that writes no events is followed too', async () => {
  const { db, seen } = await watched();
  db.writesEvents = false;
  db.exec('DROP TABLE event');
  const session = db.session().prompt();
  const step = session.step();
  await seen(session);
  step.end();
  await seen(session, ({ usage }) => usage.requests === 1);
});

test('an undo takes its messages back, and a deleted session goes although its rowids are used again', async () => {
  const { db, client, seen } = await watched();
  const session = answered(db);
  const undone = session.prompt().step();
  undone.end();
  await seen(session, ({ usage }) => usage.requests === 2);
  session.removeMessage(undone.id);
  await seen(session, ({ usage }) => usage.requests === 1);
  session.remove();
  const next = answered(db);
  await seen(next, ({ usage }) => usage.requests === 1);
  expect(Object.keys((await client.sync()).sessions)).toEqual([next.id]);
});

test("a price of ours or the user's goes before the client's cost, which serves where there is none", async () => {
  const scratch = scratchHome();
  const db = new Database(scratch);
  const costs = { 'claude-sonnet-4-6': 99, mine: 99, theirs: 0.25, free: 0 };
  for (const [model, cost] of Object.entries(costs))
    db.session().prompt().step(model).end({ cost, output: 1e6 });
  scratch.write('.claude/mishkan/models.json', { mine: { input: 1, output: 2 } });
  const { rows } = await usage(scratch, '--by', 'model');
  const priced = { 'claude-sonnet-4-6': 15, mine: 2, theirs: 0.25, free: null };
  expect(Object.fromEntries(rows.map((row) => [row.key, row.cost_usd]))).toEqual(priced);
  const views = Object.values((await snapshot(scratch)).sessions);
  expect(Object.fromEntries(views.map((view) => [view.model, view.usage.cost_usd]))).toEqual(priced);
});

test.each([
  ['1.3.15', 'openai', { total: 7000, output: 2000 }],
  ['1.19.5', 'openai', { total: 7000, output: 600 }],
  ['1.3.15', 'openai', { total: 7000, output: 600 }],
  ['1.1.20', 'openai', { output: 2000 }],
  ['1.1.20', 'deepseek', { output: 600 }],
  ['1.1.20', 'google', { output: 1500, reasoning: 500 }],
  ['1.19.5', 'openai', { output: 1500, reasoning: 500 }],
])('reasoning counts once in a session of %s with %s and %j', async (version, providerID, counts) => {
  const scratch = scratchHome();
  const db = new Database(scratch);
  answered(
    db,
    {},
    { providerID, tokens: { input: 1000, reasoning: 1400, cache: { read: 4000 }, ...counts } },
  );
  db.run('UPDATE session SET version = ?', version);
  expect((await usage(scratch)).totals.tokens_out).toBe(2000);
});

test("other channels' databases are found, XDG_DATA_HOME moves them, and OPENCODE_DB names one", async () => {
  const scratch = scratchHome();
  for (const [name, output] of Object.entries({ 'opencode.db': 1, 'opencode-dev.db': 10, 'a #1?.db': 100 })) {
    const db = new Database(scratch, { name });
    answered(db, {}, { output });
    db.close();
  }
  const outputWith = async (env) => (
    Object.assign(scratch.env, env),
    (await usage(scratch)).totals.tokens_out
  );
  expect(await outputWith({ XDG_DATA_HOME: '' })).toBe(11);
  expect(await outputWith({ OPENCODE_DB: 'a #1?.db' })).toBe(100);
  expect(await outputWith({ OPENCODE_DB: '', XDG_DATA_HOME: scratch.path('elsewhere') })).toBe(0);
});

test('a patch of several files changes each, and `sessions` finds it by a file or by its prompt', async () => {
  const { scratch, db, client } = await watched();
  answered(db);
  const session = db.session().prompt('Split the parser');
  const files = ['lexer', 'grammar'].map((name) => ({
    filePath: `/work/${name}.js`,
    additions: 5,
    deletions: 2,
  }));
  const step = session.step();
  step.call('apply_patch', { patchText: '' }, { status: 'completed', metadata: { files } });
  step.end();
  expect((await client.sync()).sessions[session.id].changes).toEqual({
    files: 2,
    lines_added: 10,
    lines_removed: 4,
  });
  for (const text of ['grammar.js', 'the parser']) {
    const { rows } = await json(scratch, 'mishkan-watch', ['sessions', text, '--json']);
    expect(rows).toMatchObject([
      { id: session.id, resume: expect.stringContaining(`opencode -s ${session.id}`) },
    ]);
  }
});

test('credentials are never read', async () => {
  const { scratch, db, client } = await watched();
  // Opening the one would hang, and selecting from the others would fail.
  makeFifo(scratch.path(ROOT, 'auth.json'));
  for (const table of ['account', 'account_state', 'control_account', 'credential', 'session_share'])
    db.exec(`DROP TABLE ${table}`);
  const { id } = answered(db);
  expect((await client.sync()).sessions[id].usage.requests).toBe(1);
  expect(problemsOf(client.state)).toEqual([]);
});

test.each([
  ['text', (path) => writeFileSync(path, 'no database\n'.repeat(100)), /not a database/],
  ['a FIFO', (path) => makeFifo(path), /not a regular file/],
  ['cut short', (path, good) => writeFileSync(path, readFileSync(good).subarray(0, 300_000)), /malformed/],
])('a database that is %s is named, and costs the other nothing', async (_, spoil, cause) => {
  const scratch = recordedHome();
  spoil(scratch.path(ROOT, 'opencode-dev.db'), scratch.path(ROOT, 'opencode.db'));
  const state = await snapshot(scratch);
  expect(Object.keys(state.sessions)).toHaveLength(8);
  expect(problemsOf(state)).toEqual([expect.stringMatching(cause)]);
});
