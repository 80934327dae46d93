import { makeEvent } from '../events.ts';
import type { CallFact, NoticeFact, RequestFact, ResultFact } from '../facts.ts';
import type { PriceList } from '../prices.ts';
import type { Event, Payload } from '../schema/event.ts';
import type { RunStatus, ToolOutcome } from '../schema/session.ts';
import { Tally } from '../tally.ts';
import type { Lane } from './lane.ts';
import type { Ledger } from './ledger.ts';
import {
  isLaunch,
  type Member,
  type Members,
  nameOf,
  parentOf,
  startMsOf,
  statusOfResult,
} from './members.ts';
import type { Recent } from './recent.ts';

export interface Scene {
  ledger: Ledger;
  members: Members;
  project: string | null;
}

type Parts = Partial<Event> & Pick<Event, 'id' | 'type'>;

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

/** Effects that tell of an intent, and so show as soon as the call is made. */
const SHOWN_AT_CALL = new Set(['agent_spawn', 'skill_invoke']);

const wasRefused = (result: ResultFact | null): boolean =>
  result?.outcome === 'denied' || result?.outcome === 'blocked';

export function usageEvent(request: RequestFact, prices: PriceList): Parts {
  const tally = new Tally();
  tally.add(request, prices);
  const { tokens_in, tokens_out, cache_read, cache_write_5m, cache_write_1h, cost_usd } = tally.usage();
  const cache_write = cache_write_5m + cache_write_1h;
  return {
    id: `token_usage:${request.id}`,
    type: 'token_usage',
    tokens_in,
    tokens_out,
    payload: {
      model: request.model,
      tokens_in,
      tokens_out,
      cache_read,
      cache_write,
      cost_estimate_usd: cost_usd,
    },
  };
}

function callEvents({ members }: Scene, lane: Lane, call: CallFact, result: ResultFact | null): Parts[] {
  const { id, tool, effect } = call;
  const outcome = result ? OUTCOMES[result.outcome] : 'started';
  const payload: Payload = { tool_use_id: id, input_excerpt: call.target };
  if (result && outcome === 'blocked') payload.reason = result.outcome;
  if (result?.message) payload.message = result.message;
  const duration = result ? { duration_ms: Math.max(0, result.ms - call.ms) } : {};
  const events: Parts[] = [{ id: `tool_call:${id}`, type: 'tool_call', tool, outcome, ...duration, payload }];
  if (!effect || !SHOWN_AT_CALL.has(effect.type) || wasRefused(result)) return events;

  const shown: Parts = {
    id: `${effect.type}:${id}`,
    type: effect.type,
    tool,
    outcome,
    payload: { ...effect.payload, tool_use_id: id },
  };
  if (effect.type !== 'agent_spawn') return [...events, shown];
  const member = members.byCall.get(id);
  if (!member && result?.outcome === 'error') return events;
  const agent = (member && nameOf(member)) ?? (effect.payload.subagent_type as string | null);
  const spawned = { ...shown.payload, subagent_type: agent, parent_id: lane.file.agent };
  return [
    ...events,
    { ...shown, agent, subagent_id: member?.id ?? null, outcome: 'started', payload: spawned },
  ];
}

interface Ending {
  key: string;
  ms: number;
  status: RunStatus;
  report: string | null;
}

function endingEvents(member: Member | undefined, call: CallFact | undefined, ending: Ending): Parts[] {
  const agent =
    (member && nameOf(member)) ?? ((call?.effect?.payload.subagent_type ?? null) as string | null);
  const who = { agent, subagent_id: member?.id ?? null, tool: call?.tool ?? null };
  const tool_use_id = call?.id ?? member?.meta?.toolUseId ?? null;
  const startMs = member ? startMsOf(member) : (call?.ms ?? Infinity);
  const complete: Parts = {
    id: `agent_complete:${ending.key}`,
    type: 'agent_complete',
    ...who,
    outcome: OUTCOMES[ending.status],
    ...(startMs <= ending.ms ? { duration_ms: ending.ms - startMs } : {}),
    payload: { subagent_type: agent, tool_use_id, agentId: who.subagent_id, status: ending.status },
  };
  if (!ending.report || ending.status !== 'completed') return [complete];
  const to = member ? parentOf(member) : null;
  const payload = { tool_use_id, to, summary: ending.report };
  return [
    complete,
    { id: `inter_agent:${ending.key}`, type: 'inter_agent', ...who, outcome: 'completed', payload },
  ];
}

/** What a call's effect turned out to be, or null if there was none to speak of. */
function effectPayload({ effect }: CallFact, result: ResultFact): Payload | null {
  const ok = result.outcome === 'ok';
  const { lines, created, cronId } = result.detail ?? {};
  switch (effect?.type) {
    case 'file_change':
      if (!ok) return null;
      if (lines) return { ...effect.payload, lines_added: lines.added, lines_removed: lines.removed };
      return created ? { ...effect.payload, lines_removed: 0 } : effect.payload;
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

function resultEvents({ members }: Scene, call: CallFact, result: ResultFact): Parts[] {
  const { id, tool, effect } = call;
  const events: Parts[] = [];
  const add = (type: string, payload: Payload, parts: Partial<Event> = {}): void => {
    const outcome = OUTCOMES[result.outcome];
    events.push({
      id: `${type}:${id}`,
      type,
      tool,
      outcome,
      payload: { ...payload, tool_use_id: id },
      ...parts,
    });
  };
  const asked = { tool, input_excerpt: call.target };
  if (result.outcome === 'denied') add('permission', { ...asked, decision: 'deny', reason: result.message });
  else if (result.detail?.approved)
    add('permission', { ...asked, decision: 'allow' }, { outcome: 'completed' });
  if (result.outcome === 'error') add('error', { message: result.message, severity: 'soft', context: tool });
  const payload = effectPayload(call, result);
  if (effect && payload) add(effect.type, payload, { duration_ms: Math.max(0, result.ms - call.ms) });

  const member = members.byCall.get(id);
  const ran = member !== undefined || result.outcome === 'ok';
  if (effect?.type !== 'agent_spawn' || !ran || isLaunch(result, member?.meta)) return events;
  const ending = {
    key: id,
    ms: result.ms,
    status: statusOfResult(result),
    report: result.detail?.report ?? null,
  };
  return [...events, ...endingEvents(member, call, ending)];
}

function noticeEvents({ ledger, members }: Scene, notice: NoticeFact): Parts[] {
  const member = members.byId.get(notice.taskId);
  if (!member || ledger.notices.isRepeat(notice)) return [];
  return endingEvents(member, member.spawn?.call, { ...notice, key: `${member.id}:${notice.ms}` });
}

/** What a fact's events depend on besides the ledger's revision: its other half, or its better line. */
function basisOf({ lane, fact }: Recent): unknown {
  if (fact.kind === 'request') return lane.requests.get(fact.id);
  return fact.kind === 'call' || fact.kind === 'result' ? lane.calls.get(fact.id) : null;
}

function partsOf(scene: Scene, { lane, fact }: Recent): Parts[] {
  const { credits } = scene.ledger;
  switch (fact.kind) {
    case 'request': {
      const request = lane.requests.get(fact.id) === fact && credits.requestOf(lane, fact.id);
      return request ? [usageEvent(request, credits.prices)] : [];
    }
    case 'call': {
      const pair = credits.callOf(lane, fact.id);
      return pair?.call === fact ? callEvents(scene, lane, fact, pair.result) : [];
    }
    case 'result': {
      const pair = credits.callOf(lane, fact.id);
      return pair?.call && pair.result === fact ? resultEvents(scene, pair.call, fact) : [];
    }
    case 'notice':
      return noticeEvents(scene, fact);
    case 'note': {
      const { id, type, outcome, payload } = fact;
      return fact.offset > lane.copiedUntil ? [{ id, type, outcome, payload }] : [];
    }
  }
}

/** The events that a fact stands for now. While nothing they depend on changes, they are the same objects. */
export function eventsOfRecent(scene: Scene, recent: Recent): Event[] {
  const { ledger, members, project } = scene;
  const { lane, fact, memo } = recent;
  const basis = basisOf(recent);
  if (memo?.revision === ledger.revision && memo.basis === basis && memo.project === project)
    return memo.events;
  const member = lane.file.agent ? members.byId.get(lane.file.agent) : undefined;
  const common = {
    session: ledger.found.id,
    project,
    agent: member ? nameOf(member) : null,
    subagent_id: lane.file.agent,
    source: 'transcripts',
    offset: fact.offset,
  };
  const events = partsOf(scene, recent).map((parts) => makeEvent(fact.ms, Object.assign({}, common, parts)));
  recent.memo = { revision: ledger.revision, basis, project, events };
  return events;
}
