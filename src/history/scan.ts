import { storeOf } from '../actors/providers.ts';
import type { SessionFile } from '../model/files.ts';
import type { OutlineCache } from './cache.ts';
import { History } from './history.ts';
import { joined, type Outline } from './outline.ts';
import { unpack } from './packed.ts';
import { type FilePart, type PartReading, readParts } from './part.ts';
import { THREADED_BYTES, Threads } from './threads.ts';

/** A task is this much of one large file, or of many small ones. */
const TASK_BYTES = 8 * 2 ** 20;

export interface ScanOptions {
  cache: OutlineCache;
  signal?: AbortSignal;
  /** Without them, a large scan starts its own. */
  threads?: Threads;
  /** Of the bytes that have to be read. */
  onProgress(bytes: number, total: number): void;
}

export interface Scanned {
  history: History;
  problems: string[];
}

const bytesOf = (parts: FilePart[]): number => parts.reduce((bytes, { from, to }) => bytes + to - from, 0);

export async function partsOf(file: SessionFile): Promise<FilePart[]> {
  if (file.size <= TASK_BYTES) return [{ file, from: 0, to: file.size }];
  const store = await storeOf(file);
  const step = 'parser' in store && !store.needsStart ? TASK_BYTES : file.size;
  return Array.from({ length: Math.ceil(file.size / step) }, (_, index) => ({
    file,
    from: index * step,
    to: Math.min(file.size, (index + 1) * step),
  }));
}

function tasksOf(parts: FilePart[]): FilePart[][] {
  const tasks: FilePart[][] = [];
  let bytes = Infinity;
  for (const part of parts) {
    if (bytes >= TASK_BYTES) {
      tasks.push([]);
      bytes = 0;
    }
    tasks.at(-1)?.push(part);
    bytes += part.to - part.from;
  }
  return tasks;
}

/** Reads parts, in a pool of threads if they are large enough for that to pay. */
async function readAll(
  parts: FilePart[],
  { signal, threads, onProgress }: ScanOptions,
  onRead: (part: FilePart, reading: PartReading) => void,
): Promise<void> {
  const totalBytes = bytesOf(parts);
  let doneBytes = 0;
  const take = (task: FilePart[], readings: PartReading[]): void => {
    signal?.throwIfAborted();
    for (const [index, part] of task.entries()) onRead(part, readings[index] as PartReading);
    onProgress((doneBytes += bytesOf(task)), totalBytes);
  };
  if (totalBytes < THREADED_BYTES) return take(parts, await readParts(parts, signal));
  const pool = threads ?? new Threads();
  const read = async (task: FilePart[]): Promise<void> => take(task, await pool.run('readParts', task));
  await Promise.all(tasksOf(parts).map(read)).finally(() => threads ?? pool.end());
}

/** Joins the outlines of files. Only what the cache lacks is read, and is added to it. */
export async function scan(files: SessionFile[], options: ScanOptions): Promise<Scanned> {
  const { cache } = options;
  const partsByFile: FilePart[][] = [];
  for (const file of files) partsByFile.push(await partsOf(file));
  const outlines = new Map<FilePart, Outline>();
  const unread: FilePart[] = [];
  for (const part of partsByFile.flat()) {
    const known = cache.get(part);
    if (known?.isCurrent) outlines.set(part, unpack(known.packed));
    else unread.push(Object.assign(part, { known }));
  }
  await readAll(unread, options, (part, reading) => {
    cache.set(part, reading);
    outlines.set(part, unpack(reading.packed));
  });

  const history = new History();
  const problems: string[] = [];
  for (const parts of partsByFile) {
    const { file } = parts[0] as FilePart;
    const whole = parts.map((part) => outlines.get(part) as Outline).reduce(joined);
    history.add(file, whole);
    const { fault, skipped } = whole;
    if (fault) problems.push(`${file.path}: ${skipped > 0 ? `${skipped} skipped: ` : ''}${fault}`);
  }
  return { history, problems: problems.sort() };
}
