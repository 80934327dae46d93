import { availableParallelism } from 'node:os';
import type { Piscina } from 'piscina';
import type * as tasks from '../actors/workers/scan.ts';

type Tasks = typeof tasks;

export const THREADS = Math.min(4, availableParallelism());
/** Less than this is read before threads could start. */
export const THREADED_BYTES = 24 * 2 ** 20;

async function startPool(tasksEach: number): Promise<Piscina> {
  const [{ Piscina }, { entryOf }] = await Promise.all([import('piscina'), import('../actors/tree.ts')]);
  return new Piscina({
    filename: entryOf('scan').href,
    minThreads: THREADS,
    maxThreads: THREADS,
    concurrentTasksPerWorker: tasksEach,
    resourceLimits: { maxYoungGenerationSizeMb: 24 },
  });
}

/** Threads that read and search history. They start with their first task, and stay until they are ended. */
export class Threads {
  private pool: Promise<Piscina> | undefined;

  /** Each is handed `tasksEach` tasks ahead, to go on with while the caller is busy. */
  constructor(private readonly tasksEach = 1) {}

  async run<Name extends keyof Tasks>(
    name: Name,
    task: Parameters<Tasks[Name]>[0],
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    return (await (this.pool ??= startPool(this.tasksEach))).run(task, { name });
  }

  async end(): Promise<void> {
    await (await this.pool)?.destroy();
  }
}
