// What a session says of itself, most urgent first. `show` prints these lines, and the viewer paints them.
import { plainText } from '../../formats/text.ts';
import type { LastReply, OpenCall, SessionDetail } from '../../model/schema/detail.ts';
import type { Git, Session } from '../../model/schema/session.ts';
import { formatCount, formatElapsed, formatTokens, plural, relativeTo } from '../format.ts';
import { type AgentEntry, displayName } from '../model/agents.ts';
import { lastStateWord } from '../model/state-word.ts';
import { type Line, line, look, paragraph, type Span, span } from '../paint/line.ts';
import { clip } from '../text.ts';
import { SYMBOL } from '../widgets/symbols.ts';
import type { Fetched } from './cache.ts';
import { callLines, callText, outputLines, subjectOf } from './call.ts';
import { hanging, indented, perWidth, problemLines } from './text.ts';
import { lineCounts } from '../widgets/charts.ts';

/** Under the table there is room for few rows of output, and the newest must not be the ones cut off. */
const BRIEF_OUTPUT_ROWS = 4;
/** The cache's expiry is worth a line only while an answer can still save it, and that saves much. */
const CACHE_NEAR_MS = 5 * 60_000;
const CACHE_DEAR_TOKENS = 100_000;
const ASKS = { permission: 'Wants to run:', question: 'Asks:', plan: 'Wants its plan approved:' };
const TESTS = {
  passed: '✓ tests passed',
  failed: '✗ tests failed',
  outdated: 'edited since its tests ran',
  unknown: '? tests ran, with no exit code to tell how',
};
const TASK_SYMBOL = { pending: SYMBOL.idle, in_progress: SYMBOL.running, completed: SYMBOL.done };

export interface LayoutOptions {
  width: number;
  nowMs: number;
  /** With all the output that there is. */
  full?: boolean;
  /** For a terminal that wraps lines by itself, so that a command can be copied from it whole. */
  printed?: boolean;
}

type Context = AgentEntry & LayoutOptions & { detail: SessionDetail | null; calls: OpenCall[] };
type Section = (context: Context) => Line[];

const urgent = (text: string): Span => span(text, { fg: 'warn', bold: true });
const elapsed = (since: string, nowMs: number): string => formatElapsed(nowMs - Date.parse(since));
const outputRows = (full?: boolean): number => (full ? Infinity : BRIEF_OUTPUT_ROWS);

/** Names the subagent that something belongs to, unless that is the one on show. */
function byAgent({ session, agentId }: Context, id: string | null): string {
  const agent = session.agents[id ?? ''];
  return id === null || id === agentId
    ? ''
    : ` (${agent ? (agent.description ?? displayName(agent).name) : 'a subagent'})`;
}

function attentionOf({ session: { attention }, agentId }: AgentEntry): Session['attention'] {
  return agentId === null || attention?.agent_id === agentId ? attention : null;
}

/** Only the very call that the state names is shown as asking. One that a hook alone has told of has no id. */
const askingCall = (context: Context): OpenCall | undefined =>
  attentionOf(context)
    ? context.calls.find(({ id }) => id === (context.session.attention?.call_id ?? ''))
    : undefined;

const attention: Section = (context) => {
  const { session, width, nowMs } = context;
  const current = attentionOf(context);
  if (!current || current.kind === 'done') return [];
  const { kind, tool, target, since, agent_id } = current;
  const call = askingCall(context);
  const short = tool === null ? target : callText({ tool, target }, session.project);
  if (kind === 'dialog') return [line(urgent('A dialog is open on its screen'))];
  if (kind === 'failed') return hanging(look.alarm('API error: '), target ?? '?', width);
  if (kind === 'died') {
    const title = line(look.alarm('Its process went in mid-turn'), look.dim(` ${elapsed(since, nowMs)} ago`));
    return [title, ...(call ? callLines(call, width) : short ? indented(short, width) : [])];
  }
  const verb = call?.input?.kind === 'edit' ? 'Wants to change:' : ASKS[kind];
  const subject = call && kind === 'permission' ? subjectOf(call, session.project) : '';
  const title = hanging([urgent(verb), ' '], `${subject}${byAgent(context, agent_id)}`.trim(), width);
  if (call) return [...title, ...callLines(call, width)];
  if (kind === 'plan' && tool === null)
    return [line(urgent('Wants its plan approved, which is its last reply'))];
  const known = kind === 'question' ? target : short;
  return [...title, ...indented(known ?? '? Its files do not say; its screen does', width, { fg: 'bright' })];
};

const resume: Section = ({ session, agent, detail, width, printed }) => {
  const command = !agent && session.resume && (detail?.resume ?? session.resume);
  return command ? hanging(look.dim('Resume: '), command, printed ? Infinity : width) : [];
};

const queued: Section = (context) =>
  context.calls
    .filter((call) => call.state !== 'running' && call !== askingCall(context))
    .flatMap((call) => {
      const { input, state, agent_id } = call;
      const text = input?.kind === 'command' ? input.command : callText(call, context.session.project);
      const lead = look.dim(state === 'queued' ? 'Then: ' : 'Waits: ');
      return hanging(lead, text + byAgent(context, agent_id), context.width);
    });

const running: Section = (context) => {
  const { session, calls, detail, width, nowMs, full } = context;
  const lines = calls
    .filter((call) => call.state === 'running' && call !== askingCall(context))
    .flatMap((call) => [
      ...hanging(
        [look.running('Running'), look.dim(` ${elapsed(call.since, nowMs)}: `)],
        (full || call.input?.kind !== 'other'
          ? subjectOf(call, session.project)
          : callText(call, session.project)) + byAgent(context, call.agent_id),
        width,
      ),
      ...(full || call.input?.kind !== 'other' ? callLines(call, width) : []),
      ...outputLines(call.output, width, outputRows(full)),
    ]);
  const omitted = detail?.calls_omitted ?? 0;
  return omitted > 0 ? [...lines, line(look.dim(`… and ${plural(omitted, 'more call')}`))] : lines;
};

const warnings: Section = (context) =>
  context.session.warnings
    .filter(({ agent_id }) => context.agentId === null || agent_id === context.agentId)
    .flatMap(({ kind, detail, agent_id }) =>
      hanging(look.warn(`⚠ ${kind}: `), detail + byAgent(context, agent_id), context.width),
    );

const cache: Section = ({ session, agent, width, nowMs }) => {
  const { cache_expires_at: expiry, status, context } = session;
  if (agent || !expiry || (status !== 'waiting' && status !== 'idle')) return [];
  const leftMs = Date.parse(expiry) - nowMs;
  if (leftMs <= 0 || leftMs > CACHE_NEAR_MS || (context.tokens ?? 0) < CACHE_DEAR_TOKENS) return [];
  return paragraph(
    `Cache expires in ${formatElapsed(leftMs)} (${formatTokens(context.tokens)} tokens to write again)`,
    width,
    {
      fg: 'dim',
    },
  );
};

const replyLines = perWidth(({ text, problem }: LastReply, width) =>
  text === null ? problemLines(problem, width) : indented(text, width),
);

const reply: Section = ({ agent, detail, width, nowMs }) => {
  const last = detail?.last_reply;
  if (agent || !last) return [];
  return [
    line(look.info('Last reply'), look.dim(` ${elapsed(last.ts, nowMs)} ago:`)),
    ...replyLines(last, width),
  ];
};

const prompt: Section = ({ agent, detail, width, full }) => {
  const text = !agent && detail?.last_prompt?.text;
  if (!text) return [];
  const lead = 'You asked: ';
  if (full) return hanging(look.info(lead), text, width);
  return [line(look.info(lead), clip(plainText(text), Math.max(1, width - lead.length)))];
};

function dirtyText({ dirty, stale, shared }: Git): string | null {
  if (dirty === 0 && !stale) return null;
  const notes = [stale && 'stale', shared > 0 && `shared with ${plural(shared, 'other session')}`].filter(
    Boolean,
  );
  return `${formatCount(dirty)} dirty${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`;
}

const outcome: Section = ({ session, agent, detail, width }) => {
  if (agent) return [];
  const { asks, interrupted, rewound, tests, commits, pull_request, pending } = session.outcome;
  const left = [
    tests && TESTS[tests],
    session.git && dirtyText(session.git),
    commits > 0 && plural(commits, 'commit'),
    pull_request && `PR #${pull_request.number} ${pull_request.url}`,
    pending > 0 && `${formatCount(pending)} pending`,
  ].filter(Boolean);
  const lead = session.status === 'busy' || session.status === 'waiting' ? 'So far: ' : 'Left behind: ';
  return [
    ...(interrupted ? [line(look.warn('Interrupted'), look.dim(' before the turn was over'))] : []),
    ...(rewound ? [line(look.warn('Rewound'), look.dim(' since its last turn'))] : []),
    ...(asks && detail?.question ? hanging([urgent('Asks:'), ' '], detail.question, width) : []),
    ...(left.length > 0
      ? hanging(look.info(lead), left.join(' · '), width, tests === 'failed' ? { fg: 'error' } : {})
      : []),
  ];
};

const background: Section = ({ agent, detail, width, nowMs, full }) =>
  (agent ? [] : (detail?.background ?? [])).flatMap(({ command, since, output }) => [
    ...hanging(
      [look.info('Background shell'), look.dim(` ${elapsed(since, nowMs)}: `)],
      command ?? '?',
      width,
    ),
    ...outputLines(output, width, outputRows(full)),
  ]);

const tasks: Section = ({ session, agent, detail, width }) => {
  if (agent || !detail || detail.task_list.length + detail.task_problems.length === 0) return [];
  return [
    line(look.info('Tasks'), session.tasks && look.dim(` ${session.tasks.done}/${session.tasks.total}`)),
    ...detail.task_list.flatMap(({ subject, status }) =>
      hanging(['  ', TASK_SYMBOL[status], ' '], subject, width, status === 'completed' ? { fg: 'dim' } : {}),
    ),
    ...detail.task_problems.flatMap((problem) => problemLines(problem, width)),
  ];
};

const changes: Section = ({ session, agent, detail, width }) => {
  if (agent || !detail || detail.changed_files.length === 0) return [];
  const { files } = session.changes;
  const more = files - detail.changed_files.length;
  return [
    line(look.info(`Changed ${plural(files, 'file')} `), lineCounts(session.changes)),
    ...detail.changed_files.flatMap((file) =>
      hanging(['  ', lineCounts(file), ' '], relativeTo(session.project, file.path), width),
    ),
    ...(more > 0 ? [line(look.dim(`  … and ${formatCount(more)} more`))] : []),
  ];
};

/** After a turn its reply comes early. During one it comes last, or an old reply would push the running calls out of sight. */
const AFTER_TURN = [
  prompt,
  attention,
  outcome,
  resume,
  warnings,
  reply,
  cache,
  running,
  queued,
  background,
  tasks,
  changes,
];
const DURING_TURN = [
  attention,
  queued,
  cache,
  warnings,
  running,
  prompt,
  outcome,
  background,
  tasks,
  changes,
  reply,
];
/** Under the table there may be four rows, and "what did I ask this one?" should take no key. The prompt has one of them. */
const BRIEFLY_DURING_TURN = [prompt, ...DURING_TURN.filter((section) => section !== prompt)];

const staleness: Section = ({ session, width, nowMs }) =>
  hanging(
    [SYMBOL.stale, urgent(' Stale: ')],
    `${session.host} was last heard ${formatElapsed(nowMs - Date.parse(session.stale_since ?? ''))} ago. Its state then: ${lastStateWord(session)}`,
    width,
  );

/** Nothing that has a clock. */
const WHILE_STALE = [staleness, attention, outcome, resume];

function quietLine({ session, agent }: AgentEntry): Line {
  const working = agent ? agent.status === 'running' : session.status === 'busy';
  return line(look.aside(working ? 'Working, with no call under way' : 'Nothing is under way'));
}

/** Explains a session, or one of its subagents. What the state knows is there even without the detail. */
export function explanation(entry: AgentEntry, { detail, problem }: Fetched, options: LayoutOptions): Line[] {
  const { status, attention: current } = entry.session;
  const calls = (detail?.calls ?? [])
    .filter(({ agent_id }) => !entry.agent || agent_id === entry.agentId)
    .filter(({ id }) => status !== 'ended' || id === current?.call_id);
  const context = { ...entry, ...options, detail, calls };
  const inTurn = status === 'busy' || status === 'waiting';
  const duringTurn = options.full ? DURING_TURN : BRIEFLY_DURING_TURN;
  const sections = entry.session.stale ? WHILE_STALE : inTurn ? duringTurn : AFTER_TURN;
  const parts = sections.map((section) => section(context));
  if (problem) parts.push(paragraph(`No detail: ${problem}`, options.width, { fg: 'warn' }));
  const filled = parts.filter((part) => part.length > 0);
  if (filled.length === 0) return detail ? [quietLine(entry)] : [];
  return filled.flatMap((part, index) => (options.full && index > 0 ? [[], ...part] : part));
}
