import type { Remote } from 'comlink';
import { MISSED, untilNextMs, within } from './deadline.ts';
import type { SupervisorApi } from './rpc.ts';

/** An actor's view of its supervisor. Actors hold no recovery code: an uncaught error restarts them. */
export class ActorContext<Args, Host = unknown> {
  private readonly overdue = new Set<string>();

  constructor(
    readonly args: Args,
    /** Aborted when the actor is asked to stop. One that shares its thread must then end all that it has begun. */
    readonly signal: AbortSignal,
    private readonly supervisor: Remote<SupervisorApi<Host>>,
    readonly host = supervisor.host as Remote<Host>,
  ) {}

  /** Runs `work` under a deadline. A miss counts as a timeout, and the actor is stale until `item` answers. */
  async attempt<T>(
    item: string,
    deadlineMs: number,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T | typeof MISSED> {
    const result = await within(deadlineMs, work);
    if (result === MISSED) {
      this.overdue.add(item);
      void this.supervisor.timedOut(`${item} did not answer within ${deadlineMs} ms`);
    } else {
      this.clearOverdue((other) => other === item);
    }
    return result;
  }

  /** Forgets the missed deadlines of some items, such as those that are no longer polled. */
  clearOverdue(matches: (item: string) => boolean): void {
    if (this.overdue.size === 0) return;
    for (const item of this.overdue) if (matches(item)) this.overdue.delete(item);
    if (this.overdue.size === 0) void this.supervisor.recovered();
  }

  /**
   * Repeats `work` until the actor stops, and never while its last run goes on. Runs fall on whole multiples of
   * the period, so that one wake-up of an idle thread serves all that it does.
   */
  every(periodMs: number, work: () => unknown): void {
    let timer: NodeJS.Timeout | undefined;
    const runLater = (): void => {
      if (this.signal.aborted) return;
      timer = setTimeout(async () => {
        await work();
        runLater();
      }, untilNextMs(periodMs));
    };
    runLater();
    this.signal.addEventListener('abort', () => clearTimeout(timer));
  }
}

/** The default export of an actor's entry. It returns the API that the supervisor may call. */
export type StartActor<Args, Host = unknown> = (context: ActorContext<Args, Host>) => unknown;
