import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import { entryOf } from '../state/collections.ts';
import type { SessionFile } from '../state/files.ts';
import { History } from './history.ts';
import { joined, type Outline } from './outline.ts';
import { storeOf } from '../actors/providers.ts';
import { type Done, type Job, work } from './job.ts';
import type { FilePart } from './part.ts';
import { scanThreads } from './threads.ts';

/** A task is this much of one large file, or of many small ones. */
const TASK_BYTES = 2 * 2 ** 20;
/** The other threads are sent work after so many files, and need not wait for the rest to be listed. */
const BATCH_FILES = 64;

export interface ScanOptions {
  /** To look for in prompts and changed files. */
  text?: string;
  onProgress(bytes: number, total: number): void;
}

export type Give = (files: SessionFile[]) => Promise<void> | undefined;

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
      if (bytes >= TASK_BYTES) [bytes] = [0, tasks.push([])];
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

/** Deals out the tasks of one scan, and collects what the threads make of them. */
class Scan {
  readonly collector = new Collector();
  private readonly tasks: FilePart[][] = [];
  private readonly given = new Set<SessionFile>();
  private readonly unsent: SessionFile[] = [];
  private readonly shared: Omit<Job, 'tasks'>;
  private doneTasks = 0;
  private doneBytes = 0;
  private totalBytes = 0;
  /** Set once all files are known. */
  private afterTask: (() => void) | undefined;

  constructor(
    private readonly threads: Worker[],
    private readonly options: ScanOptions,
  ) {
    this.shared = { taken: new Int32Array(new SharedArrayBuffer(4)), text: options.text ?? null };
    for (const thread of threads) thread.on('message', (done: string) => this.take(JSON.parse(done)));
  }

  give(files: SessionFile[]): ReturnType<Give> {
    for (const file of files) {
      if (this.given.has(file)) continue;
      this.given.add(file);
      this.unsent.push(file);
      this.totalBytes += file.size;
    }
    return this.unsent.length >= BATCH_FILES ? this.send() : undefined;
  }

  /** Helps with the tasks that are left, and resolves when all are done. */
  async finish(): Promise<void> {
    await this.send();
    await new Promise<void>((resolve, reject) => {
      this.afterTask = () => {
        this.options.onProgress(this.doneBytes, this.totalBytes);
        if (this.doneTasks === this.tasks.length) resolve();
      };
      this.afterTask();
      work(this.tasks, this.shared, (done) => nextTurn(this.take(done))).catch(reject);
    });
  }

  private async send(): Promise<void> {
    const more = await tasksOf(this.unsent.splice(0));
    const job: Job = { ...this.shared, tasks: JSON.stringify(more) };
    for (const task of more) this.tasks.push(task);
    for (const thread of this.threads) thread.postMessage(job);
  }

  private take([task, outlines]: Done): void {
    this.tasks[task]?.forEach((part, index) => {
      this.collector.add(part, outlines[index] as Outline);
      this.doneBytes += part.to - part.from;
    });
    this.doneTasks++;
    this.afterTask?.();
  }
}

/**
 * Reads the files that `list` gives, in any number of lots. A file that is given twice is read once. The other threads
 * read while this one lists, and then it reads too, so that a short history waits for none of them.
 */
export async function scan(list: (give: Give) => Promise<void>, options: ScanOptions): Promise<Scanned> {
  const threads = scanThreads();
  const crashed = new Promise<never>((_, reject) => threads.forEach((thread) => thread.on('error', reject)));
  const running = new Scan(threads, options);
  const finished = list((files) => running.give(files)).then(() => running.finish());
  await Promise.race([finished, crashed]).finally(() => threads.forEach((thread) => void thread.terminate()));
  const { history, problems } = running.collector;
  return { history, problems: problems.sort() };
}
