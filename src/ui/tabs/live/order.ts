import { byNeed, groupOf, type SessionGroup } from '../../../model/counts.ts';
import { compareText } from '../../../model/files.ts';
import type { Session } from '../../../model/schema/session.ts';
import { newestFirst, sessionTitle } from '../../model/agents.ts';
import { contextShare } from '../../../model/context-share.ts';
import { projectName } from '../../model/projects.ts';
import type { SessionEntry, View } from '../../model/view.ts';

/** When a session took the state that its row shows. */
export const stateSince = ({
  stale_since,
  attention,
  status,
  status_since,
  started_at,
  last_record_at,
}: Session) =>
  stale_since ?? attention?.since ?? status_since ?? (status === 'busy' ? started_at : last_record_at);

type Rank = Exclude<SessionGroup, 'waiting' | 'failed'> | 'need' | 'warned';
const RANKS: Rank[] = ['need', 'warned', 'busy', 'done', 'idle', 'stale', 'ended'];

function rankOf(entry: SessionEntry, view: View): Rank {
  const group = groupOf(entry.session);
  if (group === 'stale') return group;
  if (group === 'waiting' || group === 'failed' || view.reading.keepsPlace(entry)) return 'need';
  return group === 'busy' && entry.session.warnings.length > 0 ? 'warned' : group;
}

type Ranked = SessionEntry & { rank: Rank };
type Compare = (a: Ranked, b: Ranked, view: View) => number;

/** Busy sessions go by their start, so that their rows do not swap with every turn. */
const byState: Compare = ({ rank, session: a }, { rank: other, session: b }) => {
  if (rank !== other) return RANKS.indexOf(rank) - RANKS.indexOf(other);
  if (rank === 'warned' || rank === 'busy') return newestFirst(a.started_at, b.started_at);
  return rank === 'need' ? byNeed(a, b) : newestFirst(stateSince(a), stateSince(b));
};

const byName =
  (name: (entry: SessionEntry, view: View) => string): Compare =>
  (a, b, view) =>
    compareText(name(a, view).toLowerCase(), name(b, view).toLowerCase());

const greatestFirst =
  (figure: (session: Session) => number | null): Compare =>
  (a, b) =>
    (figure(b.session) ?? -1) - (figure(a.session) ?? -1);

/** The orders of the table, by the title of their column. */
const ORDERS = {
  STATE: byState,
  PROJECT: byName(({ session }) => projectName(session)),
  SESSION: byName(sessionTitle),
  CONTEXT: greatestFirst(({ context }) => contextShare(context)),
  COST: greatestFirst(({ usage }) => usage.cost_usd),
} satisfies Record<string, Compare>;

export type Order = keyof typeof ORDERS;

export function nextOrder(order: Order): Order {
  const all = Object.keys(ORDERS) as Order[];
  return all[all.indexOf(order) + 1] ?? 'STATE';
}

export const sorted = (entries: SessionEntry[], order: Order, view: View): SessionEntry[] =>
  entries
    .map((entry) => ({ id: entry.id, session: entry.session, rank: rankOf(entry, view) }))
    .sort((a, b) => ORDERS[order](a, b, view) || byState(a, b, view) || compareText(a.id, b.id));
