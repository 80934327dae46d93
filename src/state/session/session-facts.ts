import { type BusLine, BusLog, isSessionlessLog } from '../bus/bus-log.ts';
import { entryOf } from '../../model/collections.ts';
import type { Document, Fact, JournalFact, QuotaFact } from '../../model/facts.ts';
import { compareText, type FileOrigin, type FoundSession, isTranscript } from '../../model/files.ts';
import type { Undone } from '../../model/readings.ts';
import type { Usage } from '../../model/schema/usage.ts';
import { Tally } from '../../model/usage/tally.ts';
import { Conversation } from './conversation.ts';
import type { Indexes } from './indexes.ts';
import { later } from './order.ts';
import { Sidechains } from './sidechains.ts';
import { TaskEnds } from './task-ends.ts';
import { isEventful, keepRecent, type RecentFact } from './recent.ts';

export interface JournalEntry {
  run: string;
  start: JournalFact | null;
  end: JournalFact | null;
}

interface DocumentEntry {
  file: FileOrigin;
  document: Document;
}

const keyOf = ({ path, part }: FileOrigin): string => (part ? `${path}\0${part}` : path);

const byPath = <T extends { file: FileOrigin }>(all: Map<string, T>): T[] =>
  [...all.values()].sort((a, b) => compareText(keyOf(a.file), keyOf(b.file)));

/** Every fact of one session, joined. What is shown is derived from this, and from nothing else. */
export class SessionFacts {
  readonly recents: RecentFact[] = [];
  /** The newest facts of each document of facts, kept apart so that the next reading can replace them. */
  readonly documentRecents = new Map<string, RecentFact[]>();
  readonly taskEnds = new TaskEnds();
  readonly journal = new Map<string, JournalEntry>();
  /** The newest report of each limit. */
  readonly quota = new Map<string | null, QuotaFact>();
  /** Rises when events already made may be out of date. */
  revision = 0;
  writtenMs = -Infinity;
  /** When the facts that are being added were read. */
  readAtMs = Infinity;
  bus: BusLog | null = null;
  /** The files that were found put back by a rewind, of which no record tells yet. */
  restored: Undone[] = [];
  /** These facts were translated from a bus log, which need not hold any usage. */
  isFromBus = false;
  private readonly conversationByPath = new Map<string, Conversation>();
  private readonly documentByPath = new Map<string, DocumentEntry>();
  private readonly sidechains = new Map<string, { file: FileOrigin; chains: Sidechains }>();
  private sortedConversations: Conversation[] | undefined;
  private sortedDocuments: DocumentEntry[] | undefined;

  constructor(
    public found: FoundSession,
    readonly indexes: Indexes,
    private readonly onChange: () => void,
  ) {}

  get conversations(): readonly Conversation[] {
    return (this.sortedConversations ??= byPath(this.conversationByPath));
  }

  get documents(): readonly DocumentEntry[] {
    return (this.sortedDocuments ??= byPath(this.documentByPath));
  }

  /** The main transcripts, oldest first. A session that moved to another project has several. */
  get mains(): Conversation[] {
    const mains = this.conversations.filter(
      (conversation) => !conversation.file.agent && conversation.lastRecord,
    );
    return mains.sort((a, b) => a.lastMs - b.lastMs);
  }

  get lastMs(): number {
    let lastMs = this.bus?.lastMs ?? -Infinity;
    for (const conversation of this.conversationByPath.values())
      lastMs = Math.max(lastMs, conversation.lastMs);
    return lastMs;
  }

  get provider(): string | null {
    return this.found.provider;
  }

  get hasTranscript(): boolean {
    return this.found.files.some(isTranscript);
  }

  /** Whether no other session's view depends on these facts. */
  get standsAlone(): boolean {
    const { usage, summaries } = this.indexes;
    const isOwn = ({ file }: Conversation): boolean => file.session === this.found.id;
    return this.conversations.every(
      (each) => !summaries.involves(each) && usage.sharersOf(each).every(isOwn),
    );
  }

  tallyOf(conversations: readonly Conversation[]): Tally {
    return conversations.reduce((sum, { tally }) => sum.include(tally), new Tally());
  }

  usageOf(conversations: readonly Conversation[]): Usage {
    const usage = this.tallyOf(conversations).usage();
    return this.isFromBus && usage.requests === 0 ? { ...usage, cost_usd: null } : usage;
  }

  touch(past: boolean): void {
    if (past) this.revision++;
    this.onChange();
  }

  setDocument(file: FileOrigin, document: Document): void {
    const earlier = document.kind === 'facts' && document.isAddition && this.documentRecents.get(keyOf(file));
    if (earlier) {
      for (const fact of document.facts) this.add(file, fact, earlier);
      return this.touch(false);
    }
    if (document.kind === 'facts') {
      this.release([keyOf(file)]);
      const recents: RecentFact[] = [];
      for (const fact of document.facts) this.add(file, fact, recents);
      this.documentRecents.set(keyOf(file), recents);
    } else this.documentByPath.set(keyOf(file), { file, document });
    this.sortedDocuments = this.sortedConversations = undefined;
    this.touch(true);
  }

  removeDocument(path: string): void {
    this.documentByPath.delete(path);
    this.sortedDocuments = undefined;
    this.touch(true);
  }

  /** Gives each subagent that lies in a main transcript a conversation of its own. Runs after each batch. */
  sortSidechains(): void {
    for (const { file, chains } of this.sidechains.values()) {
      for (const [root, facts] of chains.takeChanged())
        this.setDocument({ ...file, agent: root, part: root }, { kind: 'facts', facts });
    }
  }

  /** Takes the requests and calls of these files out of the indexes. */
  release(paths: Iterable<string> = this.conversationByPath.keys()): void {
    for (const path of paths) {
      const conversation = this.conversationByPath.get(path);
      if (conversation) this.indexes.release(conversation);
      this.conversationByPath.delete(path);
    }
  }

  /** Joins one fact. Returns what is kept of it, if it can stand for an event. */
  add(file: FileOrigin, fact: Fact, recents = this.recents): RecentFact | BusLine | null {
    if (fact.kind === 'skipped') return null;
    if (fact.kind === 'bus')
      return (this.bus ??= new BusLog(!isSessionlessLog(this.found.id))).add(file.path, fact, this.readAtMs);
    if (fact.kind === 'sidechain') {
      entryOf(this.sidechains, file.path, () => ({ file, chains: new Sidechains() })).chains.add(fact);
      return null;
    }
    if (fact.kind === 'agent') {
      this.setDocument(file, fact.meta);
      return null;
    }
    if (fact.kind === 'quota') {
      const known = this.quota.get(fact.limit);
      if (!known || (fact.ms - known.ms || fact.offset - known.offset) > 0) this.quota.set(fact.limit, fact);
      return null;
    }
    if (fact.kind === 'journal') {
      const entry = entryOf(this.journal, fact.agentId, () => ({
        run: file.run ?? '?',
        start: null,
        end: null,
      }));
      const half = fact.step === 'started' ? 'start' : 'end';
      entry[half] = later(entry[half], fact);
      this.touch(true);
      return null;
    }
    const conversation = entryOf(this.conversationByPath, keyOf(file), () => {
      this.sortedConversations = undefined;
      this.touch(true);
      return new Conversation(file, (past) => this.touch(past));
    });
    conversation.add(fact);
    if (fact.kind === 'request') this.indexes.onRequest(fact.id);
    if (fact.kind === 'request') this.indexes.usage.add(conversation, fact);
    else if (fact.kind === 'final_count') this.indexes.usage.addFinalCount(conversation, fact);
    else if (fact.kind === 'call' || fact.kind === 'call_start' || fact.kind === 'result')
      this.indexes.calls.add(conversation, fact);
    else if (fact.kind === 'summary' || fact.kind === 'record_id')
      this.indexes.summaries.add(conversation, fact);
    else if (fact.kind === 'task_end') {
      this.taskEnds.add(fact);
      this.revision++;
    }
    if (!isEventful(fact) || file.kind === 'bus') return null;
    const recent = { conversation, fact, memo: null };
    keepRecent(recents, recent, this.readAtMs);
    return recent;
  }
}
