import { entryOf } from '../model/collections.ts';
import type { History } from './history.ts';
import type { PriceList } from '../prices/price-list.ts';
import type { UsageReport } from '../model/schema/usage.ts';
import { byGrouping, type Grouping, isPeriod, type Period } from '../model/usage/groupings.ts';
import { Tally } from '../model/usage/tally.ts';

export interface Question {
  by: Grouping;
  /** Requests count from this time on, and up to but not at `untilMs`. */
  sinceMs: number;
  untilMs: number;
  prices: PriceList;
  repositoryOf(project: string): string | null;
}

/** The local day, the Monday of the week, or the month. */
function periodOf(ms: number, period: Period): string {
  const date = new Date(ms);
  if (period === 'week') date.setDate(date.getDate() - ((date.getDay() + 6) % 7));
  const parts = [date.getFullYear(), date.getMonth() + 1, ...(period === 'month' ? [] : [date.getDate()])];
  return parts.map((part) => `${part}`.padStart(2, '0')).join('-');
}

/** Remembers the last day, on which the next request nearly always lies too. */
function periodsBy(period: Period): (ms: number) => string {
  let day = { fromMs: 0, toMs: 0, key: '' };
  return (ms) => {
    if (ms < day.fromMs || ms >= day.toMs) {
      const fromMs = new Date(ms).setHours(0, 0, 0, 0);
      day = { fromMs, toMs: new Date(ms).setHours(24, 0, 0, 0), key: periodOf(ms, period) };
    }
    return day.key;
  };
}

/** Adds each request of the period to its group. A project outside any repository stands for itself. */
function count(
  history: History,
  { by, sinceMs, untilMs, prices, repositoryOf }: Question,
  talliesOf: (holder: string) => Map<string, Tally>,
): void {
  const repositories = new Map<string, string>();
  const sessions = isPeriod(by) || by === 'model' || by === 'session' ? null : history.sessions();
  const periodAt = isPeriod(by) && periodsBy(by);
  const keyOf = (ms: number, maker: string, holder: string, branch: string | null): string | null => {
    if (periodAt) return periodAt(ms);
    if (by === 'session' || by === 'model') return by === 'session' ? maker : '';
    if (by === 'branch') return branch ?? sessions?.get(holder)?.branch ?? null;
    if (by === 'provider') return sessions?.get(holder)?.provider ?? null;
    const project = sessions?.get(maker)?.project ?? sessions?.get(holder)?.project ?? null;
    if (by === 'project' || project === null) return project;
    return entryOf(repositories, project, () => repositoryOf(project) ?? project);
  };
  const newTally = (): Tally => new Tally();
  history.eachRequest((request, maker, holder, branch) => {
    if (request.ms < sinceMs || request.ms >= untilMs) return;
    entryOf(talliesOf(holder), keyOf(request.ms, maker, holder, branch) ?? '?', newTally).add(
      request,
      prices,
    );
  });
}

function reportOf(tallies: Map<string, Tally>, by: Grouping): UsageReport {
  const total = new Tally();
  for (const tally of tallies.values()) total.include(tally);
  const usages =
    by === 'model'
      ? Object.entries(total.byModel())
      : [...tallies].map(([key, tally]) => [key, tally.usage()] as const);
  const rows = usages.map(([key, usage]) => ({ key, ...usage }));
  rows.sort(byGrouping(by));
  return { rows, totals: total.usage() };
}

/** The tokens and cost of each group. */
export function usageReport(history: History, question: Question): UsageReport {
  const tallies = new Map<string, Tally>();
  count(history, question, () => tallies);
  return reportOf(tallies, question.by);
}

/** The same, apart for each session in whose files requests were found. */
export function usageRowsBySession(history: History, question: Question): Map<string, UsageReport['rows']> {
  const bySession = new Map<string, Map<string, Tally>>();
  count(history, question, (holder) => entryOf(bySession, holder, () => new Map()));
  return new Map([...bySession].map(([id, tallies]) => [id, reportOf(tallies, question.by).rows]));
}
