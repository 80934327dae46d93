import { groupBy } from '../../../model/collections.ts';
import type { Skill } from '../../../model/schema/catalog.ts';
import { formatCount, formatDate, formatElapsed, plural } from '../../format.ts';
import { byOrigin, definitions, originOf } from '../../model/catalog.ts';
import type { View } from '../../model/view.ts';
import { dotted, type Line, line, look, paragraph, spread } from '../../paint/line.ts';
import { presentParts } from '../../page.ts';
import { meter } from '../../widgets/charts.ts';
import { definitionInfo, jsonInfo } from '../../widgets/row-info.ts';
import { SYMBOL } from '../../widgets/symbols.ts';
import { numberColumn, table } from '../../widgets/table.ts';
import { blocks, field } from '../../widgets/text-panel.ts';
import { type TreeNode, TreePanel } from '../../widgets/tree.ts';
import { rowOrColumn, type CreateTab } from '../tab.ts';

const USE_FLASH_MS = 2000;
const NO_SELECTION = "The selected skill's description, triggers and uses appear here.";
const NO_DECISIONS = 'Decision records that name this skill appear here.';

/** The skills of one origin, or of one category in it. */
interface SkillGroup {
  name: string;
  skills: Skill[];
}

type Node = SkillGroup | Skill;

const isGroup = (node: Node): node is SkillGroup => 'skills' in node;

const leaves = (skills: Skill[]): TreeNode<Node>[] =>
  skills.map((skill) => ({ key: skill.path, value: skill }));

function originNode([origin, skills]: [string, Skill[]]): TreeNode<Node> {
  const categories = [...groupBy(skills, ({ category }) => category ?? 'other')].sort(([a], [b]) =>
    a < b ? -1 : 1,
  );
  const groups = categories.map(([name, inCategory]) => ({
    key: `${origin}/${name}`,
    value: { name, skills: inCategory },
    children: leaves(inCategory),
  }));
  return {
    key: origin,
    value: { name: origin, skills },
    children: groups.length > 1 ? groups : leaves(skills),
  };
}

const lastUse = ({ last_used_at }: Skill, view: View): string | null =>
  last_used_at && `${formatElapsed(view.msSince(last_used_at))} ago`;

function row(node: Node, view: View, width: number): Line {
  if (isGroup(node)) return spread(look.strong(node.name), look.dim(`${node.skills.length}`), width);
  const flash = view.within(node.last_used_at, USE_FLASH_MS) && SYMBOL.skill;
  return spread(node.name, [flash, !!node.uses && look.info(`${formatCount(node.uses)}×`)], width);
}

function groupLines({ name, skills }: SkillGroup, view: View, width: number): Line[] {
  const most = Math.max(1, ...skills.map(({ uses }) => uses ?? 0));
  const columns = table<Skill>([
    { title: 'skill', cell: (skill) => skill.name },
    numberColumn('uses', 5, ({ uses }) => formatCount(uses)),
    { title: '', cell: ({ uses }, _, cells) => meter((uses ?? 0) / most, cells, 'info') },
    numberColumn('last use', 10, (skill) => look.dim(lastUse(skill, view) ?? '─')),
  ]);
  const byUse = skills.toSorted((a, b) => (b.uses ?? -1) - (a.uses ?? -1));
  const title = dotted(look.strong(name), look.dim(plural(skills.length, 'skill')));
  return blocks([title], columns.lines(byUse, view, width));
}

function aboutLines(skill: Node, view: View, width: number): Line[] {
  if (isGroup(skill)) return groupLines(skill, view, width);
  const { name, description, category, uses, last_used_at, path, triggers } = skill;
  const unused = uses === 0 ? 'never' : '?';
  const when = triggers.flatMap((trigger) =>
    paragraph(trigger, width - 2).map((words, index) => line(index === 0 ? look.faint('• ') : '  ', words)),
  );
  return blocks(
    [dotted(look.strong(name), look.info(originOf(skill)), category && look.dim(category))],
    description ? paragraph(description, width) : [],
    [
      ...field('Uses', formatCount(uses), width),
      ...field(
        'Last use',
        last_used_at ? `${formatDate(last_used_at)} (${lastUse(skill, view)})` : unused,
        width,
      ),
      ...field('File', path, width),
    ],
    when.length > 0 ? [[look.dim('Use when')], ...when] : [],
  );
}

function decisionLines(node: Node, _view: View, width: number): Line[] {
  const skills = isGroup(node) ? node.skills : [node];
  const titles = new Map(skills.flatMap(({ decisions }) => decisions.map(({ id, title }) => [id, title])));
  return [...titles].flatMap(([id, title]) => paragraph(`${id} ${title ?? ''}`, width));
}

const textOf = (node: Node): string =>
  isGroup(node) ? node.name : [node.name, node.description, ...node.triggers].join(' ');

export const skillsTab: CreateTab = (filter) => {
  const tree = new TreePanel<Node>({
    title: 'SKILLS',
    sources: ['catalog'],
    keepsSelection: true,
    search: { filter, text: textOf },
    roots: (view) => byOrigin(definitions(view, view.state.catalog.skills)).map(originNode),
    draw: (node, view, width) => [row(node, view, width)],
    empty: ({ state: { roots } }) => [
      `Skills from ${roots.claude_dir}/skills, from plugins and from projects' .claude/skills appear here.`,
    ],
    rowInfo: (node) =>
      isGroup(node)
        ? jsonInfo(node.name, { skills: node.skills.map(({ name }) => name) })
        : definitionInfo(node),
  });
  const about = tree.textPanel('ABOUT', NO_SELECTION, aboutLines);
  const decisions = tree.textPanel('DECISIONS', NO_DECISIONS, decisionLines);
  return {
    name: 'Skills',
    filtered: tree,
    empty: {
      when: (view) => definitions(view, view.state.catalog.skills).length === 0,
      says: 'Skills appear here: those in .claude/skills, and those of plugins.',
    },
    layout(view) {
      const recorded = Object.values(view.state.catalog.skills).some((skill) => skill.decisions.length > 0);
      const third = view.compact ? { widget: decisions, size: 3 } : { widget: decisions, grow: 0.9 };
      return rowOrColumn(
        view,
        presentParts({ widget: tree }, { widget: about, grow: view.compact ? 1 : 2 }, recorded && third),
      );
    },
  };
};
