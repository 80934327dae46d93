import { randomUUID } from 'node:crypto';
import { setTimeout as pause } from 'node:timers/promises';
import type { Remote } from 'comlink';
import type { Broadcaster, SerializedChange } from '../../protocol/server.ts';
import { MAX_FRAME_CHARS, PROTOCOL_VERSION } from '../../protocol/wire.ts';
import { compareEvents } from '../../model/events.ts';
import type { Change, Filter, StateStore } from '../../state/store.ts';
import type { Patch } from '../../model/patch.ts';

/** The rest after a flush is what coalesces a burst. It doubles from the least for as long as the burst lasts. */
const MIN_REST_MS = 4;
const BURST_REST_MS = 12;
/** Flushes that keep being costly earn a longer rest, of this many times their cost. */
const REST_FACTOR = 5;
const MAX_REST_MS = 80;

const line = (frame: object): string => `${JSON.stringify(frame)}\n`;

/** Serialises each change once, and passes it to the socket server in order with the snapshots. */
export class DeltaPublisher {
  private readonly epoch = randomUUID().slice(0, 8);
  private seq = 0;
  private wanted = false;
  private resting = false;

  constructor(
    private readonly store: StateStore,
    private readonly broadcaster: Remote<Broadcaster>,
    private readonly onFlush: (changes: Change[]) => void,
  ) {}

  /** The first change after a quiet spell goes out at once. */
  changed(): void {
    this.wanted = true;
    if (this.resting) return;
    this.resting = true;
    setImmediate(() => void this.flushWhileWanted());
  }

  private async flushWhileWanted(): Promise<void> {
    let lastCostMs = 0;
    let restMs = MIN_REST_MS;
    while (this.wanted) {
      const startMs = performance.now();
      const sent = this.flush();
      const costMs = performance.now() - startMs;
      const earnedMs = Math.min(MAX_REST_MS, REST_FACTOR * Math.min(costMs, lastCostMs));
      lastCostMs = costMs;
      await Promise.all([sent, pause(Math.max(restMs, earnedMs))]);
      restMs = Math.min(BURST_REST_MS, 2 * restMs);
    }
    this.resting = false;
  }

  /** Resolves once the server has passed on every change so far. */
  flush(): Promise<void> {
    this.wanted = false;
    const changes = this.store.takeChanges();
    this.onFlush(changes);
    return this.broadcaster.broadcast(changes.map((change) => this.serialize(change)));
  }

  snapshot(filter: Filter): void {
    void this.flush();
    this.store.servesWhole ||= !filter.brief;
    const head = { type: 'snapshot', version: PROTOCOL_VERSION, epoch: this.epoch, seq: this.seq };
    // The rest of the limit is for what belongs to no session.
    const state = this.store.stateJson(filter, MAX_FRAME_CHARS - 2 ** 24);
    void this.broadcaster.snapshot(
      filter,
      state && `${JSON.stringify(head).slice(0, -1)},"state":${state}}\n`,
    );
  }

  private serialize({ patches, briefPatches, liveEvents, ...scopes }: Change): SerializedChange {
    const linesOf = (all: Patch[], firstSeq: number): string =>
      all
        .map((patch, index) => line({ type: 'delta', seq: Math.min(firstSeq + index, this.seq), ...patch }))
        .join('');
    // A client gets one list or the other, so they can share their numbers. A longer brief list repeats its last.
    const firstSeq = this.seq + 1;
    this.seq += this.store.servesWhole ? patches.length : (briefPatches ?? patches).length;
    return {
      ...scopes,
      deltas: linesOf(patches, firstSeq),
      briefDeltas: briefPatches && linesOf(briefPatches, firstSeq),
      events: liveEvents
        .sort(compareEvents)
        .map((event) => line({ type: 'event', event }))
        .join(''),
      eventCount: liveEvents.length,
    };
  }
}
