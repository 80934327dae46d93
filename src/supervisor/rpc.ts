import type { ChildProcess } from 'node:child_process';
import type { MessagePort, Worker } from 'node:worker_threads';
import { type Endpoint, expose, type Remote, wrap } from 'comlink';
import adapter from 'comlink/dist/umd/node-adapter.js';

/** Either end of a channel between threads, or between processes. */
export type Port = MessagePort | Worker | ChildProcess | NodeJS.Process;

function endpoint(port: Port): Endpoint {
  const adapt = adapter as unknown as (port: object) => Endpoint;
  if ('postMessage' in port) return adapt(port);
  // A message to a process that has died is lost, and its `exit` event tells why.
  const postMessage = (message: object): unknown => (port as ChildProcess).send?.(message, () => {});
  return adapt({ postMessage, on: port.on.bind(port), off: port.off.bind(port) });
}

export const connectTo = <Api>(port: Port): Remote<Api> => wrap<Api>(endpoint(port));

export const serveOn = (port: Port, api: object): void => expose(api, endpoint(port));

/** What every runner answers. Its actors are told apart by their names. */
export interface RunnerControl {
  /** A process can be sent no port, and calls its supervisor over its own channel. */
  start(name: string, actor: { entry: string; args: unknown; supervisor?: Port }): Promise<void>;
  stop(name: string): void;
  ping(): void;
  apis: Record<string, unknown>;
}

/** What every actor may call on its supervisor. */
export interface SupervisorApi<Host> {
  timedOut(message: string): void;
  recovered(): void;
  threw(error: string): void;
  host: Host;
}
