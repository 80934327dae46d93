import { string } from '../../formats/json.ts';
import type { Event } from '../../model/schema/event.ts';
import { eventText, tookText } from '../event-text.ts';
import { eventLines } from '../detail/event.ts';
import { baseName, formatWhen, formatElapsed, pathOn } from '../format.ts';
import { displayName, nameOfRef, refOfEvent, sessionName, titleOrLabel } from '../model/agents.ts';
import { memoEach } from '../model/memo.ts';
import { projectOfEvent, nameOfProject } from '../model/projects.ts';
import type { View } from '../model/view.ts';
import { type Line, line, lineWidth, look, type Part, repeat, shorten, span } from '../paint/line.ts';
import type { Style, Tone } from '../paint/theme.ts';
import { widthOf } from '../text.ts';
import type { RowInfo } from './panel.ts';
import { OUTCOME_SYMBOL, SYMBOL } from './symbols.ts';
import type { Column } from './table.ts';

// How an event looks, wherever it is listed.

const SKILL_FLASH_MS = 2000;
const TYPE_TONES: [RegExp, Tone][] = [
  [/^workflow_/, 'workflow'],
  [/^(cognee|graphify)_/, 'knowledge'],
  [/^(web_query|mcp_server|cron_event|skill_invoke|plan|inter_agent|agent_|worktree_change)/, 'info'],
  [/^permission$/, 'warn'],
];

/** For the types that would not fit their column. */
const SHORT_TYPES = new Map([
  ['workflow_agent_result', 'wf_result'],
  ['workflow_barrier_wait', 'wf_barrier'],
  ['worktree_change', 'worktree'],
  ['reporter_milestone', 'milestone'],
]);

/** Where no column gives the type, a word from it goes before the event's text. These need none. */
const NO_CAPTION =
  /^(tool_call|file_change|error|agent_(spawn|complete)|inter_agent|token_usage|reporter_milestone|session_status)$/;

/** Whether the event reports a failure. A failed call does not: it comes with an `error` event. */
export const isFailure = ({ type, outcome, payload }: Event): boolean =>
  type === 'error' ||
  type === 'workflow_error' ||
  (type === 'agent_complete' && outcome === 'errored') ||
  (type === 'mcp_server' && payload.status === 'down') ||
  (type === 'cognee_op' && payload.up === false);

const isQuiet = ({ type }: Event): boolean => type === 'token_usage' || type === 'compaction';

export function whoOf(event: Event, view: View): string {
  const ref = refOfEvent(event);
  return ref ? nameOfRef(view, ref) : event.project ? baseName(event.project) : '';
}

/** An event's session by its title, or else by its project and id, and then its subagent if it has one. */
export function sessionCell(event: Event, view: View, width: number): Part {
  const { session: id, subagent_id } = event;
  const project = projectOfEvent(event, view);
  if (id === null) return project && nameOfProject(project);
  const title = titleOrLabel(view, id) ?? `${nameOfProject(project)} ${id.slice(0, 4)}`;
  if (subagent_id === null) return span(title, { bold: true });
  const agent = shorten(
    look.dim(`›${whoOf(event, view)}`),
    Math.max(Math.round(width * 0.4), width - widthOf(title)),
  );
  return [shorten(title, width - lineWidth(agent)), agent];
}

/** The agent alone, for a list that gives the project elsewhere. */
export const agentOf = ({ agent, subagent_id, session }: Event): string =>
  agent ?? (subagent_id ? 'agent' : session ? 'main' : 'daemon');

export const agentCell = (event: Event, view: View): Part =>
  event.subagent_id ? whoOf(event, view) : (event.agent ?? look.dim(agentOf(event)));

/** Whether a call that has not returned can still be running. */
function isUnderWay({ session: id, subagent_id, type }: Event, view: View): boolean {
  const session = view.state.sessions[id ?? ''];
  const agent = session?.agents[subagent_id ?? ''];
  if (session?.stale) return false;
  if (agent) return agent.status === 'running';
  if (type.startsWith('workflow_'))
    return Object.values(session?.workflows ?? {}).some(({ status }) => status === 'running');
  return session?.status === 'busy' || session?.status === 'waiting';
}

/** Whether a call that has not returned waits for the user or for its turn, and so is not running. */
const whyNotRunning = ({ outcome, payload: { state } }: Event): 'waiting' | 'queued' | null =>
  outcome === 'started' && (state === 'waiting' || state === 'queued') ? state : null;

function statusSymbol({ payload: { status, attention } }: Event): Part {
  if (attention === 'failed' || attention === 'died') return SYMBOL.failed;
  return attention === 'done' ? SYMBOL.done : status === 'waiting' && SYMBOL.waiting;
}

function symbolOf(event: Event, view: View): Part {
  if (isFailure(event)) return SYMBOL.failed;
  if (event.type === 'session_status') return statusSymbol(event);
  if (event.type === 'permission' && event.payload.decision === 'ask') return SYMBOL.waiting;
  if (event.outcome === null || isQuiet(event)) return null;
  if (event.outcome === 'started' && !isUnderWay(event, view))
    return view.state.sessions[event.session ?? '']?.stale ? SYMBOL.stale : SYMBOL.idle;
  const reason = whyNotRunning(event);
  return reason ? (reason === 'waiting' ? SYMBOL.waiting : SYMBOL.idle) : OUTCOME_SYMBOL[event.outcome];
}

function typeStyle(event: Event): Style {
  if (isFailure(event)) return { fg: 'error', bold: true };
  return {
    fg: TYPE_TONES.find(([pattern]) => pattern.test(event.type))?.[1] ?? 'dim',
    italic: event.type === 'compaction',
  };
}

/** An event's text, and apart from it a file change's line counts, which are never cut off. */
function wordsOf(event: Event): { words: Line; counts: Line } {
  const text = eventText(event);
  const plain = (...parts: Part[]) => ({ words: line(parts), counts: [] });
  if (isFailure(event)) return plain(look.alarm(text));
  if (isQuiet(event)) return plain(event.type === 'compaction' ? look.aside(text) : look.dim(text));
  if (event.type !== 'tool_call' && event.type !== 'file_change') return plain(text);
  const [, tool = '', rest = ''] = /^(\S*)(.*)$/s.exec(text) ?? [];
  const [, target, added, removed] =
    (event.type === 'file_change' && /^(.*)( \+\S+)\/(-\S+)$/s.exec(rest)) || [];
  const words = line(span(tool, { fg: 'bright' }), target ?? rest);
  return { words, counts: added && removed ? [look.done(added), look.faint('/'), look.error(removed)] : [] };
}

const isFlashing = (event: Event, view: View): boolean =>
  event.type === 'skill_invoke' && view.within(event.ts, SKILL_FLASH_MS);

/** A message is addressed to an agent's id, and shown with its name. */
function addressed(event: Event, { state }: View): Event {
  const { type, session, payload } = event;
  const to = type === 'inter_agent' && state.sessions[session ?? '']?.agents[String(payload.to)];
  return to ? { ...event, payload: { ...payload, to: displayName(to).name } } : event;
}

/** If both do not fit, the message loses its exit code, and the call is shortened to no less than half the cell. */
function failedCallCell(words: Line, message: string, width: number): Line {
  const whole = lineWidth(words) + 2 + widthOf(message) <= width;
  const cause = line(look.error(`: ${whole ? message : message.replace(/^Exit code \d+\W+(?=\S)/, '')}`));
  return shorten([shorten(words, Math.max(width >> 1, width - lineWidth(cause))), cause], width);
}

function textCell(event: Event, view: View, width: number): Line {
  const { words, counts } = wordsOf(addressed(event, view));
  const cause = event.type === 'tool_call' && event.outcome === 'errored' && string(event.payload.message);
  if (cause) return failedCallCell(words, cause, width);
  const flash = isFlashing(event, view) && SYMBOL.skill;
  return line(shorten([flash, words], width - lineWidth(counts)), counts);
}

function captionedCell(event: Event, view: View, width: number): Line {
  const word = event.type === 'compaction' ? 'compacted' : event.type.split('_')[0];
  const caption = line(word && !NO_CAPTION.test(event.type) && span(`${word} `, typeStyle(event)));
  return line(caption, textCell(event, view, width - lineWidth(caption)));
}

function tookCell(event: Event, view: View): Part {
  if (event.duration_ms !== undefined) return look.dim(tookText(event));
  if (event.type !== 'tool_call' || event.outcome !== 'started' || !isUnderWay(event, view)) return null;
  const reason = whyNotRunning(event);
  if (reason) return reason === 'waiting' ? look.warn('asks') : look.dim('queued');
  // The call's own time may lie before a wait for permission.
  const session = view.state.sessions[event.session ?? ''];
  const call = (session?.agents[event.subagent_id ?? ''] ?? session)?.current_tool;
  const isCurrent = call?.tool === event.tool && call.target === event.payload.input_excerpt;
  return look.running(formatElapsed(view.msSince(isCurrent ? call.since : event.ts)));
}

function projectCell(event: Event, view: View, width: number): Part {
  const project = projectOfEvent(event, view);
  return project && look.dim(nameOfProject(project, width));
}

export const EVENT_COLUMN = {
  time: { title: 'time', width: 8, cell: (event, view) => look.dim(formatWhen(event.ts, view.nowMs)) },
  outcome: { title: '', width: 1, cell: symbolOf },
  type: {
    title: 'type',
    width: 14,
    cell: (event) =>
      span(SHORT_TYPES.get(event.type) ?? event.type.replace(/^workflow_/, 'wf_'), typeStyle(event)),
  },
  project: { title: 'project', width: 12, from: 100, cell: projectCell },
  who: {
    title: 'agent',
    width: 15,
    cell: (event, view) => span(whoOf(event, view), { bold: event.subagent_id === null }),
  },
  text: { title: 'what', cell: textCell },
  captioned: { title: 'what', cell: captionedCell },
  took: { title: 'took', width: 6, align: 'right', cell: tookCell },
} satisfies Record<string, Column<Event>>;

export const eventTint = (event: Event): Tone | false =>
  isFailure(event) || event.outcome === 'errored' ? 'errorTint' : event.outcome === 'blocked' && 'warnTint';

/** A line above an error, so that it stands out in a stream. */
export const errorRule = (event: Event, width: number): Line | false =>
  event.type === 'error' && [repeat('━', width, { fg: 'error', dim: true })];

/** What a filter's pattern is tried on. It is kept, since every key typed into a filter goes through all events. */
export const searchText = memoEach((event: Event): string =>
  [
    event.type,
    event.agent,
    event.project && baseName(event.project),
    eventText(event),
    event.type === 'tool_call' && string(event.payload.message),
    event.outcome,
  ]
    .filter(Boolean)
    .join(' '),
);

/** The same, with the names that its session and its project go by. */
export const searchTextIn = (view: View, event: Event): string =>
  `${searchText(event)} ${nameOfProject(projectOfEvent(event, view))} ${event.session === null ? '' : sessionName(view, event.session)}`;

export function eventInfo(event: Event, { state }: View): RowInfo {
  const session = state.sessions[event.session ?? ''];
  const transcript = session?.agents[event.subagent_id ?? '']?.transcript ?? session?.transcript ?? null;
  // These come first, as the detail panel shows few rows.
  const { ts, type, tool, outcome, duration_ms, payload } = event;
  const mainFields = { ts, type, tool, outcome, duration_ms, payload };
  return {
    agent: refOfEvent(event),
    project: pathOn(session?.host, event.project),
    detail: () => ({
      title: event.type,
      source: ['transcript', transcript && pathOn(session?.host, transcript)],
      lines: (view, width) => eventLines(event, view, width),
      json: { ...mainFields, ...event },
    }),
  };
}
