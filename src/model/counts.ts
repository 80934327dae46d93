import { compareText } from './files.ts';
import type { Session } from './schema/session.ts';

/** What a session is counted as. Each session is in exactly one group. */
export type SessionGroup = 'waiting' | 'failed' | 'done' | 'busy' | 'idle' | 'stale' | 'ended';

export interface Counts extends Record<Exclude<SessionGroup, 'stale'>, number> {
  /** Running subagents, of sessions in any group. */
  subagents: number;
}

const runningSubagents = ({ agents }: Session): number =>
  Object.values(agents).filter(({ status }) => status === 'running').length;

/** `waiting` is blocked on the user, and `failed` includes a session that died. */
export function groupOf(session: Session): SessionGroup {
  // While its host cannot be heard, it may be doing anything. One that had ended, with nothing left to read, stays so.
  if (session.stale && (session.status !== 'ended' || session.attention?.seen === false)) return 'stale';
  const kind = session.attention?.kind;
  if (kind === 'failed' || kind === 'died') return 'failed';
  if (kind) return kind === 'done' ? 'done' : 'waiting';
  return session.status === 'idle' && runningSubagents(session) > 0 ? 'busy' : session.status;
}

/** Every count that is shown anywhere comes from here, so that they all agree. */
export function countSessions(sessions: Iterable<Session>): Counts {
  const counts: Counts = { waiting: 0, failed: 0, done: 0, busy: 0, idle: 0, ended: 0, subagents: 0 };
  for (const session of sessions) {
    const group = groupOf(session);
    if (group === 'stale') continue;
    counts[group]++;
    counts.subagents += runningSubagents(session);
  }
  return counts;
}

/** Those that `countSessions` leaves out, as their state is not known. */
export const countStale = (sessions: Session[]): number =>
  sessions.filter((session) => groupOf(session) === 'stale').length;

/** Why a session calls for the user, most urgent first. The table, `n`, `jump` and `summary` all rank by it. */
export const NEEDS = ['waiting', 'asks', 'failed', 'done'] as const;
export type Need = (typeof NEEDS)[number];

/** What a session has for the user, whether or not they have read it. */
export function needOf(session: Session): Need | null {
  const group = groupOf(session);
  if (group === 'done') return session.outcome.asks ? 'asks' : 'done';
  return group === 'waiting' || group === 'failed' ? group : null;
}

/** It has finished, failed or died, and the user has not read that. */
export const isUnread = (session: Session): boolean =>
  session.attention?.seen === false && groupOf(session) !== 'waiting' && !session.stale;

/** Reading settles every need but that of a blocked session. */
export const isInNeed = (session: Session): boolean => groupOf(session) === 'waiting' || isUnread(session);

/** Whether it is worth an alarm: it is blocked, or has failed and the user does not know yet. */
export const needsUser = (session: Session): boolean => isInNeed(session) && groupOf(session) !== 'done';

/** Orders sessions that have a need. The longest wait comes first, but of finished turns the newest. */
export function byNeed(a: Session, b: Session): number {
  const rank = (session: Session): number => NEEDS.indexOf(needOf(session) ?? 'done');
  const since = ({ attention, status_since }: Session): string => attention?.since ?? status_since ?? '';
  const older = compareText(since(a), since(b));
  return rank(a) - rank(b) || (needOf(a) === 'done' ? -older : older);
}

/** The pid of a process that is known to run here. One that could not be checked may be another machine's. */
export const livePid = ({ pid, pid_checked }: Session): number | null => (pid_checked ? pid : null);

/** The process whose pane shows a session. One in the background descends from a pane that shows something else. */
export const shownPid = (session: Session): number | null => (session.attach ? null : livePid(session));
