import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { execa } from 'execa';
import Sqlite from 'libsql';
import { until } from './until.js';

const MODEL = 'claude-sonnet-4.6';
const COUNTS = { inputTokens: 100, outputTokens: 5, cacheReadTokens: 60, cacheWriteTokens: 30 };
const terminals = new WeakMap();

/** Writes one session's folder the way Copilot CLI does. */
export class FakeCopilot {
  constructor(scratch, { id = randomUUID(), cwd = '/work/shop' } = {}) {
    Object.assign(this, { scratch, id, cwd, folder: `.copilot/session-state/${id}` });
    this.file = `${this.folder}/events.jsonl`;
  }

  add(type, data = {}, fields = {}) {
    this.scratch.append(this.file, { type, data, id: randomUUID(), timestamp: new Date(), ...fields });
    return this;
  }

  begin(data = {}) {
    const context = { cwd: this.cwd, branch: 'main' };
    return this.add('session.start', { sessionId: this.id, version: 1, context, ...data });
  }

  prompt(content = 'Go on', fields = {}) {
    return this.add('user.message', { content }, fields).add('assistant.turn_start', {}, fields);
  }

  request(counts = {}, usageId = randomUUID()) {
    const usage = { model: MODEL, ...COUNTS, ...counts, accounting: { usageId } };
    return this.add('session.usage_record', { usage });
  }

  /** A reply that makes calls, each given as its id, its tool and its arguments. */
  calls(calls, fields = {}) {
    const toolRequests = calls.map(([toolCallId]) => ({ toolCallId }));
    this.add('assistant.message', { content: '', toolRequests }, fields);
    for (const [id, toolName, args] of calls)
      this.add('tool.execution_start', { toolCallId: this.id + id, toolName, arguments: args }, fields);
    return this;
  }

  ask(id, request = {}, fields = {}) {
    const permissionRequest = { toolCallId: this.id + id, ...request };
    return this.add('permission.requested', { permissionRequest }, fields);
  }

  answer(id, kind = 'approved') {
    return this.add('permission.completed', { toolCallId: this.id + id, result: { kind } });
  }

  result(id, data = {}) {
    return this.add('tool.execution_complete', { toolCallId: this.id + id, success: true, ...data });
  }

  finish(content = 'Done.', fields = {}) {
    this.add('assistant.message', { content, toolRequests: [] }, fields);
    return this.add('assistant.turn_end', {}, fields);
  }

  lock(pid) {
    this.pid = pid;
    this.scratch.write(`${this.folder}/inuse.${pid}.lock`, `${pid}\n`);
    return this;
  }

  /** As a session in a terminal says of itself. */
  working(working) {
    const all = terminals.get(this.scratch) ?? {};
    all[this.id] = { openedAt: all[this.id]?.openedAt ?? new Date(), refreshedAt: new Date(), working };
    terminals.set(this.scratch, all);
    this.scratch.write('.copilot/open-sessions-state.json', all);
    return this;
  }

  resumeIn(pid) {
    delete terminals.get(this.scratch)?.[this.id];
    const line = `[INFO] Registering foreground session: ${this.id}\n`;
    this.scratch.write(`.copilot/logs/process-${Date.now()}-${pid}.log`, line);
    return this.working(false);
  }

  quit() {
    this.add('session.shutdown', { eventsFileSizeBytes: 1 });
    rmSync(this.scratch.path(this.folder, `inuse.${this.pid}.lock`));
  }

  /** Adds a request to the database. libsql lets go of a file only if that was attached. */
  row(counts = {}) {
    const sqlite = new Sqlite(':memory:');
    sqlite.exec(`PRAGMA busy_timeout = 5000; ATTACH '${this.scratch.path('.copilot/session-store.db')}' AS db;
      PRAGMA db.journal_mode = WAL;
      CREATE TABLE IF NOT EXISTS db.assistant_usage_events (id INTEGER PRIMARY KEY, session_id, agent_id, initiator,
        model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, created_at DEFAULT (datetime('now')));
      INSERT INTO assistant_usage_events (session_id, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens)
        VALUES ('${this.id}', '${MODEL}', ${Object.values({ ...COUNTS, ...counts })});
      DETACH db`);
    return this;
  }
}

export const bash = (id, command) => [id, 'bash', { command }];

/** A process that looks like a running client. */
export async function startClient(scratch, cwd, name = 'copilot') {
  mkdirSync(cwd, { recursive: true });
  const child = execa('cat', { argv0: name, cwd, reject: false });
  const kill = () => (child.kill('SIGKILL'), child);
  scratch.onCleanup(kill);
  await until(() => child.pid);
  return { pid: child.pid, kill };
}
