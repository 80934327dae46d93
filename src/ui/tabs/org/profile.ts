import { formatWhen, formatElapsed, plural } from '../../format.ts';
import { runTimeMs, type SubagentEntry, taskOf } from '../../model/agents.ts';
import { projectName } from '../../model/projects.ts';
import { costText, sumUsage, tokensText } from '../../model/usage.ts';
import type { View } from '../../model/view.ts';
import { dotted, type Line, line, look, paragraph } from '../../paint/line.ts';
import { SYMBOL, runSymbol } from '../../widgets/symbols.ts';
import { numberColumn, table } from '../../widgets/table.ts';
import { blocks, field } from '../../widgets/text-panel.ts';
import { isTeam, type AgentType, runningCount, type Team } from './agent-types.ts';

const RUNS_SHOWN = 20;

const runColumns = table<SubagentEntry>([
  { title: '', width: 1, cell: ({ agent, session }) => runSymbol(agent.status, session) },
  {
    title: 'started',
    width: 8,
    cell: ({ agent }, view) => look.dim(formatWhen(agent.started_at, view.nowMs)),
  },
  { title: 'project', width: 14, from: 56, cell: ({ session }, _, width) => projectName(session, width) },
  { title: 'task', cell: (entry, view) => taskOf(entry, view) ?? '?' },
  numberColumn('time', 6, ({ agent, session }, view) => formatElapsed(runTimeMs(view, agent, session))),
  numberColumn('cost', 8, ({ agent }) => costText(agent.usage)),
]);

export const roleText = ({ orgEntry }: AgentType): string | null => orgEntry?.short ?? orgEntry?.role ?? null;

export const runningMark = (type: AgentType): Line =>
  line(runningCount(type) > 0 ? SYMBOL.running : SYMBOL.idle, ' ');

const typeColumns = table<AgentType>([
  { title: 'member', width: 22, cell: (type) => [runningMark(type), type.name] },
  {
    title: 'role',
    cell: ({ orgEntry, definition }) =>
      look.dim(orgEntry?.description ?? orgEntry?.role ?? definition?.description ?? ''),
  },
  numberColumn('runs', 4, ({ runs }) => `${runs.length}`),
]);

function teamLines({ name, group, about, types }: Team, view: View, width: number): Line[] {
  const hebrew =
    group?.hebrew && line(group.hebrew, group.hebrew_meaning && look.dim(`  ${group.hebrew_meaning}`));
  const count = look.dim(plural(types.length, 'agent'));
  return blocks(
    [dotted(look.strong(name), group?.domain && look.info(group.domain), count)],
    about ? paragraph(about, width) : [],
    [
      ...field('Name', hebrew, width),
      ...field('Mission', group?.mission, width),
      ...field('Charter', group?.charter, width),
      ...field('Works with', group?.relationships, width),
    ],
    typeColumns.lines(types, view, width),
  );
}

function typeLines(type: AgentType, view: View, width: number): Line[] {
  const { name, orgEntry, definition, runs } = type;
  const usage = sumUsage(runs.map(({ agent }) => agent.usage));
  const description = orgEntry?.description ?? definition?.description;
  const work = dotted(plural(runs.length, 'run'), `${tokensText(usage)} tokens`, costText(usage));
  return blocks(
    [dotted([runningMark(type), look.strong(name)], orgEntry?.role && look.info(orgEntry.role))],
    description ? paragraph(description, width) : [],
    [
      ...field('Named after', orgEntry?.source, width),
      ...field('Model', definition?.model, width),
      ...field('Tools', definition?.tools, width),
      ...field('File', definition?.path, width),
      ...field('Work', runs.length > 0 ? work : 'No run in the sessions shown', width),
    ],
    runs.length > 0 ? runColumns.lines(runs.slice(0, RUNS_SHOWN), view, width) : [],
  );
}

export const profile = (node: Team | AgentType, view: View, width: number): Line[] =>
  isTeam(node) ? teamLines(node, view, width) : typeLines(node, view, width);
