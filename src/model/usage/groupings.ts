import { compareText } from '../files.ts';
import type { UsageReport } from '../schema/usage.ts';

export const GROUPINGS = [
  'session',
  'day',
  'project',
  'model',
  'week',
  'month',
  'branch',
  'repository',
  'provider',
] as const;
export type Grouping = (typeof GROUPINGS)[number];

export type Period = 'day' | 'week' | 'month';
export const isPeriod = (by: Grouping): by is Period => by === 'day' || by === 'week' || by === 'month';

type Row = UsageReport['rows'][number];

/** Orders the rows of a report: periods by date, and all else costliest first. */
export const byGrouping =
  (by: Grouping) =>
  (a: Row, b: Row): number =>
    (isPeriod(by) ? 0 : (b.cost_usd ?? 0) - (a.cost_usd ?? 0)) || compareText(a.key, b.key);
