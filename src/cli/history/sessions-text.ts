import chalk from 'chalk';
import type { Match, SessionsRow } from '../../model/schema/sessions-report.ts';
import { formatDate, jumpCommandOf, pad, pathOn } from '../../ui/format.ts';
import { nameOfProject } from '../../ui/model/projects.ts';
import { headOf } from '../../ui/text.ts';
import { type Column, fitColumns } from '../table.ts';
import { costCell } from './common.ts';

/** The widths of the columns that hits are printed in, before all of them are known. The title's is what is left. */
const DATE_CELLS = 16;
const COST_CELLS = 9;
const MAX_TITLE_CELLS = 60;

const columnsOf = (rows: SessionsRow[]): Column[] => [
  { cells: ['last active', ...rows.map((row) => formatDate(row.last_record_at))] },
  {
    cells: ['title', ...rows.map((row) => (row.open ? '(open) ' : '') + (row.title ?? row.label ?? '?'))],
    least: 18,
  },
  { cells: ['project', ...rows.map((row) => nameOfProject(pathOn(row.host, row.project)))], least: 8 },
  { cells: ['branch', ...rows.map((row) => row.branch ?? '?')], least: 7 },
  { cells: ['cost ', ...rows.map(costCell)], align: 'right' },
];

/** It is wrapped and not cut, since a word that was searched for may be at its end. */
function matchLines({ in: place, snippet, ranges }: Match, width: number): string[] {
  const lead = `  ${place.replace('_', ' ')}: `;
  const lines: string[] = [];
  for (let from = 0; from < snippet.length;) {
    const fitting = headOf(snippet.slice(from), Math.max(20, width - lead.length));
    const space = from + fitting.length < snippet.length ? fitting.lastIndexOf(' ') + 1 : 0;
    const line = space > fitting.length / 2 ? fitting.slice(0, space) : fitting;
    const cuts = [0, ...ranges.flat().map((at) => Math.max(0, at - from))];
    const parts = cuts.map((cut, index) => line.slice(cut, cuts[index + 1]));
    const marked = parts.map((part, index) => (index % 2 === 1 ? chalk.bold.yellow(part) : part)).join('');
    lines.push(`${from === 0 ? chalk.dim(lead) : ' '.repeat(lead.length)}${marked}`.trimEnd());
    from += line.length;
  }
  return lines;
}

/** A session's second line is its command, which is never cut, so that it can be copied. */
function entriesOf(rows: SessionsRow[], [header = '', ...lines]: string[], width: number): string[] {
  const entries = rows.map(({ id, open, resume, matches }, at) =>
    [
      lines[at]?.trimEnd(),
      `  ${chalk.dim((open ? jumpCommandOf(id) : resume) ?? '?')}`,
      ...matches.flatMap((match) => matchLines(match, width)),
    ].join('\n'),
  );
  return [chalk.dim(header.trimEnd()), ...entries];
}

export const sessionsText = (rows: SessionsRow[], width: number): string =>
  entriesOf(rows, fitColumns(columnsOf(rows), width), width).join('\n');

/** The next rows of a search. They line up with those before them. */
export function hitsText(rows: SessionsRow[], width: number, isFirst: boolean): string {
  const columns = columnsOf(rows);
  const spare = Math.max(32, width - DATE_CELLS - COST_CELLS - 2 * (columns.length - 1));
  const nameCells = Math.min(24, Math.floor(spare / 4));
  const widths = [
    DATE_CELLS,
    Math.min(MAX_TITLE_CELLS, spare - 2 * nameCells),
    nameCells,
    nameCells,
    COST_CELLS,
  ];
  const lines = Array.from({ length: rows.length + 1 }, (_, row) =>
    columns.map(({ cells, align }, at) => pad(cells[row] ?? '', widths[at] ?? 0, align)).join('  '),
  );
  return entriesOf(rows, lines, width)
    .slice(isFirst ? 0 : 1)
    .join('\n');
}
