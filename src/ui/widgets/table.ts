import type { View } from '../model/view.ts';
import { blank, fit, joined, type Line, look, type Part } from '../paint/line.ts';

export interface Column<T> {
  title: string;
  /** Without a width, a column takes its `grow` share (1 unless given) of what the others leave. */
  width?: number;
  grow?: number;
  /** Bounds on a growing column. The upper one keeps the figures after it near their row's name. */
  least?: number;
  most?: number;
  align?: 'right';
  /** The column is left out of a table narrower than this. */
  from?: number;
  /** And of one that is this wide or wider. */
  below?: number;
  cell(item: T, view: View, width: number): Part;
}

/** A right-aligned column of figures. It is left out of a table narrower than `from`. */
export function numberColumn<T>(title: string, width: number, cell: Column<T>['cell'], from = 0): Column<T> {
  return { title, width, align: 'right', from, cell };
}

interface Table<T> {
  header(width: number): Line;
  row(item: T, view: View, width: number): Line;
  /** The header, and a row for each item. */
  lines(items: T[], view: View, width: number): Line[];
}

const GAP = blank(1);

export function table<T>(columns: Column<T>[]): Table<T> {
  const lay = (total: number, content: (column: Column<T>, width: number) => Part): Line => {
    const shown = columns.filter(({ from = 0, below = Infinity }) => total >= from && total < below);
    let room = total + 1 - shown.reduce((sum, { width = 0 }) => sum + width + 1, 0);
    let shares = shown.reduce((sum, { width, grow = 1 }) => sum + (width === undefined ? grow : 0), 0);
    const cells = shown.map((column) => {
      let { width } = column;
      if (width === undefined) {
        width = Math.max(
          column.least ?? 0,
          Math.min(column.most ?? room, Math.round((room * (column.grow ?? 1)) / shares)),
        );
        room -= width;
        shares -= column.grow ?? 1;
      }
      return fit(content(column, width), width, column.align);
    });
    return joined(cells, GAP);
  };
  const header: Table<T>['header'] = (width) => lay(width, ({ title }) => look.dim(title));
  const row: Table<T>['row'] = (item, view, width) =>
    lay(width, ({ cell }, cells) => cell(item, view, cells));
  return {
    header,
    row,
    lines: (items, view, width) => [header(width), ...items.map((item) => row(item, view, width))],
  };
}

/** The parts of a list's spec that make it a table. */
export const tabular = <T>(columns: Table<T>) => ({
  header: (_view: View, width: number): Line[] => [columns.header(width)],
  draw: (item: T, view: View, width: number): Line[] => [columns.row(item, view, width)],
});
