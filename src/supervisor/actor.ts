import type { Remote } from 'comlink';
import { MISSED, untilNextMs, within } from './deadline.ts';
import { ActorDownError, Incarnation } from './incarnation.ts';
import { DEFAULT_LIMITS, type Limits } from './limits.ts';
import type { ActorHealth, ActorState, ChildSpec } from './spec.ts';
import { Runner } from './runner.ts';

export interface Parent {
  name: string;
  isRunning(): boolean;
  /** The threads that the tree's actors share, by name. */
  sharedThreads: Map<string, Runner>;
  /** The actor has crashed or been killed, and may be started again after `retryMs`. */
  lost(actor: Actor, retryMs: number): void;
  changed(actor: Actor): void;
}

/** A supervised child across its restarts: its health, its restart budget and its watchdog. */
export class Actor {
  private readonly limits: Limits;
  private incarnation: Incarnation | undefined;
  private sharedThread: string | undefined;
  private starting: Promise<boolean> | undefined;
  private terminating: Promise<void> = Promise.resolve();
  /** Rises with every start, stop and crash, so that callbacks from an earlier one can tell that they are late. */
  private generation = 0;
  private phase: Exclude<ActorState, 'stale'>;
  private watchdog: NodeJS.Timeout | undefined;
  /** The calls under way, and whatever else keeps an actor on demand from stopping. */
  private readonly holders = new Set<unknown>();
  private lingering: NodeJS.Timeout | undefined;
  private unanswered = 0;
  private overdue = false;
  private crashes: number[] = [];
  private hangs = 0;
  /** The threads that it has left, some of which may be blocked in a system call. */
  private left: Runner[] = [];
  private startedAt = 0;
  private starts = 0;
  private timeouts = 0;
  private lastError: string | null = null;

  constructor(
    readonly spec: ChildSpec,
    private readonly parent: Parent,
  ) {
    this.limits = { ...DEFAULT_LIMITS, ...spec.limits };
    this.sharedThread = spec.sharedThread;
    this.phase = this.isOnDemand ? 'idle' : 'starting';
  }

  get isOnDemand(): boolean {
    return this.spec.restart === 'on_demand';
  }

  get health(): ActorHealth {
    const running = this.phase === 'running';
    return {
      name: this.spec.name,
      group: this.parent.name,
      state: running && (this.overdue || this.unanswered > 1) ? 'stale' : this.phase,
      uptimeMs: running ? Math.round(performance.now() - this.startedAt) : null,
      restarts: Math.max(0, this.starts - 1),
      timeouts: this.timeouts,
      lastError: this.lastError,
    };
  }

  /** Resolves to whether the actor came up. Starting a running actor does nothing. */
  start(): Promise<boolean> {
    return (this.starting ??= this.boot(++this.generation));
  }

  async stop(phase: 'restarting' | 'idle' = 'restarting'): Promise<void> {
    const incarnation = this.release(phase);
    if (incarnation) {
      const stopped = within(this.limits.shutdownMs, () => incarnation.stop());
      const end = (): Promise<void> => incarnation.end();
      this.terminating = stopped.then(end, end);
    }
    await this.terminating;
  }

  /** Terminates the actor on request. That is not a crash, so it resets the restart budget. */
  kill(): void {
    this.crashes = [];
    this.hangs = 0;
    this.sharedThread = undefined;
    void this.stop();
    this.parent.lost(this, 0);
  }

  /** Calls the actor's API. Rejects if the actor is down, dies first or misses the deadline. */
  async call<Api, T>(deadlineMs: number, invoke: (api: Remote<Api>) => Promise<T>): Promise<T> {
    if (!this.isOnDemand) return this.callNow(deadlineMs, invoke);
    const holder = Symbol();
    this.hold(holder, true);
    try {
      if (this.phase !== 'degraded' && this.parent.isRunning()) await this.start();
      const result = await this.callNow(deadlineMs, invoke);
      // It may never stay up for a whole window, so an answer is what shows that it has recovered.
      this.crashes = [];
      return result;
    } finally {
      this.hold(holder, false);
    }
  }

  /** An actor on demand that is running goes on for as long as anyone holds it. */
  hold(holder: unknown, isHeld: boolean): void {
    this.holders[isHeld ? 'add' : 'delete'](holder);
    this.linger();
  }

  private linger(): void {
    clearTimeout(this.lingering);
    if (this.isOnDemand && this.phase === 'running' && this.holders.size === 0)
      this.lingering = setTimeout(() => this.stop('idle'), this.limits.lingerMs).unref();
  }

  private async callNow<Api, T>(deadlineMs: number, invoke: (api: Remote<Api>) => Promise<T>): Promise<T> {
    const { incarnation } = this;
    if (!incarnation || this.phase !== 'running')
      throw new ActorDownError(`${this.spec.name} is ${this.phase}`);
    const result = await within(deadlineMs, () => incarnation.call(invoke));
    if (result !== MISSED) return result;
    const message = `a call was not answered within ${deadlineMs} ms`;
    this.timedOut(message);
    throw new ActorDownError(`${this.spec.name}: ${message}`);
  }

  private async boot(generation: number): Promise<boolean> {
    const current = (): boolean => generation === this.generation;
    try {
      await this.terminating;
      this.left = this.left.filter((thread) => thread.isBlocked);
      if (this.left.length >= this.limits.maxHangs && current()) {
        this.crash(
          `${this.left.length} of its threads are blocked in a system call, as on a dead network mount`,
          true,
        );
        return false;
      }
      const launch = (await this.spec.launch?.()) ?? { args: undefined };
      if (!current()) return false;
      // To be called for again is no restart.
      if (this.phase !== 'idle' || this.starts === 0) this.starts++;
      if (this.phase === 'idle') this.phase = 'starting';
      const supervisor = {
        host: this.spec.host,
        timedOut: (message: string) => {
          this.overdue = true;
          this.timedOut(message);
        },
        threw: (error: string) => void (current() && this.crash(error)),
        recovered: () => {
          this.overdue = false;
          this.parent.changed(this);
        },
      };
      const incarnation = new Incarnation(
        this.runnerToJoin(),
        this.spec.name,
        (cause) => current() && this.crash(cause),
      );
      this.incarnation = incarnation;
      const started = await within(this.limits.startMs, () =>
        incarnation.start(this.spec.entry, launch, supervisor),
      );
      if (!current()) return false;
      if (started === MISSED) {
        this.timeouts++;
        this.crash(`did not start within ${this.limits.startMs} ms`, true);
        return false;
      }
      this.phase = 'running';
      this.startedAt = performance.now();
      this.pingLater(incarnation);
      this.linger();
      this.parent.changed(this);
      return true;
    } catch (error) {
      if (current()) this.crash(String(error));
      return false;
    }
  }

  private runnerToJoin(): Runner {
    const { sharedThreads } = this.parent;
    const ready = sharedThreads.get(this.sharedThread ?? '');
    const runner = ready?.isOpen ? ready : new Runner(this.spec);
    if (this.sharedThread) sharedThreads.set(this.sharedThread, runner);
    return runner;
  }

  /** At times that all actors share, so that an idle process wakes once for them all. */
  private pingLater(incarnation: Incarnation): void {
    this.watchdog = setTimeout(() => this.ping(incarnation), untilNextMs(this.limits.pingEveryMs)).unref();
  }

  private ping(incarnation: Incarnation): void {
    this.pingLater(incarnation);
    if (incarnation.wasIdle() && this.unanswered === 0) return;
    const missed = this.unanswered++;
    if (missed === 1) this.timedOut('not answering');
    if (missed >= this.limits.hungAfterPings) this.crash('stopped answering and was terminated', true);
    if (missed > 0) return;
    const answered = (): void => {
      if (incarnation !== this.incarnation) return;
      const wasStale = this.unanswered > 1;
      this.unanswered = 0;
      if (wasStale) this.parent.changed(this);
    };
    incarnation.ping().then(answered, answered);
  }

  private timedOut(message: string): void {
    this.timeouts++;
    this.lastError = message;
    this.parent.changed(this);
  }

  private crash(cause: string, isHang = false): void {
    const { budget, budgetWindowMs, backoffMs, degradedRetryMs, maxHangs, hangWindowMs } = this.limits;
    const now = performance.now();
    this.lastError = cause;
    this.sharedThread = undefined;
    // A degraded child's crashes are not forgotten until it has stayed up for a whole window.
    const stayedUp = this.phase === 'running' && now - this.startedAt >= budgetWindowMs;
    const stillDegraded = this.crashes.length > budget && !stayedUp;
    if (!stillDegraded) this.crashes = [...this.crashes.filter((at) => now - at < budgetWindowMs), now];
    if (this.phase === 'running' && now - this.startedAt >= hangWindowMs) this.hangs = 0;
    if (isHang) this.hangs++;
    const degraded =
      this.crashes.length > budget || (isHang && Math.max(this.hangs, this.left.length) >= maxHangs);
    const incarnation = this.release(degraded ? 'degraded' : 'restarting');
    if (incarnation) this.terminating = incarnation.end();
    this.parent.lost(this, degraded ? degradedRetryMs : backoffMs * 2 ** (this.crashes.length - 1));
  }

  private release(phase: 'restarting' | 'degraded' | 'idle'): Incarnation | undefined {
    const { incarnation } = this;
    if (incarnation) this.left.push(incarnation.runner);
    clearTimeout(this.watchdog);
    clearTimeout(this.lingering);
    this.generation++;
    this.incarnation = undefined;
    this.starting = undefined;
    this.unanswered = 0;
    this.overdue = false;
    this.phase = phase;
    this.parent.changed(this);
    return incarnation;
  }
}
