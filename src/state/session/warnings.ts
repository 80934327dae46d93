import { contextShare } from '../../model/context-share.ts';
import { isoTime } from '../../model/events.ts';
import type { Logged } from '../../status/evidence.ts';
import type { Context, Warning } from '../../model/schema/session.ts';
import type { FinishedCall } from './call-history.ts';
import type { Conversation } from './conversation.ts';
import type { Active, OpenCall } from '../../status/open-calls.ts';

// A false alarm costs more than a late one. docs/attention.md states these thresholds.
const RETRYING_FROM_ATTEMPT = 2;
const LOOP_FAILURES = 4;
const LOOP_UNDOS = 3;
/** A loop is over once this many calls have followed it. */
const LOOP_STALE_CALLS = 12;
const STALLED_AFTER_MS = 10 * 60_000;
/** A call that has a timeout of its own is stalled this long after it should have ended. */
const TIMEOUT_GRACE_MS = 60_000;
/** A time that is further off than this is given with its day. */
const SAME_DAY_MS = 12 * 60 * 60_000;
const CONTEXT_NEARLY_FULL = 0.8;

export const WARNING_ORDER: Warning['kind'][] = ['retrying', 'loop', 'stalled', 'conflict', 'context'];

/** A warning that holds from `fromMs` on, which may lie ahead. */
export interface TimedWarning extends Warning {
  fromMs: number;
}

type Finding = { kind: Warning['kind']; sinceMs: number; detail: string; fromMs?: number } | null;

const shorten = (text: string): string => (text.length > 60 ? `${text.slice(0, 59)}…` : text);

const minutes = (ms: number): string => `${Math.round(ms / 60_000)} min`;

function retrying({ turn }: Conversation): Finding {
  const { pendingAttempts: sent, pendingRetry: retry } = turn;
  const { attempt: stated, status } = retry?.payload ?? {};
  const attempt = Math.max(sent.length, typeof stated === 'number' ? stated : 0);
  const sinceMs = sent[0]?.ms ?? retry?.ms;
  if (sinceMs === undefined || (!retry && attempt < RETRYING_FROM_ATTEMPT)) return null;
  return {
    kind: 'retrying',
    sinceMs,
    detail: `attempt ${attempt || '?'}${status ? ` after ${status}` : ''}`,
  };
}

/** A client that waits out a usage limit. The time is in the daemon's zone. */
function deferred({ turn: { deferredBy } }: Conversation): Finding {
  if (!deferredBy) return null;
  const { ms, resetsMs } = deferredBy;
  const end = new Date(resetsMs ?? NaN).toString();
  const day = (resetsMs ?? 0) - ms > SAME_DAY_MS ? end.slice(0, 11) : '';
  const detail = `usage limit until ${resetsMs ? day + end.slice(16, 21) : '?'}, then it goes on`;
  return { kind: 'retrying', sinceMs: ms, detail };
}

/** For a client that logs its failed requests, and records none. */
function retryingByLog({ active: { conversation, agentId }, failures }: WarningInput): Finding {
  const own = failures.filter((failure) => failure.agentId === agentId && failure.ms >= conversation.lastMs);
  const cause = own.at(-1)?.cause;
  const detail = `attempt ${own.length + 1}${cause ? ` after ${shorten(cause)}` : ''}`;
  return own[0] ? { kind: 'retrying', sinceMs: own[0].ms, detail } : null;
}

/** The newest runs of one call, for as long as they failed in one way. */
function repeatedFailure(calls: FinishedCall[], { call, result }: FinishedCall): Finding {
  const runs = calls.filter((other) => other.call.digest === call.digest);
  const alike = runs.slice(runs.findLastIndex((run) => run.result.digest !== result.digest) + 1);
  if (!alike[0] || alike.length < LOOP_FAILURES) return null;
  const detail = `${shorten(call.target ?? call.tool)} failed ${alike.length} times alike`;
  return { kind: 'loop', sinceMs: alike[0].result.ms, detail };
}

/** The newest edits of one file, for as long as each undid the one before. */
function undoneEdits(calls: FinishedCall[], { call }: FinishedCall): Finding {
  const pathOf = ({ edit, effect }: FinishedCall['call']): unknown => edit?.path ?? effect?.payload.path;
  const path = pathOf(call);
  const edits = calls.filter((other) => other.result.outcome === 'ok' && pathOf(other.call) === path);
  const undoes = ({ call: { edit } }: FinishedCall, index: number): boolean => {
    const twoBack = edits[index - 2]?.call.edit;
    const before = edits[index - 1]?.call.edit;
    if (!edit || !before) return false;
    // A write says only what it leaves.
    return edit.from === null
      ? edit.to === twoBack?.to && edit.to !== before.to
      : edit.from === before.to && edit.to === before.from;
  };
  const run = edits.slice(edits.findLastIndex((edit, index) => !undoes(edit, index)));
  if (!run[0] || run.length <= LOOP_UNDOS) return null;
  const detail = `${shorten(String(path).split('/').at(-1) ?? '?')} edited back and forth ${run.length} times`;
  return { kind: 'loop', sinceMs: run[0].result.ms, detail };
}

function loop({ history: { finished }, turn: { startOffset } }: Conversation): Finding {
  const newest = finished
    .slice(-LOOP_STALE_CALLS)
    .filter(({ call }) => call.offset > startOffset)
    .reverse();
  const failures = newest.filter(
    ({ call, result }) => call.digest !== undefined && result.digest !== undefined,
  );
  const edits = newest.filter(({ call, result }) => call.edit && result.outcome === 'ok');
  if (failures.length + edits.length === 0) return null;
  const calls = finished.filter(({ call }) => call.offset > startOffset);
  for (const [latest, find] of [
    [failures, repeatedFailure],
    [edits, undoneEdits],
  ] as const) {
    for (const each of latest) {
      const found = find(calls, each);
      if (found) return found;
    }
  }
  return null;
}

function stalled({ active: { conversation, calls, agentId }, open, sessionLastMs }: WarningInput): Finding {
  if (calls.length === 0) {
    if (conversation.turn.phase !== 'open') return null;
    // A main conversation that has sent no request may be waiting for a subagent that no call started.
    const sinceMs =
      conversation.turn.pendingAttempts.at(-1)?.ms ?? (agentId ? conversation.lastMs : sessionLastMs);
    const detail = `no reply for over ${minutes(STALLED_AFTER_MS)}`;
    return { kind: 'stalled', sinceMs, fromMs: sinceMs + STALLED_AFTER_MS, detail };
  }
  const findings = open.flatMap(({ call, state, ms, tool, target }) => {
    // An agent is judged by its own records, and a question waits for a person.
    if (
      state !== 'running' ||
      !call ||
      !calls.includes(call) ||
      /^(agent|workflow|ask|plan)$/.test(call.toolKind)
    )
      return [];
    const limitMs = call.timeoutMs === undefined ? STALLED_AFTER_MS : call.timeoutMs + TIMEOUT_GRACE_MS;
    const why =
      call.timeoutMs === undefined ? `has run for over ${minutes(limitMs)}` : 'has run past its timeout';
    // It may have waited for an earlier call, or for an approval that left no record.
    const sinceMs = Math.max(ms, conversation.lastMs);
    return {
      kind: 'stalled',
      sinceMs,
      fromMs: sinceMs + limitMs,
      detail: `${shorten(target ?? tool)} ${why}`,
    } as const;
  });
  return findings.sort((a, b) => a.fromMs - b.fromMs)[0] ?? null;
}

function nearlyFull({ lastRequest }: Conversation, context: Context): Finding {
  const share = contextShare(context) ?? 0;
  if (!lastRequest || share < CONTEXT_NEARLY_FULL) return null;
  return { kind: 'context', sinceMs: lastRequest.ms, detail: `${Math.round(100 * share)}% full` };
}

export interface WarningInput {
  active: Active;
  open: OpenCall[];
  context: Context;
  failures: Logged['failures'];
  /** False for a main conversation whose turn is over. */
  isWorking: boolean;
  sessionLastMs: number;
  /** Null while the session waits for the user. */
  busySinceMs: number | null;
}

/** What looks wrong in one conversation. */
export function warningsOf(input: WarningInput): TimedWarning[] {
  const { active, context, isWorking, busySinceMs } = input;
  const { conversation, agentId } = active;
  const retry = isWorking ? (retrying(conversation) ?? retryingByLog(input)) : deferred(conversation);
  const stall = isWorking && busySinceMs !== null ? stalled(input) : null;
  // Time spent at a prompt is no silence.
  if (stall?.fromMs && busySinceMs !== null) stall.fromMs += Math.max(0, busySinceMs - stall.sinceMs);
  return [retry, isWorking ? loop(conversation) : null, stall, nearlyFull(conversation, context)].flatMap(
    (found) => {
      if (!found || !Number.isFinite(found.sinceMs)) return [];
      const { kind, sinceMs, detail, fromMs = -Infinity } = found;
      return { kind, since: isoTime(sinceMs), detail, agent_id: agentId, fromMs };
    },
  );
}
