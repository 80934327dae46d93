import type { Attention, CurrentTool, Session } from '../../../model/schema/session.ts';
import { toolName } from '../../event-text.ts';
import { formatAge, relativeTo } from '../../format.ts';
import { type AgentEntry, agentLabel, displayName, isRunning } from '../../model/agents.ts';
import { stateWord, lastStateWord } from '../../model/state-word.ts';
import type { View } from '../../model/view.ts';
import { dotted, joined, type Line, line, look, type Part, span, spread } from '../../paint/line.ts';
import { clip } from '../../text.ts';
import { SYMBOL } from '../../widgets/symbols.ts';

// The NOW column: what a session or subagent does or asks at this moment.

/** A call that has run for less than this gets no clock, which would only flicker. */
const CALL_CLOCK_FROM_MS = 3000;
/** The name of a subagent that asks is cut to this, to leave room for what it asks. */
const ASKER_CELLS = 14;

/** The reply that ended a session's turn, once it has been fetched. */
export type ReplyOf = (view: View, entry: AgentEntry) => string | null;

const shortPath = ({ session, agent }: AgentEntry, target: string): string =>
  relativeTo(session.project, relativeTo(agent?.worktree, target));

const callText = (row: AgentEntry, tool: string, target: string | null): Part => [
  span(toolName(tool), { fg: 'bright' }),
  target && ` ${shortPath(row, target)}`,
];

function attentionText(
  row: AgentEntry,
  view: View,
  { kind, tool, target }: Attention,
  replyOf: ReplyOf,
): Part {
  switch (kind) {
    case 'permission':
      return tool ? callText(row, tool, target) : [SYMBOL.unknown, look.aside(' the call is not known')];
    case 'question':
      return target ?? [SYMBOL.unknown, look.aside(' the question is not known')];
    case 'plan':
      return target ?? 'A plan is ready for review';
    case 'dialog':
      return row.session.waiting_for ?? 'dialog open';
    case 'failed':
      return look.error(target ?? 'API error');
    case 'died':
      return tool ? [look.error('during '), callText(row, tool, target)] : look.error('in mid-turn');
    case 'done':
      return row.session.outcome.rewound ? look.aside('rewound') : replyOf(view, row);
  }
}

function currentCall(row: AgentEntry, { tool, target, state }: CurrentTool): Part {
  if (state === 'running') return callText(row, tool, target);
  if (state === 'waiting') return [look.warn('asks: '), callText(row, tool, target)];
  return look.aside(`queued: ${toolName(tool)} ${shortPath(row, target ?? '')}`);
}

function workText(row: AgentEntry, isWarned: boolean): Part {
  const { session, agent } = row;
  const call = (agent ?? session).current_tool;
  if (agent && !isRunning(agent)) return look.aside(agent.status);
  if (call) return currentCall(row, call);
  const run = !agent && Object.values(session.workflows).find(isRunning);
  if (run) return [look.workflow('workflow '), run.name ?? '?'];
  return !isWarned && (agent !== null || session.status === 'busy') && look.aside('working…');
}

/** The most urgent warning, and the kinds of the others. A session's row has those of its subagents too. */
function warningText({ session, agentId }: AgentEntry): Part {
  const [first, ...others] = session.warnings.filter(
    ({ agent_id }) => agentId === null || agent_id === agentId,
  );
  if (!first) return null;
  const agent = agentId === null && session.agents[first.agent_id ?? ''];
  return [
    SYMBOL.warning,
    look.warn(` ${first.kind}: ${first.detail}`),
    agent && look.info(` (${displayName(agent).name})`),
    [...new Set(others.map(({ kind }) => kind))].map((kind) => [' ', SYMBOL.warning, look.warn(` ${kind}`)]),
  ];
}

function shellsText({ background_commands: shells }: Session): Part {
  const commands = shells.map(({ command }) => command ?? '?').join(', ');
  return (
    shells.length > 0 && [commands, look.dim(` ${shells.length > 1 ? 'run' : 'runs'} in the background`)]
  );
}

/** What the state holds of a stale session. Its reply is on its host. */
function lastSeenText(row: AgentEntry): Line {
  if (row.agent) return line(look.aside(`last seen: ${row.agent.status}`));
  const { attention, current_tool } = row.session;
  const { tool, target = null } = attention ?? current_tool ?? {};
  const what = tool ? `${toolName(tool)} ${shortPath(row, target ?? '')}` : target;
  return line(look.aside(`last seen: ${[lastStateWord(row.session), what].filter(Boolean).join(' · ')}`));
}

/** The most important part comes first, as the end may be cut. */
export function nowText(row: AgentEntry, view: View, replyOf: ReplyOf): Line {
  const { session, agent } = row;
  if (session.stale) return lastSeenText(row);
  const { attention, tasks } = session;
  const warning = warningText(row);
  if (agent) return dotted(warning, workText(row, warning !== null));
  if (attention) {
    const text = attentionText(row, view, attention, replyOf);
    const asker = session.agents[attention.agent_id ?? ''];
    if (stateWord(session) === 'pending') return dotted(shellsText(session), text, warning);
    return dotted(
      text && [asker && look.info(`${clip(agentLabel(asker), ASKER_CELLS)}: `), text],
      warning,
      shellsText(session),
    );
  }
  if (session.status === 'waiting') return line(session.waiting_for ?? 'waiting for you');
  if (session.status === 'idle' && session.outcome.rewound)
    return dotted(look.aside('rewound'), warning, shellsText(session));
  const task = session.status === 'busy' && tasks?.current && look.dim(tasks.current);
  return dotted(warning, workText(row, warning !== null), task, shellsText(session));
}

/** What stays in view at the right end: a running call's clock, or a sign of a warning that may be cut off. */
function endText({ session, agent }: AgentEntry, view: View): Part {
  if (session.stale) return null;
  if (!agent && session.attention) return session.warnings.length > 0 && SYMBOL.warning;
  const call = (agent ?? session).current_tool;
  const ranMs = call?.state === 'running' ? (view.msSince(call.since) ?? 0) : 0;
  return ranMs >= CALL_CLOCK_FROM_MS && look.dim(formatAge(ranMs));
}

/** `note` stays in view at the right end too. */
export function nowCell(row: AgentEntry, view: View, width: number, replyOf: ReplyOf, note?: Part): Line {
  return spread(nowText(row, view, replyOf), joined([endText(row, view), note], ' '), width);
}
