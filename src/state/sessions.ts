import { type Batch, Cursor } from './cursors.ts';
import type { Document } from './facts.ts';
import type { FoundSession, SessionFile } from './files.ts';
import { sameJson } from './patch.ts';
import type { PriceList } from './prices.ts';
import type { Event } from './schema/event.ts';
import type { Session } from './schema/session.ts';
import { Credits } from './session/credits.ts';
import { Ledger } from './session/ledger.ts';
import { livenessOf } from './session/liveness.ts';
import type { Recent } from './session/recent.ts';
import { eventsOfRecent } from './session/transcript-events.ts';
import { sceneOf, sessionView } from './session/view.ts';
import { cutoffMs } from './since.ts';

/** A file can be found up to a rescan late. What it gained in this much time is still news. */
const NEWS_WINDOW_MS = 60_000;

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
  readonly cursors = new Map<string, Cursor>();
  /** The cursors that have something to report. */
  readonly troubled = new Set<Cursor>();
  /** News costs as much again as the state, so it is made only while somebody listens. */
  tellsNews = false;
  private readonly ledgers = new Map<string, Ledger>();
  private readonly dirty = new Set<string>();
  private readonly news = new Map<string, Recent[]>();
  private readonly startedMs: number;
  private credits: Credits;
  private generations = 0;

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
      if (!cursor) this.track(file, this.newsFromMs());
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
    this.news.delete(id);
    this.dirty.add(id);
  }

  apply(batch: Batch): void {
    this.withCursor(batch.path, batch.generation, (cursor, ledger) => {
      const nowMs = this.options.now();
      const news = this.news.get(ledger.found.id) ?? [];
      ledger.writtenMs = Math.max(ledger.writtenMs, batch.modifiedMs);
      for (const fact of cursor.admit(batch)) {
        const recent = ledger.add(cursor.file, fact);
        if (!recent || !this.tellsNews || !cursor.isNews(recent.fact, nowMs)) continue;
        // A result also changes the event of its call.
        const call = fact.kind === 'result' && recent.lane.calls.get(fact.id)?.call;
        if (call) news.push({ lane: recent.lane, fact: call, memo: null });
        news.push(recent);
      }
      if (news.length > 0) this.news.set(ledger.found.id, news);
    });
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
    const held = [...this.ledgers.values()].map((ledger) => ledger.found);
    for (const { id } of held) this.drop(id);
    this.credits = new Credits(prices);
    for (const found of held) this.open(found, this.options.now());
  }

  /** Notices what time alone has changed: a guess overturned, a session grown too old. */
  tick(): void {
    const nowMs = this.options.now();
    const cutoff = cutoffMs(this.options.since, nowMs);
    for (const [id, view] of this.views) {
      if (view.status === 'ended' && (this.ledgers.get(id)?.lastMs ?? 0) < cutoff) this.dirty.add(id);
      const ledger = view.status_guessed && this.ledgers.get(id);
      if (ledger && livenessOf(ledger, nowMs).status !== view.status) this.dirty.add(id);
    }
  }

  /** Brings the views up to date. */
  takeChanges(): SessionChange[] {
    const changes = [...this.dirty].map((id) => this.derive(id));
    this.dirty.clear();
    this.news.clear();
    return changes;
  }

  private derive(id: string): SessionChange {
    const nowMs = this.options.now();
    const before = this.views.get(id);
    const ledger = this.ledgers.get(id);
    const liveness = ledger && livenessOf(ledger, nowMs);
    const recent =
      ledger && Number.isFinite(ledger.lastMs) && ledger.lastMs >= cutoffMs(this.options.since, nowMs);
    if (!ledger || !liveness || (liveness.status === 'ended' && !recent)) {
      this.views.delete(id);
      return { id, before, after: undefined, news: [] };
    }
    const scene = sceneOf(ledger);
    const { session, derived } = sessionView(scene, liveness);
    this.views.set(id, session);
    const told = (this.news.get(id) ?? []).flatMap((item) => eventsOfRecent(scene, item));
    const fresh = derived.filter(
      (event) =>
        Object.hasOwn(session.recent_events, event.id) &&
        Date.parse(event.ts) >= Math.max(this.newsFromMs(), ledger.newsFromMs) &&
        Date.parse(event.ts) <= nowMs &&
        !sameJson(before?.recent_events[event.id], event),
    );
    return {
      id,
      before,
      after: session,
      news: [...new Map([...told, ...fresh].map((event) => [event.id, event])).values()],
    };
  }

  private newsFromMs(): number {
    return Math.max(this.startedMs, this.options.now() - NEWS_WINDOW_MS);
  }

  /** The files are the only store, so the way to take one file's facts back is to read its session again. */
  private reread(found: FoundSession): void {
    this.drop(found.id);
    this.open(found, this.options.now());
  }

  private open(found: FoundSession, newsFromMs: number): void {
    this.ledgers.set(found.id, new Ledger(found, this.credits, newsFromMs, () => this.dirty.add(found.id)));
    this.dirty.add(found.id);
    for (const file of found.files) this.track(file, newsFromMs);
  }

  private track(file: SessionFile, newsFromMs: number): void {
    const cursor = new Cursor(file, ++this.generations, newsFromMs);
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
