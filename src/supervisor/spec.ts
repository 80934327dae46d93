import type { MessagePort } from 'node:worker_threads';
import type { Limits } from './limits.ts';

export interface Launch {
  args: unknown;
  ports?: MessagePort[];
}

export interface ChildSpec {
  name: string;
  /** A module whose default export is a `StartActor`. Beside it lies `runner.js`, which calls `runActors`. */
  entry: URL;
  /**
   * Children that give the same name here run in one thread, which saves 6 MB for each. A child that
   * has once crashed, hung or been killed gets a thread of its own, so that it cannot disturb the others twice.
   */
  sharedThread?: string;
  /** For native code, which can abort the whole process that it runs in. Its `launch` can give it no ports. */
  ownProcess?: boolean;
  /** A child on demand starts when it is called, and stops when `lingerMs` pass without a call. */
  restart: 'permanent' | 'on_demand';
  limits?: Partial<Limits>;
  /** Runs before every start, so that each incarnation can get fresh ports. */
  launch?: () => Launch | Promise<Launch>;
  /** Functions of the supervising thread that the worker may call. */
  host?: object;
}

export interface GroupSpec {
  name: string;
  /** With `rest_for_one`, the children after a crashed one depend on it and restart with it. */
  strategy: 'one_for_one' | 'rest_for_one';
  /** How many of the first children start side by side. The others start one by one. */
  firstTogether?: number;
  children: (ChildSpec | GroupSpec)[];
}

export type ActorState = 'idle' | 'starting' | 'running' | 'stale' | 'restarting' | 'degraded';

export interface ActorHealth {
  name: string;
  group: string;
  state: ActorState;
  uptimeMs: number | null;
  restarts: number;
  timeouts: number;
  lastError: string | null;
}
