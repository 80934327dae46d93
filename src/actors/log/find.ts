// Finds the nearest entry that has some words. Of a log, it parses only the stretches whose bytes have one of them.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { parseQuery, type Term } from '../../formats/query.ts';
import { filterOf, spellingOf } from '../../search/spelling.ts';
import type { LineTest } from '../../tail/marker.ts';
import { cursorAt, offsetOf, START } from './cursor.ts';
import { type Draft, draftsIn, type Part } from './drafts.ts';
import { hasTerms } from './entry.ts';

const STRETCH_BYTES = 2 * 2 ** 20;
/** A failure's cause is in its result, which may lie this far past its call. */
const RESULT_BYTES = 256 * 1024;

interface Search {
  terms: Term[];
  /** It goes forwards from this place, or else backwards from `before`. */
  from: string | undefined;
  before: string;
  signal: AbortSignal;
}

/** The offsets at which a part's stretches start. One that cannot be sifted is a single stretch. */
const startsOf = ({ transcript: { end, hasLine } }: Part): number[] =>
  hasLine && end
    ? Array.from({ length: Math.ceil(end / STRETCH_BYTES) }, (_, at) => at * STRETCH_BYTES)
    : [0];

async function findInPart(part: Part, search: Search, mayHaveTerms: LineTest): Promise<Draft | undefined> {
  const { terms, from: first = START, before, signal } = search;
  const isForwards = search.from !== undefined;
  const starts = startsOf(part);
  const stretches = starts.map((start, at) => ({
    from: cursorAt(part.number, start),
    to: cursorAt(part.number, starts[at + 1] ?? Infinity),
  }));
  for (const stretch of isForwards ? stretches : stretches.reverse()) {
    const from = stretch.from > first ? stretch.from : first;
    const to = isForwards || stretch.to < before ? stretch.to : before;
    if (from >= to) continue;
    await nextTurn();
    signal.throwIfAborted();
    if (part.transcript.hasLine?.(offsetOf(from), offsetOf(to) + RESULT_BYTES, mayHaveTerms) === false)
      continue;
    let found: Draft | undefined;
    for await (const batch of draftsIn(part, from, to)) {
      signal.throwIfAborted();
      found = batch[isForwards ? 'find' : 'findLast']((draft) => hasTerms(draft, terms)) ?? found;
      if (found && isForwards) break;
    }
    if (found) return found;
  }
  return undefined;
}

/** The cursor of the entry. */
export async function find(
  parts: Part[],
  query: string,
  where: Omit<Search, 'terms'>,
): Promise<string | null> {
  const search = { ...where, terms: parseQuery(query) };
  const [longest] = search.terms.toSorted((a, b) => b.length - a.length);
  if (longest === undefined) return null;
  const mayHaveTerms = filterOf([spellingOf(longest)]);
  for (const part of search.from === undefined ? parts.toReversed() : parts) {
    const found = await findInPart(part, search, mayHaveTerms);
    if (found) return found.cursor;
  }
  return null;
}
