import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';
import { storeOf } from '../actors/providers.ts';
import { entryOf as workerEntryOf } from '../actors/tree.ts';
import type { ScanTask } from '../actors/workers/scan.ts';
import { entryOf } from '../model/collections.ts';
import type { SessionFile } from '../model/files.ts';
import { History } from './history.ts';
import { joined, type Outline } from './outline.ts';
import type { FilePart } from './part.ts';

/** A task is this much of one large file, or of many small ones. */
const TASK_BYTES = 8 * 2 ** 20;
const MAX_THREADS = 4;

export interface ScanOptions {
  /** To look for in prompts and changed files. */
  text?: string;
  onProgress(bytes: number, total: number): void;
}

export interface Scanned {
  history: History;
  problems: string[];
}

async function tasksOf(files: SessionFile[]): Promise<FilePart[][]> {
  const tasks: FilePart[][] = [];
  let bytes = Infinity;
  for (const file of files) {
    const store = file.size > TASK_BYTES && (await storeOf(file));
    const step = store && 'parser' in store && !store.needsStart ? TASK_BYTES : Infinity;
    for (let from = 0; from === 0 || from < file.size; from += step) {
      const to = Math.min(file.size, from + step);
      if (bytes >= TASK_BYTES) {
        tasks.push([]);
        bytes = 0;
      }
      tasks.at(-1)?.push({ file, from, to });
      bytes += to - from;
    }
  }
  return tasks;
}

/** Joins the parts of each file, in whatever order they come, and adds it to the history once it is whole. */
class Collector {
  readonly history = new History();
  readonly problems: string[] = [];
  private readonly begun = new Map<SessionFile, [FilePart, Outline][]>();

  add(part: FilePart, outline: Outline): void {
    const { file } = part;
    const parts = entryOf(this.begun, file, () => []);
    parts.push([part, outline]);
    if (parts.reduce((bytes, [{ from, to }]) => bytes + to - from, 0) < file.size) return;
    this.begun.delete(file);
    const whole = parts
      .sort(([a], [b]) => a.from - b.from)
      .map(([, each]) => each)
      .reduce(joined);
    this.history.add(file, whole);
    const { fault, skipped } = whole;
    if (fault) this.problems.push(`${file.path}: ${skipped > 0 ? `${skipped} skipped: ` : ''}${fault}`);
  }
}

/** Reads files in a pool of threads. */
export async function scan(files: SessionFile[], { text, onProgress }: ScanOptions): Promise<Scanned> {
  const pool = new Piscina<ScanTask, string>({
    filename: workerEntryOf('scan').href,
    minThreads: 0,
    maxThreads: Math.min(MAX_THREADS, availableParallelism()),
    // Without it, a thread would end whenever it had to wait for its next task.
    idleTimeout: Infinity,
    resourceLimits: { maxYoungGenerationSizeMb: 24 },
  });
  const collector = new Collector();
  const totalBytes = files.reduce((bytes, { size }) => bytes + size, 0);
  let doneBytes = 0;
  const read = async (parts: FilePart[]): Promise<void> => {
    const outlines: Outline[] = JSON.parse(await pool.run({ parts, text: text ?? null }));
    for (const [index, part] of parts.entries()) {
      collector.add(part, outlines[index] as Outline);
      doneBytes += part.to - part.from;
    }
    onProgress(doneBytes, totalBytes);
  };
  try {
    await Promise.all((await tasksOf(files)).map(read));
  } finally {
    await pool.destroy();
  }
  return { history: collector.history, problems: collector.problems.sort() };
}
