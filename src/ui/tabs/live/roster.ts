import type { CurrentTool } from '../../../state/schema/session.ts';
import { toolName } from '../../event-text.ts';
import { baseName, formatElapsed, relativeTo } from '../../format.ts';
import {
  agentName,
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
import { type Line, line, look, type Part, span, spread } from '../../paint/line.ts';
import type { Tone } from '../../paint/theme.ts';
import { ListPanel } from '../../widgets/list.ts';
import { memberSubject } from '../../widgets/subjects.ts';
import { memberSymbol, SYMBOL } from '../../widgets/symbols.ts';
import { whereWeLooked } from '../whereabouts.ts';

const SPAWN_FLASH_MS = 800;
/** Long enough to be seen, as the end of an agent is read a moment after it happens. */
const END_FLASH_MS = 1500;

const members = perView((view): Member[] =>
  liveSessions(view).flatMap((entry) => [
    mainOf(entry),
    ...subagentsOf(entry)
      .filter(({ agent }) => isRunning(agent) || view.within(agent.ended_at, END_FLASH_MS))
      .sort((a, b) => newestFirst(a.agent.started_at, b.agent.started_at)),
  ]),
);

const callOf = ({ session, agent }: Member, { tool, target }: CurrentTool): Part => [
  span(toolName(tool), { fg: 'bright' }),
  target && ` ${relativeTo(session.project, relativeTo(agent?.worktree, target))}`,
];

/** What it is doing now, under its name. */
function activity(member: Member, view: View, width: number): Line[] {
  const { session, agent } = member;
  const call = (agent ?? session).current_tool;
  const under = (what: Part, time?: Part): Line =>
    spread([look.faint(agent ? '    └ ' : '  └ '), what], time, width);
  if (!agent && session.status === 'waiting') {
    const reason = under(look.warn(session.waiting_for ?? 'waiting for you'));
    return call ? [reason, line('    ', callOf(member, call))] : [reason];
  }
  if (call) return [under(callOf(member, call), look.dim(formatElapsed(view.msSince(call.since))))];
  // The line is kept between calls, so that the rows below do not jump.
  return agent || session.status === 'busy'
    ? [under(look.dim(agent && !isRunning(agent) ? agent.status : '…'))]
    : [];
}

function draw(member: Member, view: View, width: number, selected: boolean): Line[] {
  const { session, agent } = member;
  const terminal = drivesTerminal(view, member) && [SYMBOL.terminal, ' '];
  const symbol = memberSymbol(member, selected);
  if (agent) {
    const about = agent.description ?? roleOf(view, agent);
    const role = agent.description && roleOf(view, agent);
    const name = [
      look.strong(agentName(agent)),
      role && look.info(` ${role}`),
      about && look.dim(` ${about}`),
    ];
    const time = formatElapsed(runTimeMs(view, agent));
    return [spread(['  ', symbol, name], [terminal, time], width), ...activity(member, view, width)];
  }
  const resting = session.status === 'idle';
  const project = (resting ? span : look.strong)(baseName(session.project));
  const since =
    session.status_since ?? (session.status === 'busy' ? session.started_at : session.last_record_at);
  const fg = session.status === 'waiting' ? 'warn' : resting ? 'dim' : 'text';
  const time = span(formatElapsed(view.msSince(since)), { fg, bold: fg === 'warn' });
  const name = [symbol, project, look.dim(` ${sessionTitle(member)}`)];
  return [spread(name, [terminal, time], width), ...activity(member, view, width)];
}

function flash({ session, agent }: Member, view: View): Tone | false {
  if (!agent) return session.status === 'waiting' && 'warnTint';
  if (isRunning(agent)) return view.within(agent.started_at, SPAWN_FLASH_MS) && 'runningTint';
  return agent.status === 'completed' ? 'doneTint' : 'errorTint';
}

export const rosterRows = (view: View): number =>
  members(view).reduce((rows, member) => rows + 1 + activity(member, view, 0).length, 0);

export const createRoster = (): ListPanel<Member> =>
  new ListPanel({
    title: 'ACTIVE',
    sources: ['sessions', 'transcripts'],
    items: members,
    key: memberKey,
    draw,
    tint: flash,
    empty: whereWeLooked,
    subject: memberSubject,
  });
