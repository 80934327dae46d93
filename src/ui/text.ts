import stringWidth from 'string-width';
import { plainText } from '../formats/text.ts';

const ASCII = /^[\x20-\x7e]*$/;
/** Joiners, variation selectors and skin tones: terminals disagree on the width of what they make. */
const JOINERS = /\u200d|[\ufe00-\ufe0f]|\u20e3|[\u{1f3fb}-\u{1f3ff}]|[\u{e0020}-\u{e007f}]/gu;
const LONE_SURROGATES = /\p{Surrogate}/gu;

/** Each code point's width plus one, filled in as it is met. */
const knownWidths = new Uint8Array(0x110000);

function cellsOf(codePoint: number): number {
  if (codePoint < 0x7f) return 1;
  knownWidths[codePoint] ||= 1 + stringWidth(String.fromCodePoint(codePoint));
  return (knownWidths[codePoint] ?? 1) - 1;
}

export const isAscii = (text: string): boolean => ASCII.test(text);

/** Text that is safe to print, and whose width is the sum of its characters' widths. */
export const label = (text: string): string =>
  isAscii(text) ? text : plainText(text).replace(JOINERS, '').replace(LONE_SURROGATES, '\ufffd');

/** The width of a label, in cells. */
export function widthOf(text: string): number {
  if (isAscii(text)) return text.length;
  let cells = 0;
  for (const character of text) cells += cellsOf(character.codePointAt(0) ?? 0);
  return cells;
}

/** The longest start of a label that fits. */
export function headOf(text: string, cells: number): string {
  let used = 0;
  let end = 0;
  for (const character of text) {
    used += cellsOf(character.codePointAt(0) ?? 0);
    if (used > cells) break;
    end += character.length;
  }
  return text.slice(0, end);
}

/** A label cut to fit, with an ellipsis where it was cut. */
export const clip = (text: string, cells: number): string =>
  widthOf(text) <= cells ? text : cells < 1 ? '' : `${headOf(text, cells - 1)}…`;

/** Breaks text into lines at spaces, and inside a word only if it is longer than a line. */
export function wrap(text: string, cells: number): string[] {
  const lines: string[] = [];
  let rest = label(text);
  while (widthOf(rest) > Math.max(2, cells)) {
    const head = headOf(rest, Math.max(2, cells));
    const space = rest[head.length] === ' ' ? head.length : head.lastIndexOf(' ');
    const end = space > head.length / 3 ? space : head.length;
    lines.push(rest.slice(0, end));
    rest = rest.slice(end).trimStart();
  }
  return [...lines, rest];
}
