import { randomBytes } from 'node:crypto';
import type { DemoFolder } from './folder.ts';

/** Does some work, then yields the number of milliseconds to sleep before it is resumed. */
export type Coroutine<Result = void> = Generator<number, Result, void>;

const JOIN_POLL_MS = 250;

export const hexId = (chars: number): string => randomBytes(chars).toString('hex').slice(0, chars);

interface Task {
  coroutine: Coroutine<unknown>;
  wakeMs: number;
}

/** Runs coroutines side by side: first through a made-up history at full speed, then in real time. */
export class Simulation {
  /** The simulated time, which records carry in place of the real one. */
  nowMs: number;
  live = false;
  private tasks: Task[] = [];
  private timer: NodeJS.Timeout | undefined;
  private seed = 7;

  constructor(
    readonly folder: DemoFolder,
    private readonly historyMs: number,
  ) {
    this.nowMs = Date.now() - historyMs;
  }

  get nowIso(): string {
    return new Date(this.nowMs).toISOString();
  }

  /** Starts a coroutine. `yield*` the result to wait for its end. */
  start(coroutine: Coroutine<unknown>): Coroutine {
    const task = { coroutine, wakeMs: this.nowMs };
    this.tasks.push(task);
    return this.join(task);
  }

  /** The same, with its first step taken at once. */
  startNow(coroutine: Coroutine): void {
    coroutine.next();
    this.start(coroutine);
  }

  *together(...coroutines: Coroutine<unknown>[]): Coroutine {
    for (const ending of coroutines.map((coroutine) => this.start(coroutine))) yield* ending;
  }

  /** Runs through the history, and goes on in real time until it is stopped. */
  run(): void {
    const presentMs = this.nowMs + this.historyMs;
    while (this.nextMs() <= presentMs) this.step(this.nextMs());
    this.live = true;
    this.schedule();
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  /** A random whole number in a range. The seed is fixed, so that the demo always opens in the same state. */
  between(low: number, high: number): number {
    this.seed = (this.seed * 48_271) % 2_147_483_647;
    return low + (this.seed % (high - low + 1));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }

  private *join(task: Task): Coroutine {
    while (this.tasks.includes(task)) yield JOIN_POLL_MS;
  }

  private nextMs(): number {
    return Math.min(...this.tasks.map(({ wakeMs }) => wakeMs));
  }

  private step(nowMs: number): void {
    const dueMs = Math.max(nowMs, this.nextMs());
    this.nowMs = nowMs;
    for (const task of this.tasks.filter(({ wakeMs }) => wakeMs <= dueMs)) {
      const next = task.coroutine.next();
      if (next.done) this.tasks = this.tasks.filter((other) => other !== task);
      else task.wakeMs = nowMs + next.value;
    }
  }

  // After a suspension the clock jumps: the missed steps are not run.
  private schedule(): void {
    this.timer = setTimeout(
      () => {
        this.step(Date.now());
        this.schedule();
      },
      Math.max(0, this.nextMs() - Date.now()),
    );
  }
}

/** One session after another, each of which stays for half a minute after its work. */
export function* inTurn(open: () => { work(): Coroutine; remove(): void }): Coroutine {
  for (;;) {
    const session = open();
    yield* session.work();
    yield 30_000;
    session.remove();
  }
}
