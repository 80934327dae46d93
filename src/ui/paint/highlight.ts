import { widthOf } from '../text.ts';
import type { Line, Span } from './line.ts';
import type { Style } from './theme.ts';

/** Underlined too, for a terminal without colours. */
export const FOUND: Style = { fg: 'warn', bold: true, underline: true };

/** A line with a further style on some of its text. The ranges count UTF-16 code units, and are sorted and apart. */
export function highlighted(spans: Line, ranges: [from: number, to: number][], style = FOUND): Line {
  if (ranges.length === 0) return spans;
  let start = 0;
  return spans.flatMap((whole) => {
    const { length } = whole.text;
    const cuts = [0, ...ranges.flat().map((at) => Math.max(0, Math.min(length, at - start))), length];
    start += length;
    return cuts.slice(1).flatMap((to, index): Span | [] => {
      const text = whole.text.slice(cuts[index], to);
      const isFound = index % 2 === 1;
      return text
        ? { text, width: widthOf(text), style: isFound ? { ...whole.style, ...style } : whole.style }
        : [];
    });
  });
}
