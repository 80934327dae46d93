import { list, string } from '../formats/json.ts';
import { plainText } from '../formats/text.ts';
import type { Event, Payload } from '../model/schema/event.ts';
import {
  baseName,
  formatCount,
  formatDuration,
  formatModel,
  formatTokens,
  formatUsd,
  plural,
  relativeTo,
} from './format.ts';

const MAX_TEXT_CHARS = 400;

/** The parts of a sentence. Those that are missing are left out. */
type Words = (string | null | false | undefined)[];

// Anyone may write to the bus, so a payload's values can be of any type.
const number = (value: unknown): number | null => (typeof value === 'number' ? value : null);
const word = (value: unknown): string | null => (typeof value === 'number' ? String(value) : string(value));
const quoted = (value: unknown): string | null => (string(value) ? `"${string(value)}"` : null);
const counted = (value: unknown, noun: string): string | null =>
  typeof value === 'number' ? plural(value, noun) : null;
const modelOf = (payload: Payload): string | null =>
  string(payload.model) && formatModel(string(payload.model));

const target = ({ project }: Event, value: unknown): string | null =>
  typeof value === 'string' ? relativeTo(project, value) : null;

/** `mcp__github__get_issue` reads `github:get_issue`. */
export const toolName = (tool: string): string => tool.replace(/^mcp__(.+?)__/, '$1:');

const toolOf = (event: Event): string => toolName(event.tool ?? string(event.payload.tool) ?? '?');

const callOf = (payload: Payload, event: Event): string | null =>
  string(payload.tool) &&
  [toolName(String(payload.tool)), target(event, payload.target)].filter(Boolean).join(' ');

function statusWords(payload: Payload, event: Event): Words {
  const call = callOf(payload, event);
  switch (payload.attention) {
    case 'permission':
      return ['asks to run', call ?? '?'];
    case 'question':
      return ['asks', quoted(payload.target) ?? 'a question'];
    case 'plan':
      return ['asks to approve a plan', quoted(payload.target)];
    case 'dialog':
      return ['waits in a dialog'];
    case 'failed':
      return ['turn failed:', string(payload.target) ?? '?'];
    case 'died':
      return ['died', call ? `during ${call}` : 'in mid-turn'];
    case 'done':
      return ['finished its turn'];
    default:
      return [string(payload.attention) ?? string(payload.status) ?? '?'];
  }
}

const WORDS: Record<string, (payload: Payload, event: Event) => Words> = {
  tool_call: (p, event) => [toolOf(event), target(event, p.input_excerpt)],
  file_change: (p, event) => [
    event.tool ?? string(p.op),
    target(event, p.path) ?? '?',
    `+${formatCount(number(p.lines_added))}/-${formatCount(number(p.lines_removed))}`,
  ],
  agent_spawn: (p) => ['launched', quoted(p.description), modelOf(p)],
  agent_complete: (p) => [string(p.status) ?? 'returned'],
  inter_agent: (p) => [`→ ${string(p.to) ?? 'main'}`, quoted(p.summary)],
  skill_invoke: (p) => [string(p.skill) ?? string(p.skill_name) ?? '?', quoted(p.args)],
  plan: (p) => [
    p.phase === 'enter'
      ? 'planning'
      : p.approved === true
        ? 'approved'
        : p.approved === false
          ? 'rejected'
          : 'proposed',
    quoted(p.plan_excerpt),
  ],
  permission: (p, event) => [
    string(p.decision) ?? '?',
    toolOf(event),
    target(event, p.input_excerpt) ?? string(p.reason),
  ],
  compaction: (p) => [
    `${formatTokens(number(p.tokens_before))} → ${formatTokens(number(p.tokens_after))} tokens`,
    string(p.trigger),
  ],
  error: (p) => [string(p.context) && `${toolName(String(p.context))}:`, word(p.message) ?? '?'],
  hook_fire: (p, event) => [
    string(p.hook) ?? '?',
    string(p.decision),
    target(event, p.target),
    string(p.reason),
  ],
  web_query: (p) => [string(p.kind), string(p.url), quoted(p.query)],
  cron_event: (p) => [string(p.action), string(p.cron_id), quoted(p.schedule)],
  token_usage: (p, event) => [
    `${formatTokens(number(p.tokens_in) ?? event.tokens_in)} in`,
    `${formatTokens(number(p.tokens_out) ?? event.tokens_out)} out`,
    `${formatTokens(number(p.cache_read))} cached`,
    formatUsd(number(p.cost_estimate_usd)),
    modelOf(p),
  ],
  session_start: (p) => ['started', string(p.source)],
  session_status: (p, event) => statusWords(p, event),
  session_stop: (p) => ['ended', string(p.reason)],
  reporter_milestone: (p) => ['milestone', string(p.team)],
  worktree_change: (p) => [string(p.op), baseName(string(p.path)), string(p.branch)],
  mcp_server: (p) => [string(p.server) ?? string(p.server_name) ?? '?', string(p.status) ?? '?'],
  cognee_op: (p) => [
    string(p.store),
    string(p.op),
    typeof p.up === 'boolean' && (p.up ? 'up' : 'down'),
    quoted(p.query),
    counted(p.nodes, 'node'),
  ],
  graphify_scan: (p, event) => [
    string(p.op) ?? 'scan',
    baseName(string(p.project) ?? event.project),
    counted(p.nodes, 'node'),
    counted(p.edges, 'edge'),
  ],
  graphify_query: (p) => [string(p.query_type) ?? 'query', quoted(p.question ?? p.query)],
  workflow_start: (p) => [
    string(p.name) || string(p.run_id),
    Array.isArray(p.phases) && list(p.phases).map(word).join(' → '),
  ],
  workflow_phase: (p) => ['phase', word(p.phase) ?? '?'],
  workflow_agent_call: (p) => [word(p.phase), 'launched', quoted(p.label), modelOf(p)],
  workflow_agent_result: (p) => [
    word(p.phase),
    p.success === false ? 'failed' : 'returned',
    quoted(p.label),
    typeof p.schema_valid === 'boolean' && (p.schema_valid ? 'schema passed' : 'schema failed'),
  ],
  workflow_stage: (p) => [
    word(p.phase),
    `${formatCount(number(p.items_in_flight))} of ${formatCount(number(p.items_count))} in flight`,
  ],
  workflow_barrier_wait: (p) => [word(p.phase), `waits for ${counted(p.agents_pending, 'agent') ?? '?'}`],
  workflow_error: (p) => [word(p.phase), quoted(p.label), word(p.message)],
  workflow_complete: (p) => [
    string(p.name),
    string(p.status),
    counted(p.total_agents, 'agent'),
    `${formatTokens(number(p.total_tokens))} tokens`,
    formatUsd(number(p.total_cost_usd)),
  ],
};

const anyWords = (payload: Payload, event: Event): Words => [
  event.tool,
  ...Object.entries(payload).map(([key, value]) => `${key}=${string(value) ?? JSON.stringify(value)}`),
];

/** What an event is about, without its outcome and duration. */
export function eventText(event: Event): string {
  const words = (Object.hasOwn(WORDS, event.type) && WORDS[event.type]) || anyWords;
  const text = words(event.payload, event).filter(Boolean).join(' ');
  return plainText(text.length > MAX_TEXT_CHARS ? `${text.slice(0, MAX_TEXT_CHARS - 1)}…` : text);
}

function callOutcome({ outcome, payload }: Event): string | null {
  if (outcome === 'blocked') return plainText(string(payload.reason) ?? outcome);
  if (outcome === 'started' && payload.state === 'waiting') return 'waits for you';
  if (outcome === 'started' && payload.state === 'queued') return 'queued';
  return outcome && { started: 'running', completed: 'ok', errored: 'failed' }[outcome];
}

/** One plain line of what happened, for an event of any type. */
export function describeEvent(event: Event): string {
  const notes = [
    event.type === 'tool_call' && callOutcome(event),
    event.duration_ms !== undefined && tookText(event),
  ].filter(Boolean);
  return notes.length > 0 ? `${eventText(event)} (${notes.join(', ')})` : eventText(event);
}

export const tookText = ({ duration_ms, payload }: Event): string =>
  `${payload.may_include_wait ? '≤' : ''}${formatDuration(duration_ms)}`;
