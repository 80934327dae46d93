import type { BusContext } from '../bus/bus-events.ts';
import { translateBus } from '../bus/bus-facts.ts';
import type { BusLog } from '../bus/bus-log.ts';
import { type AgentProgress, progressOfAll } from './agent-progress.ts';
import { Indexes } from './indexes.ts';
import type { Liveness } from './liveness.ts';
import { Memo } from './memo.ts';
import { type Active, type OpenCall, openCallsOf } from './open-calls.ts';
import { type Run, runsOf } from './runs.ts';
import { SessionFacts } from './session-facts.ts';
import { type Subagent, type Subagents, subagentsOf } from './subagents.ts';

/** What a session's view and its events are made from. */
export interface SessionContext {
  /** Those of its transcripts or, if it has none, those that its bus log stands for. */
  facts: SessionFacts;
  subagents: Subagents;
  project: string | null;
  /** The project as it is named on disk. It is not safe to show. */
  folder: string | null;
  bus: BusContext | null;
  liveness: Liveness;
  runs: Map<string, Run>;
  progress: Map<Subagent, AgentProgress>;
  actives: Active[];
  openCalls: OpenCall[];
}

const translated = new Memo<BusLog, SessionFacts>();

function factsOfBus({ found, indexes }: SessionFacts, bus: BusLog): SessionFacts {
  const facts = new SessionFacts(found, new Indexes(indexes.prices), () => {});
  const named = new Set<string>();
  translateBus(bus, ({ agent = null, run = null }, item) => {
    const isDocument = !('offset' in item);
    const path = isDocument ? `${item.kind}:${agent ?? run}` : `bus:${agent}`;
    const file = { provider: null, kind: 'bus', session: found.id, agent, run, path, bornMs: 0 } as const;
    // An agent's start says more of it than its end.
    if (!isDocument) facts.add(file, item);
    else if (!named.has(path)) facts.setDocument(file, item);
    named.add(path);
  });
  facts.isFromBus = true;
  return facts;
}

function activesOf(
  facts: SessionFacts,
  progress: SessionContext['progress'],
  { status, abandonedBeforeMs }: Liveness,
): Active[] {
  const main = status === 'ended' ? undefined : facts.mains.at(-1);
  const actives: Active[] = [];
  if (main)
    actives.push({
      conversation: main,
      agentId: null,
      calls: status === 'idle' ? [] : main.openCalls(abandonedBeforeMs),
    });
  for (const [{ id, conversation }, { status }] of progress) {
    if (conversation && status === 'running')
      actives.push({ conversation, agentId: id, calls: conversation.openCalls() });
  }
  return actives;
}

export function contextOf(own: SessionFacts, liveness: Liveness): SessionContext {
  const { bus: log, hasTranscript, indexes, found } = own;
  const facts = log && !hasTranscript ? translated.of(log, [log.lineCount], () => factsOfBus(own, log)) : own;
  const placed = [...own.mains, ...own.conversations].find((conversation) => conversation.firstPlace);
  const project = placed?.firstPlace?.cwd ?? found.process?.cwd ?? log?.firstPlace?.fact.project ?? null;
  const subagents = subagentsOf(facts);
  const known = hasTranscript ? { calls: indexes.calls, agents: subagents.byId } : null;
  const bus = log && { log, session: found.id, project, prices: indexes.prices, known };
  const runs = runsOf(facts, subagents, liveness.abandonedBeforeMs);
  const progress = progressOfAll(facts, subagents, runs, liveness.abandonedBeforeMs);
  const actives = activesOf(facts, progress, liveness);
  const wait = {
    kind: found.process?.waitKind ?? null,
    sinceMs: found.process?.statusMs ?? null,
    askingCall: found.process?.askingCall,
    runningCalls: found.process?.runningCalls ?? [],
    relayedCalls: found.process?.relayedCalls ?? [],
    asks: log?.asks.map(({ fact }) => fact) ?? [],
    hasSubagent: (callId: string) => subagents.byCall.has(callId),
  };
  const openCalls = openCallsOf(
    actives,
    liveness.status === 'waiting' ? wait : null,
    found.process?.heldCall,
  );
  const folder = placed?.firstPlace?.exactCwd ?? project;
  return { facts, subagents, project, folder, bus, liveness, runs, progress, actives, openCalls };
}
