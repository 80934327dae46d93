import { mapValues } from '../../model/collections.ts';
import { compareText } from '../../model/files.ts';
import type { AgentRef } from '../../model/schema/polled.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import type { JoinedSession } from './joined-session.ts';

type Terminals = Record<string, Terminal>;

interface Mention {
  terminal: string;
  at: string;
  by: AgentRef;
}

function mentionsOf({ id: session, terminals, agents }: JoinedSession): Mention[] {
  const of = (named: JoinedSession['terminals'], agent_id: string | null, agent: string | null): Mention[] =>
    Object.entries(named).map(([terminal, at]) => ({ terminal, at, by: { session, agent_id, agent } }));
  const ofAgents = Object.entries(agents).flatMap(([id, agent]) => of(agent.terminals, id, agent.name));
  return [...of(terminals, null, null), ...ofAgents];
}

/** On a tie a subagent wins, since a session's list may include its agents'. */
const rank = ({ at, by }: Mention): string => `${at} ${by.agent_id ?? ''} ${by.session}`;

/** The terminals, each with its `driver`: the agent whose shell calls named it last. */
export function terminalsView(listed: Terminals, sessions: JoinedSession[]): Terminals {
  // Sorted by rank, so that each terminal's last mention is the one that stays in the map.
  const ranked = sessions.flatMap(mentionsOf).sort((a, b) => compareText(rank(a), rank(b)));
  const drivers = new Map(ranked.map(({ terminal, by }) => [terminal, by]));
  return mapValues(listed, (terminal) => ({ ...terminal, driver: drivers.get(terminal.id) ?? null }));
}

/** The tmux panes that sessions run in, each with its session as its `driver`. */
export function panesView(byPid: Terminals, sessions: JoinedSession[]): Terminals {
  const panes: Terminals = {};
  // An agent may start another inside its own pane. The pane is the older one's.
  const age = ({ started_at, id }: JoinedSession): string => `${started_at ?? 'unknown'} ${id}`;
  const running = sessions.filter(({ pid }) => pid !== null).sort((a, b) => compareText(age(a), age(b)));
  for (const { id, pid, started_at } of running) {
    const pane = byPid[pid ?? ''];
    const driver = { session: id, agent_id: null, agent: null };
    if (pane) panes[`${pane.id}@${pane.server_pid}`] ??= { ...pane, created_at: started_at, driver };
  }
  return panes;
}
