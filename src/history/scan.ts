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

/** Joins the outlines of each file's parts, which are in the order of their bytes. */
function historyOf(parts: FilePart[], outlines: Outline[]): Scanned {
  const byFile = new Map<SessionFile, Outline[]>();
  for (const [index, { file }] of parts.entries())
    entryOf(byFile, file, () => []).push(outlines[index] as Outline);
  const history = new History();
  const problems: string[] = [];
  for (const [file, ofParts] of byFile) {
    const whole = ofParts.reduce(joined);
    history.add(file, whole);
    const { fault, skipped } = whole;
    if (fault) problems.push(`${file.path}: ${skipped > 0 ? `${skipped} skipped: ` : ''}${fault}`);
  }
  return { history, problems: problems.sort() };
}

/** Reads files in a pool of threads. */
export async function scan(files: SessionFile[], { onProgress }: ScanOptions): Promise<Scanned> {
  const pool = new Piscina<ScanTask, string>({
    filename: workerEntryOf('scan').href,
    minThreads: 0,
    maxThreads: Math.min(MAX_THREADS, availableParallelism()),
    // Without it, a thread would end whenever it had to wait for its next task.
    idleTimeout: Infinity,
    resourceLimits: { maxYoungGenerationSizeMb: 24 },
  });
  const totalBytes = files.reduce((bytes, { size }) => bytes + size, 0);
  let doneBytes = 0;
  const read = async (parts: FilePart[]): Promise<Outline[]> => {
    const json = await pool.run({ parts });
    for (const { from, to } of parts) doneBytes += to - from;
    onProgress(doneBytes, totalBytes);
    return JSON.parse(json);
  };
  const tasks = await tasksOf(files);
  const outlines = await Promise.all(tasks.map(read)).finally(() => pool.destroy());
  return historyOf(tasks.flat(), outlines.flat());
}
