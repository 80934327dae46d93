import type { MessagePort } from 'node:worker_threads';

// What passes between a supervisor and its threads.

/** What every thread answers. Its actors are told apart by their names. */
export interface ThreadControl {
  start(name: string, actor: { entry: string; args: unknown; supervisor: MessagePort }): Promise<void>;
  stop(name: string): void;
  ping(): void;
  apis: Record<string, unknown>;
}

/** What every actor may call on its supervisor. */
export interface SupervisorApi<Host> {
  timedOut(message: string): void;
  recovered(): void;
  host: Host;
}
