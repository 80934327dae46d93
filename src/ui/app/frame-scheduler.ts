/**
 * The least time between frames: for a change such as of a session's status, and for any other change of state.
 * A status often comes just after the frame that showed its prompt, and the daemon has already coalesced bursts.
 */
const URGENT_GAP_MS = 2;
const GAP_MS = 200;

/** Decides when to paint: keys at once, changes of state after a gap, clocks when they tick. */
export class FrameScheduler {
  private timer: NodeJS.Timeout | undefined;
  private immediate: NodeJS.Immediate | undefined;
  private dueMs = Infinity;
  private paintedMs = -Infinity;
  private stopped = false;

  /** `paint` returns in how many milliseconds it wants to be called again, for its clocks. */
  constructor(private readonly paint: () => number) {}

  now(): void {
    if (!this.stopped) this.immediate ??= setImmediate(() => this.run());
  }

  soon(urgent = false): void {
    const dueMs = this.paintedMs + (urgent ? URGENT_GAP_MS : GAP_MS);
    if (dueMs <= performance.now()) this.now();
    else if (dueMs < this.dueMs) this.at(dueMs);
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
    clearImmediate(this.immediate);
  }

  private at(dueMs: number): void {
    clearTimeout(this.timer);
    this.dueMs = dueMs;
    if (!this.stopped) this.timer = setTimeout(() => this.now(), Math.ceil(dueMs - performance.now()));
  }

  private run(): void {
    this.immediate = undefined;
    const againMs = this.paint();
    this.paintedMs = performance.now();
    this.at(this.paintedMs + againMs);
  }
}
