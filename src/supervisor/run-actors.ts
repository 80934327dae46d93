import { parentPort } from 'node:worker_threads';
import { ActorContext, type StartActor } from './context.ts';
import { GC_EVERY_MS, periodicGc } from './periodic-gc.ts';
import { connectTo, type RunnerControl, serveOn, type SupervisorApi } from './rpc.ts';

/** Makes this worker thread or child process run the actors that its supervisor names. */
export function runActors(): void {
  if (!parentPort) {
    // These two come with a thread: it ends with its parent, which also hears of its uncaught errors.
    process.on('disconnect', () => process.exit());
    process.on(
      'uncaughtException',
      (error) => void connectTo<SupervisorApi<unknown>>(process).threw(String(error)),
    );
  }
  const running = new Map<string, AbortController>();
  const apis: Record<string, unknown> = {};
  let collecting: NodeJS.Timeout | undefined;
  serveOn(parentPort ?? process, {
    apis,
    async start(name, { entry, args, supervisor = process }) {
      const stopping = new AbortController();
      running.set(name, stopping);
      const { default: start } = (await import(entry)) as { default: StartActor<unknown> };
      const { signal } = stopping;
      if (signal.aborted) return;
      const api = await start(new ActorContext(args, signal, connectTo<SupervisorApi<unknown>>(supervisor)));
      if (!signal.aborted) apis[name] = api;
      collecting ??= setInterval(periodicGc(), GC_EVERY_MS);
    },
    stop(name) {
      running.get(name)?.abort();
      running.delete(name);
      delete apis[name];
    },
    ping() {},
  } satisfies RunnerControl);
}
