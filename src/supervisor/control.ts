import type { Port } from './rpc.ts';

// What passes between a supervisor and its runners.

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
