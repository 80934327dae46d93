import type { Json } from '../../formats/json.ts';
import type { DemoProject } from '../project.ts';
import { type Coroutine, hexId, inTurn, type Simulation } from '../simulation.ts';
import { MODELS } from '../team.ts';

const ROOT = '.local/share/opencode';
const PAGES = ['install', 'tutorial', 'reference', 'faq'];
const COLUMNS = 'id TEXT PRIMARY KEY, time_created INTEGER, time_updated INTEGER';
const SCHEMA = `PRAGMA journal_mode = WAL; BEGIN;
  CREATE TABLE session (${COLUMNS}, parent_id TEXT, directory TEXT, title TEXT, version TEXT);
  CREATE TABLE message (${COLUMNS}, session_id TEXT, data TEXT);
  CREATE TABLE part (${COLUMNS}, session_id TEXT, message_id TEXT, data TEXT); COMMIT`;

/** The client: it runs each line of its input as SQL. Without the optional driver it ends, and the demo lacks this session. */
const clientScript = (database: string): string => `
  const Database = require('node:module').createRequire(${JSON.stringify(import.meta.url)})('libsql');
  const db = new Database(${JSON.stringify(database)});
  db.exec(${JSON.stringify(SCHEMA)});
  require('node:readline').createInterface({ input: process.stdin }).on('line', (sql) => db.exec(sql));`;

const literal = (value: unknown): string => `'${String(value).replaceAll("'", "''")}'`;

/** An OpenCode session: rows in a database, written by a process of that name. */
class DemoChat {
  private readonly id = `ses_${hexId(26)}`;
  private rows = 0;
  private cachedTokens = 9000;

  constructor(
    private readonly sim: Simulation,
    private readonly execute: (sql: string) => void,
    directory: string,
  ) {
    this.row('session', { id: this.id, directory, title: 'Mend dead links' })({});
  }

  *work(): Coroutine {
    const prompt = this.message({ role: 'user' });
    this.part(prompt.id)({ type: 'text', text: 'Mend the dead links' });
    for (const page of PAGES) {
      const filePath = `docs/${page}.md`;
      yield* this.step('bash', { command: `lychee ${filePath}` }, 25_000, { output: 'Checking…\n' });
      const oldString = '](/v1/';
      const newString = '](/v2/';
      const diff = `@@ -9 +9 @@\n-${oldString}\n+${newString}\n`;
      yield* this.step('edit', { filePath, oldString, newString }, 300, { diff });
    }
    const reply = this.message({ role: 'assistant' });
    this.part(reply.id)({ type: 'text', text: `Mended a link on each of ${PAGES.length} pages.` });
    reply.end('stop');
  }

  remove(): void {
    this.execute('DELETE FROM session; DELETE FROM message; DELETE FROM part');
  }

  private *step(tool: string, input: Json, runMs: number, metadata: Json): Coroutine {
    const reply = this.message({ role: 'assistant' });
    const call = this.part(reply.id);
    const start = Date.now();
    call({ type: 'tool', tool, state: { status: 'running', input, metadata, time: { start } } });
    yield runMs;
    call({
      type: 'tool',
      tool,
      state: { status: 'completed', input, metadata, time: { start, end: Date.now() } },
    });
    reply.end('tool-calls');
    yield this.sim.between(2000, 5000);
  }

  private message(info: Json): { id: string; end(finish: string): void } {
    const id = this.nextId('msg');
    const write = this.row('message', { id, session_id: this.id });
    write({ data: JSON.stringify(info) });
    const end = (finish: string): void => {
      const tokens = { input: 40, output: 210, cache: { read: (this.cachedTokens += 900), write: 900 } };
      const ended = { ...info, modelID: MODELS.sonnet, tokens, finish, time: { completed: Date.now() } };
      write({ data: JSON.stringify(ended) });
    };
    return { id, end };
  }

  private part(message_id: string): (data: Json) => void {
    const write = this.row('part', { id: this.nextId('prt'), session_id: this.id, message_id });
    return (data) => write({ data: JSON.stringify(data) });
  }

  private nextId(prefix: string): string {
    return `${prefix}_${`${++this.rows}`.padStart(4, '0')}${hexId(22)}`;
  }

  /** Returns the function that writes the row, again and again in the same place. */
  private row(table: string, fixed: Json): (columns: Json) => void {
    const time_created = Date.now();
    return (columns) => {
      const row = { ...fixed, ...columns, time_created, time_updated: Date.now() };
      this.execute(`REPLACE INTO ${table} (${Object.keys(row)}) VALUES (${Object.values(row).map(literal)})`);
    };
  }
}

function* repeat(sim: Simulation, project: DemoProject): Coroutine {
  sim.folder.write(`${ROOT}/log/opencode.log`, '');
  const execute = sim.folder.runAs(
    'opencode',
    project.path,
    clientScript(sim.folder.path(`${ROOT}/opencode.db`)),
  );
  // A turn counts as this process's only if it began clearly after the process did.
  yield 100;
  yield* inTurn(() => new DemoChat(sim, execute, project.path));
}

/** It begins now and has no history, since its process does. */
export function startOpenCode(sim: Simulation, project: DemoProject): void {
  sim.startNow(repeat(sim, project));
}
