import { basename } from 'node:path';
import { time } from '../../formats/json.ts';
import { pathText, summary } from '../../formats/text.ts';
import { entryOf } from '../../model/collections.ts';
import type { Ask } from '../../status/evidence.ts';
import type { OpenFile } from '../../tail/file.ts';
import { readLines } from '../../tail/lines.ts';
import { LogTail } from '../../tail/log-tail.ts';

const FIRST_STEP_BYTES = 64 * 1024;
const MAX_HISTORY_BYTES = 32 * 2 ** 20;
/** The fields that we need come early in a line, and some lines are very long. */
const MAX_LINE_BYTES = 4096;
const MAX_RUNS = 1000;
const MAX_NOTES = 32;
const MAX_ABOUT_CHARS = 60;
/** Lines are written up to a second late, so they are not quite in order. */
const DISORDER_MS = 5000;
const FIELD = /([\w.]+)=("(?:[^"\\]|\\.)*"?|\S*)/g;
const OF_INTEREST =
  / message=(?:"(?:creating instance|disposing instance|stream error)"|(?:created|loop|asking|loading) )/;

/** What one process has logged. Nothing in the log names its pid. */
export interface Run {
  id: string;
  firstMs: number;
  /** A terminal opens its folder first of all. A server reads its settings first, and opens folders when asked. */
  beganInFolder: boolean;
  /** A terminal that ran may have been its process. */
  hadTerminal: boolean;
  /** The folders that it has open. */
  directories: Set<string>;
  /** When it last closed one, as it does to quit. */
  disposedMs: number;
  asks: Ask[];
  failures: { ms: number; session: string; cause: string | null }[];
}

function fieldsOf(line: string): Map<string, string> {
  const fields = new Map<string, string>();
  for (const [, name = '', value = ''] of line.matchAll(FIELD)) {
    if (!fields.has(name))
      fields.set(name, value.startsWith('"') ? value.slice(1, -1).replace(/\\(["\\])/g, '$1') : value);
  }
  return fields;
}

/** A permission is named after its tool, but for these. */
const ASKED_BY = new Map([
  ['edit', ['edit', 'write', 'multiedit', 'apply_patch']],
  ['external_directory', null],
  ['doom_loop', null],
]);

function askedIn(fields: Map<string, string>): Pick<Ask, 'tools' | 'about'> {
  const permission = fields.get('permission') ?? '';
  const first = /^\["([^"\\]+)/.exec(fields.get('patterns') ?? '')?.[1] ?? '';
  const isFile = permission === 'edit' || permission === 'read';
  const about = isFile ? basename(first) : permission === 'bash' || permission === 'webfetch' ? first : null;
  const tools = ASKED_BY.get(permission);
  return { tools: tools === undefined ? [permission] : tools, about: summary(about, MAX_ABOUT_CHARS) };
}

/** Where lines from `sinceMs` on begin, give or take. */
function startOf(file: OpenFile, sinceMs: number): number {
  for (let back = FIRST_STEP_BYTES; ; back *= 2) {
    const from = Math.max(0, file.stats.size - back);
    const first = /\ntimestamp=(\S+)/.exec(file.read(from, FIRST_STEP_BYTES).toString('latin1'))?.[1];
    if (from === 0 || back >= MAX_HISTORY_BYTES || (time(first) ?? Infinity) < sinceMs - DISORDER_MS)
      return from;
  }
}

function note<T>(notes: T[], item: T): void {
  if (notes.push(item) > MAX_NOTES) notes.shift();
}

/** Follows the log that all of a user's OpenCode processes share. */
export class RunLog {
  readonly runs = new Map<string, Run>();
  /** The run in which each session was last prompted. */
  readonly prompts = new Map<string, { run: Run; ms: number }>();
  lastPromptMs = 0;
  private tail: LogTail | null = null;

  constructor(readonly path: string) {}

  /** Reads what is new. A first reading goes back to `sinceMs`. */
  read(sinceMs: number): void {
    const { status } = (this.tail ??= new LogTail(this.path)).poll((file, previousEnd, { end }) => {
      const from = previousEnd || startOf(file, sinceMs);
      readLines(
        file,
        { from, to: end, end },
        (line) => line && this.add(line.toString('utf8', 0, MAX_LINE_BYTES)),
      );
    });
    if (status === 'replaced') this.read(sinceMs);
  }

  forget(): void {
    this.runs.clear();
    this.prompts.clear();
    this.tail = null;
  }

  private add(line: string): void {
    const fields = OF_INTEREST.test(line) ? fieldsOf(line) : null;
    const id = fields?.get('run');
    const ms = time(fields?.get('timestamp'));
    if (!fields || !id || ms === null) return;
    const run = entryOf(this.runs, id, (): Run => ({
      id,
      firstMs: ms,
      beganInFolder: fields.get('message') !== 'loading',
      hadTerminal: false,
      directories: new Set(),
      disposedMs: -Infinity,
      asks: [],
      failures: [],
    }));
    run.firstMs = Math.min(run.firstMs, ms);
    const message = fields.get('message');
    const directory = pathText(fields.get('directory')) ?? '';
    const session = fields.get(message === 'created' ? 'id' : 'session.id') ?? '';
    if (message === 'creating instance') run.directories.add(directory);
    else if (message === 'disposing instance') {
      run.directories.delete(directory);
      run.disposedMs = ms;
    } else if (message === 'asking') {
      // A question is logged in the same way, with no permission.
      if (fields.has('permission')) note(run.asks, { ms, ...askedIn(fields) });
    } else if (message === 'stream error') {
      const cause = summary(fields.get('error.error')?.replace(/^\w+Error: /, ''));
      // The small model writes titles, and nothing waits for it.
      if (fields.get('small') !== 'true') note(run.failures, { ms, session, cause });
    } else if (message !== 'loading') {
      const known = this.prompts.get(session);
      if (!known || (ms >= known.ms && fields.get('step') === '0')) this.prompts.set(session, { run, ms });
      this.lastPromptMs = Math.max(this.lastPromptMs, this.prompts.get(session)?.ms ?? 0);
    }
    if (this.runs.size > MAX_RUNS) this.dropOneEnded();
  }

  private dropOneEnded(): void {
    const runs = [...this.runs.values()];
    const dropped = runs.find(({ directories }) => directories.size === 0) ?? (runs[0] as Run);
    this.runs.delete(dropped.id);
    for (const [session, { run }] of this.prompts) if (run === dropped) this.prompts.delete(session);
  }
}
