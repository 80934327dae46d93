import { compareText } from '../../model/files.ts';
import type { AgentRef } from '../../model/schema/polled.ts';
import type { Session } from '../../model/schema/session.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import { SessionJoin } from './session-join.ts';
import { mapValues } from './records.ts';

interface Mention {
  terminal: string;
  at: string;
  by: AgentRef;
}

function mentionsOf({ terminals, agents }: Session, session: string): Mention[] | null {
  const mentions: Mention[] = [];
  const add = (named: Session['terminals'], agent_id: string | null, agent: string | null): void => {
    for (const [terminal, at] of Object.entries(named))
      mentions.push({ terminal, at, by: { session, agent_id, agent } });
  };
  add(terminals, null, null);
  for (const [id, agent] of Object.entries(agents)) add(agent.terminals, id, agent.name);
  return mentions.length > 0 ? mentions : null;
}

/** On a tie a subagent wins, since a session's list may include its agents'. */
const rank = ({ at, by }: Mention): string => `${at} ${by.agent_id ?? ''} ${by.session}`;

/** The terminals, each with its `driver`: the agent whose shell calls named it last. */
export class Terminals extends SessionJoin<Mention[], Terminal> {
  protected pick = mentionsOf;
  private listed: Record<string, Terminal> = {};

  publish(terminals: Record<string, Terminal>): void {
    this.listed = terminals;
    this.dirty = true;
  }

  protected join(mentions: Mention[][]): Record<string, Terminal> {
    // Sorted by rank, so that each terminal's last mention is the one that stays in the map.
    const ranked = mentions.flat().sort((a, b) => compareText(rank(a), rank(b)));
    const drivers = new Map(ranked.map(({ terminal, by }) => [terminal, by]));
    return mapValues(this.listed, (terminal) => ({ ...terminal, driver: drivers.get(terminal.id) ?? null }));
  }
}
