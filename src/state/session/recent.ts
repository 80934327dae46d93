import { insertNewest } from '../../model/collections.ts';
import type { CallFact, Fact, EventFact, TaskEndFact, RequestFact, ResultFact } from '../../model/facts.ts';
import { compareText } from '../../model/files.ts';
import type { Event } from '../../model/schema/event.ts';
import type { Conversation } from './conversation.ts';

/** Enough to fill a ring of events, although repeated lines and plain results give none. */
const MAX_RECENT_FACTS = 800;

export interface RecentFact {
  conversation: Conversation;
  fact: RequestFact | CallFact | ResultFact | TaskEndFact | EventFact;
  /** The events last made of this fact, and what they depended on. */
  memo: {
    revision: number;
    basis: unknown;
    project: string | null;
    state: string | undefined;
    events: Event[];
  } | null;
}

const EVENTFUL = new Set<Fact['kind']>(['request', 'call', 'result', 'task_end', 'event']);

export const isEventful = (fact: Fact): fact is RecentFact['fact'] =>
  EVENTFUL.has(fact.kind) && !(fact.kind === 'request' && fact.copiedFrom);

const compare = (a: RecentFact, b: RecentFact): number =>
  a.fact.ms - b.fact.ms ||
  a.fact.offset - b.fact.offset ||
  compareText(a.conversation.file.path, b.conversation.file.path);

export const keepRecent = (recents: RecentFact[], item: RecentFact, nowMs: number): void =>
  insertNewest(recents, item, compare, MAX_RECENT_FACTS, nowMs);
