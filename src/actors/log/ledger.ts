// Reads a whole session through once, and then what is added, for what no page can tell by itself: its turns, their
// costs, and which call started which subagent. It joins facts as the daemon does, but keeps only the few that matter.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { FactCollector, type LineParser } from '../../formats/logs.ts';
import { summary } from '../../formats/text.ts';
import { entryOf } from '../../model/collections.ts';
import type { Document, Fact } from '../../model/facts.ts';
import { type FileKind, isTranscript, type SessionFile } from '../../model/files.ts';
import type { ModelTable } from '../../prices/model.ts';
import { PriceList } from '../../prices/price-list.ts';
import type { DocumentStore, LogStore } from '../../providers/provider.ts';
import { Indexes } from '../../state/session/indexes.ts';
import { SessionFacts } from '../../state/session/session-facts.ts';
import { isMissing, withFile } from '../../tail/file.ts';
import { readSpans } from '../../tail/lines.ts';
import { faultOf } from '../../tail/load.ts';
import { endOfLines, LogTail } from '../../tail/log-tail.ts';
import { type LineTest, lineTestOf } from '../../tail/marker.ts';
import { storeOf } from '../providers.ts';
import { WorkTimes } from './work-times.ts';

const STEP_BYTES = 256 * 1024;
const READ_KINDS = new Set<FileKind>([
  'transcript',
  'whole_transcript',
  'side_requests',
  'agent_meta',
  'journal',
]);
const KEPT_FACTS = new Set<Fact['kind']>([
  'request',
  'final_count',
  'record',
  'prompt',
  'agent',
  'internal',
  'journal',
]);

/** What has been read of one file. */
class FileState {
  log?: { tail: LogTail; parse: LineParser; end: number };
  follow?: DocumentStore['read'];
  stamp: string | undefined;
  work = new WorkTimes();
  readonly startingCalls = new Set<string>();
}

/** A step at a time, between which the thread answers others. */
async function* factsIn(
  { path }: SessionFile,
  parse: LineParser,
  start: number,
  end: number,
  isWanted?: LineTest,
) {
  for (let from = start; from < end; from += STEP_BYTES) {
    const to = Math.min(end, from + STEP_BYTES);
    const collector = new FactCollector(parse);
    withFile(path, (open) =>
      readSpans(open, { from, to, end }, (bytes, first, stop, offset) => {
        if (bytes && (isWanted?.(bytes, first, stop) ?? true))
          collector.line(bytes.toString('utf8', first, stop), offset);
      }),
    );
    yield { facts: collector.facts, to };
    await nextTurn();
  }
}

export class Ledger {
  readonly facts: SessionFacts;
  /** The call that launched each workflow run. */
  readonly callOfRun = new Map<string, string>();
  readonly problems = new Map<string, string>();
  /** Rises when a document loses a prompt, as after an undo. */
  rewrites = 0;
  private readonly files = new Map<string, FileState>();

  constructor(session: string, models: ModelTable) {
    this.facts = factsOf(session, new Indexes(new PriceList(models)));
  }

  /** How far a log has been read. */
  endOf(path: string): number | undefined {
    return this.files.get(path)?.log?.end;
  }

  workMs(path: string, promptMs: number): number | undefined {
    return this.files.get(path)?.work.of(promptMs);
  }

  /** False if a file has gone or been replaced, so that this ledger is of no more use. */
  async update(files: SessionFile[]): Promise<boolean> {
    const paths = new Set(files.map(({ path }) => path));
    if ([...this.files.keys()].some((path) => !paths.has(path))) return false;
    for (const file of files.filter(({ kind }) => READ_KINDS.has(kind))) {
      const state = entryOf(this.files, file.path, () => new FileState());
      const store = await storeOf(file);
      try {
        this.problems.delete(file.path);
        if ('read' in store) await this.readDocument(file, store, state);
        else if (!(await this.readLog(file, store, state))) return false;
      } catch (error) {
        this.problems.set(file.path, summary(faultOf(error)) ?? '?');
      }
    }
    this.facts.sortSidechains();
    return true;
  }

  /** Reads a transcript that a fork may have copied from. The requests that both hold are then credited to it. */
  async addOrigin(file: SessionFile): Promise<void> {
    const origin = factsOf(file.session, this.facts.indexes);
    const store = await storeOf(file);
    if (!('parser' in store)) return;
    const parse = store.parser(file, true);
    const isMarked = store.usageMarker ? lineTestOf(store.usageMarker) : () => true;
    const isShared = (fact: Fact): boolean =>
      fact.kind === 'request' && this.facts.conversations.some(({ requests }) => requests.has(fact.id));
    try {
      const end = withFile(file.path, (open) => endOfLines(open, 0, 0));
      for await (const { facts } of factsIn(file, parse, 0, end, isMarked))
        for (const fact of facts.filter(isShared)) origin.add(file, fact);
    } catch (error) {
      if (!isMissing(error)) this.problems.set(file.path, summary(faultOf(error)) ?? '?');
    }
  }

  private async readLog(file: SessionFile, store: LogStore, state: FileState): Promise<boolean> {
    const log = (state.log ??= { tail: new LogTail(file.path), parse: store.parser(file), end: 0 });
    const poll = log.tail.poll((_open, _previousEnd, { end }) => end);
    if (poll.status === 'unreadable') this.problems.set(file.path, poll.cause);
    if (poll.status !== 'read') return poll.status === 'unreadable' || log.end === 0;
    for await (const { facts, to } of factsIn(file, log.parse, log.end, poll.value)) {
      state.work.add(facts);
      for (const fact of this.kept(facts, state)) this.facts.add(file, fact);
      log.end = to;
    }
    return true;
  }

  private async readDocument(file: SessionFile, store: DocumentStore, state: FileState): Promise<void> {
    if (state.stamp === file.stamp) return;
    state.follow ??= store.follower?.() ?? ((each) => store.read(each));
    const document: Document | null = await state.follow(file);
    state.stamp = file.stamp;
    if (document?.kind === 'broken' && isTranscript(file)) this.problems.set(file.path, document.cause);
    if (document?.kind !== 'facts') return void (document && this.facts.setDocument(file, document));
    const before = state.work;
    if (!document.isAddition) state.work = new WorkTimes();
    state.work.add(document.facts);
    if (!state.work.hasAllOf(before)) this.rewrites++;
    this.facts.setDocument(file, { ...document, facts: this.kept(document.facts, state) });
  }

  private kept(facts: Fact[], state: FileState): Fact[] {
    return facts.flatMap((fact): Fact | [] => {
      if (fact.kind === 'sidechain') return { ...fact, facts: this.kept(fact.facts, state) };
      if (fact.kind === 'call' && (fact.toolKind === 'agent' || fact.toolKind === 'workflow')) {
        state.startingCalls.add(fact.id);
        return fact;
      }
      if (fact.kind !== 'result' || !state.startingCalls.has(fact.id))
        return KEPT_FACTS.has(fact.kind) ? fact : [];
      if (fact.detail?.runId) this.callOfRun.set(fact.detail.runId, fact.id);
      return fact;
    });
  }
}

function factsOf(id: string, indexes: Indexes): SessionFacts {
  const found = {
    id,
    provider: null,
    files: [],
    sighting: null,
    listsProcesses: false,
    hot: false,
    isOld: true,
  };
  return new SessionFacts(found, indexes, () => {});
}
