import type { AgentDefinition, OrgAgent, OrgGroup } from '../../../state/schema/catalog.ts';
import { agentName, allSubagents, byRecency, isRunning, type Subagent } from '../../model/agents.ts';
import { byOrigin, definitions } from '../../model/catalog.ts';
import { groupBy } from '../../model/group.ts';
import type { View } from '../../model/view.ts';

/** All that is known of an agent type. */
export interface Person {
  name: string;
  post: OrgAgent | null;
  definition: AgentDefinition | null;
  /** Running ones first, then newest first. */
  runs: Subagent[];
}

export interface Team {
  name: string;
  group: OrgGroup | null;
  /** For a team that is not in the organisation file. */
  about: string | null;
  people: Person[];
}

export const isTeam = (node: Team | Person): node is Team => 'people' in node;

export const runningCount = (node: Team | Person): number =>
  (isTeam(node) ? node.people : [node]).flatMap(({ runs }) => runs).filter(({ agent }) => isRunning(agent))
    .length;

/** The organisation's groups, then definitions that it does not name, then the types that only sessions name. */
export function teamsOf(view: View): Team[] {
  const { org, agents } = view.state.catalog;
  const id = (name: string): string => name.toLowerCase();
  const sorted = allSubagents(view).toSorted((a, b) => byRecency(a.agent, b.agent));
  const runs = groupBy(sorted, ({ agent }) => id(agentName(agent)));
  const defined = definitions(view, agents);
  const byName = groupBy(defined, ({ name }) => id(name));
  const posted = new Set(org.flatMap((group) => group.agents.map(({ alias }) => id(alias))));
  const person = (
    name: string,
    post: OrgAgent | null,
    definition = byName.get(id(name))?.[0] ?? null,
  ): Person => ({
    name,
    post,
    definition,
    runs: runs.get(id(name)) ?? [],
  });
  const others = [...runs].flatMap(([name, [first]]) =>
    first && !posted.has(name) && !byName.has(name) ? agentName(first.agent) : [],
  );
  const loose = (name: string, about: string, people: Person[]): Team[] =>
    people.length > 0 ? [{ name, group: null, about, people }] : [];
  return [
    ...org.map((group) => ({
      name: group.label ?? group.id,
      group,
      about: null,
      people: group.agents.map((post) => person(post.alias, post)),
    })),
    ...byOrigin(defined.filter(({ name }) => !posted.has(id(name)))).flatMap(([origin, found]) =>
      loose(
        origin,
        'Agents defined in Markdown files.',
        found.map((each) => person(each.name, null, each)),
      ),
    ),
    ...loose(
      'built in',
      'Agent types that sessions have used, and no file here defines.',
      others.sort().map((name) => person(name, null)),
    ),
  ];
}
