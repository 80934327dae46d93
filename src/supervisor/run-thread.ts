import { parentPort } from 'node:worker_threads';
import { ActorContext, type StartActor } from './context.ts';
import { connectTo, serveOn } from './rpc.ts';
import type { SupervisorApi, ThreadControl } from './control.ts';

/** Makes this worker thread run the actors that its supervisor names. */
export function runThread(): void {
  if (!parentPort) throw new Error('actors run only in a worker thread');
  const running = new Map<string, AbortController>();
  const apis: Record<string, unknown> = {};
  serveOn(parentPort, {
    apis,
    async start(name, { entry, args, supervisor }) {
      const stopping = new AbortController();
      running.set(name, stopping);
      const { default: start } = (await import(entry)) as { default: StartActor<unknown> };
      const { signal } = stopping;
      if (signal.aborted) return;
      const api = await start(new ActorContext(args, signal, connectTo<SupervisorApi<unknown>>(supervisor)));
      if (!signal.aborted) apis[name] = api;
    },
    stop(name) {
      running.get(name)?.abort();
      running.delete(name);
      delete apis[name];
    },
    ping() {},
  } satisfies ThreadControl);
}
