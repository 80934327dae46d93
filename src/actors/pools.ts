import type { Piscina } from 'piscina';
import { entryOf } from './tree.ts';

const IDLE_MS = 2000;

/** A pool whose threads start when there is work and exit when there is none. */
export async function poolOf<Task, Result>(
  worker: string,
  maxThreads: number,
): Promise<Piscina<Task, Result>> {
  const { Piscina } = await import('piscina');
  return new Piscina({
    filename: entryOf(worker).href,
    minThreads: 0,
    maxThreads,
    idleTimeout: IDLE_MS,
    recordTiming: false,
    resourceLimits: { maxYoungGenerationSizeMb: 24 },
  });
}
