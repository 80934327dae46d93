import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'libsql';
import { fixture } from './scratch.js';

export const ROOT = '.local/share/opencode';

let serial = 0;
/** Ids rise with time, as the client's do. */
const newId = (prefix) => `${prefix}_${`${process.pid}`.padStart(8, '0')}${`${++serial}`.padStart(9, '0')}`;

/** Writes to a database as the client does: each row, and an event for it. Its tables are those of the recorded one. */
export class Database {
  /** Set to false for a release that writes no events. */
  writesEvents = true;
  /** libsql keeps a file open after `close()`, and lets go of an attached one. */
  #sqlite = new Sqlite(':memory:');
  #statements = new Map();
  #isOpen = false;

  constructor(scratch, { name = 'opencode.db', isNew = true, recording = 'opencode-home' } = {}) {
    this.scratch = scratch;
    this.path = scratch.path(ROOT, name);
    mkdirSync(dirname(this.path), { recursive: true });
    this.exec(`PRAGMA foreign_keys = OFF; PRAGMA busy_timeout = 5000`);
    this.exec(`ATTACH 'file:${fixture(`${recording}/opencode.db`)}?immutable=1' AS recorded`);
    const schema = this.all(`SELECT sql FROM recorded.sqlite_master WHERE sql NOT NULL ORDER BY type DESC`);
    this.exec('DETACH recorded');
    this.open();
    if (isNew)
      this.exec(
        `BEGIN; ${schema.map(({ sql }) => sql.replace(/(TABLE|INDEX) /, '$1 db.')).join(';')}; COMMIT`,
      );
    scratch.onCleanup(() => this.close());
  }

  open() {
    this.exec(`ATTACH '${this.path}' AS db; PRAGMA db.journal_mode = WAL; PRAGMA db.synchronous = OFF`);
    this.#isOpen = true;
    return this;
  }

  /** As a clean exit does, this moves the WAL into the database and removes it. */
  close() {
    if (this.#isOpen) this.exec('DETACH db');
    this.#isOpen = false;
  }

  exec(sql) {
    this.#sqlite.exec(sql);
  }

  all(sql, ...values) {
    return this.#prepared(sql).all(values);
  }

  run(sql, ...values) {
    this.#prepared(sql).run(values);
  }

  /** Inserts a row, or updates it in place. */
  put(table, row, [session, type, data] = []) {
    const names = Object.keys(row);
    const updates = names
      .filter((name) => name !== 'time_created')
      .map((name) => `${name} = excluded.${name}`);
    this.exec('SAVEPOINT put');
    this.run(
      `INSERT INTO ${table} (${names}) VALUES (${names.map(() => '?')}) ON CONFLICT DO UPDATE SET ${updates}`,
      ...Object.values(row),
    );
    if (session) this.event(session, type, data);
    this.exec('RELEASE put');
  }

  event(session, type, data) {
    if (!this.writesEvents) return;
    const seq = '(SELECT coalesce(max(seq) + 1, 0) FROM event WHERE aggregate_id = ?2)';
    const text = JSON.stringify({ sessionID: session, ...data });
    this.run(`INSERT INTO event VALUES (?1, ?2, ${seq}, ?3, ?4)`, newId('evt'), session, `${type}.1`, text);
  }

  session(options) {
    return new Session(this, options);
  }

  #prepared(sql) {
    if (!this.#statements.has(sql)) this.#statements.set(sql, this.#sqlite.prepare(sql));
    return this.#statements.get(sql);
  }
}

class Session {
  id = newId('ses');

  /** `now` gives the time of each row. */
  constructor(
    db,
    { directory = db.scratch.home, parent = null, agent = 'build', now = Date.now, title } = {},
  ) {
    Object.assign(this, { db, directory, parent, agent, now });
    this.name(title ?? `New session - ${new Date(now()).toISOString()}`);
  }

  name(title) {
    const { id, directory, agent } = this;
    const row = {
      id,
      project_id: 'global',
      parent_id: this.parent?.id ?? null,
      slug: id,
      directory,
      title,
      agent,
    };
    this.db.put('session', { ...row, version: '1.19.5', ...this.#times() }, [
      id,
      'session.updated',
      { info: { id } },
    ]);
  }

  prompt(text = 'Go on') {
    this.promptId = newId('msg');
    this.#message(this.promptId, { role: 'user', time: { created: this.now() } });
    this.#part(this.promptId, newId('prt'), { type: 'text', text });
    return this;
  }

  /** Begins a reply, which is one request. */
  step(modelID = 'claude-sonnet-4-6') {
    const id = newId('msg');
    const created = this.now();
    const tokens = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };
    const info = {
      role: 'assistant',
      parentID: this.promptId,
      providerID: 'anthropic',
      modelID,
      cost: 0,
      tokens,
      time: { created },
    };
    this.#message(id, info);
    const step = {
      id,
      say: (text) => (this.#part(id, newId('prt'), { type: 'text', text }), step),
      /** Returns a function that updates the call's state, with the call's id as its `id`. */
      call: (tool, input, first = {}) => {
        const part = newId('prt');
        const state = { status: 'running', input, time: { start: this.now() } };
        const update = (change) => {
          Object.assign(state, change);
          if (state.status !== 'running') state.time.end = this.now();
          this.#part(id, part, { type: 'tool', tool, callID: 'call_0', state });
          return step;
        };
        update(first);
        return Object.assign(update, { id: part });
      },
      end: ({ finish = 'stop', output = 10, input = 0, ...rest } = {}) => {
        const time = { created, completed: this.now() };
        this.#message(id, { ...info, finish, time, tokens: { ...tokens, input, output }, ...rest });
        return this;
      },
    };
    return step;
  }

  /** A whole step that runs one command, whose id is then `lastCall`. */
  command(command, { output = '', exit = 0 } = {}) {
    const step = this.step();
    this.lastCall = step.call('bash', { command }, { status: 'completed', output, metadata: { exit } }).id;
    return step.end({ finish: 'tool-calls' });
  }

  /** As `/undo` does, or with null `/redo`. */
  revert(revert) {
    const text = revert && JSON.stringify(revert);
    this.db.run('UPDATE session SET revert = ?, time_updated = ? WHERE id = ?', text, this.now(), this.id);
    this.db.event(this.id, 'session.updated', { info: { id: this.id } });
  }

  /** As the prompt after an undo does. */
  removeMessage(id) {
    this.db.run('DELETE FROM part WHERE message_id = ?', id);
    this.db.run('DELETE FROM message WHERE id = ?', id);
    this.db.event(this.id, 'message.removed', { messageID: id });
  }

  remove() {
    const owners = { session: 'id', part: 'session_id', message: 'session_id', event: 'aggregate_id' };
    for (const [table, column] of Object.entries(owners))
      this.db.run(`DELETE FROM ${table} WHERE ${column} = ?`, this.id);
  }

  #times() {
    return { time_created: this.now(), time_updated: this.now() };
  }

  #message(id, info) {
    const row = { id, session_id: this.id, ...this.#times(), data: JSON.stringify(info) };
    this.db.put('message', row, [this.id, 'message.updated', { info: { id, ...info } }]);
  }

  #part(messageID, id, part) {
    const row = {
      id,
      message_id: messageID,
      session_id: this.id,
      ...this.#times(),
      data: JSON.stringify(part),
    };
    this.db.put('part', row, [this.id, 'message.part.updated', { part: { id, messageID, ...part } }]);
  }
}

/** Runs each line of its input as a command, as the client runs a call. A session's id may follow it after a tab. */
const STAND_IN = `require('readline').createInterface({ input: process.stdin })
  .on('line', (line) => {
    const [command, id] = line.split('\\t');
    const env = { ...process.env, OPENCODE_SESSION_ID: id };
    require('child_process').spawn('sh', ['-c', command], { stdio: 'pipe', detached: true, env });
  })
  .on('close', process.exit)`;

/** A process that the process table shows as OpenCode, and the lines that one writes to the log. */
export async function startClient(
  scratch,
  { directory = scratch.home, args = [], logsStart = true, argv0 = 'opencode', holds = 'ignore' } = {},
) {
  mkdirSync(directory, { recursive: true });
  mkdirSync(scratch.path(ROOT, 'log'), { recursive: true });
  const options = {
    argv0,
    cwd: directory,
    env: scratch.env,
    stdio: ['pipe', 'ignore', 'ignore', holds],
  };
  const child = spawn(
    process.execPath,
    [`--require=${scratch.write(`stand-in-${++serial}.cjs`, STAND_IN)}`, '--eval=0', '--', ...args],
    options,
  );
  const exited = once(child, 'exit');
  const run = (++serial).toString(16).padStart(8, '0');
  const client = {
    pid: child.pid,
    log(message) {
      const line = `timestamp=${new Date().toISOString()} level=INFO run=${run} message=${message}\n`;
      appendFileSync(scratch.path(ROOT, 'log/opencode.log'), line);
    },
    logStart: () => client.log(`"creating instance" directory=${JSON.stringify(directory)}`),
    prompt(session, text) {
      session.prompt(text);
      client.log(`loop session.id=${session.id} step=0`);
      return session;
    },
    runCommand: (command, session = '') => child.stdin.write(`${command}\t${session}\n`),
    kill: () => (child.kill('SIGKILL'), exited),
  };
  scratch.onCleanup(client.kill);
  await once(child, 'spawn');
  if (logsStart) client.logStart();
  return client;
}

/** The pids of a daemon's driver processes, and of any child that it has not reaped. */
export const driversOf = ({ pid }) =>
  `${execFileSync('ps', ['-Aww', '-o', 'pid=,ppid=,args='])}`
    .split('\n')
    .filter(
      (line) => Number(line.trim().split(/ +/)[1]) === pid && /runner\.js sqlite|node.*defunct/.test(line),
    )
    .map((line) => parseInt(line));
