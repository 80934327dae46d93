import { anySession, refOf } from '../../model/agents.ts';
import { definitions } from '../../model/catalog.ts';
import { type Line, look, spread } from '../../paint/line.ts';
import type { RowInfo } from '../../widgets/panel.ts';
import { jsonInfo } from '../../widgets/row-info.ts';
import { TreePanel } from '../../widgets/tree.ts';
import { rowOrColumn, type CreateTab } from '../tab.ts';
import { isTeam, type AgentType, runningCount, type Team, teamsOf } from './agent-types.ts';
import { runningMark, profile, roleText } from './profile.ts';

type Node = Team | AgentType;

function row(node: Node, width: number): Line {
  const running = runningCount(node);
  const now = running > 0 && look.running(`${running} running`);
  if (isTeam(node)) {
    const domain = node.group?.domain && look.dim(` ${node.group.domain}`);
    return spread([look.strong(node.name), domain], now || look.dim(`${node.types.length}`), width);
  }
  const role = roleText(node);
  const name = running > 0 ? look.strong(node.name) : node.name;
  return spread(
    [runningMark(node), name, role && look.dim(` ${role}`)],
    running > 1 && look.running(`×${running}`),
    width,
  );
}

const textOf = (node: Node): string =>
  (isTeam(node)
    ? [node.name, node.group?.domain]
    : [node.name, node.orgEntry?.role, node.orgEntry?.description, node.definition?.description]
  ).join(' ');

function rowInfo(node: Node): RowInfo {
  if (isTeam(node)) return jsonInfo(node.name, { ...node.group, agents: node.types.map(({ name }) => name) });
  const [run] = node.runs;
  return {
    ...jsonInfo(node.name, { name: node.name, ...node.definition, ...node.orgEntry }),
    agent: run && refOf(run),
  };
}

const hasSubagent = anySession(({ agents }) => Object.keys(agents).length > 0);

export const orgTab: CreateTab = (filter) => {
  const tree = new TreePanel<Node>({
    title: 'ORGANISATION',
    sources: ['catalog'],
    keepsSelection: true,
    search: { filter, text: textOf },
    roots: (view) =>
      teamsOf(view).map((team) => {
        const key = team.group ? `group ${team.group.id}` : team.name;
        const children = team.types.map((type) => ({
          key: `${key}/${type.name}/${type.definition?.path}`,
          value: type,
        }));
        return { key, value: team, children };
      }),
    draw: (node, _view, width) => [row(node, width)],
    empty: ({ state: { roots } }) => [
      `Agents from ${roots.claude_dir}/agents, from projects' .claude/agents and from mishkan/org/org.json appear here.`,
    ],
    rowInfo,
  });
  const details = tree.textPanel(
    'PROFILE',
    'The selected group or agent, and its runs, appear here.',
    profile,
  );
  return {
    name: 'Org-Ref',
    filtered: tree,
    empty: {
      when: (view) =>
        view.state.catalog.org.length === 0 &&
        definitions(view, view.state.catalog.agents).length === 0 &&
        !hasSubagent(view),
      says: 'Agents appear here: those in .claude/agents or org.json, and those that have run.',
    },
    layout: (view) => rowOrColumn(view, [{ widget: tree }, { widget: details, grow: view.compact ? 1 : 2 }]),
  };
};
