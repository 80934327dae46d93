import { mapValues } from '../../model/collections.ts';
import type { AgentRef, Worktree } from '../../model/schema/polled.ts';
import type { JoinedSession } from './joined-session.ts';
import type { PollerEvents } from './poller-events.ts';
import type { Listing, Readings } from '../../model/readings.ts';
import { highest } from './records.ts';

/** A worktree that a client made for one subagent is named after it. */
const AGENT_FOLDER = /\/worktrees\/agent-([^/]+)$/;

/** A session or subagent that may own the worktree that it works in. */
interface Claim {
  owner: AgentRef;
  folder: string | null;
  active: boolean;
  startedAt: string | null;
}

function claimsOf({ id: session, project, isActive, started_at, agents }: JoinedSession): Claim[] {
  const owner = { session, agent_id: null, agent: null };
  const subagents = Object.entries(agents).map(([agent_id, agent]) => ({
    owner: { session, agent_id, agent: agent.name },
    folder: agent.worktree,
    active: agent.isActive,
    startedAt: agent.started_at,
  }));
  return [{ owner, folder: project, active: isActive, startedAt: started_at }, ...subagents];
}

/** The innermost worktree that holds a folder. */
function worktreeOf(folder: string | null, listed: Listing): string | null {
  for (let path = folder; path; path = path.slice(0, Math.max(0, path.lastIndexOf('/')))) {
    if (Object.hasOwn(listed, path)) return path;
  }
  return null;
}

/** A subagent goes before a session, then one that still works before one that has ended, then the newer. */
const rank = ({ owner, active, startedAt }: Claim): string =>
  `${Number(owner.agent_id !== null)}${Number(active)}${startedAt ?? ''} ${owner.session}${owner.agent_id}`;

function ownersOf(listed: Listing, claims: Claim[]): Map<string, Claim> {
  const named = new Map(Object.keys(listed).map((path) => [AGENT_FOLDER.exec(path)?.[1], path]));
  const owners = new Map<string, Claim>();
  for (const claim of claims) {
    const { owner, folder, active } = claim;
    const own = folder !== null && Object.hasOwn(listed, folder) ? folder : null;
    const path = owner.agent_id === null ? worktreeOf(folder, listed) : (own ?? named.get(owner.agent_id));
    // A linked worktree stays with whoever left it behind. The main one is nobody's once they have gone.
    if (!path || (!active && listed[path]?.repository === path)) continue;
    owners.set(path, highest([owners.get(path) ?? claim, claim], rank) ?? claim);
  }
  return owners;
}

/** The last list of each repository's worktrees, with their owners. */
export class Worktrees {
  private before: Record<string, Worktree> = {};
  private repositories: Record<string, { listing: Listing | null; stale: boolean }> = {};
  private changes: { op: 'add' | 'remove'; path: string; ms: number; worktree: Listing[string] }[] = [];

  constructor(private readonly events: PollerEvents) {}

  publish(readings: NonNullable<Readings['repositories']>, ms: number): void {
    this.repositories = mapValues(readings, (reading, gitDir) => {
      const { listing = null, stale = false } = this.repositories[gitDir] ?? {};
      if (reading === null || reading === 'failed') return { listing, stale: stale || reading === 'failed' };
      // Events come from comparing two lists, so a repository that is first seen or dropped makes none.
      for (const [path, worktree] of Object.entries({ ...listing, ...reading })) {
        if (!listing || path in listing === path in reading) continue;
        this.changes.push({ op: path in reading ? 'add' : 'remove', path, ms, worktree });
      }
      return { listing: reading, stale: false };
    });
  }

  join(sessions: JoinedSession[]): Record<string, Worktree> {
    const after: Record<string, Worktree> = {};
    for (const { listing, stale } of Object.values(this.repositories)) {
      for (const [path, listed] of Object.entries(listing ?? {}))
        after[path] = { ...listed, owner: null, stale };
    }
    const owners = ownersOf(after, sessions.flatMap(claimsOf));
    for (const [path, worktree] of Object.entries(after)) worktree.owner = owners.get(path)?.owner ?? null;
    for (const { op, path, ms, worktree } of this.changes.splice(0)) {
      const owner = (after[path] ?? this.before[path])?.owner;
      this.events.add(ms, {
        type: 'worktree_change',
        source: 'worktrees',
        project: worktree.repository,
        agent: owner?.agent ?? null,
        subagent_id: owner?.agent_id ?? null,
        payload: { op, path, branch: worktree.branch, head: worktree.head },
      });
    }
    return (this.before = after);
  }
}
