import { parentPort, workerData } from 'node:worker_threads';
import type { Remote } from 'comlink';
import { MISSED, within } from './deadline.ts';
import { connectTo, serveOn } from './rpc.ts';
import type { Control, Uplink, WorkerData } from './spec.ts';
import { SWEEP_EVERY_MS, sweeper } from './sweep.ts';

/** An actor's view of its supervisor. Actors hold no recovery code: an uncaught error restarts them. */
export class ActorContext<Args, Host = unknown> {
  readonly host: Remote<Host>;
  private readonly overdue = new Set<string>();
  private readonly stopping = new AbortController();

  constructor(
    readonly args: Args,
    private readonly uplink: Remote<Uplink<Host>>,
  ) {
    this.host = uplink.host as Remote<Host>;
  }

  /** Aborted when the actor is asked to stop. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** Runs `work` under a deadline. A miss counts as a timeout, and the actor is stale until `item` answers. */
  async attempt<T>(
    item: string,
    deadlineMs: number,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T | typeof MISSED> {
    const result = await within(deadlineMs, work);
    if (result === MISSED) {
      this.overdue.add(item);
      void this.uplink.timedOut(`${item} did not answer within ${deadlineMs} ms`);
    } else {
      this.forgive((other) => other === item);
    }
    return result;
  }

  /** Stops holding items against the actor, such as those that it no longer polls. */
  forgive(matches: (item: string) => boolean): void {
    if (this.overdue.size === 0) return;
    for (const item of this.overdue) if (matches(item)) this.overdue.delete(item);
    if (this.overdue.size === 0) void this.uplink.recovered();
  }

  /** Repeats `work` until the actor stops. The period starts when a run ends, so runs never overlap. */
  every(periodMs: number, work: () => unknown): void {
    const timer = setTimeout(async () => {
      await work();
      if (!this.signal.aborted) timer.refresh();
    }, periodMs);
    this.signal.addEventListener('abort', () => clearTimeout(timer));
  }

  stop(): void {
    this.stopping.abort();
  }
}

/** Makes this worker thread an actor. `start` returns the API that its supervisor may call. */
export function runActor<Args, Host = unknown>(start: (context: ActorContext<Args, Host>) => unknown): void {
  if (!parentPort) throw new Error('an actor entry runs only in a worker thread');
  const { args, uplink } = workerData as WorkerData<Args>;
  const context = new ActorContext(args, connectTo<Uplink<Host>>(uplink));
  const control: Control<unknown> = {
    api: undefined,
    async start() {
      control.api = await start(context);
      context.every(SWEEP_EVERY_MS, sweeper());
    },
    ping() {},
    stop: () => context.stop(),
  };
  serveOn(parentPort, control);
}
