import { formatCount, formatPercent, pad } from '../format.ts';
import { type Line, line, look, type Part, repeat, type Span, span } from '../paint/line.ts';
import type { Tone } from '../paint/theme.ts';

const LEVELS = ' ▁▂▃▄▅▆▇█';
const WARN_SHARE = 0.6;
const ALARM_SHARE = 0.8;

const cellsOf = (share: number, width: number): number => Math.round(Math.min(1, Math.max(0, share)) * width);

/** One cell for each value, from the least to the greatest. An unknown value leaves a dot. */
export function sparkline(values: (number | null)[], fg: Tone): Line {
  const known = values.filter((value) => value !== null);
  const least = Math.min(...known);
  const range = Math.max(...known) - least || 1;
  return values.map((value) =>
    value === null ? look.faint('·') : span(LEVELS.charAt(1 + cellsOf((value - least) / range, 7)), { fg }),
  );
}

/** How far a count has moved. */
export const change = (delta: number): Part =>
  delta === 0 ? look.dim('±0') : `${delta > 0 ? '▲ +' : '▼ -'}${formatCount(Math.abs(delta))}`;

/** `+12/-3` */
export const lineCounts = (edits: Record<'lines_added' | 'lines_removed', number | null>): Line => [
  look.done(`+${formatCount(edits.lines_added)}`),
  look.faint('/'),
  look.error(`-${formatCount(edits.lines_removed)}`),
];

/** Columns that rise from zero, `rows` lines high. */
export function columnChart(values: number[], rows: number, fg: Tone): Line[] {
  const greatest = Math.max(...values) || 1;
  return Array.from({ length: rows }, (_, row) => {
    const below = (rows - 1 - row) * 8;
    return values.map((value) => {
      if (value === 0) return look.faint(below === 0 ? '▁' : ' ');
      const eighths = Math.max(1, cellsOf(value / greatest, rows * 8)) - below;
      return span(LEVELS.charAt(Math.min(8, Math.max(0, eighths))), { fg });
    });
  });
}

/** `▓` has ended, `▒` is under way, `░` is still to come. */
export function progressBar(done: number, busy: number, width: number, fg: Tone): Line {
  const ended = cellsOf(done, width);
  const begun = cellsOf(done + busy, width);
  return [
    repeat('▓', ended, { fg }),
    repeat('▒', begun - ended, { fg: 'running' }),
    repeat('░', width - begun, { fg: 'faint' }),
  ];
}

export function meter(share: number, width: number, fg: Tone): Line {
  const filled = Math.max(share > 0 ? 1 : 0, cellsOf(share, width));
  return [repeat('━', filled, { fg }), repeat('─', width - filled, { fg: 'faint' })];
}

export const toneOf = (share: number | null): Tone =>
  share === null ? 'dim' : share > ALARM_SHARE ? 'error' : share > WARN_SHARE ? 'warn' : 'info';

/** How full a context window is, in `width` cells with its percentage. */
export function gauge(share: number | null, width: number): Line {
  const fg = toneOf(share);
  return line(meter(share ?? 0, width - 5, fg), span(pad(formatPercent(share), 5, 'right'), { fg }));
}

/** The same as a percentage alone, with a bar of one cell once it is worth a look. */
export function fullness(share: number | null): Span {
  if (share === null || share <= WARN_SHARE) return look.dim(formatPercent(share));
  return span(`${LEVELS.charAt(cellsOf(share, 8))} ${formatPercent(share)}`, { fg: toneOf(share) });
}
