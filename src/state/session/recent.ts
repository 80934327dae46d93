import type { CallFact, NoteFact, NoticeFact, RequestFact, ResultFact } from '../facts.ts';
import { compareText } from '../files.ts';
import type { Event } from '../schema/event.ts';
import type { Lane } from './lane.ts';

/** Enough to fill a ring of events, although repeated lines and plain results give none. */
const MAX_RECENT_FACTS = 800;

export interface Recent {
  lane: Lane;
  fact: RequestFact | CallFact | ResultFact | NoticeFact | NoteFact;
  /** The events last made of this fact, and what they depended on. */
  memo: { revision: number; basis: unknown; project: string | null; events: Event[] } | null;
}

const compare = (a: Recent, b: Recent): number =>
  a.fact.ms - b.fact.ms || a.fact.offset - b.fact.offset || compareText(a.lane.file.path, b.lane.file.path);

/** Keeps the newest facts by their place in the files. As none is ever taken out, arrival order cannot matter. */
export function keepRecent(recents: Recent[], item: Recent): void {
  let [low, high] = [0, recents.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compare(recents[middle] as Recent, item) <= 0) low = middle + 1;
    else high = middle;
  }
  if (low === 0 && recents.length >= MAX_RECENT_FACTS) return;
  recents.splice(low, 0, item);
  if (recents.length > MAX_RECENT_FACTS) recents.shift();
}
