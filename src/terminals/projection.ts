import type { Size } from './size.ts';
import type { Run, Screen, Style } from '../model/schema/screen.ts';
import { runWidth } from './screen.ts';

export interface Point {
  row: number;
  col: number;
}

export interface ViewOptions {
  overview: boolean;
  /** The screen's cell that should be at the view's top left. */
  pan: Point;
  /** Pan further, by as little as keeps the cursor in sight. */
  followCursor: boolean;
  showCursor: boolean;
}

/** What to paint. `lines` fill `size`, or leave off plain blanks; the rest of the view is letterbox. */
export interface Projection {
  size: Size;
  lines: Run[][];
  /** The pan that took effect. */
  pan: Point;
  /** How many columns and rows of the screen lie beyond each edge of the view. */
  hidden: { left: number; right: number; above: number; below: number };
}

export const clamp = (value: number, low: number, high: number): number =>
  Math.max(low, Math.min(value, high));

/** The columns [from, to) of a row. Half of a wide glyph becomes a blank. */
function sliceRow(runs: Run[], from: number, to: number): Run[] {
  const slice: Run[] = [];
  let start = 0;
  for (const run of runs) {
    if (start >= to) break;
    const length = runWidth(run);
    const first = Math.max(from - start, 0);
    const last = Math.min(to - start, length);
    start += length;
    if (last - first === length) slice.push(run);
    else if (first < last) {
      const { width, ...rest } = run;
      slice.push({ ...rest, text: width ? ' '.repeat(last - first) : run.text.slice(first, last) });
    }
  }
  return slice;
}

function withCursor(runs: Run[], col: number): Run[] {
  let start = 0;
  for (const run of runs) {
    const end = start + runWidth(run);
    if (col < end) {
      const from = run.width ? start : col;
      const to = run.width ? end : col + 1;
      const under = sliceRow(runs, from, to).map(({ inverse, ...rest }): Run =>
        inverse ? rest : { ...rest, inverse: true },
      );
      return [...sliceRow(runs, 0, from), ...under, ...sliceRow(runs, to, Infinity)];
    }
    start = end;
  }
  const gap = col > start ? [{ text: ' '.repeat(col - start) }] : [];
  return [...runs, ...gap, { text: ' ', inverse: true }];
}

function clip(
  screen: Screen,
  size: Size,
  { pan: wanted, followCursor, showCursor }: ViewOptions,
): Projection {
  const { cursor } = screen;
  const along = (at: number, target: number, shown: number, whole: number): number =>
    clamp(followCursor ? clamp(at, target - shown + 1, target) : at, 0, whole - shown);
  const pan = {
    row: along(wanted.row, cursor.row, size.rows, screen.rows),
    col: along(wanted.col, cursor.col, size.cols, screen.cols),
  };
  const cursorRow = showCursor && cursor.visible ? cursor.row - pan.row : -1;
  const lines = screen.lines.slice(pan.row, pan.row + size.rows).map((runs, row) => {
    const marked = row === cursorRow ? withCursor(runs, cursor.col) : runs;
    return size.cols === screen.cols ? marked : sliceRow(marked, pan.col, pan.col + size.cols);
  });
  const right = screen.cols - size.cols - pan.col;
  const below = screen.rows - size.rows - pan.row;
  return { size, lines, pan, hidden: { left: pan.col, right, above: pan.row, below } };
}

/** Indexed by the quarters that are filled: 1 top left, 2 top right, 4 bottom left, 8 bottom right. */
const QUADRANTS = ' ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█';

/** Calls `mark` for each column of a row that shows something, with the colour that it shows. */
function eachVisibleCell(runs: Run[], mark: (col: number, colour: Style['fg']) => void): void {
  let col = 0;
  for (const run of runs) {
    const filled = run.inverse || run.bg !== undefined;
    const colour = run.inverse ? run.fg : (run.bg ?? run.fg);
    for (let index = 0; index < runWidth(run); index++, col++) {
      if (filled || (!run.hidden && run.text[run.width ? 0 : index] !== ' ')) mark(col, colour);
    }
  }
}

/** The whole screen in quarter blocks. Both axes shrink alike, so that its shape is kept. */
function overview(screen: Screen, view: Size): Projection {
  const scale = Math.max(1, screen.cols / view.cols, screen.rows / view.rows);
  const shrunk = (length: number): number => Math.max(1, Math.round(length / scale));
  const size = { cols: shrunk(screen.cols), rows: shrunk(screen.rows) };
  const quarters = new Uint8Array(size.cols * size.rows);
  const colours = new Map<number, Style['fg']>();
  /** The half cells that a row or column covers: one, or two where the screen shrinks by less than half. */
  const halves = (from: number, to: number): number[][] =>
    Array.from({ length: from }, (_, at) => {
      const first = Math.floor((at * 2 * to) / from);
      return Math.floor(((at + 1) * 2 * to) / from) - first > 1 ? [first, first + 1] : [first];
    });
  const across = halves(screen.cols, size.cols);
  const down = halves(screen.rows, size.rows);
  screen.lines.forEach((runs, row) =>
    eachVisibleCell(runs, (col, colour) => {
      for (const y of down[row] ?? []) {
        for (const x of across[col] ?? []) {
          const cell = (y >> 1) * size.cols + (x >> 1);
          quarters[cell] = (quarters[cell] ?? 0) | (1 << ((y & 1) * 2 + (x & 1)));
          if (colour !== undefined) colours.set(cell, colour);
        }
      }
    }),
  );
  const lines = Array.from({ length: size.rows }, (_, row) => {
    const runs: Run[] = [];
    for (let cell = row * size.cols; cell < (row + 1) * size.cols; cell++) {
      const text = QUADRANTS.charAt(quarters[cell] ?? 0);
      const fg = colours.get(cell);
      const last = runs.at(-1);
      if (last && last.fg === fg) last.text += text;
      else runs.push(fg === undefined ? { text } : { text, fg });
    }
    return runs;
  });
  return { size, lines, pan: { row: 0, col: 0 }, hidden: { left: 0, right: 0, above: 0, below: 0 } };
}

/** A screen with each run of empty rows cut to one, and none at its end, for a view with few rows to spend. */
export function withoutGaps(screen: Screen): Screen {
  const { lines, cursor } = screen;
  const matters = (row: number): boolean =>
    Boolean(lines[row]?.length) || (cursor.visible && row === cursor.row);
  const rows = [...lines.keys()];
  const last = Math.max(0, rows.findLastIndex(matters));
  const kept = rows.filter((row) => row === last || (row < last && (matters(row) || matters(row - 1))));
  return {
    ...screen,
    rows: kept.length,
    lines: kept.map((row) => lines[row] ?? []),
    cursor: { ...cursor, row: Math.max(0, kept.indexOf(cursor.row)) },
  };
}

/** The Live View's projection: fits a screen to a view without reflowing or stretching it. */
export function project(screen: Screen, view: Size, options: ViewOptions): Projection {
  const room = { cols: Math.max(1, view.cols), rows: Math.max(1, view.rows) };
  if (options.overview) return overview(screen, room);
  const size = { cols: Math.min(room.cols, screen.cols), rows: Math.min(room.rows, screen.rows) };
  return clip(screen, size, options);
}
