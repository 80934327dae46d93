import { Database } from './opencode.js';

let serial = 0;
const newId = (prefix) => `${prefix}_v2${`${++serial}`.padStart(9, '0')}`;

/** Writes sessions as OpenCode 2 does. A fresh install of it has none of the old tables. */
export class Database2 extends Database {
  constructor(scratch, { isNew = true } = {}) {
    super(scratch, { isNew, recording: 'opencode2-home' });
    if (isNew) this.exec('DROP TABLE db.part; DROP TABLE db.message; DROP TABLE db.session');
  }

  session(options) {
    return new Session2(this, options);
  }
}

class Session2 {
  id = newId('ses');
  #seq = 0;

  constructor(db, { directory = db.scratch.home, parent = null, title = null, agent = 'build' } = {}) {
    this.db = db;
    const now = Date.now();
    const fixed = { project_id: 'global', slug: '', version: '2.2.5', time_created: now, time_updated: now };
    db.put('session_v2', { id: this.id, parent_id: parent?.id ?? null, directory, title, agent, ...fixed });
  }

  set(assignments, ...values) {
    this.db.run(`UPDATE session_v2 SET ${assignments} WHERE id = ?`, ...values, this.id);
    return this;
  }

  /** Returns the function that rewrites the row. */
  row(type, data) {
    const fixed = { id: newId('msg'), session_id: this.id, type, seq: ++this.#seq, time_created: Date.now() };
    const write = (more) =>
      this.db.put('session_message', {
        ...fixed,
        time_updated: Date.now(),
        data: JSON.stringify({ ...data, ...more }),
      });
    write();
    return write;
  }

  prompt(text = 'Go on') {
    this.set('time_suspended = ?', Date.now()).row('user', { text });
    return this;
  }

  /** Begins a request, with one running call if it is given one. Returns the function that ends both. */
  step(name, input) {
    const time = { created: Date.now(), ran: Date.now() };
    const content = (state) => (name ? [{ type: 'tool', name, state: { input, ...state }, time }] : []);
    const write = this.row('assistant', {
      time,
      model: { id: 'claude-sonnet-4-6' },
      content: content({ status: 'running' }),
    });
    return (state = { status: 'completed' }, more = {}) => {
      const tokens = { input: 10, output: 20, reasoning: 0, cache: { read: 0, write: 0 } };
      this.db.exec('BEGIN');
      write({
        time: { ...time, completed: Date.now() },
        content: content(state),
        tokens,
        finish: name ? 'tool-calls' : 'stop',
        ...more,
      });
      this.set('tokens_input = tokens_input + 10, tokens_output = tokens_output + 20');
      this.db.exec('COMMIT');
      return this;
    };
  }

  end(outcome = 'succeeded', error) {
    this.row('idle', { outcome, error });
    return this.set('time_suspended = NULL, time_idle = ?', Date.now());
  }
}
