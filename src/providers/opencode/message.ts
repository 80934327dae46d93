// One message and its parts as facts. A row is updated in place, and each update should only add facts:
// one that changes or goes has the whole session read again.
import { amount, type Json, object, string, time } from '../../formats/json.ts';
import { identifier, summary } from '../../formats/text.ts';
import { makeRequest, type Fact, type InLog, type RequestFact, type TurnFact } from '../../model/facts.ts';
import { event, replied, turn } from '../facts.ts';
import type { Said } from '../said.ts';
import type { DataRow } from './driver/rows.ts';
import { reportIn, stopsTurn, toolFacts } from './tool-call.ts';

/** Rows have no byte offsets, so each message gets this many: its start, its request, its parts and its end. */
const OFFSETS = 1000;
const REQUEST = 2;
const FIRST_PART = 3;
const END = OFFSETS - 1;
/** A request that is due and has not been made by then never will be, as after an abort between two steps. */
const NEXT_REQUEST_MS = 60_000;
const MAX_COST_USD = 1e6;
/** Providers whose output count never had the reasoning in it. */
const COUNTS_REASONING_APART = /^(google|xai)/;

const TASK_END =
  /^<(?:task id|subagent sessionID)="([\w-]{1,200})" state="(completed|error|failed|cancelled)"/;

const count = (value: unknown): number => amount(value) ?? 0;
export const offsetAt = (position: number): number => (position + 1) * OFFSETS;
export const positionAt = (offset: number): number => Math.floor(offset / OFFSETS) - 1;

export type Compaction = 'auto' | 'manual' | null;

export interface Message {
  message: DataRow;
  position: number;
  /** The session's folder. */
  directory: string;
  /** The release that made the session. */
  release: string | null;
  parts: DataRow[];
  compaction: Compaction;
  queuedBehind: number;
}

const record = (at: InLog): Fact => ({ kind: 'record', ...at, cwd: null, branch: null, isListed: true });
const pause = (at: InLog): TurnFact => ({ ...turn(at, 'paused'), nextWithinMs: NEXT_REQUEST_MS });

/** What the user typed or the model wrote. The client's own texts are left out. */
export const textsOf = (parts: DataRow[]): string[] =>
  parts.flatMap(({ data }) => (data.type === 'text' && data.synthetic !== true && string(data.text)) || []);

function errorOf({ error }: Json): { message: string; status: number | null } | null {
  const { name, data } = object(error);
  if (!error || name === 'MessageAbortedError') return null;
  const text = string(object(data).message) ?? string(name) ?? '?';
  const status = amount(object(data).statusCode);
  return { message: status ? `${status} ${text}` : text, status };
}

/** How a completed reply leaves its turn. Null if another request follows. */
function endingOf(
  { data }: DataRow,
  parts: DataRow[],
  compaction: Compaction,
): 'ended' | 'interrupted' | 'failed' | null {
  if (data.error) return errorOf(data) ? 'failed' : 'interrupted';
  const calls = parts.filter((part) => part.data.type === 'tool');
  if (calls.some((call) => stopsTurn(call.data))) return 'interrupted';
  const goesOn = data.finish === 'tool-calls' || (data.finish === 'stop' && calls.length > 0);
  return goesOn || compaction === 'auto' ? null : 'ended';
}

/**
 * Up to 1.3.15 the client stored the provider's output count as it came, which mostly has the reasoning in it.
 * Later releases take that off. A session can outlive a release, so the row's own total decides where it has one.
 */
function outputOf({ tokens, providerID }: Json, inputTokens: number, release: string | null): number {
  const output = count(object(tokens).output);
  const reasoning = count(object(tokens).reasoning);
  const stated = count(object(tokens).total) - inputTokens;
  if (stated === output || stated === output + reasoning) return stated;
  const isOld = release !== null && release.localeCompare('1.3.16', 'en', { numeric: true }) < 0;
  const isInside = isOld && reasoning <= output && !COUNTS_REASONING_APART.test(string(providerID) ?? '');
  return isInside ? output : output + reasoning;
}

/** Null until the step's tools have ended, since the client stores its counts only then. */
function requestOf({ message: { id, data }, release }: Message, at: InLog): RequestFact | null {
  const tokens = object(data.tokens);
  const input = count(tokens.input);
  const cacheRead = count(object(tokens.cache).read);
  const cacheWrite5m = count(object(tokens.cache).write);
  const output = outputOf(data, input + cacheRead + cacheWrite5m, release);
  if (input + output + cacheRead + cacheWrite5m === 0) return null;
  const { cost } = data;
  const model = identifier(data.modelID) ?? '?';
  return makeRequest({
    ...at,
    id: identifier(id) ?? '?',
    aside: data.summary === true,
    model,
    input,
    output,
    cacheRead,
    cacheWrite5m,
    // The client writes 0 for a model that it has no price for.
    statedUsd: typeof cost === 'number' && cost > 0 && cost < MAX_COST_USD ? cost : undefined,
  });
}

/** The client tells a session of the end of a background subagent in a prompt of its own. */
function taskEnds(parts: DataRow[], at: InLog): Fact[] {
  return parts.flatMap(({ data }): Fact | [] => {
    const text = (data.synthetic === true && string(data.text)) || '';
    const [, taskId, state] = TASK_END.exec(text) ?? [];
    const status = state === 'completed' ? state : state === 'cancelled' ? 'unfinished' : 'failed';
    return taskId
      ? { kind: 'task_end', ...at, taskId, toolUseId: null, status, queued: true, report: reportIn(text) }
      : [];
  });
}

function promptFacts({ parts, position, queuedBehind }: Message, start: InLog): Fact[] {
  const isTyped =
    textsOf(parts).length > 0 || parts.some(({ data }) => data.type === 'file' || data.type === 'subtask');
  // A prompt ends the calls before it. One that is typed ahead does not, so it goes before the reply that is under way.
  const prompt = { kind: 'prompt', offset: offsetAt(position - queuedBehind) + 1, ms: start.ms } as const;
  const due = queuedBehind > 0 ? [] : [pause({ ...start, offset: start.offset + REQUEST })];
  return [...taskEnds(parts, start), turn(start, 'woken'), ...(isTyped ? [prompt] : []), ...due];
}

function endFacts({ message, parts, compaction }: Message, end: InLog): Fact[] {
  const key = identifier(message.id);
  const ending = endingOf(message, parts, compaction);
  const error = errorOf(message.data);
  const facts = error ? [record(end)] : [record(end), pause(end)];
  if (compaction && !message.data.error)
    facts.push(
      event(end, 'compaction', key, { trigger: compaction, tokens_before: null, tokens_after: null }),
    );
  if (error) {
    const payload = {
      message: summary(error.message),
      severity: 'fatal',
      context: 'api',
      status: error.status,
    };
    facts.push(event(end, 'error', key, payload));
  }
  if (ending && ending !== 'failed') facts.push(turn(end, ending));
  return facts;
}

/** OpenCode 2 notes it in the row while it backs off. */
function retryOf({ id, data }: DataRow, at: InLog): Fact[] {
  const { attempt, error } = object(data.retry);
  if (!amount(attempt)) return [];
  const { message, status } = object(error);
  const payload = {
    message: summary(message),
    severity: 'warning',
    context: 'api',
    status: amount(status),
    attempt: amount(attempt),
  };
  return [
    { kind: 'event', ...at, id: `retry:${identifier(id)}`, type: 'error', outcome: 'errored', payload },
  ];
}

/** OpenCode 2 ends each turn with a row of its own, unless a rejection has ended it. */
function idleFacts(whole: Message, at: InLog): Fact[] {
  const { outcome, error } = whole.message.data;
  if (outcome === 'succeeded') return [turn(at, 'ended')];
  return outcome === 'interrupted' ? [turn(at, outcome)] : error ? endFacts(whole, at) : [];
}

function replyFacts(whole: Message, start: InLog): Fact[] {
  const { message, parts, compaction } = whole;
  const completedMs = time(object(message.data.time).completed);
  const finishMs = parts.find(({ data }) => data.type === 'step-finish')?.ms;
  const request = requestOf(whole, {
    offset: start.offset + REQUEST,
    ms: finishMs ?? completedMs ?? start.ms,
  });
  const ofParts = parts.flatMap((part, index): Fact[] => {
    const at = { offset: start.offset + Math.min(FIRST_PART + index, END - 1), ms: part.ms };
    if (part.data.type === 'tool')
      return toolFacts(part, at, whole.directory).flatMap((fact) => [
        fact,
        record({ offset: at.offset, ms: fact.ms }),
      ]);
    const reply = compaction ? [] : replied(at, textsOf([part]).join(''));
    return reply.length > 0 || part.data.type === 'reasoning' ? [record(at), ...reply] : [];
  });
  return [
    { ...turn(start, 'attempt'), key: message.id },
    ...(request ? [request] : []),
    ...ofParts,
    ...retryOf(message, { ...start, offset: start.offset + FIRST_PART }),
    ...(completedMs === null ? [] : endFacts(whole, { offset: start.offset + END, ms: completedMs })),
  ];
}

const BY_ROLE = new Map<unknown, typeof replyFacts>([
  ['assistant', replyFacts],
  ['user', promptFacts],
  ['idle', idleFacts],
]);

export function messageFacts(whole: Message): Fact[] {
  const { message, parts, position } = whole;
  const start = { offset: offsetAt(position), ms: message.ms };
  const skipped = [message, ...parts].flatMap(({ id, fault }): Fact | [] =>
    fault ? { kind: 'skipped', offset: start.offset, cause: `row ${identifier(id)}: ${fault}` } : [],
  );
  const own = BY_ROLE.get(message.data.role)?.(whole, start) ?? [];
  return [record(start), ...own, ...skipped];
}

function textOf(fact: Fact, { parts, position }: Message): string | null {
  if (fact.kind === 'prompt') return textsOf(parts).join('\n');
  const part = parts[fact.offset - offsetAt(position) - FIRST_PART];
  if (part && fact.kind === 'turn' && fact.step === 'reply') return textsOf([part]).join('');
  const isCommand = fact.kind === 'call' && fact.toolKind === 'shell';
  return isCommand ? string(object(object(part?.data.state).input).command) : null;
}

export const messageSaid = (whole: Message): Said[] =>
  messageFacts(whole)
    .filter(({ kind }) => kind !== 'record')
    .map((fact) => ({ fact, text: textOf(fact, whole) ?? undefined }));
