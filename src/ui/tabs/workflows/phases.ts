import { toolName } from '../../event-text.ts';
import { baseName, formatWhen, formatDuration, formatElapsed, formatModel } from '../../format.ts';
import {
  callSign,
  isRunning,
  memberKey,
  runTimeMs,
  sessionTitle,
  type Subagent,
} from '../../model/agents.ts';
import { type Phase, phasesOf, type Run, runKey, runName } from '../../model/runs.ts';
import { costText, sumUsage, tokensText } from '../../model/usage.ts';
import type { View } from '../../model/view.ts';
import { dotted, type Line, line, look, paragraph, type Part, span, spread } from '../../paint/line.ts';
import { progressBar } from '../../widgets/charts.ts';
import { memberSubject, plainSubject } from '../../widgets/subjects.ts';
import { RUN_SYMBOL, SYMBOL } from '../../widgets/symbols.ts';
import { table } from '../../widgets/table.ts';
import { type TreeNode, TreePanel } from '../../widgets/tree.ts';
import { type Entry, isRun } from './runs.ts';

const PHASE_FLASH_MS = 600;
const MAX_BAR_CELLS = 30;

interface Stage extends Phase {
  number: number;
  /** The script waits for all of its agents before it goes on. */
  barrier: boolean;
}

type Node = Stage | Subagent;

const isStage = (node: Node): node is Stage => 'members' in node;

interface Figures {
  name: Part;
  model: Part;
  timeMs: number | null;
  usage: Subagent['agent']['usage'];
}

const columns = table<Figures>([
  { title: '', cell: ({ name }) => name },
  { title: 'model', width: 11, from: 56, cell: ({ model }) => model },
  { title: 'time', width: 6, align: 'right', cell: ({ timeMs }) => formatDuration(timeMs) },
  {
    title: 'tokens',
    width: 7,
    align: 'right',
    from: 40,
    cell: ({ usage }) => tokensText(usage),
  },
  { title: 'cost', width: 8, align: 'right', cell: ({ usage }) => costText(usage) },
]);

const startOf = ({ members }: Phase): string | null =>
  members.flatMap(({ agent }) => agent.started_at ?? []).sort()[0] ?? null;

function fanOut({ members, running, total }: Phase, width: number): Line {
  const ended = members.length - running;
  const whole = total ?? members.length;
  const bar = progressBar(ended / whole, running / whole, Math.min(MAX_BAR_CELLS, width >> 2), 'workflow');
  const flying = span(`${running} in flight`, { fg: 'running', bold: true });
  return line('  ', bar, '  ', dotted(flying, `${ended}/${total ?? '?'} complete`));
}

function stageLines(stage: Stage, view: View, width: number): Line[] {
  const { title, number, status, members, running, barrier } = stage;
  const name = title === null ? 'outside any phase' : `phase ${number} · ${title}`;
  if (status === 'pending' || status === 'skipped') {
    return [
      spread(
        [SYMBOL.idle, look.dim(` ${name}`)],
        look.dim(status === 'pending' ? status : 'no agents'),
        width,
      ),
    ];
  }
  const ended_at =
    members
      .flatMap(({ agent }) => agent.ended_at ?? [])
      .sort()
      .at(-1) ?? null;
  const failed = members.filter(({ agent }) => agent.status === 'failed').length;
  const fannedOut = running > 0 && (stage.total ?? members.length) > 1;
  const row = columns.row(
    {
      name: [
        RUN_SYMBOL[status],
        span(` ${name}`, running > 0 ? { fg: 'workflow', bold: true } : { fg: 'dim', bold: true }),
        failed > 0 && look.error(`  ${failed} failed`),
        fannedOut && barrier && look.warn('  ⏸ barrier'),
      ],
      model: null,
      timeMs: runTimeMs(view, { status, started_at: startOf(stage), ended_at }),
      usage: sumUsage(members.map(({ agent }) => agent.usage)),
    },
    view,
    width,
  );
  return fannedOut ? [row, fanOut(stage, width)] : [row];
}

function agentLine({ agent }: Subagent, view: View, width: number): Line {
  const { name: sign, task } = callSign(agent);
  const [text, type] = task ? [task, sign] : [sign, null];
  const name = [
    RUN_SYMBOL[agent.status],
    ' ',
    isRunning(agent) ? look.strong(text) : text,
    type && look.dim(` ${type}`),
    agent.current_tool && look.dim(` → ${toolName(agent.current_tool.tool)}`),
  ];
  const figures = {
    name,
    model: look.dim(formatModel(agent.model)),
    timeMs: runTimeMs(view, agent),
    usage: agent.usage,
  };
  return columns.row(figures, view, width);
}

function nodesOf(entry: Entry | undefined): TreeNode<Node>[] {
  if (!entry) return [];
  const phases: Phase[] = isRun(entry)
    ? phasesOf(entry)
    : (entry.phases ?? []).map((title) => ({
        title,
        status: 'pending',
        members: [],
        running: 0,
        total: null,
      }));
  const barriers: (string | null)[] = isRun(entry) ? entry.workflow.barrier_phases : [];
  return phases.map((phase, index) => ({
    key: `${isRun(entry) ? runKey(entry) : entry.path} ${index}`,
    value: { ...phase, number: index + 1, barrier: barriers.includes(phase.title) },
    children: phase.members.map((member) => ({ key: memberKey(member), value: member })),
  }));
}

function runHeading(run: Run, view: View, width: number): Line[] {
  const { workflow, session } = run;
  const name = [RUN_SYMBOL[workflow.status], span(` ${runName(run)}`, { fg: 'workflow', bold: true })];
  const when = look.dim(
    `started ${formatWhen(workflow.started_at, view.nowMs)} · ${formatElapsed(runTimeMs(view, workflow))}`,
  );
  const outcome = workflow.error
    ? paragraph(workflow.error, width, { fg: 'error' })
    : workflow.result
      ? paragraph(`→ ${workflow.result}`, width)
      : [];
  if (view.compact) return outcome.slice(0, 1);
  return [
    spread([name, workflow.description && `  ${workflow.description}`], when, width),
    line(look.dim(`  ${baseName(session.project)} · ${sessionTitle(run)} · ${run.runId}`)),
    ...outcome.slice(0, 2),
  ];
}

function heading(entry: Entry | undefined, view: View, width: number): Line[] {
  if (!entry) return [];
  if (isRun(entry)) return [...runHeading(entry, view, width), columns.header(width)];
  return [
    [look.strong(entry.name)],
    ...paragraph(entry.description ?? '', width).slice(0, 3),
    [look.dim(entry.path)],
    [],
  ];
}

export const createPhaseTree = (chosen: (view: View) => Entry | undefined): TreePanel<Node> =>
  new TreePanel<Node>({
    title: 'PHASE TREE',
    sources: ['workflows', 'transcripts'],
    roots: (view) => nodesOf(chosen(view)),
    header: (view, width) => heading(chosen(view), view, width),
    before: ({ depth }, _width, view) => depth === 0 && view.size.height >= 30 && [],
    draw: (node, view, width) =>
      isStage(node) ? stageLines(node, view, width) : [agentLine(node, view, width)],
    tint: ({ value }, view) =>
      isStage(value)
        ? view.within(startOf(value), PHASE_FLASH_MS) && 'workflowTint'
        : value.agent.status === 'failed' && 'errorTint',
    empty(view) {
      const entry = chosen(view);
      if (!entry) return ['The phases and agents of the selected run appear here.'];
      const told = isRun(entry) ? (entry.workflow.error ?? entry.workflow.result) : entry.description;
      return ['Its files name no phase and no agent.', told ?? ''];
    },
    subject(node) {
      if (!isStage(node)) return memberSubject(node);
      const { title, status, barrier, members } = node;
      return plainSubject(title ?? 'phase', {
        title,
        status,
        barrier,
        agents: members.map(({ agentId }) => agentId),
      });
    },
  });
