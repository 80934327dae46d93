import type { BusLine } from '../bus/bus-log.ts';
import { liveBusEvents } from '../bus/bus-events.ts';
import { sameJson } from '../../model/patch.ts';
import type { Event, EventRing } from '../../model/schema/event.ts';
import type { SessionContext } from './context.ts';
import type { RecentFact } from './recent.ts';
import { eventsOfRecent } from './transcript-events.ts';

/** A file can be found up to a rescan late. What it gained in this much time still counts as live. */
export const LIVE_WINDOW_MS = 60_000;

/** A result gives its call an outcome, and a result that is read first has no events until its call is. */
function otherHalfEvents(context: SessionContext, { conversation, fact }: RecentFact): Event[] {
  if (fact.kind !== 'call' && fact.kind !== 'result') return [];
  const pair = conversation.calls.get(fact.id);
  const other = pair?.[fact.kind] === fact && pair[fact.kind === 'call' ? 'result' : 'call'];
  const events = other ? eventsOfRecent(context, { conversation, fact: other, memo: null }) : [];
  return events.filter(({ type }) => type !== 'agent_spawn');
}

const MAX_ANNOUNCED_LINES = 1000;

/** A rotation has a session's bus logs read again, often twice, and the lines' times cannot tell which are new. */
export class AnnouncedLines {
  private readonly keys = new Set<string>();

  /** Notes a line, and returns false if it is among the newest that were noted before. */
  add(session: string, { fact }: BusLine): boolean {
    const key = `${session} ${fact.id}`;
    if (this.keys.has(key)) return false;
    this.keys.add(key);
    const [oldest = key] = this.keys;
    if (this.keys.size > MAX_ANNOUNCED_LINES) this.keys.delete(oldest);
    return true;
  }
}

/** What has happened in a session since its view was last derived. History is never among it. */
export class LiveEvents {
  private items: (RecentFact | BusLine)[] = [];
  private derived: Event[] = [];

  constructor(
    /** What happened before this time is history. */
    readonly fromMs: number,
    private readonly announced: AnnouncedLines,
  ) {}

  add(item: RecentFact | BusLine): void {
    this.items.push(item);
  }

  /**
   * `derived` are the events that no single record stands for: they are announced when they come or change.
   * `shown` is the ring as viewers have it.
   */
  take(context: SessionContext, derived: Event[], shown: EventRing, nowMs: number): Event[] {
    const { bus } = context;
    const ofRecords = this.items.flatMap((item) => {
      if ('conversation' in item)
        return [...otherHalfEvents(context, item), ...eventsOfRecent(context, item)];
      return bus && this.announced.add(bus.session, item) ? liveBusEvents(bus, item) : [];
    });
    const known = new Map(this.derived.map((event) => [event.id, event]));
    const fresh = derived.filter((event) => {
      const before = known.get(event.id) ?? shown[event.id];
      // A more exact time alone is not announced.
      if (before === event || sameJson({ ...before, ts: event.ts }, event)) return false;
      const ms = Date.parse(event.ts);
      return ms >= this.fromMs && ms <= nowMs;
    });
    this.skip(derived);
    return [...new Map([...ofRecords, ...fresh].map((event) => [event.id, event])).values()];
  }

  /** Lets all that has happened so far become history. */
  skip(derived: Event[]): void {
    this.items = [];
    this.derived = derived;
  }
}
