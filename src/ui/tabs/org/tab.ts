import { refOf } from '../../model/agents.ts';
import { type Line, look, spread } from '../../paint/line.ts';
import { sentences, type Subject } from '../../widgets/panel.ts';
import { plainSubject } from '../../widgets/subjects.ts';
import { TextPanel } from '../../widgets/text-panel.ts';
import { TreePanel } from '../../widgets/tree.ts';
import { filteredBadge, unlessFiltered } from '../filter-line.ts';
import { beside, type CreateTab } from '../tab.ts';
import { isTeam, type Person, runningCount, type Team, teamsOf } from './people.ts';
import { presence, profile, roleText } from './profile.ts';

type Node = Team | Person;

function row(node: Node, width: number): Line {
  const running = runningCount(node);
  const now = running > 0 && look.running(`${running} running`);
  if (isTeam(node)) {
    const domain = node.group?.domain && look.dim(` ${node.group.domain}`);
    return spread([look.strong(node.name), domain], now || look.dim(`${node.people.length}`), width);
  }
  const role = roleText(node);
  const name = running > 0 ? look.strong(node.name) : node.name;
  return spread(
    [presence(node), name, role && look.dim(` ${role}`)],
    running > 1 && look.running(`×${running}`),
    width,
  );
}

const textOf = (node: Node): string =>
  (isTeam(node)
    ? [node.name, node.group?.domain]
    : [node.name, node.post?.role, node.post?.description, node.definition?.description]
  ).join(' ');

function subject(node: Node): Subject {
  if (isTeam(node))
    return plainSubject(node.name, { ...node.group, agents: node.people.map(({ name }) => name) });
  const [run] = node.runs;
  return {
    ...plainSubject(node.name, { name: node.name, ...node.definition, ...node.post }),
    agent: run && refOf(run),
  };
}

export const orgTab: CreateTab = (filter) => {
  const tree = new TreePanel<Node>({
    title: 'ORGANISATION',
    badge: () => filteredBadge(filter.text),
    sources: ['catalog'],
    leads: true,
    search: { filter, text: textOf },
    roots: (view) =>
      teamsOf(view).map((team) => {
        const key = team.group ? `group ${team.group.id}` : team.name;
        const children = team.people.map((person) => ({
          key: `${key}/${person.name}/${person.definition?.path}`,
          value: person,
        }));
        return { key, value: team, children };
      }),
    draw: (node, _view, width) => [row(node, width)],
    empty: ({ state: { roots } }) =>
      unlessFiltered(
        filter.text,
        `Agents from ${roots.claude_dir}/agents, from projects' .claude/agents and from mishkan/org/org.json appear here.`,
      ),
    subject,
  });
  const details = new TextPanel({
    title: 'PROFILE',
    topic: (view) => tree.selected(view)?.key,
    lines(view, { width }) {
      const node = tree.value(view);
      return node
        ? profile(node, view, width)
        : sentences(['The selected group or agent, and its runs, appear here.'], width);
    },
  });
  return {
    name: 'Org-Ref',
    filtered: tree,
    layout: (view) => beside(view, [{ pane: tree }, { pane: details, grow: view.compact ? 1 : 2 }]),
  };
};
