import type {
  CallFact,
  CallStepFact,
  CheckpointFact,
  EventFact,
  Fact,
  OpenedFact,
  PromptFact,
  RecordFact,
  RequestFact,
  TitleFact,
} from '../../model/facts.ts';
import type { FileOrigin } from '../../model/files.ts';
import type { PriceList } from '../../prices/price-list.ts';
import type { ToolOutcomes } from '../../model/schema/session.ts';
import { Tally } from '../../model/usage/tally.ts';
import { CallHistory, type CallRecords, compareCalls, runsAlone } from './call-history.ts';
import { Mentions } from './mentions.ts';
import { earlier, later, offsetOf } from './order.ts';
import { Turn } from './turn.ts';

export const noOutcomes = (): ToolOutcomes => ({ ok: 0, error: 0, denied: 0, blocked: 0, interrupted: 0 });

function bump<K>(counts: Map<K, number>, key: K, change: number): void {
  const count = (counts.get(key) ?? 0) + change;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

/** What is known from one transcript: a session's main conversation, or one subagent's. */
export class Conversation {
  readonly requests = new Map<string, RequestFact>();
  readonly calls = new Map<string, CallRecords>();
  readonly steps = new Map<string, CallStepFact>();
  /** Compactions and skill uses, kept after they leave the event ring. */
  readonly countedEvents = new Map<string, EventFact>();
  readonly mentions = new Mentions();
  readonly turn = new Turn();

  // These cover only the requests and calls that this conversation is credited with.
  readonly tally = new Tally();
  readonly spendByMinute = new Map<number, number>();
  readonly outcomes = noOutcomes();
  readonly toolCalls = new Map<string, number>();
  readonly history = new CallHistory();

  firstMs = Infinity;
  lastMs = -Infinity;
  firstPlace: RecordFact | null = null;
  lastPlace: RecordFact | null = null;
  lastBranch: RecordFact | null = null;
  lastRecord: RecordFact | null = null;
  lastRequest: RequestFact | null = null;
  /** The last request that says which model it went to. */
  lastNamed: RequestFact | null = null;
  lastCacheWrite: RequestFact | null = null;
  lastCompaction: EventFact | null = null;
  readonly prompts: PromptFact[] = [];
  readonly checkpoints: CheckpointFact[] = [];
  readonly openings: OpenedFact[] = [];
  /** Everything up to this offset is history that a fork copied. */
  copiedUntil = -1;
  closedAt = -1;
  userTitle: TitleFact | null = null;
  modelTitle: TitleFact | null = null;
  /** The client's own side request, which no call started. */
  isInternal = false;
  /** Rises with every change. */
  changes = 0;
  private lastCall: CallFact | null = null;

  constructor(
    readonly file: FileOrigin,
    private readonly onChange: (past: boolean) => void,
  ) {}

  /** Tells the session that this conversation has changed; with `past`, events made earlier may be out of date. */
  touch(past: boolean): void {
    this.changes++;
    this.onChange(past);
  }

  sharingChanged(): void {
    this.touch(true);
  }

  /** Adds a request that it is credited with to its sums, or takes one back. */
  countRequest(request: RequestFact, prices: PriceList, sign: 1 | -1): void {
    bump(this.spendByMinute, Math.floor(request.ms / 60_000), sign * this.tally.add(request, prices, sign));
  }

  countCall(id: string, sign: 1 | -1): void {
    const records = this.calls.get(id);
    if (!records?.call) return;
    const { call, result } = records;
    bump(this.toolCalls, call.tool, sign);
    if (result) this.outcomes[result.outcome] += sign;
    this.history.count(records, call, sign);
    // The end of a call that others had to wait for changes their durations.
    const heldOthersUp =
      result && this.lastCall && compareCalls(this.lastCall, call) > 0 && runsAlone(records);
    if (call.toolKind === 'agent' || heldOthersUp) this.touch(true);
  }

  /** Joins one fact. A request's counts and a call's records also go to the indexes. */
  add(fact: Fact): void {
    this.changes++;
    if (fact.kind === 'record') return this.addRecord(fact);
    if (fact.kind === 'request') return this.addRequest(fact);
    this.turn.add(fact);
    if (fact.kind === 'mcp') this.mentions.noteServers(fact);
    else if (fact.kind === 'call_step') this.steps.set(fact.id, later(this.steps.get(fact.id) ?? null, fact));
    else if (fact.kind === 'task_list') this.history.lastTaskList = later(this.history.lastTaskList, fact);
    else if (fact.kind === 'event' && fact.type === 'file_change') this.history.countChange(fact);
    else if (fact.kind === 'command_end') this.history.commandEnds.push(fact);
    else if (fact.kind === 'event' && fact.type === 'cron_event')
      this.history.firedSchedules.add(fact.payload.cron_id);
    else if (fact.kind === 'checkpoint') this.checkpoints.push(fact);
    else if (fact.kind === 'opened') this.openings.push(fact);
    else if (fact.kind === 'closed') this.closedAt = Math.max(this.closedAt, fact.offset);
    else if (fact.kind === 'title' && fact.byUser) this.userTitle = later(this.userTitle, fact);
    else if (fact.kind === 'title') this.modelTitle = later(this.modelTitle, fact);
    else if (fact.kind === 'prompt') {
      this.prompts.push(fact);
      if (fact.digest) this.touch(true);
    } else if (fact.kind === 'call' && !(this.lastCall && compareCalls(this.lastCall, fact) > 0))
      this.lastCall = fact;
    else if (fact.kind === 'internal' && !this.isInternal) {
      this.isInternal = true;
      this.touch(true);
    } else if (fact.kind === 'event' && (fact.type === 'compaction' || fact.type === 'skill_invoke')) {
      if (fact.type === 'compaction') this.lastCompaction = later(this.lastCompaction, fact);
      this.countedEvents.set(fact.id, later(this.countedEvents.get(fact.id) ?? null, fact));
    }
  }

  private addRequest(fact: RequestFact): void {
    if (fact.copiedFrom) {
      this.copiedUntil = Math.max(this.copiedUntil, fact.offset);
      this.touch(true);
    }
    if (fact.aside && !this.file.agent) return;
    this.turn.add(fact);
    this.lastRequest = later(this.lastRequest, fact);
    if (fact.model !== '?') this.lastNamed = later(this.lastNamed, fact);
    if (fact.cacheWrite5m + fact.cacheWrite1h > 0) this.lastCacheWrite = later(this.lastCacheWrite, fact);
  }

  private addRecord(fact: RecordFact): void {
    if (fact.ms < this.firstMs) this.touch(true);
    this.firstMs = Math.min(this.firstMs, fact.ms);
    this.lastMs = Math.max(this.lastMs, fact.ms);
    this.lastRecord = later(this.lastRecord, fact);
    if (fact.cwd) this.firstPlace = earlier(this.firstPlace, fact);
    if (fact.cwd) this.lastPlace = later(this.lastPlace, fact);
    if (fact.branch) this.lastBranch = later(this.lastBranch, fact);
  }

  /** Whether the records show that a call was let run. */
  hasStarted(id: string): boolean {
    return Boolean(this.calls.get(id)?.start ?? this.steps.get(id)?.isOver);
  }

  /** The calls of the present turn that have no result, oldest first. */
  openCalls(afterMs = -Infinity): CallFact[] {
    const { startOffset } = this.turn;
    return [...this.history.open]
      .filter(({ offset, ms }) => offset > startOffset && ms >= afterMs)
      .sort(compareCalls);
  }

  /** The API error that this conversation ended on, if it did. */
  fatalError(): EventFact | null {
    const { lastFatal } = this.turn;
    return offsetOf(lastFatal) > offsetOf(this.lastRequest) ? lastFatal : null;
  }

  /** The compaction that no request has followed yet, if there is one. */
  freshCompaction(): EventFact | null {
    const { lastCompaction: compaction, lastRequest: request } = this;
    // A compaction may write the lines that it keeps again, with their old times.
    return compaction && (!request || compaction.offset > request.offset || compaction.ms > request.ms)
      ? compaction
      : null;
  }
}
