import { baseName, formatWhen, formatElapsed, plural } from '../../format.ts';
import { runTimeMs, type Subagent } from '../../model/agents.ts';
import { costText, sumUsage, tokensText } from '../../model/usage.ts';
import type { View } from '../../model/view.ts';
import { dotted, type Line, line, look, paragraph } from '../../paint/line.ts';
import { RUN_SYMBOL, SYMBOL } from '../../widgets/symbols.ts';
import { table } from '../../widgets/table.ts';
import { blocks, field } from '../../widgets/text-panel.ts';
import { isTeam, type Person, runningCount, type Team } from './people.ts';

const RUNS_SHOWN = 20;

const runColumns = table<Subagent>([
  { title: '', width: 1, cell: ({ agent }) => RUN_SYMBOL[agent.status] },
  {
    title: 'started',
    width: 8,
    cell: ({ agent }, view) => look.dim(formatWhen(agent.started_at, view.nowMs)),
  },
  { title: 'project', width: 14, from: 56, cell: ({ session }) => baseName(session.project) },
  { title: 'task', cell: ({ agent }) => agent.description ?? '?' },
  {
    title: 'time',
    width: 6,
    align: 'right',
    cell: ({ agent }, view) => formatElapsed(runTimeMs(view, agent)),
  },
  { title: 'cost', width: 8, align: 'right', cell: ({ agent }) => costText(agent.usage) },
]);

export const roleText = ({ post }: Person): string | null => post?.short ?? post?.role ?? null;

export const presence = (person: Person): Line =>
  line(runningCount(person) > 0 ? SYMBOL.running : SYMBOL.idle, ' ');

const memberColumns = table<Person>([
  { title: 'member', width: 22, cell: (person) => [presence(person), person.name] },
  {
    title: 'role',
    cell: ({ post, definition }) =>
      look.dim(post?.description ?? post?.role ?? definition?.description ?? ''),
  },
  { title: 'runs', width: 4, align: 'right', cell: ({ runs }) => `${runs.length}` },
]);

function teamLines({ name, group, about, people }: Team, view: View, width: number): Line[] {
  const hebrew =
    group?.hebrew && line(group.hebrew, group.hebrew_meaning && look.dim(`  ${group.hebrew_meaning}`));
  return blocks(
    [
      dotted(
        look.strong(name),
        group?.domain && look.info(group.domain),
        look.dim(plural(people.length, 'agent')),
      ),
    ],
    about ? paragraph(about, width) : [],
    [
      ...field('Name', hebrew, width),
      ...field('Mission', group?.mission, width),
      ...field('Charter', group?.charter, width),
      ...field('Works with', group?.relationships, width),
    ],
    [memberColumns.header(width), ...people.map((person) => memberColumns.row(person, view, width))],
  );
}

function personLines(person: Person, view: View, width: number): Line[] {
  const { name, post, definition, runs } = person;
  const usage = sumUsage(runs.map(({ agent }) => agent.usage));
  const description = post?.description ?? definition?.description;
  const work = dotted(plural(runs.length, 'run'), `${tokensText(usage)} tokens`, costText(usage));
  return blocks(
    [dotted([presence(person), look.strong(name)], post?.role && look.info(post.role))],
    description ? paragraph(description, width) : [],
    [
      ...field('Named after', post?.source, width),
      ...field('Model', definition?.model, width),
      ...field('Tools', definition?.tools, width),
      ...field('File', definition?.path, width),
      ...field('Work', runs.length > 0 ? work : 'No run in the sessions shown', width),
    ],
    runs.length > 0
      ? [
          runColumns.header(width),
          ...runs.slice(0, RUNS_SHOWN).map((run) => runColumns.row(run, view, width)),
        ]
      : [],
  );
}

export const profile = (node: Team | Person, view: View, width: number): Line[] =>
  isTeam(node) ? teamLines(node, view, width) : personLines(node, view, width);
