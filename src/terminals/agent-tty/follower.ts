import type { LogState } from '../../model/schema/screen.ts';
import type { Publish, TerminalFollower } from '../kind.ts';
import type { Renderer } from '../renderers/renderer.ts';
import { Replay } from './replay.ts';
import { ScreenDiffer } from '../screen.ts';
import type { SessionEventSource } from './source.ts';

const FRAME_MS = 14;
const PROGRESS_MS = 100;
/** A frame that is slow to make is followed by a longer pause, so that frames never crowd out the replay. */
const PAUSE_PER_FRAME_COST = 3;

/**
 * Replays an Event Log through a renderer, and publishes what changed. The first change after a quiet spell goes
 * out at once. In a burst every event is still rendered, but frames are skipped.
 */
export class LiveViewFollower implements TerminalFollower {
  private readonly differ = new ScreenDiffer();
  private replay: Replay | null = null;
  /** Where the log ended when the replay began. Screens before that point are history, and are not shown. */
  private historyEnd = 0;
  private log: LogState = { status: 'pending', progress: null, seq: null, flaws: [] };
  private published = '';
  private needsFrame = false;
  private nextFrameAt = 0;
  private woken = false;
  private resume = (): void => {};

  constructor(
    private readonly source: SessionEventSource,
    private readonly renderer: Renderer,
    private readonly publish: Publish,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    const wake = (): void => {
      this.woken = true;
      this.resume();
    };
    signal.addEventListener('abort', wake);
    this.source.watch(wake, signal);
    while (!signal.aborted) {
      this.woken = false;
      const behind = await this.advance();
      const waitMs = await this.publishIfDue();
      // Yield between slices, so that the thread can answer its supervisor's pings.
      if (behind || this.woken) await new Promise(setImmediate);
      else await this.sleep(waitMs);
    }
  }

  /** Reads and renders one slice of the log. Resolves to whether there is more. */
  private async advance(): Promise<boolean> {
    const result = this.source.read();
    if (result.status === 'replaced') {
      this.replay = null;
      return true;
    }
    if (result.status !== 'read') {
      const flaws = result.status === 'unreadable' ? [result.cause] : [];
      this.log = { ...this.log, status: result.status, progress: null, flaws };
      return false;
    }
    const replay = this.replay ?? (await this.begin(result.end));
    const steps = replay.steps(result.entries);
    if (steps.length > 0) {
      await this.renderer.feed(steps);
      this.needsFrame = true;
    }
    const replaying = result.position < this.historyEnd;
    if (!replaying && this.log.status === 'replaying') this.nextFrameAt = 0;
    this.log = {
      status: replaying ? 'replaying' : replay.ended ? 'ended' : 'live',
      progress: replaying ? Math.floor((100 * result.position) / this.historyEnd) / 100 : null,
      seq: replay.seq,
      flaws: replay.flaws,
    };
    return result.position < result.end;
  }

  private async begin(historyEnd: number): Promise<Replay> {
    this.replay = new Replay(this.source.firstSize());
    this.historyEnd = historyEnd;
    this.needsFrame = true;
    await this.renderer.reset(this.replay.firstSize);
    return this.replay;
  }

  /** Publishes any change. If it is too early for the next frame, resolves to the time left instead. */
  private async publishIfDue(): Promise<number | null> {
    const { log } = this;
    const replaying = log.status === 'replaying';
    const draw = this.needsFrame && !replaying;
    const state = JSON.stringify(log);
    if (!draw && state === this.published) return null;
    const startedAt = performance.now();
    if (startedAt < this.nextFrameAt) return this.nextFrameAt - startedAt;
    const patch = draw ? this.differ.next(await this.renderer.snapshot()) : null;
    const costMs = performance.now() - startedAt;
    if (draw) this.needsFrame = false;
    if (!patch && state === this.published) return null;
    this.published = state;
    // An event that draws nothing, such as a key press, must not hold up the echo that follows it.
    if (replaying) this.nextFrameAt = startedAt + PROGRESS_MS;
    else if (patch) this.nextFrameAt = startedAt + Math.max(FRAME_MS, costMs * PAUSE_PER_FRAME_COST);
    await this.publish({ log, patch });
    return null;
  }

  private async sleep(atMostMs: number | null): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.resume = resolve;
      if (atMostMs !== null) timer = setTimeout(resolve, Math.ceil(atMostMs));
    });
    clearTimeout(timer);
  }
}
