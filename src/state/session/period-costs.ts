import type { Quotas } from '../../model/schema/quota.ts';
import type { Session } from '../../model/schema/session.ts';
import type { SessionFacts } from './session-facts.ts';

/** The minutes since the epoch in which today and each present window of a quota began. */
export interface Periods {
  today: number;
  windows: { account: string; minutes: number; first: number }[];
}

export const periodsOf = (quotas: Quotas, nowMs: number): Periods => ({
  today: new Date(nowMs).setHours(0, 0, 0, 0) / 60_000,
  windows: Object.entries(quotas).flatMap(([account, { windows }]) =>
    windows.flatMap(({ minutes, used_percent, resets_at, limit }) =>
      used_percent === null || !resets_at || limit
        ? []
        : { account, minutes, first: Math.floor(Date.parse(resets_at) / 60_000) - minutes },
    ),
  ),
});

export const earliestMsOf = ({ today, windows }: Periods): number =>
  Math.min(today, ...windows.map(({ first }) => first)) * 60_000;

export interface Spending {
  account: string | null;
  lastMs: number;
  /** Billionths of a dollar by the minute, for each conversation. */
  byMinute: Map<number, number>[];
}

export const spendingOf = ({ found, provider, lastMs, conversations }: SessionFacts): Spending => ({
  account: found.account ?? provider,
  lastMs,
  byMinute: conversations.map(({ spendByMinute }) => spendByMinute),
});

/** What a session has cost in each period: null if it was active then, and none of its requests has a price. */
export function periodCosts(
  spending: Spending,
  { today, windows }: Periods,
  isPriced: boolean,
): Pick<Session, 'cost_today_usd' | 'cost_by_window'> {
  const costFrom = (first: number): number | null => {
    if (spending.lastMs < first * 60_000) return 0;
    let sum = 0;
    for (const spendByMinute of spending.byMinute)
      spendByMinute.forEach((nanoUsd, minute) => (sum += minute >= first ? nanoUsd : 0));
    return isPriced ? sum / 1e9 : null;
  };
  const own = windows.filter(
    ({ account, first }) => account === spending.account && spending.lastMs >= first * 60_000,
  );
  return {
    cost_today_usd: costFrom(today),
    cost_by_window: Object.fromEntries(own.map(({ minutes, first }) => [minutes, costFrom(first)])),
  };
}
