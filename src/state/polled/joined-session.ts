import { mapValues } from '../../model/collections.ts';
import type { Session } from '../../model/schema/session.ts';
import { shownPid } from '../../model/counts.ts';

/** The part of a session that the pollers' values are joined with. It seldom changes. */
export function joinedOf(id: string, session: Session) {
  const { project, started_at, status, mcp, skill_uses, terminals } = session;
  const agents = mapValues(session.agents, (agent) => ({
    name: agent.name,
    worktree: agent.worktree,
    started_at: agent.started_at,
    terminals: agent.terminals,
    isActive: agent.status === 'running',
  }));
  const isActive = status !== 'ended';
  return { id, project, started_at, isActive, pid: shownPid(session), mcp, skill_uses, terminals, agents };
}

export type JoinedSession = ReturnType<typeof joinedOf>;
