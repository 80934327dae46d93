import type { BusLine } from '../bus/bus-log.ts';
import { busNews } from '../bus/bus-events.ts';
import { sameJson } from '../patch.ts';
import type { Event, EventRing } from '../schema/event.ts';
import type { Recent } from './recent.ts';
import { eventsOfRecent, type Scene } from './transcript-events.ts';

/** A file can be found up to a rescan late. What it gained in this much time is still news. */
export const NEWS_WINDOW_MS = 60_000;

/** What has happened in a session since its view was last derived. History is never among it. */
export class News {
  private items: (Recent | BusLine)[] = [];

  constructor(
    /** What happened before this time is history. */
    readonly fromMs: number,
  ) {}

  add(item: Recent | BusLine): void {
    // A result also changes the event of its call.
    const call = 'lane' in item && item.fact.kind === 'result' && item.lane.calls.get(item.fact.id)?.call;
    if (call) this.items.push({ lane: item.lane, fact: call, memo: null });
    this.items.push(item);
  }

  /** `derived` are the events that no single record stands for; they are news if they differ from `before`. */
  take(scene: Scene, derived: Event[], before: EventRing, after: EventRing, nowMs: number): Event[] {
    const told = this.items.flatMap((item) =>
      'lane' in item ? eventsOfRecent(scene, item) : busNews(scene, item),
    );
    const fromMs = Math.max(this.fromMs, nowMs - NEWS_WINDOW_MS);
    const fresh = derived.filter(({ id, ts }) => {
      const ms = Date.parse(ts);
      return ms >= fromMs && ms <= nowMs && Object.hasOwn(after, id) && !sameJson(before[id], after[id]);
    });
    this.clear();
    return [...new Map([...told, ...fresh].map((event) => [event.id, event])).values()];
  }

  clear(): void {
    this.items = [];
  }
}
