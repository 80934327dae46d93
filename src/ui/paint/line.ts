import { headOf, isAscii, label, widthOf, wrap } from '../text.ts';
import type { Colour, Style } from './theme.ts';

/** A run of text in one style. The painter trusts `width`, and puts the next span that many cells on. */
export interface Span {
  text: string;
  width: number;
  style?: Style;
}

export type Line = Span[];

/** What a line is put together from. Parts that are missing are left out. */
export type Part = Span | string | null | false | undefined | Part[];

export function span(text: string, style?: Style): Span {
  if (isAscii(text)) return { text, width: text.length, style };
  const safe = label(text);
  return { text: safe, width: widthOf(safe), style };
}

export const blank = (width: number, style?: Style): Span => repeat(' ', width, style);

/** A one-cell character, `width` times over. */
export const repeat = (character: string, cells: number, style?: Style): Span => {
  const width = Math.max(0, cells);
  return { text: character.repeat(width), width, style };
};

function gather(part: Part, spans: Line): Line {
  if (Array.isArray(part)) for (const inner of part) gather(inner, spans);
  else if (part) spans.push(typeof part === 'string' ? span(part) : part);
  return spans;
}

export const line = (...parts: Part[]): Line => gather(parts, []);

export const lineWidth = (spans: Line): number => spans.reduce((sum, { width }) => sum + width, 0);

export const lineText = (spans: Line): string => spans.map(({ text }) => text).join('');

const isPresent = (part: Part): boolean => (Array.isArray(part) ? part.length > 0 : Boolean(part));

export const joined = (parts: Part[], separator: Part): Line =>
  line(parts.filter(isPresent).map((part, index) => [index > 0 && separator, part]));

/** The first `width` cells of a line. */
export function crop(spans: Line, width: number): Line {
  const kept: Line = [];
  let room = width;
  for (const item of spans) {
    if (item.width > room) {
      const text = headOf(item.text, room);
      return [...kept, { text, width: widthOf(text), style: item.style }];
    }
    kept.push(item);
    room -= item.width;
  }
  return kept;
}

/** A line no wider than `width`, with an ellipsis where it was cut. */
export function shorten(part: Part, width: number): Line {
  const spans = line(part);
  if (lineWidth(spans) <= width) return spans;
  const kept = crop(spans, width - 1);
  return width < 1 ? [] : [...kept, span('…', kept.at(-1)?.style)];
}

/** A line of exactly `width` cells. */
export function fit(part: Part, width: number, align: 'left' | 'right' = 'left'): Line {
  const spans = shorten(part, width);
  const fill = blank(width - lineWidth(spans));
  return align === 'left' ? [...spans, fill] : [fill, ...spans];
}

/** One part at each end of a line. The left one gives way. */
export function spread(left: Part, right: Part, width: number): Line {
  const end = shorten(right, width);
  const room = width - lineWidth(end);
  return end.length === 0 ? fit(left, width) : line(fit(left, room - 1), room > 0 && ' ', end);
}

/** Puts a background under the spans that have none. */
export const tint = (spans: Line, bg: Colour): Line =>
  spans.map(({ text, width, style }) => ({ text, width, style: { ...style, bg: style?.bg ?? bg } }));

export const paragraph = (text: string, width: number, style?: Style): Line[] =>
  wrap(text, width).map((row) => [span(row, style)]);

const styled =
  (style: Style) =>
  (text: string): Span =>
    span(text, style);

/** Text in the palette's roles. */
export const look = {
  strong: styled({ fg: 'bright', bold: true }),
  dim: styled({ fg: 'dim' }),
  aside: styled({ fg: 'dim', italic: true }),
  faint: styled({ fg: 'faint' }),
  running: styled({ fg: 'running' }),
  done: styled({ fg: 'done' }),
  error: styled({ fg: 'error' }),
  alarm: styled({ fg: 'error', bold: true }),
  warn: styled({ fg: 'warn' }),
  info: styled({ fg: 'info' }),
  workflow: styled({ fg: 'workflow' }),
  knowledge: styled({ fg: 'knowledge' }),
  key: styled({ fg: 'info', bold: true }),
};

/** Parts with a dot between them. */
export const dotted = (...parts: Part[]): Line => joined(parts, look.faint(' · '));
