import { busEvents } from './bus/bus-events.ts';
import { isLooseLog } from './bus/bus-log.ts';
import { type Batch, Cursor } from './cursors.ts';
import type { Document } from './facts.ts';
import { type FoundSession, isLog, type SessionFile } from './files.ts';
import type { PriceList } from './prices.ts';
import type { Event } from './schema/event.ts';
import type { Session } from './schema/session.ts';
import { Credits } from './session/credits.ts';
import { Ledger } from './session/ledger.ts';
import { livenessOf } from './session/liveness.ts';
import { News, NEWS_WINDOW_MS } from './session/news.ts';
import { sceneOf, sessionView } from './session/view.ts';
import { cutoffMs } from './since.ts';

/** While a session is read again, its last view stands for at most this long. */
const REREAD_GRACE_MS = 2000;

/** A long history shows this often while it is read, so that its view is not remade between live lines. */
const PROGRESS_EVERY_MS = 2000;

const isRotated = ({ kind, path }: SessionFile): boolean => kind === 'bus' && !path.endsWith('.jsonl');

const isRecent = ({ lastMs }: Ledger, cutoff: number): boolean => Number.isFinite(lastMs) && lastMs >= cutoff;

export interface SessionsOptions {
  prices: PriceList;
  since: string;
  now: () => number;
  /** A file is to be read (again), or, with no cursor, no longer. */
  onFile: (file: SessionFile, cursor: Cursor | null) => void;
}

export interface SessionChange {
  id: string;
  before: Session | undefined;
  after: Session | undefined;
  /** What has happened in the session since the last change; never history. */
  news: Event[];
}

/** The reducer for sessions: takes what was found and what was read, in any order, and derives the views. */
export class Sessions {
  readonly views = new Map<string, Session>();
  /** The events of bus logs that are no session's, by log. It is replaced whenever they change. */
  looseEvents: Record<string, Event[]> = {};
  readonly cursors = new Map<string, Cursor>();
  /** The cursors that have something to report. */
  readonly troubled = new Set<Cursor>();
  /** News costs as much again as the state, so it is made only while somebody listens. */
  tellsNews = false;
  private readonly ledgers = new Map<string, Ledger>();
  private readonly dirty = new Set<string>();
  private readonly rereadUntilMs = new Map<string, number>();
  private readonly startedMs: number;
  private credits: Credits;
  private generations = 0;
  private progressShownMs = 0;

  constructor(private readonly options: SessionsOptions) {
    this.credits = new Credits(options.prices);
    this.startedMs = options.now();
  }

  get hasChanges(): boolean {
    return this.dirty.size > 0;
  }

  isHot(session: string): boolean {
    return this.ledgers.get(session)?.found.hot ?? false;
  }

  ids(): string[] {
    return [...this.ledgers.keys()];
  }

  hold(found: FoundSession): void {
    const ledger = this.ledgers.get(found.id);
    const paths = new Set(found.files.map((file) => file.path));
    if (ledger?.found.files.some((file) => !paths.has(file.path))) return this.reread(found);
    if (!ledger) return this.open(found, this.newsFromMs());
    const wasHot = ledger.found.hot;
    ledger.found = found;
    this.dirty.add(found.id);
    for (const file of found.files) {
      const cursor = this.cursors.get(file.path);
      if (!cursor) this.track(file, isRotated(file) ? this.newsAfter(ledger) : this.newsFromMs());
      else if (cursor.file.stamp !== file.stamp || wasHot !== found.hot) {
        cursor.file = file;
        this.options.onFile(file, cursor);
      }
    }
  }

  drop(id: string): void {
    const ledger = this.ledgers.get(id);
    if (!ledger) return;
    ledger.release();
    for (const file of ledger.found.files) {
      const cursor = this.cursors.get(file.path);
      if (cursor) this.troubled.delete(cursor);
      this.cursors.delete(file.path);
      this.options.onFile(file, null);
    }
    this.ledgers.delete(id);
    this.dirty.add(id);
  }

  apply(batch: Batch): void {
    const nowMs = this.options.now();
    const known = this.cursors.get(batch.path);
    const wasClean = known && !this.dirty.has(known.file.session);
    this.withCursor(batch.path, batch.generation, (cursor, ledger) => {
      ledger.writtenMs = Math.max(ledger.writtenMs, batch.modifiedMs);
      for (const fact of cursor.admit(batch)) {
        const kept = ledger.add(cursor.file, fact);
        if (kept && this.tellsNews && cursor.isNews(kept.fact, nowMs)) ledger.news.add(kept);
      }
    });
    if (!wasClean || batch.to === batch.mark.end || known.ranges[0]?.[0] === 0) return;
    if (Math.abs(nowMs - this.progressShownMs) < PROGRESS_EVERY_MS) this.dirty.delete(known.file.session);
    else this.progressShownMs = nowMs;
  }

  setDocument(path: string, generation: number, document: Document): void {
    this.withCursor(path, generation, (cursor, ledger) => {
      cursor.failure = document.kind === 'broken' ? document.cause : null;
      cursor.skipped = Number(document.kind === 'broken');
      cursor.firstSkipped = null;
      if (document.kind === 'model_calls') for (const fact of document.skipped) cursor.skip(fact);
      ledger.setDocument(cursor.file, document);
    });
  }

  unreadable(path: string, generation: number, cause: string): void {
    this.withCursor(path, generation, (cursor) => (cursor.failure = cause));
  }

  replaced(path: string, generation: number): void {
    const cursor = this.cursors.get(path);
    const ledger = cursor?.generation === generation && this.ledgers.get(cursor.file.session);
    if (ledger) this.reread(ledger.found);
  }

  reprice(prices: PriceList): void {
    this.credits = new Credits(prices);
    for (const { found } of Array.from(this.ledgers.values())) this.reread(found);
  }

  /** Notices what time alone has changed: a guess overturned, a session too old or, by a clock set back, no longer so. */
  tick(): void {
    const nowMs = this.options.now();
    const cutoff = cutoffMs(this.options.since, nowMs);
    for (const id of this.rereadUntilMs.keys()) this.dirty.add(id);
    for (const [id, view] of this.views) {
      if (view.status === 'ended' && (this.ledgers.get(id)?.lastMs ?? 0) < cutoff) this.dirty.add(id);
      const ledger = view.status_guessed && this.ledgers.get(id);
      if (ledger && livenessOf(ledger, nowMs).status !== view.status) this.dirty.add(id);
    }
    for (const [id, ledger] of this.ledgers) {
      if (!this.views.has(id) && !isLooseLog(id) && isRecent(ledger, cutoff)) this.dirty.add(id);
    }
  }

  /** Brings the views up to date. */
  takeChanges(): SessionChange[] {
    const changes = [...this.dirty].flatMap((id) => (this.isBeingReread(id) ? [] : this.derive(id)));
    this.dirty.clear();
    return changes;
  }

  private isBeingReread(id: string): boolean {
    const unread = ({ kind, path }: SessionFile): boolean =>
      isLog(kind) && !this.cursors.get(path)?.hasAnswered;
    const inGrace = this.options.now() < (this.rereadUntilMs.get(id) ?? -Infinity);
    if (inGrace && this.ledgers.get(id)?.found.files.some(unread)) return true;
    this.rereadUntilMs.delete(id);
    return false;
  }

  private derive(id: string): SessionChange {
    const nowMs = this.options.now();
    const before = this.views.get(id);
    const ledger = this.ledgers.get(id);
    if (isLooseLog(id)) {
      const scene = ledger && sceneOf(ledger);
      this.looseEvents = { ...this.looseEvents, [id]: scene ? busEvents(scene) : [] };
      return {
        id,
        before,
        after: undefined,
        news: (scene && ledger.news.take(scene, [], {}, nowMs)) ?? [],
      };
    }
    const liveness = ledger && livenessOf(ledger, nowMs);
    const recent = ledger && isRecent(ledger, cutoffMs(this.options.since, nowMs));
    if (!ledger || !liveness || (liveness.status === 'ended' && !recent)) {
      this.views.delete(id);
      ledger?.news.skip([]);
      return { id, before, after: undefined, news: [] };
    }
    const scene = sceneOf(ledger);
    const { session: after, derived } = sessionView(scene, liveness);
    this.views.set(id, after);
    const news = this.tellsNews ? ledger.news.take(scene, derived, before?.recent_events ?? {}, nowMs) : [];
    ledger.news.skip(derived);
    return { id, before, after, news };
  }

  private newsFromMs(): number {
    return Math.max(this.startedMs, this.options.now() - NEWS_WINDOW_MS);
  }

  /** For files that hold again what a ledger has already told. */
  private newsAfter(ledger: Ledger | undefined): number {
    return Math.max(this.newsFromMs(), ledger?.news.fromMs ?? -Infinity, (ledger?.lastMs ?? -Infinity) + 1);
  }

  /** The files are the only store, so the way to take one file's facts back is to read its session again. */
  private reread(found: FoundSession): void {
    const newsFromMs = this.newsAfter(this.ledgers.get(found.id));
    this.drop(found.id);
    this.rereadUntilMs.set(found.id, this.options.now() + REREAD_GRACE_MS);
    this.open(found, newsFromMs, true);
  }

  private open(found: FoundSession, newsFromMs: number, again = false): void {
    this.ledgers.set(
      found.id,
      new Ledger(found, this.credits, new News(newsFromMs), () => this.dirty.add(found.id)),
    );
    this.dirty.add(found.id);
    for (const file of found.files) this.track(file, newsFromMs, again);
  }

  private track(file: SessionFile, newsFromMs: number, again = false): void {
    // A transcript that is born again is a rewrite of the old one. A bus log starts empty, after a rotation.
    const isNew = file.bornMs >= newsFromMs && (file.kind === 'bus' ? !isRotated(file) : !again);
    const cursor = new Cursor(file, ++this.generations, isNew ? null : newsFromMs);
    this.cursors.set(file.path, cursor);
    this.options.onFile(file, cursor);
  }

  private withCursor(path: string, generation: number, use: (cursor: Cursor, ledger: Ledger) => void): void {
    const cursor = this.cursors.get(path);
    const ledger = cursor?.generation === generation && this.ledgers.get(cursor.file.session);
    if (!cursor || !ledger) return;
    use(cursor, ledger);
    this.troubled[cursor.problem ? 'add' : 'delete'](cursor);
    this.dirty.add(ledger.found.id);
  }
}
