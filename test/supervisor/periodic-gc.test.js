import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { connectTo } from '../../src/supervisor/rpc.ts';
import { Scratch } from '../support/scratch.js';
import { until } from '../support/until.js';

const scratch = new Scratch();
const entryPoints = [fileURLToPath(new URL('hoarder.js', import.meta.url))];
const bundle = (name, alias) =>
  build({ entryPoints, outfile: scratch.path(name), alias, bundle: true, platform: 'node', format: 'esm' });
beforeAll(() => bundle('hoarder.mjs'));
afterAll(() => scratch.remove());

async function hoarder(keptMb, wastedMb, name = 'hoarder.mjs') {
  const worker = new Worker(scratch.path(name), { resourceLimits: { maxYoungGenerationSizeMb: 3 } });
  onTestFinished(() => worker.terminate());
  const api = connectTo(worker);
  await api.fill(keptMb, wastedMb);
  const afterRest = async () => {
    const before = worker.performance.eventLoopUtilization();
    await until(() => worker.performance.eventLoopUtilization(before).idle > 200);
    return api.freedMb();
  };
  return { whileBusy: () => api.freedMb(), afterRest, api };
}

test('a thread gives its garbage back once it is quiet, and not while it is busy', async () => {
  const { whileBusy, afterRest } = await hoarder(0, 12);
  expect(await whileBusy()).toBeLessThan(1);
  expect(await until(async () => (await afterRest()) > 8)).toBe(true);
});

test('a large heap, which would stop its thread for long, is left to V8', async () => {
  const { whileBusy, afterRest } = await hoarder(270, 12);
  await whileBusy();
  expect(await afterRest()).toBeLessThan(8);
});

test('a Node whose inspector module throws, as one built without it does, carries on', async () => {
  const missing = scratch.write(
    'missing.mjs',
    "globalThis.askedForInspector = true; throw new Error('Inspector is not available');",
  );
  await bundle('without.mjs', { 'node:inspector/promises': missing });
  const { afterRest, api } = await hoarder(0, 12, 'without.mjs');
  await until(async () => (await afterRest(), api.askedForInspector()));
  expect(await afterRest()).toBeLessThan(8);
});
