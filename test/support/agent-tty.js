import { renameSync, rmSync } from 'node:fs';

let made = 0;

/** Writes one terminal's files the way agent-tty does. Its host is this very process, unless told otherwise. */
export class FakeTerminal {
  seq = 0;

  constructor(scratch, { id, home = '.agent-tty', cols = 80, rows = 24, ...fields } = {}) {
    this.scratch = scratch;
    this.id = id ?? `01TEST${String(++made).padStart(20, '0')}`;
    this.home = scratch.path(home);
    this.relative = `${home}/sessions/${this.id}`;
    this.folder = scratch.path(this.relative);
    this.log = `${this.folder}/events.jsonl`;
    const createdAt = new Date().toISOString();
    this.manifest = { version: 1, sessionId: this.id, createdAt, updatedAt: createdAt, cols, rows };
    const place = { command: ['bash'], cwd: '/work/shop', creationCols: cols, creationRows: rows };
    const life = {
      status: 'running',
      hostPid: process.pid,
      childPid: null,
      exitCode: null,
      exitSignal: null,
    };
    this.update({ ...place, ...life, ...fields });
  }

  update(fields) {
    Object.assign(this.manifest, fields);
    renameSync(
      this.scratch.write(`${this.relative}/session.json.tmp-1`, this.manifest),
      `${this.folder}/session.json`,
    );
    return this;
  }

  /** The next event, without writing it. */
  record(type, payload) {
    return { seq: this.seq++, ts: new Date().toISOString(), type, payload };
  }

  event(type, payload) {
    this.scratch.append(`${this.relative}/events.jsonl`, this.record(type, payload));
    return this;
  }

  output(data) {
    return this.event('output', { data });
  }

  resize(cols, rows) {
    return this.event('resize', { cols, rows }).update({ cols, rows });
  }

  exit(exitCode = 0, exitSignal = null) {
    return this.event('exit', { exitCode, exitSignal }).update({ status: 'exited', exitCode, exitSignal });
  }

  collect() {
    rmSync(this.folder, { recursive: true });
  }
}
