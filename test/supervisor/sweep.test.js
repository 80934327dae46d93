import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { connectTo } from '../../src/supervisor/rpc.ts';
import { Scratch } from '../support/scratch.js';
import { until } from '../support/until.js';

const scratch = new Scratch();
const outfile = scratch.path('hoarder.mjs');
const entryPoints = [fileURLToPath(new URL('hoarder.js', import.meta.url))];
beforeAll(() => build({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm' }));
afterAll(() => scratch.remove());

async function hoarder(keptMb, wastedMb) {
  const worker = new Worker(outfile, { resourceLimits: { maxYoungGenerationSizeMb: 3 } });
  onTestFinished(() => worker.terminate());
  const api = connectTo(worker);
  await api.fill(keptMb, wastedMb);
  const afterRest = async () => {
    const before = worker.performance.eventLoopUtilization();
    await until(() => worker.performance.eventLoopUtilization(before).idle > 200);
    return api.freedMb();
  };
  return { whileBusy: () => api.freedMb(), afterRest };
}

test('a thread gives its garbage back once it is quiet, and not while it is busy', async () => {
  const { whileBusy, afterRest } = await hoarder(0, 12);
  expect(await whileBusy()).toBeLessThan(1);
  expect(await until(async () => (await afterRest()) > 8)).toBe(true);
});

test('a large heap, which would stop its thread for long, is left to V8', async () => {
  const { whileBusy, afterRest } = await hoarder(40, 12);
  await whileBusy();
  expect(await afterRest()).toBeLessThan(8);
});
