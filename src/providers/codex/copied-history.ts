import { amount, type Json } from '../../formats/json.ts';
import { timeOfId } from './thread.ts';

/** The copy is written at once. Where turn ids hold no time, the first turn that begins later than this is its own. */
const COPY_MS = 1000;

/** Tells which lines of a rollout a subagent or a fork has copied from its source, with new timestamps. */
export class CopiedHistory {
  private readonly ownFromOrdinal: number;
  private isCopying: boolean;

  constructor(
    private readonly meta: Json,
    private readonly metaMs: number,
    /** The line that ends the copy may have been skipped. */
    private readonly skipsAhead: boolean,
  ) {
    this.ownFromOrdinal = amount(meta.subagent_history_start_ordinal) ?? 0;
    // A newer client's fork refers to its source's history, and copies nothing.
    this.isCopying =
      typeof meta.forked_from_id === 'string' && !meta.history_base && this.ownFromOrdinal === 0;
  }

  /** Takes every record after the first, in order. */
  holds({ type, ordinal }: Json, payload: Json, ms: number): boolean {
    if (this.ownFromOrdinal > 0 && typeof ordinal === 'number') return ordinal < this.ownFromOrdinal;
    // An older client does not say where the copy ends. A copy of the source's first line may begin it.
    if (type === 'session_meta' && payload.id !== this.meta.id && Math.abs(ms - this.metaMs) < COPY_MS)
      this.isCopying = true;
    else if (this.isCopying && (payload.type === 'task_started' || type === 'turn_context')) {
      const hasTimes = timeOfId(payload.turn_id) !== null && timeOfId(this.meta.id) !== null;
      this.isCopying = hasTimes ? `${payload.turn_id}` < `${this.meta.id}` : ms - this.metaMs < COPY_MS;
    } else if (this.skipsAhead && ms - this.metaMs >= COPY_MS) this.isCopying = false;
    return this.isCopying;
  }
}
