import { makeEvent, usageEvent } from '../../model/events.ts';
import type { BusFact } from '../../model/facts.ts';
import type { PriceList } from '../../prices/price-list.ts';
import type { Event } from '../../model/schema/event.ts';
import { type BusLine, type BusLog, isCopy, isSessionlessLog, runIdOf } from './bus-log.ts';

export interface BusContext {
  log: BusLog;
  session: string;
  project: string | null;
  prices: PriceList;
  /** The ids that transcripts hold; null for a session that has none. */
  known: Record<'calls' | 'agents', { has(id: string): boolean }> | null;
}

/** A copy gets the id that the transcript's event has, so that a client merges the two as well. */
function idOf(fact: BusFact): string {
  const { type, callId, agentId, request } = fact;
  const ofAgent = type === 'agent_spawn' || type === 'agent_complete' ? agentId : null;
  const key = type === 'workflow_start' ? runIdOf(fact) : (callId ?? ofAgent ?? request?.id);
  return `${type}:${(isCopy(fact) && key) || fact.id}`;
}

function busEvent({ session, project, prices }: BusContext, line: BusLine): Event {
  if (line.memo?.project === project) return line.memo.event;
  const { fact } = line;
  const sessionless = isSessionlessLog(session);
  const event = makeEvent(fact.ms, {
    type: fact.type,
    session: sessionless ? null : session,
    project: sessionless ? fact.project : project,
    agent: fact.agent,
    subagent_id: fact.agentId,
    tool: fact.tool,
    outcome: fact.outcome,
    ...(fact.durationMs === null ? {} : { duration_ms: fact.durationMs }),
    ...(fact.tokensIn === null ? {} : { tokens_in: fact.tokensIn }),
    ...(fact.tokensOut === null ? {} : { tokens_out: fact.tokensOut }),
    payload: fact.payload,
    ...(fact.request && usageEvent(fact.request, prices)),
    id: idOf(fact),
    source: 'bus',
    offset: fact.offset,
  });
  line.memo = { project, event };
  return event;
}

/** Whether a copy tells of something that the session's transcripts do not. Without an id, it cannot be known to. */
function addsToTranscript({ calls, agents }: NonNullable<BusContext['known']>, fact: BusFact): boolean {
  if (fact.type === 'workflow_start') return false;
  if (fact.callId) return !calls.has(fact.callId);
  return fact.type.startsWith('agent_') && fact.agentId !== null && !agents.has(fact.agentId);
}

/** The newest bus events, without those that a transcript or another line already has. */
export function busEvents(context: BusContext | null): Event[] {
  if (!context) return [];
  const { log, known } = context;
  const copies = new Map<string, BusLine>();
  for (const line of log.copies) {
    if (log.isDuplicate(line) || (known && !addsToTranscript(known, line.fact))) continue;
    const { id } = busEvent(context, line);
    // Hooks run side by side, so a call's end may be written before its start.
    if ((copies.get(id)?.fact.outcome ?? 'started') === 'started') copies.set(id, line);
  }
  return [...log.own, ...copies.values()].map((line) => {
    const fact = log.concluded(line.fact);
    return busEvent(context, fact === line.fact ? line : { ...line, fact, memo: null });
  });
}

/** A copy is not announced in a session whose transcript will announce the original. */
export function liveBusEvents(context: BusContext, line: BusLine): Event[] {
  return context.log.isDuplicate(line) || (context.known && isCopy(line.fact))
    ? []
    : [busEvent(context, line)];
}
