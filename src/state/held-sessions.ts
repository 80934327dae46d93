import { Archive, type ArchivedSession } from './archive.ts';
import { type Batch, Cursor, isRotated } from './cursors.ts';
import type { Document } from '../model/facts.ts';
import { type FoundSession, isLog, isTranscript, type SessionFile } from '../model/files.ts';
import { sameJson } from '../model/patch.ts';
import type { PriceList } from '../prices/price-list.ts';
import type { Session } from '../model/schema/session.ts';
import type { DetailIndex } from './session/detail-index.ts';
import { Indexes } from './session/indexes.ts';
import { AnnouncedLines, LIVE_WINDOW_MS, LiveEvents } from './session/live-events.ts';
import { SessionFacts } from './session/session-facts.ts';

/** While a session is read again, its last view stands for at most this long. */
const REREAD_GRACE_MS = 2000;

/** A long history shows this often while it is read, so that its view is not remade between live lines. */
const PROGRESS_EVERY_MS = 2000;

export interface HeldOptions {
  prices: PriceList;
  now: () => number;
  /** A file is to be read (again), or, with no cursor, no longer. */
  onFile: (file: SessionFile, cursor: Cursor | null) => void;
}

/** Takes what was found and what was read, in any order, and keeps each session's facts and its files' cursors. */
export class HeldSessions {
  readonly factsById = new Map<string, SessionFacts>();
  readonly liveEventsById = new Map<string, LiveEvents>();
  readonly archive = new Archive();
  /** The sessions whose views are out of date. */
  readonly dirty = new Set<string>();
  readonly cursors = new Map<string, Cursor>();
  /** The cursors that have something to report. */
  readonly withProblems = new Set<Cursor>();
  /** How often a session has had to be read again. */
  rereads = 0;
  /** Live events cost as much again as the state, so they are made only while somebody listens. */
  wantsLiveEvents = false;
  /** Archived sessions of whose requests a copy has just been read. */
  private readonly copied = new Set<string>();
  private readonly rereadUntilMs = new Map<string, number>();
  private readonly announcedLines = new AnnouncedLines();
  private readonly startedMs: number;
  private indexes: Indexes;
  private generations = 0;
  private progressShownMs = 0;

  constructor(
    private readonly options: HeldOptions,
    private readonly onUnarchived: (archived: ArchivedSession) => void,
  ) {
    this.indexes = this.newIndexes(options.prices);
    this.startedMs = options.now();
  }

  isHot(session: string): boolean {
    return this.factsById.get(session)?.found.hot ?? false;
  }

  ids(): string[] {
    return [...this.factsById.keys(), ...this.archive.sessions.keys()];
  }

  hold(found: FoundSession): void {
    const archived = this.archive.sessions.get(found.id);
    if (archived) return sameJson(found, archived.found) ? undefined : this.reread(found);
    const facts = this.factsById.get(found.id);
    const paths = new Set(found.files.map((file) => file.path));
    if (!facts) return this.open(found, this.liveFromMs());
    const gone = facts.found.files.filter((file) => !paths.has(file.path));
    const hasMoved = found.files.some(
      ({ path, project }) => project !== (this.cursors.get(path)?.file ?? { project }).project,
    );
    if (hasMoved || gone.some((file) => file.kind !== 'task')) return this.reread(found);
    for (const file of gone) {
      this.untrack(file);
      facts.removeDocument(file.path);
    }
    const wasHot = facts.found.hot;
    facts.found = found;
    this.dirty.add(found.id);
    for (const file of found.files) {
      const cursor = this.cursors.get(file.path);
      if (!cursor) this.track(file, isRotated(file) ? this.liveAfter(found.id) : this.liveFromMs());
      else if (cursor.file.stamp !== file.stamp || wasHot !== found.hot) {
        cursor.file = file;
        this.assign(cursor);
      }
    }
  }

  drop(id: string): void {
    const archived = this.archive.take(id);
    if (archived) this.onUnarchived(archived);
    this.forgetFacts(id);
    this.dirty.add(id);
  }

  apply(batch: Batch): void {
    const nowMs = this.options.now();
    const known = this.cursors.get(batch.path);
    const wasClean = known && !this.dirty.has(known.file.session);
    this.withCursor(batch.path, batch.generation, (cursor, facts) => {
      facts.writtenMs = Math.max(facts.writtenMs, batch.modifiedMs);
      const liveEvents = this.wantsLiveEvents ? this.liveEventsById.get(facts.found.id) : undefined;
      for (const fact of cursor.admit(batch)) {
        const kept = facts.add(cursor.file, fact);
        if (kept && liveEvents && cursor.isLive(kept.fact, nowMs)) liveEvents.add(kept);
      }
      facts.sortSidechains();
    });
    // A part of a long history, from before the end that was read first, is not worth a view of its own.
    if (!wasClean || batch.to === batch.checkpoint.end || known.ranges[0]?.[0] === 0) return;
    if (Math.abs(nowMs - this.progressShownMs) < PROGRESS_EVERY_MS) this.dirty.delete(known.file.session);
    else this.progressShownMs = nowMs;
  }

  setDocument(path: string, generation: number, document: Document): void {
    this.withCursor(path, generation, (cursor, facts) => {
      cursor.hasDocument = true;
      cursor.failure = document.kind === 'broken' ? document.cause : null;
      if (document.kind !== 'facts' || !document.isAddition) {
        cursor.skipped = Number(document.kind === 'broken');
        cursor.firstSkipped = null;
      }
      for (const fact of document.kind === 'facts' ? document.facts : [])
        if (fact.kind === 'skipped') cursor.skip(fact);
      if (document.kind === 'facts') facts.writtenMs = Math.max(facts.writtenMs, cursor.file.modifiedMs);
      facts.setDocument(cursor.file, document);
    });
  }

  unreadable(path: string, generation: number, cause: string): void {
    this.withCursor(path, generation, (cursor) => (cursor.failure = cause));
  }

  replaced(path: string, generation: number): void {
    const cursor = this.cursors.get(path);
    const facts = cursor?.generation === generation && this.factsById.get(cursor.file.session);
    if (facts) this.reread(facts.found);
  }

  reprice(prices: PriceList): void {
    this.indexes = this.newIndexes(prices);
    for (const { found } of [...this.factsById.values(), ...this.archive.sessions.values()])
      this.reread(found);
  }

  isBeingReread(id: string): boolean {
    const unread = (file: SessionFile): boolean =>
      (isLog(file.kind) || isTranscript(file)) && !this.cursors.get(file.path)?.hasAnswered;
    const inGrace = this.options.now() < (this.rereadUntilMs.get(id) ?? -Infinity);
    if (inGrace && this.factsById.get(id)?.found.files.some(unread)) return true;
    this.rereadUntilMs.delete(id);
    return false;
  }

  /** The files are the only store, so the way to take one file's facts back is to read its session again. */
  reread(found: FoundSession): void {
    const liveFromMs = this.liveAfter(found.id);
    this.rereads++;
    this.drop(found.id);
    this.rereadUntilMs.set(found.id, this.options.now() + REREAD_GRACE_MS);
    this.open(found, liveFromMs, true);
  }

  /** Marks as dirty the sessions that wait for their files to be read again, as their time may be up. */
  tick(): void {
    for (const id of this.rereadUntilMs.keys()) this.dirty.add(id);
  }

  /** Whether all its files are read, and nothing else depends on its facts. */
  canArchive(facts: SessionFacts): boolean {
    const { found } = facts;
    const isRead = ({ path }: SessionFile): boolean =>
      this.cursors.get(path)?.isRead === true && !this.cursors.get(path)?.problem;
    return !this.rereadUntilMs.has(found.id) && found.files.every(isRead) && facts.standsAlone;
  }

  /** Swaps a session's facts for its view, and returns that without its events. */
  moveToArchive(facts: SessionFacts, view: Session, detail: DetailIndex): Session {
    const archived = this.archive.add(facts, view, detail);
    this.forgetFacts(facts.found.id);
    // Giving its requests back counts as a change.
    this.dirty.delete(facts.found.id);
    return archived.view;
  }

  private newIndexes(prices: PriceList): Indexes {
    return new Indexes(prices, (request) => {
      const holder = this.archive.holderOf(request);
      if (holder) this.copied.add(holder);
    });
  }

  private forgetFacts(id: string): void {
    const facts = this.factsById.get(id);
    facts?.release();
    for (const file of facts?.found.files ?? []) this.untrack(file);
    this.factsById.delete(id);
    this.liveEventsById.delete(id);
  }

  private liveFromMs(): number {
    return Math.max(this.startedMs, this.options.now() - LIVE_WINDOW_MS);
  }

  /** For files that repeat what has been announced already, such as a rotated log. */
  private liveAfter(id: string): number {
    const facts = this.factsById.get(id) ?? this.archive.sessions.get(id);
    const liveEvents = this.liveEventsById.get(id);
    return Math.max(this.liveFromMs(), liveEvents?.fromMs ?? -Infinity, (facts?.lastMs ?? -Infinity) + 1);
  }

  private open(found: FoundSession, liveFromMs: number, again = false): void {
    this.factsById.set(found.id, new SessionFacts(found, this.indexes, () => this.dirty.add(found.id)));
    this.liveEventsById.set(found.id, new LiveEvents(liveFromMs, this.announcedLines));
    this.dirty.add(found.id);
    for (const file of found.files) this.track(file, liveFromMs, again);
  }

  private track(file: SessionFile, liveFromMs: number, again = false): void {
    // All of a newly created file is live, unless it replaces a transcript, whose history it repeats.
    const isNew = file.bornMs >= liveFromMs && (file.kind === 'bus' ? !isRotated(file) : !again);
    const cursor = new Cursor(file, ++this.generations, isNew ? null : liveFromMs);
    this.cursors.set(file.path, cursor);
    this.assign(cursor);
  }

  private assign(cursor: Cursor): void {
    cursor.assigned++;
    this.options.onFile(cursor.file, cursor);
  }

  private untrack(file: SessionFile): void {
    const cursor = this.cursors.get(file.path);
    if (cursor) this.withProblems.delete(cursor);
    this.cursors.delete(file.path);
    this.options.onFile(file, null);
  }

  private withCursor(
    path: string,
    generation: number,
    use: (cursor: Cursor, facts: SessionFacts) => void,
  ): void {
    const cursor = this.cursors.get(path);
    const facts = cursor?.generation === generation && this.factsById.get(cursor.file.session);
    if (!cursor || !facts) return;
    facts.readAtMs = this.options.now();
    use(cursor, facts);
    this.withProblems[cursor.problem ? 'add' : 'delete'](cursor);
    this.dirty.add(facts.found.id);
    for (const id of this.copied) {
      const archived = this.archive.sessions.get(id);
      if (archived) this.reread(archived.found);
    }
    this.copied.clear();
  }
}
