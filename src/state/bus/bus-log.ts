import { insertBounded, insertNewest } from '../../model/collections.ts';
import type { BusFact } from '../../model/facts.ts';
import { compareText } from '../../model/files.ts';
import type { Event } from '../../model/schema/event.ts';

const MAX_RECENT_LINES = 600;
const MAX_ASKS = 32;
const STRAGGLER_MS = 2000;

/** Logs that hold no session's events. */
export const isSessionlessLog = (session: string): boolean =>
  session === 'unknown' || session === 'milestones';

/** A line of one of these types is a copy: a transcript has the same event. */
const COPIES = new Set(
  'tool_call file_change agent_spawn agent_complete inter_agent skill_invoke plan web_query cron_event compaction token_usage workflow_start'.split(
    ' ',
  ),
);
/** These are copies only if they come of a tool call, since a user's own script may also send them. */
const COPIES_OF_CALLS = new Set(['error', 'cognee_op', 'graphify_scan', 'graphify_query']);
/** A session without a transcript is made of these, so they are kept after they leave the event ring. */
const COUNTED = new Set(
  'tool_call agent_spawn agent_complete skill_invoke compaction token_usage workflow_start workflow_complete'.split(
    ' ',
  ),
);

export interface BusLine {
  path: string;
  fact: BusFact;
  memo: { project: string | null; event: Event } | null;
}

export const runIdOf = ({ payload }: BusFact): string | null =>
  [payload.run_id, payload.workflow_id].find((id): id is string => typeof id === 'string' && id !== '') ??
  null;

export const compareLines = (a: BusLine, b: BusLine): number =>
  a.fact.ms - b.fact.ms || a.fact.offset - b.fact.offset || compareText(a.path, b.path);

export function isCopy({ type, tool, callId, payload }: BusFact): boolean {
  if (type === 'permission') return callId !== null && payload.decision !== 'ask';
  return COPIES.has(type) || (COPIES_OF_CALLS.has(type) && (tool !== null || payload.context === 'api'));
}

/** Every line of one session's bus logs that can still matter. */
export class BusLog {
  /** The newest lines, apart so that copies which are not shown cannot crowd out the rest. */
  readonly own: BusLine[] = [];
  readonly copies: BusLine[] = [];
  readonly counted: BusLine[] = [];
  /** The newest permission prompts, oldest first. */
  readonly asks: BusLine[] = [];
  lineCount = 0;
  firstMs = Infinity;
  firstPlace: BusLine | null = null;
  last: BusLine | null = null;
  private lastStart: BusLine | null = null;
  private lastStop: BusLine | null = null;
  private readonly interrupts: BusLine[] = [];
  /** For each log, where the lines of mishkan-emit begin. */
  private readonly emitterFrom = new Map<string, number>();

  /** `counts` is false for a log that is no session's, whose counted lines would pile up for ever. */
  constructor(private readonly counts: boolean) {}

  get lastMs(): number {
    return this.last?.fact.ms ?? -Infinity;
  }

  /** Asynchronous hooks may finish just after the session has. */
  get hasStopped(): boolean {
    const { lastStop, lastStart } = this;
    if (!lastStop || (lastStart && compareLines(lastStart, lastStop) > 0)) return false;
    return this.lastMs - lastStop.fact.ms < STRAGGLER_MS;
  }

  add(path: string, fact: BusFact, nowMs: number): BusLine {
    const line: BusLine = { path, fact, memo: null };
    const newest = (known: BusLine | null): BusLine =>
      known && compareLines(known, line) > 0 ? known : line;
    this.lineCount++;
    this.firstMs = Math.min(this.firstMs, fact.ms);
    this.last = newest(this.last);
    if (fact.project && !(this.firstPlace && compareLines(this.firstPlace, line) < 0)) this.firstPlace = line;
    if (fact.type === 'interrupt') insertBounded(this.interrupts, line, compareLines, Infinity);
    if (fact.type === 'permission' && fact.payload.decision === 'ask')
      insertBounded(this.asks, line, compareLines, MAX_ASKS);
    if (fact.type === 'session_stop') this.lastStop = newest(this.lastStop);
    if (fact.type === 'session_start') this.lastStart = newest(this.lastStart);
    if (fact.type === 'tool_call' && fact.outcome === 'started' && fact.callId && fact.legacy) {
      this.emitterFrom.set(path, Math.min(fact.offset, this.emitterFrom.get(path) ?? Infinity));
    }
    if (this.counts && COUNTED.has(fact.type)) this.counted.push(line);
    insertNewest(isCopy(fact) ? this.copies : this.own, line, compareLines, MAX_RECENT_LINES, nowMs);
    return line;
  }

  /** A call that the user cut short gets no end of its own. This gives its start the end that it had. */
  concluded(fact: BusFact): BusFact {
    if (fact.type !== 'tool_call' || fact.outcome !== 'started') return fact;
    const end = this.interrupts.find(
      ({ fact: { ms, agentId } }) => ms >= fact.ms && agentId === fact.agentId,
    );
    const reason = end?.fact.payload.reason === 'permission_denied' ? 'denied' : 'interrupted';
    return end ? { ...fact, outcome: 'blocked', payload: { ...fact.payload, reason } } : fact;
  }

  /** A line of the original hooks about a call that mishkan-emit, running beside them, tells of too. */
  isDuplicate({ path, fact }: BusLine): boolean {
    if (!fact.legacy || !fact.tool || fact.offset < (this.emitterFrom.get(path) ?? Infinity)) return false;
    return isCopy(fact) && fact.type !== 'workflow_start' && (!fact.callId || fact.type.startsWith('agent_'));
  }
}
