import chalk from 'chalk';
import type { SessionsReport } from '../../model/schema/sessions-report.ts';
import { baseName, formatDate, jumpCommandOf } from '../../ui/format.ts';
import { fitColumns } from '../table.ts';
import { costCell } from './common.ts';

/** Two lines for each session. The second is its command, which is never cut, so that it can be copied. */
export function sessionsText(rows: SessionsReport['rows'], width: number): string {
  const [header = '', ...lines] = fitColumns(
    [
      { cells: ['last active', ...rows.map((row) => formatDate(row.last_record_at))] },
      {
        cells: ['title', ...rows.map((row) => (row.open ? '(open) ' : '') + (row.title ?? row.label ?? '?'))],
        least: 18,
      },
      { cells: ['project', ...rows.map((row) => baseName(row.project))], least: 8 },
      { cells: ['branch', ...rows.map((row) => row.branch ?? '?')], least: 7 },
      { cells: ['cost ', ...rows.map(costCell)], align: 'right' },
    ],
    width,
  );
  const commands = rows.map(({ id, open, resume }) => (open ? jumpCommandOf(id) : resume));
  const entries = lines.map((line, row) => `${line.trimEnd()}\n  ${chalk.dim(commands[row] ?? '?')}`);
  return [chalk.dim(header.trimEnd()), ...entries].join('\n');
}
