import { getHeapStatistics } from 'node:v8';

export const GC_EVERY_MS = 30_000;

const MIB = 2 ** 20;
/** A collection stops the thread for about a millisecond for each MiB that lives on. */
const MAX_HEAP_BYTES = 256 * MIB;
const MIN_GROWTH_BYTES = 2 * MIB;
const MIN_GROWTH_SHARE = 0.25;
/** A thread that works more than this share of the time is collected by V8 often enough. */
const MAX_BUSY_SHARE = 0.5;

/** Through the inspector, as a flag such as --expose-gc would invalidate the code cache of every later worker. */
async function collect(): Promise<void> {
  // A Node that was built without the inspector leaves its garbage to V8.
  const inspector = await import('node:inspector/promises').catch(() => null);
  if (!inspector) return;
  const session = new inspector.Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  session.disconnect();
}

/**
 * V8 lets every thread gather megabytes of garbage before it collects any, which takes a quiet thread hours.
 * The returned function, called now and then, gives that memory back: beside 1,000 ended sessions
 * (`npm run bench -- ended`), a daemon without it holds up to 370 MB, which alone is over the budget.
 */
export function periodicGc(): () => Promise<void> {
  let keptBytes = getHeapStatistics().total_physical_size;
  let load = performance.eventLoopUtilization();
  return async () => {
    const { utilization } = performance.eventLoopUtilization(load);
    load = performance.eventLoopUtilization();
    const { total_physical_size: heldBytes, used_heap_size: usedBytes } = getHeapStatistics();
    keptBytes = Math.min(keptBytes, heldBytes);
    if (utilization > MAX_BUSY_SHARE || usedBytes > MAX_HEAP_BYTES) return;
    if (heldBytes < keptBytes + Math.max(MIN_GROWTH_BYTES, MIN_GROWTH_SHARE * keptBytes)) return;
    await collect();
    keptBytes = getHeapStatistics().total_physical_size;
  };
}
