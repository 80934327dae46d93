import { EvidenceGatherer } from '../status/gather.ts';
import { type ArchivedSession, wholeViewOf } from './archive.ts';
import { busEvents } from './bus/bus-events.ts';
import { isSessionlessLog } from './bus/bus-log.ts';
import type { Cursor } from './cursors.ts';
import { type FileOrigin, type SessionFile, transcriptsOf } from '../model/files.ts';
import { GitStates } from './git-states.ts';
import { type HeldOptions, HeldSessions } from './held-sessions.ts';
import { sameJson } from '../model/patch.ts';
import type { Readings, RewindWatch, SavedStatusLine, StatusLine } from '../model/readings.ts';
import { QuotaState, reportsOfFact, reportsOfStatusLine } from './quota.ts';
import type { Event } from '../model/schema/event.ts';
import type { Session } from '../model/schema/session.ts';
import { changesOf } from './session/changes.ts';
import { Conflicts } from './session/conflicts.ts';
import { contextOf, type SessionContext } from './session/context.ts';
import { type DetailIndex, detailIndexOf, type Resumable } from './session/detail-index.ts';
import { gitWatchOf } from './session/git-watch.ts';
import { earliestMsOf, periodCosts, type Periods, periodsOf } from './session/period-costs.ts';
import { rewindWatchOf } from './session/rewinds.ts';
import type { SessionFacts } from './session/session-facts.ts';
import { statusChange } from './session/status-event.ts';
import { sessionView, titleOf } from './session/view.ts';
import { type SeenMark, withSeen } from '../model/seen.ts';
import { cutoffMs } from '../model/since.ts';

/** The regular tick is soon enough for what is due later than this. */
const EARLY_TICK_WITHIN_MS = 5000;

const isRecent = ({ lastMs }: SessionFacts, cutoff: number): boolean =>
  Number.isFinite(lastMs) && lastMs >= cutoff;

export interface SessionsOptions extends HeldOptions {
  since: string;
  resumeCommand?: (session: Resumable) => string | null;
  /** A status is about to change, sooner than the regular tick would notice. */
  tickIn?: (delayMs: number) => void;
}

export interface SessionChange {
  id: string;
  before: Session | undefined;
  after: Session | undefined;
  /** Whether it was, and is, an old session: one whose events most clients are spared. */
  wasOld: boolean;
  isOld: boolean;
  /** What has happened in the session since the last change; never history. */
  liveEvents: Event[];
}

/** Derives the held sessions' views from their facts, from each other and from what the pollers say. */
export class Sessions {
  readonly held: HeldSessions;
  /** Those of archived sessions lack their events. */
  readonly views = new Map<string, Session>();
  readonly oldIds = new Set<string>();
  /** The events of bus logs that are no session's, by log. It is replaced whenever they change. */
  sessionlessEvents: Record<string, Event[]> = {};
  readonly evidence: EvidenceGatherer;
  readonly rewindWatches = new Map<string, RewindWatch>();
  readonly quota = new QuotaState();
  readonly git = new GitStates();
  private readonly waitEndedMs = new Map<string, number>();
  private readonly marks = new Map<string, SeenMark>();
  private statusLines: Record<string, StatusLine> = {};
  private repositories: Record<string, string> = {};
  private periods: Periods;
  private readonly conflicts = new Conflicts();
  /** When time alone will change a session's status or warnings. */
  private readonly dueMs = new Map<string, number>();
  private readonly dirty: Set<string>;

  constructor(
    private readonly options: SessionsOptions,
    private readonly paneOf: (session: Session) => Session['pane'] = () => null,
  ) {
    this.held = new HeldSessions(options, (archived) => {
      if (this.views.has(archived.found.id)) this.views.set(archived.found.id, wholeViewOf(archived));
    });
    this.dirty = this.held.dirty;
    this.evidence = new EvidenceGatherer(this.held.factsById, this.dirty, options.now());
    this.periods = periodsOf({}, options.now());
  }

  get hasChanges(): boolean {
    return this.dirty.size > 0 || this.evidence.hasChanges || this.quota.dueMs <= this.options.now();
  }

  /** A reader has sent all that it was asked for of a file. */
  settle(cursor: Cursor, assigned: number): void {
    cursor.settled = assigned;
    if (!this.dirty.has(cursor.file.session)) this.archiveIfOld(cursor.file.session);
  }

  panesChanged(): void {
    for (const [id, view] of this.views) if (!sameJson(view.pane, this.paneOf(view))) this.dirty.add(id);
  }

  markSeen(mark: SeenMark): void {
    this.marks.set(mark.session, mark);
    if (this.views.has(mark.session)) this.dirty.add(mark.session);
  }

  /** Takes the repository of each project. */
  setRepositories(repositories: Record<string, string>): void {
    this.repositories = repositories;
    for (const [id, view] of this.views)
      if (view.repository !== this.repositoryOf(view.project)) this.dirty.add(id);
  }

  setGit(readings: NonNullable<Readings['git']>): void {
    for (const id of this.git.publish(readings)) this.dirty.add(id);
  }

  setStatusLines(saved: SavedStatusLine[]): void {
    const lines = Object.fromEntries(saved.map((line) => [line.session, line]));
    for (const id of Object.keys({ ...this.statusLines, ...lines })) {
      if (!this.views.has(id) || sameJson(lines[id], this.statusLines[id])) continue;
      const archived = this.held.archive.sessions.get(id);
      if (archived) this.held.reread(archived.found);
      else this.dirty.add(id);
    }
    this.statusLines = lines;
    this.quota.set('status lines', saved.flatMap(reportsOfStatusLine));
  }

  /** These are kept, as the next dialog or edit hides what showed them. */
  setRestored(all: NonNullable<Readings['restored']>): void {
    for (const { session, ...found } of all) {
      const facts = this.held.factsById.get(session);
      if (!facts || facts.restored.some((known) => sameJson(known, found))) continue;
      facts.restored = [...facts.restored, found];
      this.dirty.add(session);
    }
  }

  detailIndex(id: string): DetailIndex | null {
    const facts = this.held.factsById.get(id);
    if (!facts) return this.held.archive.sessions.get(id)?.detail ?? null;
    return detailIndexOf(this.contextOf(facts));
  }

  /** What reading its conversation needs to know of a session. Null if it is not held. */
  filesOf(id: string): { files: SessionFile[]; hasEnded: boolean } | null {
    const held = this.held.factsById.get(id) ?? this.held.archive.sessions.get(id);
    return held
      ? { files: held.found.files, hasEnded: (this.views.get(id)?.status ?? 'ended') === 'ended' }
      : null;
  }

  /** The files that hold the label of a session, or of one of its subagents. */
  transcriptsOf(id: string, agent: string | null): FileOrigin[] {
    const held = this.held.factsById.get(id) ?? this.held.archive.sessions.get(id);
    return transcriptsOf(held?.found.files ?? [], agent);
  }

  /** Notices what time alone has changed: a guess overturned, a session too old or, by a clock set back, no longer so. */
  tick(): void {
    const nowMs = this.options.now();
    const cutoff = cutoffMs(this.options.since, nowMs);
    this.updatePeriods();
    this.held.tick();
    for (const [id, dueMs] of this.dueMs) if (dueMs <= nowMs) this.dirty.add(id);
    for (const [id, { lastMs }] of this.held.archive.sessions)
      if (this.views.has(id) !== lastMs >= cutoff) this.dirty.add(id);
    for (const [id, facts] of this.held.factsById) {
      const view = this.views.get(id);
      const isDue = view
        ? view.status === 'ended' && facts.lastMs < cutoff
        : !isSessionlessLog(id) && isRecent(facts, cutoff);
      if (isDue) this.dirty.add(id);
    }
  }

  /** Brings the views up to date. */
  takeChanges(): SessionChange[] {
    this.evidence.update(this.options.now());
    for (const id of this.dirty) {
      if (this.held.isBeingReread(id)) continue;
      this.noteEdits(id);
      this.noteQuota(id);
    }
    this.quota.update(this.options.now());
    this.updatePeriods();
    const changes = [...this.dirty].flatMap((id) => (this.held.isBeingReread(id) ? [] : this.derive(id)));
    this.dirty.clear();
    for (const { id } of changes) this.archiveIfOld(id);
    return changes;
  }

  private contextOf(facts: SessionFacts): SessionContext {
    const nowMs = this.options.now();
    return contextOf(facts, this.evidence.of(facts, nowMs), nowMs);
  }

  private noteQuota(id: string): void {
    if (this.held.archive.sessions.has(id)) return;
    const { quota, provider, found } = this.held.factsById.get(id) ?? {};
    const account = found?.account ?? provider;
    this.quota.set(
      id,
      quota && account ? [...quota.values()].flatMap((fact) => reportsOfFact(account, fact)) : [],
    );
  }

  private updatePeriods(): void {
    const periods = periodsOf(this.quota.value, this.options.now());
    if (sameJson(periods, this.periods)) return;
    const fromMs = Math.min(earliestMsOf(periods), earliestMsOf(this.periods));
    for (const id of this.views.keys())
      if (((this.held.factsById.get(id) ?? this.held.archive.sessions.get(id))?.lastMs ?? 0) >= fromMs)
        this.dirty.add(id);
    this.periods = periods;
  }

  private archiveIfOld(id: string): void {
    const facts = this.held.factsById.get(id);
    const view = this.views.get(id);
    if (!facts || !view || !this.oldIds.has(id) || facts.found.hot) return;
    const detail = this.held.canArchive(facts) && this.detailIndex(id);
    if (detail) this.views.set(id, this.held.moveToArchive(facts, view, detail));
  }

  /** An archived session changes only with its mark, its repository and the periods, or by leaving or entering `--since`. */
  private deriveArchived(id: string, archived: ArchivedSession): SessionChange {
    const before = this.views.get(id);
    archived.view = {
      ...archived.view,
      attention: withSeen(archived.view.attention, this.marks.get(id)),
      repository: this.repositoryOf(archived.view.project),
      ...periodCosts(archived, this.periods, archived.view.usage.cost_usd !== null),
    };
    const isShown = archived.lastMs >= cutoffMs(this.options.since, this.options.now());
    if (isShown) this.views.set(id, archived.view);
    else this.views.delete(id);
    const after = isShown ? (before ? archived.view : wholeViewOf(archived)) : undefined;
    return { id, before, after, wasOld: true, isOld: true, liveEvents: [] };
  }

  private noteEdits(id: string): void {
    const facts = this.held.factsById.get(id);
    const files = facts && changesOf(facts).byPath;
    const edits = files?.size && facts && this.contextOf(facts).status !== 'ended';
    const editor = edits ? { name: titleOf(facts), files } : null;
    for (const other of this.conflicts.update(id, editor)) this.dirty.add(other);
  }

  private repositoryOf(project: string | null): string | null {
    return project !== null && Object.hasOwn(this.repositories, project)
      ? (this.repositories[project] ?? null)
      : null;
  }

  private derive(id: string): SessionChange {
    const archived = this.held.archive.sessions.get(id);
    if (archived) return this.deriveArchived(id, archived);
    const nowMs = this.options.now();
    const facts = this.held.factsById.get(id);
    const pending = this.held.liveEventsById.get(id);
    const unshown = {
      id,
      before: this.views.get(id),
      after: undefined,
      wasOld: this.oldIds.delete(id),
      isOld: false,
      liveEvents: [],
    };
    if (isSessionlessLog(id)) {
      const context = facts && this.contextOf(facts);
      this.sessionlessEvents = { ...this.sessionlessEvents, [id]: busEvents(context?.bus ?? null) };
      return { ...unshown, liveEvents: (context && pending?.take(context, [], {}, nowMs)) ?? [] };
    }
    const context = facts && this.contextOf(facts);
    this.evidence.noteVerdict(id, context);
    this.git.watch(id, context && context.status !== 'ended' ? gitWatchOf(context) : null);
    this.dueMs.delete(id);
    const watch = context && rewindWatchOf(context);
    if (watch) this.rewindWatches.set(id, watch);
    else this.rewindWatches.delete(id);
    if (!context || (context.status === 'ended' && !isRecent(facts, cutoffMs(this.options.since, nowMs)))) {
      this.views.delete(id);
      pending?.skip([]);
      return unshown;
    }
    if (context.status !== 'busy') this.waitEndedMs.delete(id);
    else if (unshown.before?.status === 'waiting') this.waitEndedMs.set(id, nowMs);
    const surroundings = {
      repository: this.repositoryOf(context.project),
      git: this.git.of(id),
      conflict: this.conflicts.warningOf(id),
      statusLine: Object.hasOwn(this.statusLines, id) ? this.statusLines[id] : undefined,
      periods: this.periods,
      waitEndedMs: this.waitEndedMs.get(id) ?? -Infinity,
      nowMs,
    };
    const { session: after, derived, dueMs } = sessionView(context, surroundings);
    const { provider, transcript } = after;
    const resumable = { session: id, provider, folder: context.folder, transcript };
    const { attachArgs, process } = facts.found.sighting ?? {};
    // A pid that no registry gave is that of a terminal which shows it.
    const isShown = !process && after.pid !== null;
    if (after.status === 'ended' && !facts.mains[0]?.isInternal)
      after.resume = this.options.resumeCommand?.(resumable) ?? null;
    else if (attachArgs && !isShown)
      after.attach = this.options.resumeCommand?.({ ...resumable, attachArgs }) ?? undefined;
    after.pane = this.paneOf(after);
    after.attention = withSeen(after.attention, this.marks.get(id));
    if (dueMs < Infinity) this.dueMs.set(id, dueMs);
    if (dueMs - nowMs < EARLY_TICK_WITHIN_MS) this.options.tickIn?.(dueMs - nowMs);
    const { before } = unshown;
    const liveEvents =
      this.held.wantsLiveEvents && pending
        ? [
            ...pending.take(context, derived, before?.recent_events ?? {}, nowMs),
            ...statusChange(id, before, after, pending.fromMs, nowMs),
          ]
        : [];
    this.views.set(id, after);
    pending?.skip(derived);
    const isOld = facts.found.isOld && after.status === 'ended';
    if (isOld) this.oldIds.add(id);
    return { ...unshown, after, isOld, liveEvents };
  }
}
