import { groupBy } from '../../../model/collections.ts';
import type { AgentDefinition, OrgAgent, OrgGroup } from '../../../model/schema/catalog.ts';
import { agentName, allSubagents, byRecency, isRunning, type SubagentEntry } from '../../model/agents.ts';
import { byOrigin, definitions } from '../../model/catalog.ts';
import type { View } from '../../model/view.ts';

/** All that is known of an agent type. */
export interface AgentType {
  name: string;
  orgEntry: OrgAgent | null;
  definition: AgentDefinition | null;
  /** Running ones first, then newest first. */
  runs: SubagentEntry[];
}

export interface Team {
  name: string;
  group: OrgGroup | null;
  /** For a team that is not in the organisation file. */
  about: string | null;
  types: AgentType[];
}

export const isTeam = (node: Team | AgentType): node is Team => 'types' in node;

export const runningCount = (node: Team | AgentType): number =>
  (isTeam(node) ? node.types : [node])
    .flatMap(({ runs }) => runs)
    .filter(({ agent, session }) => isRunning(agent) && !session.stale).length;

/** The organisation's groups, then definitions that it does not name, then the types that only sessions name. */
export function teamsOf(view: View): Team[] {
  const { org, agents } = view.state.catalog;
  const id = (name: string): string => name.toLowerCase();
  const sorted = allSubagents(view).toSorted((a, b) => byRecency(a.agent, b.agent));
  const runs = groupBy(sorted, ({ agent }) => id(agentName(agent)));
  const defined = definitions(view, agents);
  const byName = groupBy(defined, ({ name }) => id(name));
  const inOrgFile = new Set(org.flatMap((group) => group.agents.map(({ alias }) => id(alias))));
  const type = (
    name: string,
    orgEntry: OrgAgent | null,
    definition = byName.get(id(name))?.[0] ?? null,
  ): AgentType => ({
    name,
    orgEntry,
    definition,
    runs: runs.get(id(name)) ?? [],
  });
  const others = [...runs].flatMap(([name, [first]]) =>
    first && !inOrgFile.has(name) && !byName.has(name) ? agentName(first.agent) : [],
  );
  const extraTeam = (name: string, about: string, types: AgentType[]): Team[] =>
    types.length > 0 ? [{ name, group: null, about, types }] : [];
  return [
    ...org.map((group) => ({
      name: group.label ?? group.id,
      group,
      about: null,
      types: group.agents.map((orgEntry) => type(orgEntry.alias, orgEntry)),
    })),
    ...byOrigin(defined.filter(({ name }) => !inOrgFile.has(id(name)))).flatMap(([origin, found]) =>
      extraTeam(
        origin,
        'Agents defined in Markdown files.',
        found.map((each) => type(each.name, null, each)),
      ),
    ),
    ...extraTeam(
      'built in',
      'Agent types that sessions have used, and no file here defines.',
      others.sort().map((name) => type(name, null)),
    ),
  ];
}
