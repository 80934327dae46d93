import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { FoundSession } from '../model/files.ts';
import type { Session } from '../model/schema/session.ts';
import type { DetailIndex } from './session/detail-index.ts';
import { type Spending, spendingOf } from './session/period-costs.ts';
import type { SessionFacts } from './session/session-facts.ts';

/** All that is kept of an old session. Its facts are gone, so any change means reading it again. */
export interface ArchivedSession extends Spending {
  found: FoundSession;
  /** Without its events. */
  view: Session;
  detail: DetailIndex;
  /** Its ring of events as compressed JSON, a byte to a character. */
  packedEvents: string;
  eventsLength: number;
  requestIds: string[];
}

const NO_EVENTS = Object.freeze({});

export const withoutEvents = (view: Session): Session => ({ ...view, recent_events: NO_EVENTS });

export const eventsJsonOf = ({ packedEvents }: ArchivedSession): string =>
  inflateRawSync(Buffer.from(packedEvents, 'latin1')).toString();

export const wholeViewOf = (archived: ArchivedSession): Session => ({
  ...archived.view,
  recent_events: JSON.parse(eventsJsonOf(archived)),
});

/** Old sessions, at a few kilobytes each. */
export class Archive {
  readonly sessions = new Map<string, ArchivedSession>();
  private readonly holderByRequest = new Map<string, string>();

  add(facts: SessionFacts, view: Session, detail: DetailIndex): ArchivedSession {
    const { found } = facts;
    const requestIds = facts.conversations.flatMap(({ requests }) => [...requests.keys()]);
    const events = JSON.stringify(view.recent_events);
    // A string, since a Buffer would keep the whole of zlib's 16 KiB chunk alive.
    const packedEvents = deflateRawSync(events, { level: 1 }).toString('latin1');
    for (const request of requestIds) this.holderByRequest.set(request, found.id);
    const archived = {
      found,
      view: withoutEvents(view),
      detail,
      ...spendingOf(facts),
      // A copy, as the conversations are about to give their requests back.
      byMinute: facts.conversations.map(({ spendByMinute }) => new Map(spendByMinute)),
      packedEvents,
      eventsLength: events.length,
      requestIds,
    };
    this.sessions.set(found.id, archived);
    return archived;
  }

  take(id: string): ArchivedSession | undefined {
    const archived = this.sessions.get(id);
    for (const request of archived?.requestIds ?? []) this.holderByRequest.delete(request);
    this.sessions.delete(id);
    return archived;
  }

  /** The session that holds a request, which has to be read again if a copy of that turns up. */
  holderOf(requestId: string): string | undefined {
    return this.holderByRequest.get(requestId);
  }
}
