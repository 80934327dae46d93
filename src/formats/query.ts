// What a search asks for, and where a text has it. A text has a term if `fold(text).includes(term)`.

export const MAX_QUERY_CHARS = 1000;

/** A word or a phrase, folded. */
export type Term = string;
export type Range = [from: number, to: number];

const NOT_ASCII = /[^\0-\x7f]/;
const WORD_OR_PHRASE = /["“”]([^"“”]*)["“”]?|[^\s"“”]+/g;
/** What folds by itself: white space, plain ASCII, or a character with the marks and jamo that combine with it. */
const PIECE = /\s+|([!-~]+)(?![\p{M}\uff9e\uff9f])|[^][\p{M}\u1160-\u11ff\uff9e\uff9f]*/gu;

/** JavaScript has no case folding. The round trip makes `ss` of ß and ẞ, and `i` of ı and, but for its dot, of İ. */
const foldUnicode = (text: string): string =>
  text
    .normalize('NFKD')
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .replaceAll('i\u0307', 'i')
    .normalize('NFC');

/** One spelling for all cases and Unicode forms, with one space for any run of white space. */
export const fold = (text: string): string =>
  (NOT_ASCII.test(text) ? foldUnicode(text) : text.toLowerCase()).replace(/\s{2,}|[^\S ]/g, ' ');

/** Words, and phrases in double quotes. A quote that is left open runs to the end, as while it is being typed. */
export function parseQuery(query: string): Term[] {
  const terms = Array.from(query.matchAll(WORD_OR_PHRASE), ([word, phrase]) => fold(phrase ?? word).trim());
  return [...new Set(terms)].filter(Boolean);
}

/** Where the terms lie in a text that is not folded: in order, with those that touch or overlap as one. */
export function rangesOf(text: string, terms: Term[]): Range[] {
  let folded = '';
  /** For each code unit of `folded`, the range of the text that it stems from. */
  const starts: number[] = [];
  const ends: number[] = [];
  for (const { 0: piece, 1: ascii, index } of text.matchAll(PIECE)) {
    const foldedPiece = fold(piece);
    folded += foldedPiece;
    for (let at = 0; at < foldedPiece.length; at++) {
      starts.push(ascii ? index + at : index);
      ends.push(ascii ? index + at + 1 : index + piece.length);
    }
  }
  const found: Range[] = [];
  for (const term of terms)
    for (let at = folded.indexOf(term); at >= 0; at = folded.indexOf(term, at + term.length))
      found.push([starts[at] as number, ends[at + term.length - 1] as number]);
  const ranges: Range[] = [];
  for (const range of found.sort((a, b) => a[0] - b[0])) {
    const last = ranges.at(-1);
    if (last && range[0] <= last[1]) last[1] = Math.max(last[1], range[1]);
    else ranges.push(range);
  }
  return ranges;
}
