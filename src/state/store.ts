import { mapValues } from '../model/collections.ts';
import { eventsJsonOf, withoutEvents } from './archive.ts';
import { FarHosts, type HostAddress } from './far-hosts.ts';
import type { FarUpdate } from '../model/far.ts';
import { ringOf } from '../model/events.ts';
import { compareText, isTranscript, READER } from '../model/files.ts';
import { diff, type Patch, pointer } from '../model/patch.ts';
import { PolledState } from './polled/polled-state.ts';
import type { Readings } from '../model/readings.ts';
import type { Event, EventRing } from '../model/schema/event.ts';
import type { ActorState, HarnessState, Roots, Source } from '../model/schema/harness.ts';
import type { Session } from '../model/schema/session.ts';
import { Sessions, type SessionsOptions } from './sessions.ts';

const MAX_PROBLEMS = 20;

/** A problem names a file, and a file's name may hold anything. */
const inert = (text: string): string => text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, '\ufffd');

/** With nothing to add it is the same object, which `diff` then need not look into. */
const joined = <T extends object>(own: T, far: T): T =>
  Object.keys(far).length > 0 ? { ...own, ...far } : own;

export interface Filter {
  project?: string;
  session?: string;
  /** Leave out the events of old sessions. */
  brief?: boolean;
  /** Leave out the sessions of other hosts. */
  local?: boolean;
}

/** What a change belongs to. A change that belongs to no session passes every filter. */
export type Scope = { session: string; project: string | null; host: string | null } | null;

export const inScope = (filter: Filter, scope: Scope): boolean =>
  scope === null ||
  ((!filter.local || scope.host === null) &&
    (filter.session === undefined || filter.session === scope.session) &&
    (filter.project === undefined || (filter.project === scope.project && scope.host === null)));

export interface Change {
  scope: Scope;
  /** Set if the session has come, gone or moved to another project: the scope that it had before, if it moved. */
  formerScope?: Scope;
  patches: Patch[];
  /** For clients that are spared old sessions' events, where that makes a difference. */
  briefPatches?: Patch[];
  liveEvents: Event[];
}

type Shared = Omit<HarnessState, 'sessions'>;

/** Owns HarnessState, and turns every change of it into patches. */
export class StateStore {
  readonly sessions: Sessions;
  readonly far: FarHosts;
  catchingUp = true;
  /** Whether any client gets old sessions' events. Without one, no patches are made of them. */
  servesWhole = true;
  private actorStates: Record<string, ActorState> = {};
  private readonly problems = new Map<string, string[]>();
  private unlisted = 0;
  private readonly polled = new PolledState();
  private merged: { polled: EventRing; sessionless: object; ring: EventRing } | undefined;
  private shared: Shared;
  private sharedIsDue = false;

  constructor(
    private readonly options: SessionsOptions,
    private readonly roots: Roots,
    private readonly products: HarnessState['products'],
  ) {
    this.sessions = new Sessions(options, (session) => this.polled.paneOf(session));
    const wholeOf = (id: string): Session => ({
      ...(this.sessions.views.get(id) as Session),
      recent_events: this.eventsOf(id) ?? {},
    });
    this.far = new FarHosts(this.sessions, wholeOf, options);
    this.shared = this.deriveShared();
  }

  get hasChanges(): boolean {
    return this.sharedIsDue || this.sessions.hasChanges || this.far.hasChanges;
  }

  /** How many files and folders that may hold requests were not read whole. A source that keeps failing counts as one. */
  get unreadable(): number {
    const files = [...this.sessions.held.withProblems].filter(({ file }) => isTranscript(file));
    const failing = ['sessions', READER.transcript].filter((name) => this.actorStates[name] === 'degraded');
    return this.unlisted + files.length + failing.length;
  }

  setActorStates(states: Record<string, ActorState>): void {
    this.actorStates = states;
    this.sharedIsDue = true;
  }

  setProblems(actor: string, problems: string[]): void {
    this.problems.set(actor, problems);
    this.sharedIsDue = true;
  }

  setHosts(addresses: Record<string, HostAddress>): void {
    this.far.setHosts(addresses);
    this.sharedIsDue = true;
  }

  updateHost(name: string, update: FarUpdate): void {
    this.far.update(name, this.sessions.held.wantsLiveEvents ? update : { ...update, liveEvents: [] });
    this.sharedIsDue = true;
  }

  /** Of every host, by key. */
  shownSessions(): [string, Session][] {
    const { hiddenIds, views } = this.far;
    return [...[...this.sessions.views].filter(([id]) => !hiddenIds.has(id)), ...views];
  }

  publish(values: Readings): void {
    this.unlisted = values.unlisted ?? this.unlisted;
    if (values.repositoryRoots) this.sessions.setRepositories(values.repositoryRoots);
    if (values.git) this.sessions.setGit(values.git);
    if (values.restored) this.sessions.setRestored(values.restored);
    if (values.clients) this.sessions.evidence.setClients(values.clients);
    if (values.paneReadings) this.sessions.evidence.setPanes(values.paneReadings);
    if (values.paneTitles) this.sessions.evidence.titles = values.paneTitles;
    if (values.statusLines) this.sessions.setStatusLines(values.statusLines);
    this.polled.publish(values, this.options.now());
    if (values.panes) this.sessions.panesChanged();
    this.sharedIsDue = true;
  }

  /** The state as of the last `takeChanges`, as JSON; null if that would be over `maxChars`. */
  stateJson(filter: Filter = {}, maxChars = Infinity): string | null {
    const { oldIds, held } = this.sessions;
    const wanted = this.shownSessions().filter(([session, { project, host }]) =>
      inScope(filter, { session, project, host }),
    );
    const archivedOf = (id: string) => (filter.brief ? undefined : held.archive.sessions.get(id));
    if (wanted.reduce((chars, [id]) => chars + (archivedOf(id)?.eventsLength ?? 0), 0) > maxChars)
      return null;
    let chars = 0;
    const entries: string[] = [];
    for (const [id, view] of wanted) {
      const archived = archivedOf(id);
      const json = archived
        ? `${JSON.stringify({ ...view, recent_events: undefined }).slice(0, -1)},"recent_events":${eventsJsonOf(archived)}}`
        : JSON.stringify(filter.brief && oldIds.has(id) ? withoutEvents(view) : view);
      if ((chars += json.length + id.length + 4) > maxChars) return null;
      entries.push(`${JSON.stringify(id)}:${json}`);
    }
    return `${JSON.stringify(this.shared).slice(0, -1)},"sessions":{${entries.join(',')}}}`;
  }

  /** A session's events as of the last `takeChanges`, also if it is old. */
  eventsOf(id: string): EventRing | null {
    const archived = this.sessions.held.archive.sessions.get(id);
    return archived
      ? JSON.parse(eventsJsonOf(archived))
      : (this.sessions.views.get(id)?.recent_events ?? null);
  }

  takeChanges(): Change[] {
    const own = this.sessions.takeChanges();
    for (const { id, after, isOld } of own)
      this.polled.sessionChanged(id, after && isOld ? withoutEvents(after) : after);
    const changes = this.far.join(own).map(({ id, before, after, wasOld, isOld, liveEvents }): Change => {
      const patchesOf = (from: Session | undefined, to: Session | undefined): Patch[] => {
        const patches: Patch[] = [];
        diff(from, to, pointer('/sessions', id), patches, 2);
        return patches;
      };
      const briefAfter = after && isOld ? withoutEvents(after) : after;
      const briefPatches =
        wasOld || isOld
          ? patchesOf(before && wasOld ? withoutEvents(before) : before, briefAfter)
          : undefined;
      const patches = briefPatches && !this.servesWhole ? [] : patchesOf(before, after);
      const scopeOf = (view: Session | undefined): Scope => ({
        session: id,
        project: view?.project ?? null,
        host: view?.host ?? null,
      });
      const change = { scope: scopeOf(after ?? before), patches, briefPatches, liveEvents };
      if (before?.project === after?.project) return change;
      return { ...change, formerScope: before && after ? scopeOf(before) : null };
    });
    const patches: Patch[] = [];
    const before = this.shared;
    this.sharedIsDue = false;
    this.shared = this.deriveShared();
    diff(before, this.shared, '', patches, 0);
    return [
      ...changes,
      { scope: null, patches, liveEvents: this.polled.events.unpublished.splice(0) },
    ].filter(
      (change) => change.patches.length > 0 || change.briefPatches?.length || change.liveEvents.length > 0,
    );
  }

  sources(): Record<string, Source> {
    return mapValues(this.actorStates, (state, name) => this.source(name, state));
  }

  private deriveShared(): Shared {
    const polled = this.polled.view();
    const { panes, terminals } = this.far.listed;
    return {
      catching_up: this.catchingUp,
      since: this.options.since,
      roots: this.roots,
      products: this.products,
      sources: this.sources(),
      hosts: this.far.links,
      quota: this.sessions.quota.value,
      ...polled,
      panes: joined(polled.panes, panes),
      terminals: joined(polled.terminals, terminals),
      recent_events: this.sharedEvents(),
    };
  }

  private sharedEvents(): EventRing {
    const polled = this.polled.events.ring;
    const { sessionlessEvents: sessionless } = this.sessions;
    if (this.merged?.polled !== polled || this.merged.sessionless !== sessionless) {
      this.merged = {
        polled,
        sessionless,
        ring: ringOf([...Object.values(polled), ...Object.values(sessionless).flat()]),
      };
    }
    return this.merged.ring;
  }

  private source(name: string, state: ActorState): Source {
    const cursors = [...this.sessions.held.withProblems].filter(
      (cursor) => READER[cursor.file.kind] === name,
    );
    const problems = cursors.flatMap((cursor) => cursor.problem ?? []).sort(compareText);
    return {
      state,
      skipped: cursors.reduce((sum, cursor) => sum + cursor.skipped, 0),
      problems: [...(this.problems.get(name) ?? []), ...problems].slice(0, MAX_PROBLEMS).map(inert),
    };
  }
}
