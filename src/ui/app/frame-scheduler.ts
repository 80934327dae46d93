/** Frames for changes of state are spaced so that they take at most this share of a core. */
const CPU_SHARE = 0.025;
/** The first frames are slow because their code has never run, which says nothing of the next. */
const COLD_FRAMES = 8;
const MIN_GAP_MS = 16;
const MAX_GAP_MS = 330;

/** Decides when to paint: keys at once, changes of state as often as is cheap, clocks when they tick. */
export class FrameScheduler {
  private timer: NodeJS.Timeout | undefined;
  private immediate: NodeJS.Immediate | undefined;
  private dueMs = Infinity;
  private paintedMs = 0;
  private restUntilMs = 0;
  private meanCostMs = 0;
  private frames = 0;
  private stopped = false;

  /** `paint` returns in how many milliseconds it wants to be called again, for its clocks. */
  constructor(private readonly paint: () => number) {}

  /** Whether a frame will be painted in this turn of the event loop. */
  get imminent(): boolean {
    return this.immediate !== undefined;
  }

  now(): void {
    if (!this.stopped) this.immediate ??= setImmediate(() => this.run());
  }

  /** An urgent change, such as of a session's status, waits only for the least gap between frames. */
  soon(urgent = false): void {
    if (urgent) this.restUntilMs = Math.min(this.restUntilMs, this.paintedMs + MIN_GAP_MS);
    const waitMs = this.restUntilMs - performance.now();
    if (waitMs <= 0) this.now();
    else if (this.restUntilMs < this.dueMs) this.after(waitMs);
  }

  stop(): void {
    this.stopped = true;
    this.cancel();
  }

  private cancel(): void {
    clearTimeout(this.timer);
    clearImmediate(this.immediate);
    this.immediate = undefined;
  }

  private after(waitMs: number): void {
    clearTimeout(this.timer);
    this.dueMs = performance.now() + waitMs - 1;
    if (!this.stopped) this.timer = setTimeout(() => this.run(), waitMs);
  }

  private run(): void {
    this.cancel();
    const startMs = performance.now();
    const againMs = this.paint();
    const endMs = performance.now();
    this.paintedMs = endMs;
    if (++this.frames > COLD_FRAMES) this.meanCostMs += (endMs - startMs - this.meanCostMs) / 4;
    this.restUntilMs = endMs + Math.min(MAX_GAP_MS, Math.max(MIN_GAP_MS, this.meanCostMs / CPU_SHARE));
    this.after(againMs);
  }
}
