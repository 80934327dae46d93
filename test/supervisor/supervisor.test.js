import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Supervisor } from '../../src/supervisor/supervisor.ts';
import { makeFifo, Scratch } from '../support/scratch.js';

const scratch = new Scratch();
const entry = pathToFileURL(scratch.path('subject.js'));
const source = (path) => fileURLToPath(new URL(path, import.meta.url));
scratch.write('package.json', { type: 'module' });
beforeAll(() =>
  build({
    entryPoints: { subject: source('subject.js'), runner: source('../../src/actors/workers/runner.ts') },
    outdir: scratch.path(''),
    splitting: true,
    bundle: true,
    platform: 'node',
    format: 'esm',
  }),
);
afterAll(() => scratch.remove());

async function tree(strategy, names, { limits = {}, failing = new Set(), sharedThread, ...spec } = {}) {
  const diary = scratch.path(randomUUID());
  const notes = () => readFileSync(diary, 'utf8').trim().split('\n');
  const states = [];
  const host = { shouldFail: (name) => failing.has(name) };
  const child = (name, restart = 'permanent') => ({
    name,
    entry,
    restart,
    sharedThread,
    host,
    limits: { backoffMs: 1, shutdownMs: 10_000, ...limits },
    launch: () => ({ args: { name, diary } }),
    ...spec,
  });
  const supervisor = new Supervisor(
    { name: 'root', strategy, children: names.map((name) => child(name)) },
    (health) => states.push(`${health.name} ${health.state}`),
  );
  onTestFinished(() => supervisor.stop());
  await supervisor.start();
  const call = (name, invoke, deadlineMs = 30_000) => supervisor.actor(name).call(deadlineMs, invoke);
  // The worker may be gone before its answer arrives.
  const crash = (name) => call(name, (api) => api.crash()).catch(() => {});
  const health = (name) => supervisor.actor(name)?.health;
  const threads = async () =>
    new Set(await Promise.all(names.map((name) => call(name, (api) => api.threadId())))).size;
  return { supervisor, threads, notes, states, child, call, crash, health };
}

test('children start in order and stop in reverse', async () => {
  const { supervisor, notes } = await tree('one_for_one', ['a', 'b', 'c']);
  await supervisor.stop();
  expect(notes()).toEqual(['start a', 'start b', 'start c', 'stop c', 'stop b', 'stop a']);
});

test('one_for_one restarts only the child that crashed, and records why', async () => {
  const { call, crash, health } = await tree('one_for_one', ['a', 'b', 'c']);
  await crash('b');
  await expect
    .poll(() => health('b'))
    .toMatchObject({ state: 'running', restarts: 1, lastError: 'Error: boom' });
  expect([health('a').restarts, health('c').restarts]).toEqual([0, 0]);
  expect(await call('b', (api) => api.echo(7))).toBe(7);
});

test('rest_for_one restarts the later children too, after the one that crashed', async () => {
  const { crash, health, notes } = await tree('rest_for_one', ['a', 'b', 'c']);
  await crash('b');
  await expect.poll(() => health('c')).toMatchObject({ state: 'running', restarts: 1, lastError: null });
  expect(notes().slice(3)).toEqual(['stop c', 'start b', 'start c']);
  expect(health('a').restarts).toBe(0);
});

test('a child past its budget is degraded, spares its siblings and is retried', async () => {
  const failing = new Set(['a']);
  const { health, states } = await tree('one_for_one', ['a', 'b'], {
    failing,
    limits: { budget: 2, degradedRetryMs: 100 },
  });
  await expect.poll(() => states).toContain('a degraded');
  expect(
    states.slice(0, states.indexOf('a degraded')).filter((state) => state === 'a restarting'),
  ).toHaveLength(2);
  expect(health('b').state).toBe('running');
  failing.clear();
  await expect
    .poll(() => health('a'))
    .toMatchObject({ state: 'running', lastError: expect.stringContaining('a cannot start') });
});

test('a hung worker is terminated and restarted, and its pending call is rejected', async () => {
  const { call, health, states } = await tree('one_for_one', ['a'], { limits: { pingEveryMs: 150 } });
  await expect(call('a', (api) => api.spin())).rejects.toThrow('ended before it answered');
  await expect.poll(() => health('a').state).toBe('running');
  expect(states).toContain('a stale');
  expect(health('a').timeouts).toBeGreaterThan(0);
});

test('a missed deadline counts as a timeout, and the actor is stale until the item answers', async () => {
  const { call, health } = await tree('one_for_one', ['a']);
  await call('a', (api) => api.poll(false));
  await expect.poll(() => health('a')).toMatchObject({ state: 'stale', timeouts: 1, restarts: 0 });
  await call('a', (api) => api.poll(true));
  await expect.poll(() => health('a')).toMatchObject({ state: 'running', timeouts: 1 });
  await expect(call('a', (api) => api.never(), 20)).rejects.toThrow('not answered within 20 ms');
  expect(health('a').timeouts).toBe(2);
});

test('a kill on request costs none of the budget', async () => {
  const { supervisor, health, states } = await tree('one_for_one', ['a'], { limits: { budget: 1 } });
  for (const restarts of [1, 2, 3]) {
    supervisor.actor('a').kill();
    await expect.poll(() => health('a')).toMatchObject({ state: 'running', restarts });
  }
  expect(states).not.toContain('a degraded');
});

test('a child that is added is supervised until it is removed', async () => {
  const { supervisor, child, crash, health } = await tree('one_for_one', []);
  const kept = supervisor.add(child('kept'));
  await kept.start();
  await crash('kept');
  await expect.poll(() => health('kept').restarts).toBe(1);
  await supervisor.remove(kept);
  expect(supervisor.actors()).toEqual([]);
});

test('an actor that blocks again after each restart is degraded, gets no more threads, and comes back with its mount', async () => {
  const limits = { pingEveryMs: 100, hungAfterPings: 3, degradedRetryMs: 20, budget: 100, maxHangs: 2 };
  const { call, health, notes, states } = await tree('one_for_one', ['a'], { limits });
  const fifos = ['one', 'two'].map((name) => scratch.path(name));
  makeFifo(...fifos);
  for (const fifo of fifos) {
    await expect.poll(() => health('a').state).toBe('running');
    await call('a', (api) => api.block(fifo)).catch(() => {});
  }
  try {
    await expect.poll(() => states.filter((state) => state === 'a degraded').length).toBeGreaterThan(3);
    expect(health('a').lastError).toMatch(/2 of its threads are blocked/);
    expect(notes()).toEqual(['start a', 'start a']);
  } finally {
    for (const fifo of fifos) writeFileSync(fifo, '');
  }
  await expect.poll(() => health('a').state).toBe('running');
});

describe('children that share a thread', () => {
  const sharing = (options) => tree('one_for_one', ['a', 'b', 'c'], { sharedThread: 'quiet', ...options });

  test('each has its own API and health, and they share again after their group has restarted', async () => {
    const { supervisor, call, health, threads } = await sharing();
    await call('b', (api) => api.poll(false));
    await expect
      .poll(() => ['a', 'b', 'c'].map((name) => health(name).state))
      .toEqual(['running', 'stale', 'running']);
    expect(await threads()).toBe(1);
    await supervisor.stop();
    await supervisor.start();
    expect(await threads()).toBe(1);
  });

  test('one that is killed stops, and comes back alone while the others run on', async () => {
    const { supervisor, health, notes, threads } = await sharing();
    supervisor.actor('b').kill();
    await expect.poll(() => health('b')).toMatchObject({ state: 'running', restarts: 1 });
    expect(notes().slice(3)).toEqual(['stop b', 'start b']);
    expect(await threads()).toBe(2);
  });

  test('one that replaces another of its name is not stopped with that', async () => {
    const { supervisor, child, notes, threads } = await sharing();
    await Promise.all([supervisor.remove(supervisor.actor('b')), supervisor.add(child('b')).start()]);
    expect(await threads()).toBe(1);
    expect(notes().slice(3)).toEqual(['stop b', 'start b']);
  });

  test('one that cannot start costs the others nothing', async () => {
    const limits = { budget: 1 };
    const { health } = await sharing({ failing: new Set(['b']), limits });
    await expect.poll(() => health('b').state).toBe('degraded');
    for (const name of ['a', 'c']) expect(health(name)).toMatchObject({ state: 'running', restarts: 0 });
  });

  test.each([
    ['crash', /the thread that it shared has ended: Error: boom/],
    ['spin', /stopped answering/],
  ])('a %s restarts the others once, and never again', async (fault, cause) => {
    const { call, health, threads } = await sharing({ limits: { pingEveryMs: 300 } });
    const lives = () =>
      ['a', 'b', 'c'].map((name) => health(name).state === 'running' && health(name).restarts);
    await call('b', (api) => api[fault]()).catch(() => {});
    await expect.poll(lives).toEqual([1, 1, 1]);
    expect(health('a').lastError).toMatch(cause);
    expect(await threads()).toBe(3);
    await call('b', (api) => api[fault]()).catch(() => {});
    await expect.poll(lives).toEqual([1, 2, 1]);
  });
});

describe('a child with a process of its own', () => {
  test.each([
    ['throws', (api) => api.crash(), 'Error: boom'],
    ['is killed', async (api) => process.kill(await api.pid(), 'SIGKILL'), 'ended with SIGKILL'],
    ['hangs', (api) => api.spin(), 'stopped answering and was terminated'],
  ])('is replaced when it %s, and leaves no process', async (how, misbehave, lastError) => {
    const limits = how === 'hangs' ? { pingEveryMs: 250 } : {};
    const { call, health } = await tree('one_for_one', ['a'], { ownProcess: true, limits });
    const pid = await call('a', (api) => api.pid());
    expect(pid).not.toBe(process.pid);
    await call('a', misbehave).catch(() => {});
    await expect.poll(() => health('a')).toMatchObject({ state: 'running', restarts: 1, lastError });
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  });
});

describe('a child on demand', () => {
  const onDemand = (options) => tree('one_for_one', ['a'], { restart: 'on_demand', ...options });
  const echo = (api) => api.echo('hi');

  test('runs only from a call until nobody holds it, which counts as no restart', async () => {
    const { supervisor, call, health, notes } = await onDemand({ limits: { lingerMs: 1 } });
    expect(health('a').state).toBe('idle');
    supervisor.actor('a').hold('client', true);
    await call('a', (api) => api.poll(false));
    await call('a', (api) => api.poll(true));
    expect(notes()).toEqual(['start a']);
    supervisor.actor('a').hold('client', false);
    await expect.poll(() => health('a').state).toBe('idle');
    expect(await call('a', echo)).toBe('hi');
    expect(notes().slice(0, 3)).toEqual(['start a', 'stop a', 'start a']);
    expect(health('a').restarts).toBe(0);
  });

  test('is not started by a call once it is degraded, or its supervisor has stopped', async () => {
    const broken = await onDemand({ failing: new Set(['a']), limits: { budget: 0 } });
    for (const _ of [1, 2]) await expect(broken.call('a', echo)).rejects.toThrow('a is degraded');
    expect(broken.health('a').restarts).toBe(0);
    const stopped = await onDemand();
    await stopped.supervisor.stop();
    await expect(stopped.call('a', echo)).rejects.toThrow('a is restarting');
  });
});
