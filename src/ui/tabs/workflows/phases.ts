import { toolName } from '../../event-text.ts';
import { formatWhen, formatDuration, formatElapsed, formatModel } from '../../format.ts';
import {
  displayName,
  isRunning,
  agentKey,
  runTimeMs,
  sessionTitle,
  taskOf,
  type SubagentEntry,
} from '../../model/agents.ts';
import { projectName } from '../../model/projects.ts';
import { type Phase, phasesOf, type RunEntry, runKey, runName } from '../../model/runs.ts';
import { costText, sumUsage, tokensText } from '../../model/usage.ts';
import type { View } from '../../model/view.ts';
import { dotted, type Line, line, look, paragraph, type Part, span, spread } from '../../paint/line.ts';
import { progressBar } from '../../widgets/charts.ts';
import { agentInfo, jsonInfo } from '../../widgets/row-info.ts';
import { SYMBOL, runSymbol } from '../../widgets/symbols.ts';
import { numberColumn, table } from '../../widgets/table.ts';
import { type TreeNode, TreePanel } from '../../widgets/tree.ts';
import { type WorkflowItem, isRun } from './runs.ts';

const PHASE_FLASH_MS = 600;
const MAX_BAR_CELLS = 30;

interface PhaseRow extends Phase {
  number: number;
  /** The script waits for all of its agents before it goes on. */
  barrier: boolean;
}

type Node = PhaseRow | SubagentEntry;

const isPhase = (node: Node): node is PhaseRow => 'subagents' in node;

interface Figures {
  name: Part;
  model: Part;
  timeMs: number | null;
  usage: SubagentEntry['agent']['usage'];
}

const columns = table<Figures>([
  { title: '', cell: ({ name }) => name },
  { title: 'model', width: 11, from: 56, cell: ({ model }) => model },
  numberColumn('time', 6, ({ timeMs }) => formatDuration(timeMs)),
  numberColumn('tokens', 7, ({ usage }) => tokensText(usage), 40),
  numberColumn('cost', 8, ({ usage }) => costText(usage)),
]);

const startOf = ({ subagents }: Phase): string | null =>
  subagents.flatMap(({ agent }) => agent.started_at ?? []).sort()[0] ?? null;

function fanOut({ subagents, running, total }: Phase, width: number): Line {
  const ended = subagents.length - running;
  const whole = total ?? subagents.length;
  const bar = progressBar(ended / whole, running / whole, Math.min(MAX_BAR_CELLS, width >> 2), 'workflow');
  const inFlightText = span(`${running} in flight`, { fg: 'running', bold: true });
  return line('  ', bar, '  ', dotted(inFlightText, `${ended}/${total ?? '?'} complete`));
}

function phaseLines(phase: PhaseRow, view: View, width: number): Line[] {
  const { title, number, status, subagents, running, barrier } = phase;
  const name = title === null ? 'outside any phase' : `phase ${number} · ${title}`;
  const session = subagents[0]?.session;
  if (!session || status === 'pending' || status === 'skipped') {
    const note = look.dim(status === 'pending' ? status : 'no agents');
    return [spread([SYMBOL.idle, look.dim(` ${name}`)], note, width)];
  }
  const ends = subagents.flatMap(({ agent }) => agent.ended_at ?? []).sort();
  const failed = subagents.filter(({ agent }) => agent.status === 'failed').length;
  const fannedOut = running > 0 && !session.stale && (phase.total ?? subagents.length) > 1;
  const row = columns.row(
    {
      name: [
        runSymbol(status, session),
        span(` ${name}`, running > 0 ? { fg: 'workflow', bold: true } : { fg: 'dim', bold: true }),
        failed > 0 && look.error(`  ${failed} failed`),
        fannedOut && barrier && look.warn('  ⏸ barrier'),
      ],
      model: null,
      timeMs: runTimeMs(view, { status, started_at: startOf(phase), ended_at: ends.at(-1) ?? null }, session),
      usage: sumUsage(subagents.map(({ agent }) => agent.usage)),
    },
    view,
    width,
  );
  return fannedOut ? [row, fanOut(phase, width)] : [row];
}

function agentLine(entry: SubagentEntry, view: View, width: number): Line {
  const { agent, session } = entry;
  const { name: shownName, task } = displayName(agent, taskOf(entry, view));
  const text = task || shownName;
  const name = [
    runSymbol(agent.status, session),
    ' ',
    isRunning(agent) ? look.strong(text) : text,
    task && look.dim(` ${shownName}`),
    agent.current_tool && look.dim(` → ${toolName(agent.current_tool.tool)}`),
  ];
  const figures = {
    name,
    model: look.dim(formatModel(agent.model)),
    timeMs: runTimeMs(view, agent, session),
    usage: agent.usage,
  };
  return columns.row(figures, view, width);
}

const pendingPhase = (title: string): Phase => ({
  title,
  status: 'pending',
  subagents: [],
  running: 0,
  total: null,
});

function nodesOf(item: WorkflowItem | undefined): TreeNode<Node>[] {
  if (!item) return [];
  const phases = isRun(item) ? phasesOf(item) : (item.phases ?? []).map(pendingPhase);
  const barriers: (string | null)[] = isRun(item) ? item.workflow.barrier_phases : [];
  return phases.map((phase, index) => ({
    key: `${isRun(item) ? runKey(item) : item.path} ${index}`,
    value: { ...phase, number: index + 1, barrier: barriers.includes(phase.title) },
    children: phase.subagents.map((agentEntry) => ({ key: agentKey(agentEntry), value: agentEntry })),
  }));
}

function runHeading(run: RunEntry, view: View, width: number): Line[] {
  const { workflow, session } = run;
  const name = [
    runSymbol(workflow.status, session),
    span(` ${runName(run)}`, { fg: 'workflow', bold: true }),
  ];
  const when = look.dim(
    `started ${formatWhen(workflow.started_at, view.nowMs)} · ${formatElapsed(runTimeMs(view, workflow, session))}`,
  );
  const outcome = workflow.error
    ? paragraph(workflow.error, width, { fg: 'error' })
    : workflow.result
      ? paragraph(`→ ${workflow.result}`, width)
      : [];
  if (view.compact) return outcome.slice(0, 1);
  return [
    spread([name, workflow.description && `  ${workflow.description}`], when, width),
    line(look.dim(`  ${projectName(session)} · ${sessionTitle(run, view)} · ${run.runId}`)),
    ...outcome.slice(0, 2),
  ];
}

function heading(item: WorkflowItem | undefined, view: View, width: number): Line[] {
  if (!item) return [];
  if (isRun(item)) return [...runHeading(item, view, width), columns.header(width)];
  return [
    [look.strong(item.name)],
    ...paragraph(item.description ?? '', width).slice(0, 3),
    [look.dim(item.path)],
    [],
  ];
}

export const createPhaseTree = (chosen: (view: View) => WorkflowItem | undefined): TreePanel<Node> =>
  new TreePanel<Node>({
    title: 'PHASE TREE',
    sources: ['workflows', 'transcripts'],
    roots: (view) => nodesOf(chosen(view)),
    header: (view, width) => heading(chosen(view), view, width),
    before: ({ depth }, _width, view) => depth === 0 && view.size.height >= 30 && [],
    draw: (node, view, width) =>
      isPhase(node) ? phaseLines(node, view, width) : [agentLine(node, view, width)],
    tint: ({ value }, view) =>
      isPhase(value)
        ? view.within(startOf(value), PHASE_FLASH_MS) && 'workflowTint'
        : value.agent.status === 'failed' && 'errorTint',
    empty(view) {
      const item = chosen(view);
      if (!item) return ['The phases and agents of the selected run appear here.'];
      const outcome = isRun(item) ? (item.workflow.error ?? item.workflow.result) : item.description;
      return ['Its files name no phase and no agent.', outcome ?? ''];
    },
    rowInfo(node) {
      if (!isPhase(node)) return agentInfo(node);
      const { title, status, barrier, subagents } = node;
      const agents = subagents.map(({ agentId }) => agentId);
      return jsonInfo(title ?? 'phase', { title, status, barrier, agents });
    },
  });
