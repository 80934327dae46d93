import jsonPatch from 'fast-json-patch';
import { compareEvents } from '../../model/events.ts';
import type { Event, EventRing } from '../../model/schema/event.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import type { Replica } from '../../protocol/replica.ts';
import { newestFirst } from './agents.ts';
import type { SessionEntry } from './view.ts';

/** Of the sessions that a list asks for, only this many of the latest. */
const MAX_WANTED = 50;
/** More than the lists of one screen can want together. */
const MAX_KEPT = 3 * MAX_WANTED;
/** A patch that can change events. It captures their session, if it names one. */
const EVENTS_PATH = /^\/(?:recent_events|sessions$|sessions\/([^/]+)(?:$|\/recent_events))/;

export const eventKey = (event: Event): string => `${event.session}/${event.id}`;

const lacksEvents = ({ session }: SessionEntry): boolean =>
  session.status === 'ended' && Object.keys(session.recent_events).length === 0;

/** All sessions' events in one list. The viewer's state lacks those of old sessions, which are fetched when looked at. */
export class EventLog {
  private sorted: Event[] | null = null;
  /** By session, the most recently wanted last. Null until the answer has come. */
  private readonly fetched = new Map<string, EventRing | null>();
  private fetching: Promise<void> = Promise.resolve();

  constructor(
    private readonly replica: Replica,
    private readonly onFetched: () => void,
  ) {
    replica.on('change', (paths) => this.forgetPatched(paths));
  }

  /** Oldest first. The same array for as long as no event changes. */
  events({ recent_events, sessions }: HarnessState): Event[] {
    this.sorted ??= Object.entries(sessions)
      .flatMap(([id, session]) => Object.values(this.fetched.get(id) ?? session.recent_events))
      .concat(Object.values(recent_events))
      .sort(compareEvents);
    return this.sorted;
  }

  readonly want = (sessions: SessionEntry[]): void => {
    const latest = sessions
      .filter(lacksEvents)
      .sort((a, b) => newestFirst(a.session.last_record_at, b.session.last_record_at))
      .slice(0, MAX_WANTED);
    for (const { id } of latest) {
      const ring = this.fetched.get(id) ?? null;
      if (!this.fetched.delete(id)) this.fetching = this.fetching.then(() => this.fetch(id));
      this.fetched.set(id, ring);
    }
    for (const id of [...this.fetched.keys()].slice(0, -MAX_KEPT)) {
      this.fetched.delete(id);
      this.sorted = null;
    }
  };

  private async fetch(session: string): Promise<void> {
    if (!this.fetched.has(session)) return;
    // After a lost connection comes a new snapshot, and everything is asked for again.
    const ring = await this.replica.connection?.request({ op: 'events', session }).catch(() => null);
    if (!ring || !this.fetched.has(session)) return;
    this.fetched.set(session, ring);
    this.sorted = null;
    this.onFetched();
  }

  private forgetPatched(paths: string[] | null): void {
    const patches = paths?.map((path) => EVENTS_PATH.exec(path)).filter((match) => match !== null);
    if (patches?.length === 0) return;
    this.sorted = null;
    if (!patches) return this.fetched.clear();
    for (const [, id] of patches) if (id) this.fetched.delete(jsonPatch.unescapePathComponent(id));
  }
}
