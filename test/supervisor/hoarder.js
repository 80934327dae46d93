import { getHeapStatistics } from 'node:v8';
import { parentPort } from 'node:worker_threads';
import { serveOn } from '../../src/supervisor/rpc.ts';
import { periodicGc } from '../../src/supervisor/periodic-gc.ts';

const collect = periodicGc();
const heldMb = () => getHeapStatistics().total_physical_size / 2 ** 20;
const hoard = [];

/** Resolves to the megabytes that a collection gave back. */
async function freedMb() {
  const before = heldMb();
  await collect();
  return before - heldMb();
}

serveOn(parentPort, {
  freedMb,
  askedForInspector: () => globalThis.askedForInspector,
  /** Keeps the first number of megabytes, and leaves the second as old garbage. */
  fill(keptMb, wastedMb) {
    while (hoard.length < keptMb + wastedMb) hoard.push(Array.from({ length: 2 ** 17 }, () => 0.5));
    hoard.length = keptMb;
  },
});
