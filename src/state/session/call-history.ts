import { entryOf, insertBounded } from '../../model/collections.ts';
import type {
  CallFact,
  CallStartFact,
  CommandEndFact,
  EventFact,
  ResultFact,
  TaskListFact,
} from '../../model/facts.ts';
import { PULL_REQUEST_TOOL } from '../../model/pull-request.ts';
import { later } from './order.ts';

/** More calls than the event ring can show. */
const MAX_FINISHED_CALLS = 256;
const NOTABLE_TOOLS = new Set<CallFact['toolKind']>(['agent', 'workflow', 'skill', 'answer']);

/** The records of one tool call, which may arrive in any order. */
export interface CallRecords {
  call: CallFact | null;
  start: CallStartFact | null;
  result: ResultFact | null;
}

export type FinishedCall = CallRecords & { call: CallFact; result: ResultFact };

type Lines = { added: number | null; removed: number | null };
type Edit = Lines & { ms: number };

/** The lines that a successful edit added and removed, as its result says or else its call. */
export function linesOf({ call, result }: FinishedCall): Lines {
  const { lines_added, lines_removed } = (call.effect?.payload ?? {}) as Record<string, number | null>;
  const removed = result.detail?.created ? 0 : (lines_removed ?? null);
  return result.detail?.lines ?? { added: lines_added ?? null, removed };
}

/** Whether later calls of the same reply had to wait for this one. */
export const runsAlone = ({ call, start, result }: CallRecords): boolean =>
  Boolean(result?.detail?.approved) ||
  result?.outcome === 'denied' ||
  (start !== null && (call?.toolKind === 'shell' || call?.toolKind === 'edit'));

/** What is kept of the calls that one conversation is credited with, besides their counts. */
export class CallHistory {
  readonly open = new Set<CallFact>();
  /** The newest that have a result, oldest first. */
  readonly finished: FinishedCall[] = [];
  /** Calls that later records refer to: of agents, workflows, skills, answers and background commands. */
  readonly notable = new Map<string, CallRecords>();
  /** Calls that were to run tests, change files, commit or open a pull request. */
  readonly working = new Map<string, FinishedCall>();
  readonly commandEnds: CommandEndFact[] = [];
  /** Calls that have scheduled a prompt or taken one back, and the ids of those that have fired. */
  readonly schedules = new Map<string, FinishedCall>();
  readonly firedSchedules = new Set<unknown>();
  readonly editsByPath = new Map<string, Map<CallFact | EventFact, Edit>>();
  /** When each agent was last sent a message, by its name. */
  readonly messagedMs = new Map<string, number>();
  readonly stoppedTasks = new Set<string>();
  lastTaskList: CallFact | TaskListFact | null = null;
  /** Rises with every edit. */
  editRevision = 0;

  /** Adds a call's records, or takes them back. */
  count(records: CallRecords, call: CallFact, sign: 1 | -1): void {
    const { result } = records;
    if (NOTABLE_TOOLS.has(call.toolKind) || result?.detail?.backgroundId) {
      if (sign > 0) this.notable.set(call.id, records);
      else this.notable.delete(call.id);
    }
    if (!result) return void this.open[sign > 0 ? 'add' : 'delete'](call);
    const finished = records as FinishedCall;
    if (sign > 0) insertBounded(this.finished, finished, byPlace, MAX_FINISHED_CALLS);
    else if (this.finished.includes(finished)) this.finished.splice(this.finished.indexOf(finished), 1);
    const keepIn = (calls: Map<string, FinishedCall>): unknown =>
      sign > 0 ? calls.set(call.id, finished) : calls.delete(call.id);
    if (call.work) keepIn(this.working);
    if (result.outcome !== 'ok') return;
    if (PULL_REQUEST_TOOL.test(call.mcp?.tool ?? '')) keepIn(this.working);
    if (call.effect?.type === 'cron_event') keepIn(this.schedules);
    const { path, to } = call.effect?.payload ?? {};
    if (call.effect?.type === 'file_change' && typeof path === 'string')
      this.countEdit(path, call, sign > 0 ? { ...linesOf(finished), ms: result.ms } : null);
    if (typeof to === 'string')
      this.messagedMs.set(to, Math.max(call.ms, this.messagedMs.get(to) ?? -Infinity));
    if (call.stopsTask) this.stoppedTasks.add(call.stopsTask);
    if (call.tasks) this.lastTaskList = later(this.lastTaskList, call);
  }

  /** When a call began to run: at its own start record, or else when the calls before it let it. */
  startMsOf({ call, start, result }: FinishedCall): number {
    if (start) return start.ms;
    let startMs = call.ms;
    for (let index = this.finished.length - 1; index >= 0; index--) {
      const other = this.finished[index] as FinishedCall;
      if (byPlace(other, { call }) >= 0) continue;
      if (other.result.ms < call.ms) break;
      if (runsAlone(other) && other.result.ms <= result.ms) startMs = Math.max(startMs, other.result.ms);
    }
    return startMs;
  }

  /** Counts a change that is recorded apart from the call that made it. */
  countChange(change: EventFact): void {
    const { path, lines_added, lines_removed } = change.payload;
    const lines = { added: lines_added ?? null, removed: lines_removed ?? null } as Lines;
    if (typeof path === 'string') this.countEdit(path, change, { ...lines, ms: change.ms });
  }

  private countEdit(path: string, by: CallFact | EventFact, edit: Edit | null): void {
    const edits = entryOf(this.editsByPath, path, () => new Map());
    if (edit) edits.set(by, edit);
    else edits.delete(by);
    if (edits.size === 0) this.editsByPath.delete(path);
    this.editRevision++;
  }
}

/** In the order in which they were made. */
export const compareCalls = (a: CallFact, b: CallFact): number =>
  a.offset - b.offset || (a.block ?? 0) - (b.block ?? 0);

const byPlace = (a: { call: CallFact }, b: { call: CallFact }): number => compareCalls(a.call, b.call);
