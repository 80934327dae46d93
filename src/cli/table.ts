import stringWidth from 'string-width';
import { pad } from '../ui/format.ts';

/** Rows as aligned lines. `align` has a letter for each column: l or r. */
export function table(align: string, rows: string[][]): string[] {
  const widths = [...align].map((_, column) =>
    rows.reduce((most, row) => Math.max(most, stringWidth(row[column] ?? '')), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => pad(cell, widths[column] ?? 0, align[column] === 'r' ? 'right' : 'left'))
      .join('  ')
      .trimEnd(),
  );
}
