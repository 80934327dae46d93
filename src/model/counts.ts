import type { Session } from './schema/session.ts';

/** What a session is counted as. Each session is in exactly one group. */
export type SessionGroup = 'waiting' | 'failed' | 'done' | 'busy' | 'idle' | 'ended';

export interface Counts extends Record<SessionGroup, number> {
  /** Running subagents, of sessions in any group. */
  subagents: number;
}

const runningSubagents = ({ agents }: Session): number =>
  Object.values(agents).filter(({ status }) => status === 'running').length;

/** `waiting` is blocked on the user, and `failed` includes a session that died. */
export function groupOf(session: Session): SessionGroup {
  const kind = session.attention?.kind;
  if (kind === 'failed' || kind === 'died') return 'failed';
  if (kind) return kind === 'done' ? 'done' : 'waiting';
  return session.status === 'idle' && runningSubagents(session) > 0 ? 'busy' : session.status;
}

/** Every count that is shown anywhere comes from here, so that they all agree. */
export function countSessions(sessions: Iterable<Session>): Counts {
  const counts: Counts = { waiting: 0, failed: 0, done: 0, busy: 0, idle: 0, ended: 0, subagents: 0 };
  for (const session of sessions) {
    counts[groupOf(session)]++;
    counts.subagents += runningSubagents(session);
  }
  return counts;
}

/** Whether its work cannot go on without the user. */
export const needsUser = (group: SessionGroup): boolean => group === 'waiting' || group === 'failed';

/** The pid of a process that is known to run here. One that could not be checked may be another machine's. */
export const livePid = ({ pid, pid_checked }: Session): number | null => (pid_checked ? pid : null);

/** The process whose pane shows a session. One in the background descends from a pane that shows something else. */
export const shownPid = (session: Session): number | null => (session.attach ? null : livePid(session));
