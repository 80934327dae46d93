import { basename, dirname } from 'node:path';
import { badRecordCause, parseObject } from '../../formats/json.ts';
import { identifier, summary } from '../../formats/text.ts';
import { entryOf } from '../../model/collections.ts';
import type { SessionFile } from '../../model/files.ts';
import { readText } from '../../tail/file.ts';
import { faultOf } from '../../tail/load.ts';
import { stampOf } from '../../tail/stamp.ts';
import type { DocumentStore } from '../provider.ts';

const MAX_INDEX_BYTES = 64 * 2 ** 20;

/** `session_index.jsonl`, which names every thread. A thread's part of it is read as a file `INDEX/THREAD`. */
export class Titles {
  problem: string | null = null;
  /** The threads whose titles have changed. Whoever acts on them takes them out. */
  readonly changed = new Set<string>();
  private byThread = new Map<string, string>();
  private stamp: string | null = null;

  constructor(readonly path: string) {}

  get(thread: string): string | null {
    return this.byThread.get(thread) ?? null;
  }

  fileOf(session: string): SessionFile[] {
    const stamp = this.get(session);
    const role = { provider: 'codex', kind: 'title', session, agent: null, run: null } as const;
    return stamp
      ? [{ ...role, path: `${this.path}/${session}`, size: 0, bornMs: 0, modifiedMs: 0, stamp }]
      : [];
  }

  refresh(): void {
    const stamp = stampOf(this.path);
    const before = this.byThread;
    const isFirst = this.stamp === null;
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    this.byThread = new Map();
    this.problem = null;
    try {
      this.parse(readText(this.path, MAX_INDEX_BYTES) ?? '');
    } catch (error) {
      this.problem = `${this.path}: ${faultOf(error)}`;
    }
    // At first only the newest can be news, and the rest are found by listing.
    const threads = [...this.byThread.keys()].slice(isFirst ? -1 : 0);
    for (const thread of threads) if (this.get(thread) !== before.get(thread)) this.changed.add(thread);
  }

  private parse(text: string): void {
    const lines = text.split('\n');
    for (const [index, line] of lines.entries()) {
      try {
        const { id, thread_name } = parseObject(line.trim() || '{}');
        const thread = identifier(id);
        const title = summary(thread_name);
        if (thread && title) this.byThread.set(thread, title);
      } catch (error) {
        // The last line may be half written.
        if (index < lines.length - 1)
          this.problem ??= `${this.path}: line ${index + 1}: ${badRecordCause(error)}`;
      }
    }
  }
}

/** One for each home. */
const titlesByIndex = new Map<string, Titles>();

export const titleStore: DocumentStore = {
  read({ path }) {
    const titles = entryOf(titlesByIndex, dirname(path), () => new Titles(dirname(path)));
    titles.refresh();
    return { kind: 'title', text: titles.get(basename(path)) };
  },
};
