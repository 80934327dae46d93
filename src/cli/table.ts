import { pad } from '../ui/format.ts';
import { label, widthOf } from '../ui/text.ts';

export interface Column {
  /** The heading, and then a cell for each row. */
  cells: string[];
  align?: 'right';
  /** It may be cut to this width: at its end or, for a path, at its start. */
  least?: number;
  isPath?: boolean;
}

const GAP = '  ';

const widthOfColumn = ({ cells }: Column): number =>
  cells.reduce((most, cell) => Math.max(most, widthOf(label(cell))), 0);

const sumOf = (widths: number[]): number =>
  widths.reduce((sum, each) => sum + each + GAP.length, -GAP.length);

/** The narrowest that these columns can be. */
export const leastWidth = (columns: Column[]): number =>
  sumOf(columns.map((column) => Math.min(widthOfColumn(column), column.least ?? Infinity)));

function tailOf(path: string, width: number): string {
  const characters = [...label(path)];
  if (widthOf(characters.join('')) <= width) return path;
  while (widthOf(characters.join('')) >= width) characters.shift();
  return `…${characters.join('')}`;
}

/** Aligned lines of equal length, at most `width` if that can be. The column with most to spare is cut first. */
export function fitColumns(columns: Column[], width: number): string[] {
  const widths = columns.map(widthOfColumn);
  while (sumOf(widths) > width) {
    const spares = widths.map((each, index) => each / (columns[index]?.least ?? Infinity));
    const roomiest = spares.indexOf(Math.max(...spares));
    if ((spares[roomiest] ?? 0) <= 1) break;
    widths[roomiest] = (widths[roomiest] ?? 0) - 1;
  }
  return (columns[0]?.cells ?? []).map((_, row) =>
    columns
      .map(({ cells, align, isPath }, index) => {
        const cell = cells[row] ?? '';
        const cellWidth = widths[index] ?? 0;
        return pad(isPath ? tailOf(cell, cellWidth) : cell, cellWidth, align);
      })
      .join(GAP),
  );
}

/** Rows as aligned lines, with nothing cut. `align` has a letter for each column: l or r. */
export function table(align: string, rows: string[][]): string[] {
  const columns = [...align].map((side, index): Column => ({
    cells: rows.map((row) => row[index] ?? ''),
    align: side === 'r' ? 'right' : undefined,
  }));
  return fitColumns(columns, Infinity).map((line) => line.trimEnd());
}
