import { type EventParts, makeEvent, usageEvent } from '../../model/events.ts';
import type { CallFact, TaskEndFact, ResultFact } from '../../model/facts.ts';
import type { Event, Payload } from '../../model/schema/event.ts';
import type { CallState, RunStatus, ToolOutcome } from '../../model/schema/session.ts';
import { type CallRecords, type FinishedCall, linesOf } from './call-history.ts';
import type { SessionContext } from './context.ts';
import type { Conversation } from './conversation.ts';
import { isLaunch, spawnText, type Subagent, statusOfResult } from './subagents.ts';
import type { RecentFact } from './recent.ts';
import { backgroundStatus } from './tasks.ts';

export const OUTCOMES: Record<ToolOutcome | RunStatus, Event['outcome']> = {
  ok: 'completed',
  error: 'errored',
  denied: 'blocked',
  blocked: 'blocked',
  interrupted: 'blocked',
  running: 'started',
  completed: 'completed',
  failed: 'errored',
  unfinished: 'blocked',
};

/** These events are shown when their call is made, and all others when it returns. */
const SHOWN_AT_CALL = new Set(['agent_spawn', 'skill_invoke']);

/** A call that took less has not waited for a person. */
const QUICKEST_ANSWER_MS = 1000;

const wasRefused = (result: ResultFact | null): boolean =>
  result?.outcome === 'denied' || result?.outcome === 'blocked';

/** How long a call ran. It is unknown for one that never did, and for one whose approval has no time. */
function durationOf(
  { history }: Conversation,
  records: FinishedCall,
  endMs = records.result.ms,
): { duration_ms?: number } {
  const { start, result } = records;
  if (!start && (result.outcome === 'denied' || result.detail?.approved)) return {};
  return { duration_ms: Math.max(0, endMs - history.startMsOf(records)) };
}

/** The state of a call that has no result, unless it is simply running. */
const heldState = ({ openCalls }: SessionContext, call: unknown): CallState | undefined =>
  openCalls.find((open) => open.call === call && open.state !== 'running')?.state;

function callEvents(
  context: SessionContext,
  conversation: Conversation,
  call: CallFact,
  records: CallRecords,
): EventParts[] {
  const { subagents } = context;
  const { result } = records;
  const { id, tool, effect } = call;
  // A command in the background has returned at once, which says nothing of how it ends.
  const background = backgroundStatus(context.facts, records, context.abandonedBeforeMs);
  const end = context.facts.taskEnds.lastOfTask(result?.detail?.backgroundId ?? '');
  const outcome = result ? OUTCOMES[background ?? result.outcome] : 'started';
  const payload: Payload = { tool_use_id: id, input_excerpt: call.target };
  if (result && outcome === 'blocked') payload.reason = background ? 'interrupted' : result.outcome;
  if (background) payload.background = true;
  if (background === 'failed' && end?.report) payload.message = end.report;
  if (result?.message) payload.message = result.message;
  if (heldState(context, call)) payload.state = heldState(context, call);
  const endMs = background ? end?.ms : result?.ms;
  const duration = endMs === undefined ? {} : durationOf(conversation, records as FinishedCall, endMs);
  if (call.hidesWait && (duration.duration_ms ?? 0) >= QUICKEST_ANSWER_MS) payload.may_include_wait = true;
  const events: EventParts[] = [
    { id: `tool_call:${id}`, type: 'tool_call', tool, outcome, ...duration, payload },
  ];
  if (!effect || !SHOWN_AT_CALL.has(effect.type) || wasRefused(result)) return events;

  const shown: EventParts = {
    id: `${effect.type}:${id}`,
    type: effect.type,
    tool,
    outcome,
    payload: { ...effect.payload, tool_use_id: id },
  };
  if (effect.type !== 'agent_spawn') return [...events, shown];
  const subagent = subagents.byCall.get(id);
  if (!subagent && result?.outcome === 'error') return events;
  const agent = subagent?.name ?? spawnText(call, 'subagent_type');
  const spawned = { ...shown.payload, subagent_type: agent, parent_id: conversation.file.agent };
  return [
    ...events,
    { ...shown, agent, subagent_id: subagent?.id ?? null, outcome: 'started', payload: spawned },
  ];
}

interface Ending {
  key: string;
  ms: number;
  status: RunStatus;
  report: string | null;
}

function endingEvents(
  subagent: Subagent | undefined,
  call: CallFact | undefined,
  ending: Ending,
): EventParts[] {
  const agent = subagent?.name ?? spawnText(call, 'subagent_type');
  const who = { agent, subagent_id: subagent?.id ?? null, tool: call?.tool ?? null };
  const tool_use_id = call?.id ?? subagent?.meta?.toolUseId ?? null;
  const startMs = subagent ? subagent.startMs : (call?.ms ?? Infinity);
  const complete: EventParts = {
    id: `agent_complete:${ending.key}`,
    type: 'agent_complete',
    ...who,
    outcome: OUTCOMES[ending.status],
    ...(startMs <= ending.ms ? { duration_ms: ending.ms - startMs } : {}),
    payload: { subagent_type: agent, tool_use_id, agentId: who.subagent_id, status: ending.status },
  };
  if (!ending.report || ending.status !== 'completed') return [complete];
  const to = subagent?.parentId ?? null;
  const payload = { tool_use_id, to, summary: ending.report };
  return [
    complete,
    { id: `inter_agent:${ending.key}`, type: 'inter_agent', ...who, outcome: 'completed', payload },
  ];
}

/** What a call's effect turned out to be, or null if there was none to speak of. */
function effectPayload(records: FinishedCall): Payload | null {
  const { call, result } = records;
  const { effect } = call;
  const ok = result.outcome === 'ok';
  const { cronId } = result.detail ?? {};
  switch (effect?.type) {
    case 'file_change': {
      const { added, removed } = linesOf(records);
      return ok ? { ...effect.payload, lines_added: added, lines_removed: removed } : null;
    }
    case 'plan':
      if (effect.payload.phase === 'enter') return ok ? effect.payload : null;
      return { ...effect.payload, approved: ok ? true : result.outcome === 'denied' ? false : null };
    case 'cron_event':
      return ok ? { ...effect.payload, cron_id: cronId ?? effect.payload.cron_id } : null;
    default:
      return effect && !SHOWN_AT_CALL.has(effect.type) && !wasRefused(result)
        ? { ...effect.payload, success: ok }
        : null;
  }
}

function resultEvents(
  { subagents }: SessionContext,
  conversation: Conversation,
  records: FinishedCall,
): EventParts[] {
  const { call, result } = records;
  const { id, tool, effect } = call;
  const events: EventParts[] = [];
  const add = (type: string, payload: Payload, parts: Partial<Event> = {}): void => {
    const common = { id: `${type}:${id}`, type, tool, outcome: OUTCOMES[result.outcome] };
    events.push({ ...common, payload: { ...payload, tool_use_id: id }, ...parts });
  };
  const asked = { tool, input_excerpt: call.target };
  if (result.outcome === 'denied') add('permission', { ...asked, decision: 'deny', reason: result.message });
  else if (result.detail?.approved)
    add('permission', { ...asked, decision: 'allow' }, { outcome: 'completed' });
  if (result.outcome === 'error') add('error', { message: result.message, severity: 'soft', context: tool });
  const payload = effectPayload(records);
  if (effect && payload) add(effect.type, payload, durationOf(conversation, records));

  const subagent = subagents.byCall.get(id);
  const ran = subagent !== undefined || result.outcome === 'ok';
  if (effect?.type !== 'agent_spawn' || !ran || isLaunch(result, subagent?.meta)) return events;
  const ending = {
    key: id,
    ms: result.ms,
    status: statusOfResult(result),
    report: result.detail?.report ?? null,
  };
  return [...events, ...endingEvents(subagent, call, ending)];
}

function taskEndEvents({ facts, subagents }: SessionContext, end: TaskEndFact): EventParts[] {
  const subagent = subagents.byId.get(end.taskId) ?? subagents.byTeammateId.get(end.taskId);
  if (!subagent || facts.taskEnds.isRepeat(end)) return [];
  return endingEvents(subagent, subagent.spawn?.call, { ...end, key: `${subagent.id}:${end.ms}` });
}

/** What a fact's events depend on besides the session's revision: the other half of a call, or a request's final line. */
function basisOf({ conversation, fact }: RecentFact): unknown {
  if (fact.kind === 'request') return conversation.requests.get(fact.id);
  return fact.kind === 'call' || fact.kind === 'result' ? conversation.calls.get(fact.id) : null;
}

/** What a call's event depends on that time and processes change. */
function stateOf(context: SessionContext, { calls }: Conversation, call: CallFact): string | undefined {
  const records = calls.get(call.id);
  if (records?.result)
    return backgroundStatus(context.facts, records, context.abandonedBeforeMs) ?? undefined;
  return heldState(context, call);
}

function partsOf(context: SessionContext, { conversation, fact }: RecentFact): EventParts[] {
  const { usage, calls, prices } = context.facts.indexes;
  switch (fact.kind) {
    case 'request': {
      const request = conversation.requests.get(fact.id) === fact && usage.creditedTo(conversation, fact.id);
      return request && !request.copiedFrom ? [usageEvent(request, prices)] : [];
    }
    case 'call': {
      const records = calls.creditedTo(conversation, fact.id);
      return records?.call === fact ? callEvents(context, conversation, fact, records) : [];
    }
    case 'result': {
      const records = calls.creditedTo(conversation, fact.id);
      return records?.call && records.result === fact
        ? resultEvents(context, conversation, records as FinishedCall)
        : [];
    }
    case 'task_end':
      return taskEndEvents(context, fact);
    case 'event': {
      const { id, type, outcome, payload } = fact;
      return fact.offset > conversation.copiedUntil ? [{ id, type, outcome, payload }] : [];
    }
  }
}

/** The events that a fact stands for now. While nothing they depend on changes, they are the same objects. */
export function eventsOfRecent(context: SessionContext, recent: RecentFact): Event[] {
  const { facts, subagents, project } = context;
  const { conversation, fact, memo } = recent;
  const basis = basisOf(recent);
  const state = fact.kind === 'call' ? stateOf(context, conversation, fact) : undefined;
  if (
    memo?.revision === facts.revision &&
    memo.basis === basis &&
    memo.project === project &&
    memo.state === state
  )
    return memo.events;
  const subagent = conversation.file.agent ? subagents.byId.get(conversation.file.agent) : undefined;
  const common = {
    session: facts.found.id,
    project,
    agent: subagent?.name ?? null,
    subagent_id: conversation.file.agent,
    source: 'transcripts',
    offset: fact.offset,
  };
  const events = partsOf(context, recent).map((parts) =>
    makeEvent(fact.ms, Object.assign({}, common, parts)),
  );
  recent.memo = { revision: facts.revision, basis, project, state, events };
  return events;
}
