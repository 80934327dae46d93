import { countSessions, isUnread, type Need, needOf, countStale } from '../model/counts.ts';
import type { Host } from '../model/schema/host.ts';
import type { Session } from '../model/schema/session.ts';
import type { Summary } from '../model/schema/summary.ts';

type Shared = Pick<Summary, 'unreadable' | 'quota' | 'since' | 'catching_up'> & {
  hosts: Record<string, Host>;
};

/** The figures of a status bar. */
export function summaryOf(sessions: Session[], { hosts, ...shared }: Shared): Summary {
  const { waiting, failed, done, busy, idle, subagents } = countSessions(sessions);
  const stale = countStale(sessions);
  const usages = sessions.map(({ usage }) => usage);
  const someKnown = usages.some(({ cost_usd, requests }) => cost_usd !== null && requests > 0);
  const someUnknown = shared.unreadable > 0 || usages.some(({ cost_usd }) => cost_usd === null);
  const cost_usd =
    someUnknown && !someKnown ? null : usages.reduce((usd, each) => usd + (each.cost_usd ?? 0), 0);
  const unpriced_models = [...new Set(usages.flatMap((each) => each.unpriced_models))].sort();
  const unreadNeeds = sessions.filter(isUnread).map(needOf);
  const count = (need: Need): number => unreadNeeds.filter((each) => each === need).length;
  const unread = { asks: count('asks'), failed: count('failed'), done: count('done') };
  const hosts_down = Object.keys(hosts)
    .filter((name) => hosts[name]?.state !== 'up')
    .sort();
  return {
    waiting,
    failed,
    done,
    busy,
    idle,
    stale,
    hosts_down,
    subagents,
    unread,
    cost_usd,
    unpriced_models,
    ...shared,
  };
}
