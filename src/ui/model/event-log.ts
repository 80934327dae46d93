import jsonPatch from 'fast-json-patch';
import type { Swap } from '../../protocol/replica.ts';
import { compareEvents } from '../../model/events.ts';
import type { Event, EventRing } from '../../model/schema/event.ts';
import type { HarnessState } from '../../model/schema/harness.ts';

export const eventKey = (event: Event): string => `${event.session}/${event.id}`;

/** The index of the first event that is not older than `ts`. */
function indexOfTime(events: Event[], ts: string): number {
  let [low, high] = [0, events.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((events[middle] as Event).ts < ts) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One event of a session, which is always patched whole. */
const EVENT_PATH = /^\/sessions\/[^/]+\/recent_events\/[^/]+$/;
/** Any other patch of events: of those that have no session, or of a session's whole ring. */
const RING_PATH = /^\/(?:recent_events|sessions\/([^/]+)(?:$|\/recent_events))/;

/** All sessions' `recent_events` in one list, oldest first. Only what a delta has patched is sorted again. */
export class EventLog {
  private merged: Event[] = [];
  private swaps: Swap[] = [];
  /** The sessions whose rings have to be read again, with null for the events of no session. Without a set, all do. */
  private stale: Set<string | null> | null = null;

  /** The events of old sessions, which the state lacks, as far as they have been fetched. */
  private readonly fetched = new Map<string, EventRing>();

  setFetched(session: string, ring: EventRing | null): void {
    if (ring) this.fetched.set(session, ring);
    else this.fetched.delete(session);
    this.stale?.add(session);
  }

  markPatched(paths: string[] | null, swaps: Swap[] = []): void {
    if (!paths || paths.includes('/sessions')) this.stale = null;
    paths?.forEach((path, index) => {
      if (EVENT_PATH.test(path)) return void this.swaps.push(swaps[index] as Swap);
      const match = RING_PATH.exec(path);
      if (match) this.stale?.add(match[1] === undefined ? null : jsonPatch.unescapePathComponent(match[1]));
    });
  }

  /** The same array for as long as no event changes. */
  events(state: HarnessState): Event[] {
    if (this.stale?.size === 0 && this.swaps.length === 0) return this.merged;
    const { swaps, stale } = this;
    [this.swaps, this.stale] = [[], new Set()];
    const gone = new Set(swaps.map(({ removed }) => removed));
    const isKept = (event: Event | undefined): event is Event =>
      event !== undefined &&
      stale !== null &&
      !gone.has(event) &&
      !(stale.size > 0 && stale.has(event.session));
    const reread = [...(stale ?? [null, ...Object.keys(state.sessions)])].flatMap((id) =>
      Object.values(this.ringOf(id, state)),
    );
    const added = swaps
      .map(({ value }) => value as Event | undefined)
      .filter(isKept)
      .concat(reread)
      .sort(compareEvents);
    const kept = this.merged.filter(isKept);
    const later = added[0] ? kept.splice(indexOfTime(kept, added[0].ts)) : [];
    return (this.merged = kept.concat(later.concat(added).sort(compareEvents)));
  }

  private ringOf(session: string | null, state: HarnessState): EventRing {
    if (session === null) return state.recent_events;
    return this.fetched.get(session) ?? state.sessions[session]?.recent_events ?? {};
  }
}
