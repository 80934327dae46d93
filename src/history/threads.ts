import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';

const MAX_THREADS = 4;

let started: Worker[] | undefined;

/** The threads that help the main one with the one scan of a process. Until they have work, they keep nothing alive. */
export function scanThreads(): Worker[] {
  return (started ??= Array.from({ length: Math.min(MAX_THREADS, availableParallelism()) - 1 }, () => {
    const entry = new URL('../../dist/workers/scan.js', import.meta.url);
    const thread = new Worker(entry, { resourceLimits: { maxYoungGenerationSizeMb: 24 } });
    thread.unref();
    return thread;
  }));
}
