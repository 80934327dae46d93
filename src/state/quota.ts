import { groupBy } from '../model/collections.ts';
import { isoOrNull, isoTime } from '../model/events.ts';
import type { QuotaFact, QuotaWindow } from '../model/facts.ts';
import { compareText } from '../model/files.ts';
import { sameJson } from '../model/patch.ts';
import type { SavedStatusLine } from '../model/readings.ts';
import type { Quotas } from '../model/schema/quota.ts';

/** A status line gets a reply's figures only when the reply has ended, which may take this long. */
const REPLY_MS = 10 * 60_000;
/** Reset times as close as this are those of one window. */
const SAME_RESET_MS = 5 * 60_000;

/** One window, as one session last heard of it. */
export interface QuotaReport extends QuotaWindow {
  /** Its key in `Quotas`. */
  account: string;
  limit: string | null;
  seenMs: number;
  /** The earliest time at which the vendor can have said so. */
  notBeforeMs: number;
  /** It came with all the windows that its limit then had. */
  isComplete: boolean;
}

export const reportsOfFact = (account: string, { ms, limit, windows }: QuotaFact): QuotaReport[] =>
  windows.map((window) => ({ ...window, account, limit, seenMs: ms, notBeforeMs: ms, isComplete: true }));

export const reportsOfStatusLine = ({ account, windows }: SavedStatusLine): QuotaReport[] =>
  windows.map(({ isFresh, ...window }) => ({
    ...window,
    account,
    limit: null,
    notBeforeMs: isFresh ? window.seenMs - REPLY_MS : 0,
    isComplete: false,
  }));

const endOf = ({ resetsMs, seenMs, minutes }: QuotaReport): number => resetsMs ?? seenMs + minutes * 60_000;

const greatest = (reports: QuotaReport[], of: (report: QuotaReport) => number): number =>
  reports.reduce((most, report) => Math.max(most, of(report)), -Infinity);

/**
 * The newest of several reports of one window. Where their times cannot tell, as an idle session repeats old
 * figures, the later window does, and within a window the higher figure.
 */
function newest(reports: QuotaReport[]): QuotaReport[] {
  const outdatedMs = greatest(reports, ({ notBeforeMs }) => notBeforeMs);
  const recent = reports.filter(({ seenMs }) => seenMs >= outdatedMs);
  const lastEndMs = greatest(recent, endOf);
  return recent
    .filter((report) => endOf(report) > lastEndMs - SAME_RESET_MS)
    .sort((a, b) => b.usedPercent - a.usedPercent || b.seenMs - a.seenMs || endOf(b) - endOf(a))
    .slice(0, 1);
}

/** The newest report of each window that a limit still has. A vendor may take one off a plan at any time. */
function presentWindows(reports: QuotaReport[]): QuotaReport[] {
  const statedMs = greatest(reports, ({ isComplete, seenMs }) => (isComplete ? seenMs : -Infinity));
  const stated = reports.filter(({ seenMs }) => seenMs >= statedMs);
  const byMinutes = groupBy(stated, ({ minutes }) => minutes);
  return [...byMinutes.values()].flatMap(newest);
}

/** Joins what all sessions have heard of each account's limits. */
export class QuotaState {
  value: Quotas = {};
  /** When time alone changes the value: the next reset. */
  dueMs = Infinity;
  private readonly bySource = new Map<string, QuotaReport[]>();

  set(source: string, reports: QuotaReport[]): void {
    if (sameJson(reports, this.bySource.get(source) ?? [])) return;
    if (reports.length > 0) this.bySource.set(source, reports);
    else this.bySource.delete(source);
    this.dueMs = -Infinity;
  }

  update(nowMs: number): void {
    if (nowMs < this.dueMs) return;
    const byLimit = groupBy(
      [...this.bySource.values()].flat(),
      ({ account, limit }) => `${account}/${limit}`,
    );
    const reports = [...byLimit.values()]
      .flatMap(presentWindows)
      .sort(
        (a, b) =>
          compareText(a.account, b.account) ||
          compareText(a.limit ?? '', b.limit ?? '') ||
          a.minutes - b.minutes,
      );
    const value: Quotas = {};
    for (const report of reports) {
      const { account, limit, minutes, usedPercent, resetsMs, seenMs } = report;
      const quota = (value[account] ??= { seen_at: '', windows: [] });
      if (isoTime(seenMs) > quota.seen_at) quota.seen_at = isoTime(seenMs);
      quota.windows.push({
        minutes,
        used_percent: nowMs < endOf(report) ? usedPercent : null,
        resets_at: isoOrNull(resetsMs),
        ...(limit !== null && { limit }),
      });
    }
    this.dueMs = Math.min(...reports.map(endOf).filter((ms) => ms > nowMs));
    if (!sameJson(value, this.value)) this.value = value;
  }
}
