import { cutoffMs } from '../../model/since.ts';
import { type ShownWindow, windowsOf } from '../quota-text.ts';
import { spendByMinute } from './usage.ts';
import { perView, type SessionEntry, type View } from './view.ts';

/** The present rate is the mean of this many minutes. */
const RATE_MINUTES = 15;
/** A vendor may round a window's start down to the hour. */
const START_SLACK_MS = 3_600_000;

export const quotaWindows = perView((view): ShownWindow[] => windowsOf(view.state.quota, view.nowMs));

export interface Spender {
  entry: SessionEntry;
  usd: number | null;
}

/** The sessions that were active in a window, costliest first. */
export const spendersOf = (view: View, { account, window }: ShownWindow): Spender[] =>
  view.sessions
    .flatMap((entry) => {
      const { session } = entry;
      const usd =
        (session.account ?? session.provider) === account ? session.cost_by_window[window.minutes] : 0;
      return usd === undefined || usd === 0 || window.limit ? [] : { entry, usd };
    })
    .sort((a, b) => (b.usd ?? 0) - (a.usd ?? 0));

export const costOf = (spenders: Spender[]): number => spenders.reduce((sum, { usd }) => sum + (usd ?? 0), 0);

/**
 * An estimate of the time until a limit is reached. The cost of the whole window gives the worth of a percent, and
 * that of the last minutes the rate. Where the window's cost is not known, the rate is its mean so far.
 */
export function forecast(view: View, shown: ShownWindow): { inMs: number; isMean: boolean } | null {
  const { usedPercent, resetsInMs, window } = shown;
  if (usedPercent === null || resetsInMs === null) return null;
  const elapsedMs = Math.max(60_000, window.minutes * 60_000 - resetsInMs);
  const spenders = spendersOf(view, shown);
  const isCovered = cutoffMs(view.state.since, view.nowMs) <= view.nowMs - elapsedMs && view.project === null;
  // A window begins with a request. If no session here is that old, part of it was spent elsewhere.
  const firstMs = Math.min(
    ...spenders.map(({ entry }) => Date.parse(entry.session.started_at ?? '') || Infinity),
  );
  const isOurs = firstMs <= view.nowMs - elapsedMs + START_SLACK_MS;
  const isMean = !isCovered || !isOurs || spenders.some(({ usd }) => usd === null);
  const left = Math.max(0, 100 - usedPercent) / usedPercent;
  if (isMean) return { inMs: left * elapsedMs, isMean };
  const minutes = Math.min(RATE_MINUTES, Math.ceil(elapsedMs / 60_000));
  const entries = spenders.map(({ entry }) => entry);
  const recentUsd = spendByMinute(entries, view.nowMs, minutes).reduce((sum, usd) => sum + usd, 0);
  return { inMs: (left * costOf(spenders) * minutes * 60_000) / recentUsd, isMean };
}
