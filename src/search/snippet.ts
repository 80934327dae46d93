import { fold, type Range, rangesOf, type Term } from '../formats/query.ts';
import type { Match } from '../model/schema/sessions-report.ts';

const SNIPPET_CHARS = 120;
const LEAD_CHARS = 24;
/** `rangesOf` is slow, so a long text is first narrowed down to two such steps. No term is as long as one. */
const STEP_CHARS = 4096;

export interface Snippet extends Pick<Match, 'snippet' | 'ranges'> {
  /** The terms that it shows. */
  terms: Term[];
}

/** The first place of any of the terms. */
function firstRange(text: string, terms: Term[]): Range | null {
  for (let from = 0; from < text.length; from += STEP_CHARS) {
    const window = text.slice(from, from + 2 * STEP_CHARS);
    const folded = fold(window);
    const [range] = terms.some((term) => folded.includes(term)) ? rangesOf(window, terms) : [];
    if (range) return [from + range[0], from + range[1]];
  }
  return null;
}

/** Widens a range to a snippet's length. It ends at white space if some is near, and never inside a surrogate pair. */
function around(text: string, [start, end]: Range): Range {
  let from = Math.max(0, start - LEAD_CHARS);
  let to = Math.min(text.length, Math.max(end, from + SNIPPET_CHARS));
  if (from > 0) from += /^\S*\s|^[\udc00-\udfff]/.exec(text.slice(from, start))?.[0].length ?? 0;
  if (to < text.length) to -= /\s\S{0,16}$|[\ud800-\udbff]$/.exec(text.slice(end, to))?.[0].length ?? 0;
  return [from, to];
}

/**
 * One line of a text that is already masked, around the first of the `wanted` terms, with `all` terms marked.
 * `lineBreak` takes the place of each line's end.
 */
export function snippetOf(masked: string, wanted: Term[], all: Term[], lineBreak: string): Snippet | null {
  const text = masked.trim().replace(/\s{2,}/g, (run) => (run.includes('\n') ? '\n' : ' '));
  const first = firstRange(text, wanted);
  if (!first) return null;
  const [from, to] = around(text, [first[0], Math.min(first[1], first[0] + STEP_CHARS)]);
  const shown = `${from > 0 ? '…' : ''}${text.slice(from, to)}${to < text.length ? '…' : ''}`;
  const oneLine = (part: string): string => part.replaceAll('\n', lineBreak);
  const placeOf = (at: number): number => oneLine(shown.slice(0, at)).length;
  const folded = fold(shown);
  return {
    snippet: oneLine(shown),
    ranges: rangesOf(shown, all).map(([start, end]) => [placeOf(start), placeOf(end)]),
    terms: all.filter((term) => folded.includes(term)),
  };
}
