import { memo, memoEach } from '../model/memo.ts';
import { blank, type Line, line, lineWidth, type Part, span } from '../paint/line.ts';
import type { Style } from '../paint/theme.ts';
import { wrap } from '../text.ts';

/** Text of several lines after a lead. It is wrapped, never cut, and further rows line up under the first. */
export function hanging(lead: Part, text: string, width: number, style?: Style): Line[] {
  const head = line(lead);
  const cells = lineWidth(head);
  return text
    .split('\n')
    .flatMap((row) => wrap(row, width - cells))
    .map((row, index) => line(index === 0 ? head : blank(cells), span(row, style)));
}

export const indented = (text: string, width: number, style?: Style): Line[] =>
  hanging('  ', text, width, style);

/** Stands in for a part that could not be read. */
export const problemLines = (problem: string | null, width: number): Line[] =>
  problem ? indented(`? ${problem}`, width, { fg: 'warn' }) : [];

/** Wrapping the longest text can take 300 ms, and every frame draws it, so the result is kept. */
export function perWidth<T extends object>(
  lay: (value: T, width: number) => Line[],
): (value: T, width: number) => Line[] {
  const layouts = memoEach((value: T) => memo((width: number) => lay(value, width)));
  return (value, width) => layouts(value)(width);
}
