import chalk from 'chalk';
import { shortenerOf } from '../../model/short-ids.ts';
import type { PastSession } from '../../history/history.ts';
import type { Usage, UsageReport } from '../../model/schema/usage.ts';
import type { Grouping } from '../../model/usage/groupings.ts';
import { formatCount, formatTokens } from '../../ui/format.ts';
import { widthOf } from '../../ui/text.ts';
import { type Column, fitColumns, leastWidth } from '../table.ts';
import { costCell } from './common.ts';
import { allTokens, cacheWrites } from '../../model/usage/tokens.ts';
import { nameOfProject } from '../../ui/model/projects.ts';

type Names = Map<string, Pick<PastSession, 'title' | 'project'>>;

const MIN_BAR = 8;
const MAX_BAR = 24;

function nameColumns(keys: string[], by: Grouping, sessions: Names): Column[] {
  if (by !== 'session') {
    const isPath = by === 'project' || by === 'repository';
    return [{ cells: [by === 'week' ? 'week from' : by, ...keys, 'total'], least: isPath ? 24 : 30, isPath }];
  }
  const shortId = shortenerOf([...keys, ...sessions.keys()]);
  return [
    { cells: [by, ...keys.map(shortId), 'total'] },
    { cells: ['title', ...keys.map((id) => sessions.get(id)?.title ?? '?')], least: 20 },
    { cells: ['project', ...keys.map((id) => nameOfProject(sessions.get(id)?.project ?? null))], least: 10 },
  ];
}

/** Ways to show the counts, from the fullest to the narrowest. */
function countColumns(usages: Usage[]): Column[][] {
  const column = (heading: string, count: (usage: Usage) => number, format = formatTokens): Column => ({
    cells: [heading, ...usages.map((usage) => format(count(usage)))],
    align: 'right',
  });
  const requests = column('requests', (usage) => usage.requests, formatCount);
  const split = (format: typeof formatTokens): Column[] => [
    requests,
    column('input', (usage) => usage.tokens_in, format),
    column('output', (usage) => usage.tokens_out, format),
    column('cache read', (usage) => usage.cache_read, format),
    column('cache write', cacheWrites, format),
  ];
  const all = column('tokens', allTokens);
  const cache = column('cache', (usage) => usage.cache_read + cacheWrites(usage));
  const rounded = split(formatTokens);
  return [split(formatCount), rounded, [...rounded.slice(0, 3), cache], [requests, all], [all], []];
}

/** In eighths of a cell. What is not zero never looks like zero. */
function bar(share: number, width: number): string {
  const eighths = share > 0 ? Math.max(1, Math.round(share * width * 8)) : 0;
  return '█'.repeat(eighths >> 3) + ' ▏▎▍▌▋▊▉'.charAt(eighths % 8).trim();
}

/** A table that fits `width`, with a bar for each row's cost. Counts are rounded, then summed, to make room. */
export function usageText(
  { rows, totals }: UsageReport,
  by: Grouping,
  sessions: Names,
  width: number,
): string {
  const names = nameColumns(
    rows.map(({ key }) => key),
    by,
    sessions,
  );
  const cost: Column = { cells: ['cost ', ...[...rows, totals].map(costCell)], align: 'right' };
  const room = width - MIN_BAR - 1;
  const layouts = countColumns([...rows, totals]).map((counts) => [...names, ...counts, cost]);
  // The first layout has exact counts, and is used only if no name has to be cut for it.
  const fitting = layouts.find(
    (columns, index) => leastWidth(index === 0 ? columns.map(({ cells }) => ({ cells })) : columns) <= room,
  );
  const narrowest = [...names.map((column) => ({ ...column, least: column.least && 6 })), cost];
  const [header = '', ...lines] = fitColumns(fitting ?? narrowest, room);
  const total = lines.pop() ?? '';
  const barWidth = Math.max(0, Math.min(MAX_BAR, width - widthOf(header) - 1));
  const most = rows.reduce((usd, row) => Math.max(usd, row.cost_usd ?? 0), 0);
  return [
    chalk.dim(header.trimEnd()),
    ...lines.map((line, row) =>
      `${line} ${chalk.cyan(bar((rows[row]?.cost_usd ?? 0) / most, barWidth))}`.trimEnd(),
    ),
    chalk.dim('─'.repeat(widthOf(header))),
    chalk.bold(total.trimEnd()),
  ].join('\n');
}
