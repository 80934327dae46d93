import type { Usage } from '../../model/schema/usage.ts';
import { cutoffMs } from '../../model/since.ts';
import { allTokens, promptTokens } from '../../model/usage/tokens.ts';
import { formatTokens, formatUsd } from '../format.ts';
import { memo } from './memo.ts';
import { perView, type SessionEntry } from './view.ts';

const COUNTS = [
  'tokens_in',
  'tokens_out',
  'cache_read',
  'cache_write_5m',
  'cache_write_1h',
  'requests',
] as const;

/** A session or agent known only from the bus may have no figures at all. Those show as `?`, not as 0. */
const isMeasured = (usage: Usage): boolean => usage.requests > 0 || usage.cost_usd !== null;

export function sumUsage(usages: Usage[]): Usage {
  const sum = Object.fromEntries(COUNTS.map((key) => [key, 0])) as Pick<Usage, (typeof COUNTS)[number]>;
  let usd = 0;
  let priced = false;
  let unknown = false;
  const unpriced = new Set<string>();
  for (const usage of usages) {
    for (const key of COUNTS) sum[key] += usage[key];
    for (const model of usage.unpriced_models) unpriced.add(model);
    usd += usage.cost_usd ?? 0;
    unknown ||= usage.cost_usd === null;
    priced ||= usage.cost_usd !== null && usage.requests > 0;
  }
  return { ...sum, cost_usd: unknown && !priced ? null : usd, unpriced_models: [...unpriced].sort() };
}

/** What a session used apart from its subagents. */
export function ownUsage({ session }: SessionEntry): Usage {
  if (!isMeasured(session.usage)) return session.usage;
  const theirs = sumUsage(Object.values(session.agents).map((agent) => agent.usage));
  const own = { ...session.usage };
  for (const key of COUNTS) own[key] -= theirs[key];
  const unpricedRequests = (usages: Usage[]): number =>
    usages.reduce((sum, usage) => sum + (usage.cost_usd === null ? usage.requests : 0), 0);
  const unpriced =
    unpricedRequests(Object.values(session.usage_by_model)) -
    unpricedRequests(Object.values(session.agents).map((agent) => agent.usage));
  if (unpriced <= 0) own.unpriced_models = [];
  own.cost_usd =
    unpriced > 0 && unpriced >= own.requests
      ? null
      : Math.max(0, (own.cost_usd ?? 0) - (theirs.cost_usd ?? 0));
  return own;
}

const usagesOf = (entries: SessionEntry[]): Usage[] => entries.map(({ session }) => session.usage);
const pastUsage = memo((past: SessionEntry[]) => sumUsage(usagesOf(past)));

export const totalUsage = perView((view) =>
  sumUsage([pastUsage(view.pastSessions), ...usagesOf(view.currentSessions)]),
);

export const tokensText = (usage: Usage, count = allTokens): string =>
  formatTokens(isMeasured(usage) ? count(usage) : null);

/** The share of prompt tokens that came from the cache. */
export const cacheHitShare = (usage: Usage): number | null =>
  promptTokens(usage) > 0 ? usage.cache_read / promptTokens(usage) : null;

/** A cost that leaves out an unpriced model ends in `+?`. */
export const costText = ({
  cost_usd,
  unpriced_models,
}: Pick<Usage, 'cost_usd' | 'unpriced_models'>): string =>
  formatUsd(cost_usd) + (cost_usd !== null && unpriced_models.length > 0 ? '+?' : '');

/** The cost of today's requests, and `+?` if some may be unpriced or lie before `--since`. */
export const todayText = perView((view): string => {
  const active = view.sessions
    .map(({ session }) => session)
    .filter((session) => session.cost_today_usd !== 0);
  const priced = active.flatMap(({ cost_today_usd }) => cost_today_usd ?? []);
  if (active.length > 0 && priced.length === 0) return '?';
  const isPartial =
    priced.length < active.length || active.some(({ usage }) => usage.unpriced_models.length > 0);
  const isCovered = cutoffMs(view.state.since, view.nowMs) <= new Date(view.nowMs).setHours(0, 0, 0, 0);
  return formatUsd(priced.reduce((sum, usd) => sum + usd, 0)) + (isPartial || !isCovered ? '+?' : '');
});

/** USD for each of the last minutes, the current one last. */
export function spendByMinute(entries: SessionEntry[], nowMs: number, minutes: number): number[] {
  const spend = Array.from({ length: minutes }, () => 0);
  const firstMinute = Math.floor(nowMs / 60_000) - minutes + 1;
  for (const { session } of entries) {
    for (const [minute, usd] of Object.entries(session.spend_by_minute)) {
      const index = Date.parse(`${minute}Z`) / 60_000 - firstMinute;
      if (index >= 0 && index < minutes) spend[index] = (spend[index] ?? 0) + usd;
    }
  }
  return spend;
}
