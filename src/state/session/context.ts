import type { BusContext } from '../bus/bus-events.ts';
import { translateBus } from '../bus/bus-facts.ts';
import type { BusLog } from '../bus/bus-log.ts';
import { decide, type Verdict } from '../../status/decide.ts';
import type { Evidence } from '../../status/evidence.ts';
import { Indexes } from './indexes.ts';
import { Memo } from './memo.ts';
import { SessionFacts } from './session-facts.ts';
import { type Subagents, subagentsOf } from './subagents.ts';

/** What a session's view and its events are made from. */
export interface SessionContext extends Verdict {
  /** Those of its transcripts or, if it has none, those that its bus log stands for. */
  facts: SessionFacts;
  subagents: Subagents;
  project: string | null;
  /** The project as it is named on disk. It is not safe to show. */
  folder: string | null;
  bus: BusContext | null;
  evidence: Evidence;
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
  facts.bus = bus;
  return facts;
}

export function contextOf(own: SessionFacts, evidence: Evidence, nowMs: number): SessionContext {
  const { bus: log, hasTranscript, indexes, found } = own;
  const facts = log && !hasTranscript ? translated.of(log, [log.lineCount], () => factsOfBus(own, log)) : own;
  facts.writtenMs = own.writtenMs;
  const placed = [...own.mains, ...own.conversations].find((conversation) => conversation.firstPlace);
  const project = placed?.firstPlace?.cwd ?? evidence.cwd ?? log?.firstPlace?.fact.project ?? null;
  const subagents = subagentsOf(facts);
  const known = hasTranscript ? { calls: indexes.calls, agents: subagents.byId } : null;
  const bus = log && { log, session: found.id, project, prices: indexes.prices, known };
  const folder = placed?.firstPlace?.exactCwd ?? project;
  return { facts, subagents, project, folder, bus, evidence, ...decide(facts, evidence, nowMs) };
}
