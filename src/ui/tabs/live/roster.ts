import type { CurrentTool } from '../../../state/schema/session.ts';
import { toolName } from '../../event-text.ts';
import { baseName, formatElapsed, relativeTo } from '../../format.ts';
import {
  byParent,
  callSign,
  drivesTerminal,
  isRunning,
  liveSessions,
  mainOf,
  type Member,
  memberKey,
  newestFirst,
  roleOf,
  runTimeMs,
  sessionTitle,
  subagentsOf,
} from '../../model/agents.ts';
import { perView, type View } from '../../model/view.ts';
import { blank, fit, joined, type Line, look, type Part, span, spread } from '../../paint/line.ts';
import type { Tone } from '../../paint/theme.ts';
import { ListPanel } from '../../widgets/list.ts';
import { memberSubject } from '../../widgets/subjects.ts';
import { memberSymbol, SYMBOL } from '../../widgets/symbols.ts';
import { whereWeLooked } from '../whereabouts.ts';

const SPAWN_FLASH_MS = 800;
/** Long enough to be seen, as the end of an agent is read a moment after it happens. */
const END_FLASH_MS = 1500;
const MAX_DEPTH = 3;

type Row = Member & { depth: number };

const members = perView((view): Row[] =>
  liveSessions(view).flatMap((entry) => {
    const families = byParent(
      subagentsOf(entry)
        .filter(({ agent }) => isRunning(agent) || view.within(agent.ended_at, END_FLASH_MS))
        .sort((a, b) => newestFirst(a.agent.started_at, b.agent.started_at)),
    );
    const rowsOf = (member: Member, depth: number): Row[] => [
      Object.assign(member, { depth: Math.min(depth, MAX_DEPTH) }),
      ...(families.get(member.agentId) ?? []).flatMap((child) => rowsOf(child, depth + 1)),
    ];
    return rowsOf(mainOf(entry), 0);
  }),
);

const callOf = ({ session, agent }: Member, { tool, target }: CurrentTool): Part => [
  span(toolName(tool), { fg: 'bright' }),
  target && ` ${relativeTo(session.project, relativeTo(agent?.worktree, target))}`,
];

/** What it is doing now. A call's time comes last. Null for a session at rest. */
function activity(member: Row, view: View): { what: Part[]; time?: Part } | null {
  const { session, agent } = member;
  const call = (agent ?? session).current_tool;
  if (!agent && session.status === 'waiting') {
    return { what: [look.warn(session.waiting_for ?? 'waiting for you'), call && callOf(member, call)] };
  }
  if (call) return { what: [callOf(member, call)], time: look.dim(formatElapsed(view.msSince(call.since))) };
  // The line is kept between calls, so that the rows below do not jump.
  if (!agent && session.status !== 'busy') return null;
  const run = !agent && Object.values(session.workflows).find(isRunning);
  if (run) return { what: [[look.workflow('workflow '), run.name ?? '?']] };
  return { what: [look.aside(agent && !isRunning(agent) ? agent.status : 'working…')] };
}

function identity(member: Row, view: View): { name: Part; time: Part } {
  const { session, agent } = member;
  if (agent) {
    const role = roleOf(view, agent);
    const { name, task } = callSign(agent);
    return {
      name: [look.strong(name), role && look.info(` ${role}`), task && look.dim(` ${task}`)],
      time: formatElapsed(runTimeMs(view, agent)),
    };
  }
  const { status, status_since, started_at, last_record_at } = session;
  const since = status_since ?? (status === 'busy' ? started_at : last_record_at);
  const fg = status === 'waiting' ? 'warn' : status === 'idle' ? 'dim' : 'text';
  return {
    name: [
      (status === 'idle' ? span : look.strong)(baseName(session.project)),
      look.dim(` ${sessionTitle(member)}`),
    ],
    time: span(formatElapsed(view.msSince(since)), { fg, bold: fg === 'warn' }),
  };
}

function draw(member: Row, view: View, width: number, selected: boolean): Line[] {
  const { name, time } = identity(member, view);
  const { what = [], time: callTime } = activity(member, view) ?? {};
  const indent = blank(2 * member.depth);
  const who = [indent, memberSymbol(member, selected), name];
  const terminal = drivesTerminal(view, member) && [SYMBOL.terminal, ' '];
  if (view.compact) {
    // Rows are scarcer than columns here.
    const doing = what.length > 0 ? [fit(who, Math.round(width * 0.36)), ' ', joined(what, ' ')] : who;
    return [spread(doing, [terminal, fit(time, 6, 'right')], width)];
  }
  const below = what
    .filter(Boolean)
    .map((part, index) => spread([indent, look.faint(index === 0 ? '  └ ' : '    '), part], callTime, width));
  return [spread(who, [terminal, time], width), ...below];
}

function flash({ session, agent }: Member, view: View): Tone | false {
  if (!agent) return session.status === 'waiting' && 'warnTint';
  if (isRunning(agent)) return view.within(agent.started_at, SPAWN_FLASH_MS) && 'runningTint';
  return agent.status === 'completed' ? 'doneTint' : 'errorTint';
}

export const createRoster = (): ListPanel<Row> =>
  new ListPanel<Row>({
    title: 'ACTIVE',
    sources: ['sessions', 'transcripts'],
    items: members,
    key: memberKey,
    draw,
    tint: flash,
    empty: whereWeLooked,
    subject: memberSubject,
  });
