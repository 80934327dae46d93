import type { Outline } from './outline.ts';
import { type FilePart, partReader } from './part.ts';

/** What every thread of a scan is sent, each time that more files have been listed. */
export interface Job {
  /** The new `FilePart[][]` as JSON, which crosses threads faster than a structured clone. */
  tasks: string;
  /** Shared: the number of tasks that have been taken. */
  taken: Int32Array;
  text: string | null;
}

export type Done = [task: number, outlines: Outline[]];

/** Takes the next task whenever it is free, so that no thread waits for another, until none of those that it knows is left. */
export async function work(
  tasks: FilePart[][],
  { taken, text }: Omit<Job, 'tasks'>,
  deliver: (done: Done) => unknown,
): Promise<void> {
  const read = partReader(text);
  for (let task; (task = Atomics.load(taken, 0)) < tasks.length;) {
    if (Atomics.compareExchange(taken, 0, task, task + 1) !== task) continue;
    const outlines: Outline[] = [];
    for (const part of tasks[task] ?? []) outlines.push(await read(part));
    await deliver([task, outlines]);
  }
}
