// Finds the drafts of one page, reading little more than that page.
import { compareText } from '../../model/files.ts';
import { cursorAt, END, offsetOf, START, transcriptOf } from './cursor.ts';
import { type Draft, draftsIn, type Part } from './drafts.ts';
import { charsOf } from './entry.ts';

const FIRST_WINDOW = 128 * 1024;
const MAX_WINDOW = 2 * 2 ** 20;
/** Having gone back this far, a page that has any entry is sent as it is. */
const FAR_BACK = 512 * 1024;
const MAX_PAGE_CHARS = 500_000;

/** Drafts in order, and the place from which there may be more in the direction of reading. */
export interface Stretch {
  drafts: Draft[];
  next: string | null;
}

/** How many of these, from the first, make a page. */
function pageLength(drafts: Draft[], limit: number): number {
  let chars = 0;
  const over = drafts.findIndex((draft, at) => at >= limit || (chars += charsOf(draft)) > MAX_PAGE_CHARS);
  return over < 0 ? drafts.length : over;
}

export async function readFrom(parts: Part[], from: string, limit: number): Promise<Stretch> {
  let drafts: Draft[] = [];
  for (const part of parts.slice(transcriptOf(from))) {
    for await (const batch of draftsIn(part, from, END)) {
      drafts = drafts.concat(batch);
      const length = pageLength(drafts, limit);
      const next = drafts[length];
      if (next) return { drafts: drafts.slice(0, length), next: next.cursor };
    }
  }
  return { drafts, next: null };
}

/** The newest drafts in [from, to): one more than the limit, which tells that there are more. */
async function newestIn(part: Part, from: string, to: string, limit: number): Promise<Draft[]> {
  let drafts: Draft[] = [];
  for await (const batch of draftsIn(part, from, to)) drafts = drafts.concat(batch).slice(-limit - 1);
  return drafts;
}

/** Goes back in windows, each of which is read forwards. */
export async function readBefore(parts: Part[], before: string, limit: number): Promise<Stretch> {
  let drafts: Draft[] = [];
  let distance = 0;
  for (const part of parts.slice(0, transcriptOf(before) + 1).reverse()) {
    const { end } = part.transcript;
    let to = [before, cursorAt(part.number, end ?? Infinity)].sort(compareText)[0] as string;
    for (let offset = offsetOf(to); to > cursorAt(part.number, 0);) {
      // As far again as the entries so far suggest, since each window costs a run-up.
      const needed = (distance * (limit + 1 - drafts.length)) / Math.max(1, drafts.length);
      const room = drafts.length > 0 ? Math.max(1, FAR_BACK - distance) : MAX_WINDOW;
      const window = Math.min(room, FIRST_WINDOW + Math.ceil(needed));
      offset = end === null ? 0 : Math.max(0, offset - window);
      distance += window;
      const from = cursorAt(part.number, offset);
      drafts = (await newestIn(part, from, to, limit)).concat(drafts);
      const page = drafts.slice(drafts.length - pageLength(drafts.toReversed(), limit));
      if (page.length < drafts.length) return { drafts: page, next: page[0]?.cursor ?? before };
      if (from > START && page.length > 0 && distance >= FAR_BACK) return { drafts, next: from };
      to = from;
    }
  }
  return { drafts, next: null };
}
