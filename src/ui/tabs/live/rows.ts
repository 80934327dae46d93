import {
  type AgentEntry,
  agentKey,
  byParent,
  isRunning,
  listedSessions,
  mainOf,
  newestFirst,
  subagentsOf,
} from '../../model/agents.ts';
import { perView, type SessionEntry, type View } from '../../model/view.ts';

/** Long enough to be seen, as the end of an agent is read a moment after it happens. */
const END_FLASH_MS = 1500;
const MAX_DEPTH = 3;

export interface Row extends AgentEntry {
  /** 0 for a session, 1 for its subagents, and so on. */
  depth: number;
  /** How many running subagents of a session have no row, for want of room. */
  folded: number;
}

/** A session's running subagents, each followed by its own. */
function subagentRows(entry: SessionEntry, view: View): Row[] {
  if (entry.session.stale) return [];
  const shown = subagentsOf(entry).filter(
    ({ agent }) => isRunning(agent) || view.within(agent.ended_at, END_FLASH_MS),
  );
  // A new one comes last, and so moves none of the others.
  const children = byParent(shown.sort((a, b) => newestFirst(b.agent.started_at, a.agent.started_at)));
  const below = (parent: string | null, depth: number): Row[] =>
    (children.get(parent) ?? []).flatMap((child) => [
      { ...child, depth: Math.min(depth, MAX_DEPTH), folded: 0 },
      ...below(child.agentId, depth + 1),
    ]);
  return below(null, 1);
}

/** By the id of their session. */
export const subagentRowsOf = perView(
  (view) => new Map(listedSessions(view).map((entry) => [entry.id, subagentRows(entry, view)])),
);

const sessionRow = (entry: SessionEntry, hidden: Row[]): Row => ({
  ...mainOf(entry),
  depth: 0,
  folded: hidden.filter(({ agent }) => agent && isRunning(agent)).length,
});

/** A row for every session. The rest of `room` goes to their subagents, one for each session in turn. */
export function rowsOf(sessions: SessionEntry[], room: number, view: View): Row[] {
  const all = sessions.map((entry) => ({ entry, below: subagentRowsOf(view).get(entry.id) ?? [], shown: 0 }));
  let spare = room - all.length;
  for (let wanting = all; spare > 0 && wanting.length > 0;) {
    wanting = wanting.filter(({ below, shown }) => shown < below.length).slice(0, spare);
    for (const each of wanting) each.shown++;
    spare -= wanting.length;
  }
  return all.flatMap(({ entry, below, shown }) => [
    sessionRow(entry, below.slice(shown)),
    ...below.slice(0, shown),
  ]);
}

/** The rows of an earlier frame, in their order but up to date, and then the sessions that are new since. */
export function heldRows(earlier: Row[], sessions: SessionEntry[], view: View): Row[] {
  const keys = new Set(earlier.map(agentKey));
  const rowOf = (entry: SessionEntry): Row =>
    sessionRow(
      entry,
      (subagentRowsOf(view).get(entry.id) ?? []).filter((row) => !keys.has(agentKey(row))),
    );
  const kept = earlier.flatMap((row) => {
    const session = view.state.sessions[row.id];
    if (!session) return [];
    if (row.agentId === null) return rowOf({ id: row.id, session });
    const agent = session.agents[row.agentId];
    return agent ? { ...row, session, agent } : [];
  });
  const ids = new Set(earlier.map(({ id }) => id));
  return [...kept, ...sessions.filter(({ id }) => !ids.has(id)).map(rowOf)];
}
