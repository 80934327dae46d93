// How a term may be written in stored JSON, so that a record that cannot have it is passed over unparsed.
import { isAscii } from 'node:buffer';
import { fold, type Term } from '../formats/query.ts';
import type { LineTest } from '../tail/marker.ts';

/** Patterns for bytes that are read as Latin-1. JSON that has the term has one of them. */
export interface Spelling {
  /** Its longest word, letter for letter. */
  word: string;
  /** Characters that stand for several of its letters or a part of one, such as ß or an accent, or for ASCII. */
  unusual: string[];
  /** The four digits with which any of all these characters would be escaped. */
  escapes: string[];
}

/** JSON escapes these, or a parser puts them between parts that are stored apart, as in a path or `#482`. */
const BREAK = /[\s\p{Cc}"'\\/#]/u;
/** More of a word would select no better. */
const MAX_LETTERS = 24;
/** Every record has words such as `type` and `content` in its keys. */
const NOT_IN_KEY = String.raw`(?!\w{0,40}":(?<="\w{1,80}":))`;
const MARK = /\p{M}/u;
const ESCAPE = /\\u/;
const DOT_ABOVE = '\u0307';
const MAY_CHANGE = /[\p{Changes_When_NFKC_Casefolded}\p{Changes_When_Casemapped}]/gu;
/** Unicode's letters and symbols, without the large blocks of Han and Hangul, which folding leaves alone. */
const BLOCKS = [
  [0x80, 0x3400],
  [0xa000, 0xac00],
  [0xf900, 0x20000],
  [0x2f800, 0x30000],
] as const;

let foldings: [character: string, folded: string[]][] | undefined;

function findFoldings(): [string, string[]][] {
  const characters: string[] = [];
  for (const [from, to] of BLOCKS)
    for (let code = from; code < to; code++) characters.push(String.fromCodePoint(code));
  return (characters.join('').match(MAY_CHANGE) ?? []).map((each) => [each, [...fold(each)]]);
}

const hex = (code: number, digits: number): string => code.toString(16).padStart(digits, '0');
const bytesOf = (text: string): string =>
  Array.from(Buffer.from(text), (byte) => `\\x${hex(byte, 2)}`).join('');
/** Of a surrogate pair, the second half says more. */
const escapeOf = (character: string): string => hex(character.charCodeAt(character.length - 1), 4);

export function spellingOf(term: Term): Spelling {
  const [longest = ''] = term.split(BREAK).sort((a, b) => b.length - a.length);
  const letters = [...longest].slice(0, MAX_LETTERS);
  const forms = new Map(letters.map((letter) => [letter, [letter]]));
  // What follows a letter when it is written in parts.
  const marks = new Set(
    letters.flatMap((letter) => [...letter.normalize('NFD')].filter((part, at) => at > 0 || MARK.test(part))),
  );
  if (forms.has('i')) marks.add(DOT_ABOVE);
  const unusual = [...marks];
  for (const [character, folded] of (foldings ??= findFoldings())) {
    const [first = ''] = folded;
    if (!folded.some((part) => forms.has(part) || marks.has(part))) continue;
    if (folded.length > 1 || first < '\x80' || marks.has(first) || MARK.test(character))
      unusual.push(character);
    else forms.get(first)?.push(character);
  }
  const capitals = letters.flatMap((letter) => (/[a-z]/.test(letter) ? letter.toUpperCase() : []));
  const patternOf = (letter: string): string => `(?:${forms.get(letter)?.map(bytesOf).join('|')})`;
  return {
    word: letters.length > 0 ? letters.map(patternOf).join('') + NOT_IN_KEY : '',
    unusual: unusual.map(bytesOf),
    escapes: [...[...forms.values()].flat(), ...capitals, ...unusual].map(escapeOf),
  };
}

const anyOf = (patterns: string[]): string =>
  patterns.length > 0 ? [...new Set(patterns)].join('|') : '(?!)';

/** Passes all JSON that has one of the terms in a string, and little else. As one pattern, it would take five times as long. */
export function filterOf(spellings: Spelling[]): LineTest {
  const words = new RegExp(anyOf(spellings.map(({ word }) => word)), 'i');
  const escapes = new RegExp(`\\\\u(?:${anyOf(spellings.flatMap((each) => each.escapes))})`, 'i');
  const unusual = new RegExp(anyOf(spellings.flatMap((each) => each.unusual)));
  return (bytes, start, stop) => {
    const text = bytes.toString('latin1', start, stop);
    return (
      words.test(text) ||
      (ESCAPE.test(text) && escapes.test(text)) ||
      (!isAscii(bytes.subarray(start, stop)) && unusual.test(text))
    );
  };
}
