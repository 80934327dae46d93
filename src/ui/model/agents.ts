import { groupBy } from '../../model/collections.ts';
import type { Event } from '../../model/schema/event.ts';
import type { AgentRef } from '../../model/schema/polled.ts';
import type { Agent, Session } from '../../model/schema/session.ts';
import { memo } from './memo.ts';
import { projectOf, nameOfProject } from './projects.ts';
import { perView, type SessionEntry, type View } from './view.ts';
import { countSessions, groupOf } from '../../model/counts.ts';

/** A session's main conversation, or one of its subagents. */
export interface AgentEntry extends SessionEntry {
  agentId: string | null;
  agent: Agent | null;
}

export type SubagentEntry = AgentEntry & { agent: Agent };

type Timed = Pick<Agent, 'status' | 'started_at' | 'ended_at'>;

export const mainOf = (entry: SessionEntry): AgentEntry => ({ ...entry, agentId: null, agent: null });

export const subagentsOf = ({ id, session }: SessionEntry): SubagentEntry[] =>
  Object.entries(session.agents).map(([agentId, agent]) => ({ id, session, agentId, agent }));

export const agentKey = ({ id, agentId }: AgentEntry): string => `${id}/${agentId ?? ''}`;

export const refOf = ({ id, agentId, agent }: AgentEntry): AgentRef => ({
  session: id,
  agent_id: agentId,
  agent: agent?.name ?? null,
});

export const refOfEvent = ({ session, subagent_id, agent }: Event): AgentRef | null =>
  session === null ? null : { session, agent_id: subagent_id, agent };

/** A session's title, or else the start of its first prompt. Asking for that fetches it, so ask only for what is drawn. */
export function titleOrLabel(view: View, id: string): string | null {
  const session = view.state.sessions[id];
  return session ? (session.title ?? view.labelOf(id, session, null)) : null;
}

export const sessionTitle = ({ id, session }: SessionEntry, view: View): string =>
  session.title ?? view.labelOf(id, session, null) ?? view.shortId(id);

export const sessionName = (view: View, id: string): string => titleOrLabel(view, id) ?? view.shortId(id);

/** A subagent's description, or else the start of its prompt, which is fetched likewise. */
export const taskOf = ({ id, session, agentId, agent }: AgentEntry, view: View): string | null =>
  agent && (agent.description ?? view.labelOf(id, session, agentId));

export const agentName = (agent: Agent): string => agent.name ?? 'agent';

/** The type of every workflow agent whose script names none. Such agents are shown by their labels. */
const UNTYPED = 'workflow-subagent';

/** A subagent's name, and its task unless that already serves as the name. */
export function displayName(
  agent: Agent,
  description = agent.description,
): { name: string; task: string | null } {
  return agent.name === UNTYPED && description
    ? { name: description, task: null }
    : { name: agentName(agent), task: description };
}

/** One name for a subagent, where there is no room for both its type and its task. */
export const agentLabel = (agent: Agent): string => agent.description ?? agentName(agent);

/** A subagent goes by its display name, and a main conversation by its project. */
export function nameOfRef(view: View, ref: AgentRef): string {
  const session = view.state.sessions[ref.session];
  const agent = session?.agents[ref.agent_id ?? ''];
  if (session && agent?.name === UNTYPED)
    return taskOf({ id: ref.session, session, agentId: ref.agent_id, agent }, view) ?? UNTYPED;
  return (
    ref.agent ??
    (ref.agent_id ? 'agent' : nameOfProject((session && projectOf(session)) ?? view.shortId(ref.session)))
  );
}

export const isRunning = ({ status }: { status: string }): boolean => status === 'running';

/** Orders ISO times, newest first and unknown last. */
export const newestFirst = (a: string | null, b: string | null): number =>
  a === b ? 0 : (a ?? '') < (b ?? '') ? 1 : -1;

/** Running ones first, then newest first. */
export const byRecency = (a: Timed, b: Timed): number =>
  Number(isRunning(b)) - Number(isRunning(a)) || newestFirst(a.started_at, b.started_at);

/** Subagents by the id of their parent, with null for those whose parent is not among them. */
export function byParent(subagents: SubagentEntry[]): Map<string | null, SubagentEntry[]> {
  const ids = new Set(subagents.map(({ agentId }) => agentId));
  return groupBy(subagents, ({ agent }) => (ids.has(agent.parent_id) ? agent.parent_id : null));
}

/** A sort rank: waiting, busy, idle or stale, ended. An idle session with a running subagent counts as busy. */
function urgency({ status, agents, stale }: Session): number {
  if (stale && status !== 'ended') return 2;
  if (status === 'idle' && Object.values(agents).some(isRunning)) return 1;
  return ['waiting', 'busy', 'idle', 'ended'].indexOf(status);
}

/** The longest wait comes first. Busy sessions sort by their start, so that their rows do not swap with every write. */
export const sessionsByUrgency = perView((view): SessionEntry[] =>
  view.sessions
    .map((entry) => ({ entry, rank: urgency(entry.session) }))
    .sort(({ entry: { session: a }, rank }, { entry: { session: b }, rank: other }) => {
      if (rank !== other) return rank - other;
      if (rank === 0) return newestFirst(b.status_since, a.status_since);
      return rank === 1
        ? newestFirst(a.started_at, b.started_at)
        : newestFirst(a.last_record_at, b.last_record_at);
    })
    .map(({ entry }) => entry),
);

export const liveSessions = perView((view) =>
  view.currentSessions.filter(({ session }) => session.status !== 'ended'),
);

/** The sessions of the Live table: the live ones, and those that died until the user has seen them. */
export const listedSessions = perView((view) =>
  view.currentSessions.filter(
    (entry) =>
      entry.session.status !== 'ended' ||
      groupOf(entry.session) === 'stale' ||
      view.reading.keepsPlace(entry),
  ),
);

/** The counts of the tab bar, the table's heading and the status bar. */
export const listedCounts = perView((view) =>
  countSessions(listedSessions(view).map(({ session }) => session)),
);

export const hasNoSession = (view: View): boolean =>
  view.currentSessions.length + view.pastSessions.length === 0;

/** Whether any session passes a test. The ended ones are gone through only when one of them has changed. */
export function anySession(test: (session: Session) => boolean): (view: View) => boolean {
  const among = (entries: SessionEntry[]): boolean => entries.some(({ session }) => test(session));
  const amongPast = memo(among);
  return (view) => amongPast(view.pastSessions) || among(view.currentSessions);
}

export const allSubagents = perView((view) => view.sessions.flatMap(subagentsOf));

/** How long a subagent ran, or has run so far. Its clock stops when its host was last heard. */
export function runTimeMs(
  view: View,
  run: Timed,
  { stale_since }: Pick<Session, 'stale_since'>,
): number | null {
  const end = isRunning(run) ? stale_since : run.ended_at;
  if (isRunning(run) && !end) return view.msSince(run.started_at);
  return run.started_at && end ? Date.parse(end) - Date.parse(run.started_at) : null;
}

const roles = perView(
  ({ state }) =>
    new Map(
      state.catalog.org
        .flatMap((group) => group.agents)
        .map((agent) => [agent.alias.toLowerCase(), agent.short ?? agent.role]),
    ),
);

/** What the organisation file calls an agent's job. */
export const roleOf = (view: View, agent: Agent): string | null =>
  roles(view).get(agentName(agent).toLowerCase()) ?? null;

const drivers = perView(
  ({ state }) =>
    new Set(
      Object.values(state.terminals).map(
        ({ driver }) => driver && `${driver.session}/${driver.agent_id ?? ''}`,
      ),
    ),
);

export const drivesTerminal = (view: View, agentEntry: AgentEntry): boolean =>
  drivers(view).has(agentKey(agentEntry));
