import { type BusLine, BusLog, isLooseLog } from '../bus/bus-log.ts';
import type { Document, Fact, JournalFact, TitleFact } from '../facts.ts';
import { compareText, type FoundSession, type SessionFile } from '../files.ts';
import type { Credits } from './credits.ts';
import { Lane, later } from './lane.ts';
import type { News } from './news.ts';
import { Notices } from './notices.ts';
import { keepRecent, type Recent } from './recent.ts';

export interface JournalEntry {
  run: string;
  start: JournalFact | null;
  end: JournalFact | null;
}

interface Filed {
  file: SessionFile;
  document: Document;
}

const byPath = <T extends { file: SessionFile }>(all: Map<string, T>): T[] =>
  [...all.values()].sort((a, b) => compareText(a.file.path, b.file.path));

function entryOf<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

/** Every fact of one session, joined. What is shown is derived from this, and from nothing else. */
export class Ledger {
  readonly recents: Recent[] = [];
  readonly notices = new Notices();
  readonly journal = new Map<string, JournalEntry>();
  /** Rises when events already made may be out of date. */
  revision = 0;
  writtenMs = -Infinity;
  bus: BusLog | null = null;
  private readonly laneByPath = new Map<string, Lane>();
  private readonly documentByPath = new Map<string, Filed>();
  private sortedLanes: Lane[] | undefined;
  private sortedDocuments: Filed[] | undefined;
  private readonly titles = new Map<Lane, [byModel: TitleFact | null, byUser: TitleFact | null]>();

  constructor(
    public found: FoundSession,
    readonly credits: Credits,
    readonly news: News,
    private readonly onChange: () => void,
  ) {}

  get lanes(): readonly Lane[] {
    return (this.sortedLanes ??= byPath(this.laneByPath));
  }

  get documents(): readonly Filed[] {
    return (this.sortedDocuments ??= byPath(this.documentByPath));
  }

  /** The main transcripts, oldest first. A session that moved to another project has several. */
  get mains(): Lane[] {
    const mains = this.lanes.filter((lane) => !lane.file.agent && lane.lastSeen);
    return mains.sort((a, b) => a.lastMs - b.lastMs);
  }

  get lastMs(): number {
    let lastMs = this.bus?.lastMs ?? -Infinity;
    for (const lane of this.laneByPath.values()) lastMs = Math.max(lastMs, lane.lastMs);
    return lastMs;
  }

  get hasTranscript(): boolean {
    return this.found.files.some((file) => file.kind === 'transcript');
  }

  titleOf(lane: Lane, byUser: boolean): string | undefined {
    return this.titles.get(lane)?.[Number(byUser)]?.text;
  }

  touch(past: boolean): void {
    if (past) this.revision++;
    this.onChange();
  }

  setDocument(file: SessionFile, document: Document): void {
    this.documentByPath.set(file.path, { file, document });
    this.sortedDocuments = undefined;
    this.touch(true);
  }

  release(): void {
    for (const lane of this.laneByPath.values()) this.credits.release(lane);
  }

  /** Joins one fact. Returns what is kept of it, if it can stand for an event. */
  add(file: SessionFile, fact: Fact): Recent | BusLine | null {
    if (fact.kind === 'skipped') return null;
    if (fact.kind === 'bus')
      return (this.bus ??= new BusLog(!isLooseLog(this.found.id))).add(file.path, fact);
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
    const lane = entryOf(this.laneByPath, file.path, () => {
      this.sortedLanes = undefined;
      this.touch(true);
      return new Lane(file, (past) => this.touch(past));
    });
    lane.changes++;
    const shown = this.join(lane, fact);
    if (!shown) return null;
    const recent = { lane, fact: shown, memo: null };
    keepRecent(this.recents, recent);
    return recent;
  }

  private join(lane: Lane, fact: Fact): Recent['fact'] | null {
    switch (fact.kind) {
      case 'seen':
        lane.see(fact);
        return null;
      case 'prompt':
        lane.lastPrompt = later(lane.lastPrompt, fact);
        lane.prompts.push(fact);
        return null;
      case 'mcp':
        lane.mentions.noteServers(fact);
        return null;
      case 'closed':
        lane.closedAt = Math.max(lane.closedAt, fact.offset);
        return null;
      case 'title': {
        const titles = entryOf(this.titles, lane, (): [null, null] => [null, null]);
        const slot = fact.byUser ? 1 : 0;
        titles[slot] = later(titles[slot], fact);
        return null;
      }
      case 'request':
        if (!fact.aside || lane.file.agent) {
          lane.lastRequest = later(lane.lastRequest, fact);
          if (fact.model !== '?') lane.lastNamed = later(lane.lastNamed, fact);
        }
        if (fact.copiedFrom) {
          lane.copiedUntil = Math.max(lane.copiedUntil, fact.offset);
          this.revision++;
          return null;
        }
        this.credits.addRequest(lane, fact);
        return fact;
      case 'call':
      case 'result':
        this.credits.addHalf(lane, fact);
        return fact;
      case 'notice':
        this.notices.add(fact);
        this.revision++;
        return fact;
      case 'note':
        if (fact.payload.severity === 'fatal') lane.lastFatal = later(lane.lastFatal, fact);
        if (fact.type === 'compaction' || fact.type === 'skill_invoke') {
          lane.countedNotes.set(fact.id, later(lane.countedNotes.get(fact.id) ?? null, fact));
        }
        return fact;
      default:
        return null;
    }
  }
}
