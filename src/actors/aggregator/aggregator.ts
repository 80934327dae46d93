import type { MessagePort } from 'node:worker_threads';
import type { Remote } from 'comlink';
import type { Broadcaster, Demand } from '../../protocol/server.ts';
import type { ModelTable } from '../../prices/model.ts';
import { type FileOrigin, READER } from '../../model/files.ts';
import type { EventRing } from '../../model/schema/event.ts';
import { type Change, type Filter, StateStore } from '../../state/store.ts';
import type { FarUpdate } from '../../model/far.ts';
import { sameJson } from '../../model/patch.ts';
import { isUnread, shownPid } from '../../model/counts.ts';
import { markOf, type SeenMark } from '../../model/seen.ts';
import { PriceList } from '../../prices/price-list.ts';
import type { ActorState, Source } from '../../model/schema/harness.ts';
import type { Host } from '../../model/schema/host.ts';
import { isoTime } from '../../model/events.ts';
import type { DetailIndex } from '../../state/session/detail-index.ts';
import type { Summary } from '../../model/schema/summary.ts';
import { summaryOf } from '../../state/summary.ts';
import { serveOn } from '../../supervisor/rpc.ts';
import type { Config } from '../config.ts';
import { productsOf } from '../providers.ts';
import { recordedResumeCommand } from '../resume.ts';
import type { HostAddress } from '../../state/far-hosts.ts';
import type { AggregatorApi, HostFeed } from './api.ts';
import { DeltaPublisher } from './delta-publisher.ts';
import { type SharedAssignment, SourceLink } from './source-link.ts';

const EARLY_TICK_MS = 100;
/** The calls of busy sessions are passed on to `worktrees` in batches, this far apart. */
const GIT_CALLS_MS = 500;
const DISCOVERER = 'sessions';
const READERS = new Set(Object.values(READER));
/** The patches that can change a session's `shownPid`. */
const PID_PATHS = /^\/sessions\/[^/]+(?:\/(?:pid|pid_checked|attach))?$/;
/** The patches that can change which panes are unread. */
const UNREAD_PATHS = /^\/sessions\/[^/]+(?:$|\/(?:attention|pane)(?:\/|$))/;

const touches = (changes: Change[], paths: RegExp): boolean =>
  changes.some(({ patches, briefPatches }) => (briefPatches ?? patches).some(({ path }) => paths.test(path)));

/** The main thread, as the aggregator calls it. */
export interface AggregatorHost extends Broadcaster {
  keepMark(mark: SeenMark): void;
}

export interface AggregatorArgs {
  config: Config;
  sources: string[];
  states: Record<string, ActorState>;
  demand: Demand;
  marks: SeenMark[];
  hosts: Record<string, HostAddress>;
}

/** Owns the state and the read cursors. Sources feed it over their own ports, and get their assignments back. */
export class Aggregator {
  private readonly store: StateStore;
  private readonly publisher: DeltaPublisher;
  private readonly links: Map<string, SourceLink>;
  private readonly shared: SharedAssignment = {
    projects: [],
    gitWatches: {},
    pids: [],
    watches: [],
    rewindWatches: [],
    terminals: [],
    titles: {},
    unread: [],
    terminalHomes: [],
  };
  private readonly hostPorts = new Map<string, MessagePort>();
  private readonly since: string;
  private models: ModelTable = {};
  private readonly earlyTicks = new Set<number>();
  private gitTimer: NodeJS.Timeout | undefined;

  constructor(
    { config, sources, states, demand, marks, hosts }: AggregatorArgs,
    private readonly host: Remote<AggregatorHost>,
  ) {
    this.links = new Map(
      sources.map((name) => [name, new SourceLink(this.shared, () => this.store.sessions)]),
    );
    this.store = new StateStore(
      {
        prices: new PriceList(),
        since: config.since,
        now: Date.now,
        resumeCommand: (session) => recordedResumeCommand(config, session),
        onFile: (file, cursor) => this.links.get(READER[file.kind])?.assignFile(file.path, cursor),
        tickIn: (delayMs) => this.tickIn(delayMs),
      },
      config.roots,
      productsOf(config),
    );
    this.since = config.since;
    this.publisher = new DeltaPublisher(this.store, host, (changes) => {
      this.noteProjects(changes);
      this.notePids(changes);
      this.noteUnread(changes);
      this.noteWatches();
      this.noteGitWatches();
      this.noteRewindWatches();
    });
    this.setActorStates(states);
    this.setDemand(demand);
    this.markSeen(marks);
    this.setHosts(hosts);
    void this.catchUp(false);
  }

  attach(name: string, port: MessagePort): void {
    const link = this.links.get(name);
    if (!link) throw new Error(`no source is named ${name}`);
    const cursors = [...this.store.sessions.held.cursors.values()];
    link.attach(
      port,
      cursors.filter((cursor) => READER[cursor.file.kind] === name),
    );
    serveOn(port, this.apiFor(name, link));
  }

  setHosts(addresses: Record<string, HostAddress>): void {
    this.store.setHosts(addresses);
    this.publisher.changed();
  }

  /** Gives what is known of that host so far. */
  attachHost(name: string, port: MessagePort): Host {
    const known = this.hosts()[name];
    if (!known) throw new Error(`no host is named ${name}`);
    this.hostPorts.get(name)?.close();
    this.hostPorts.set(name, port);
    serveOn(port, { update: (json) => this.updateHost(name, JSON.parse(json)) } satisfies HostFeed);
    return known;
  }

  /** Its actor has ended, and so cannot say that the link is down. */
  detachHost(name: string, error: string | null): void {
    this.hostPorts.get(name)?.close();
    this.hostPorts.delete(name);
    const failure = { kind: 'lost', cause: error ?? 'its link is being restarted', remedy: null } as const;
    const since = this.hosts()[name]?.state === 'up' ? { since: isoTime(Date.now()) } : {};
    void this.updateHost(name, { link: { state: 'down', failure, ...since } });
  }

  hosts(): Record<string, Host> {
    return this.store.far.links;
  }

  hostMark(mark: SeenMark): SeenMark | null {
    return this.store.far.hostMark(mark);
  }

  flush(): Promise<void> {
    return this.publisher.flush();
  }

  setActorStates(states: Record<string, ActorState>): void {
    for (const [name, link] of this.links) link.setDegraded(states[name] === 'degraded');
    this.store.setActorStates(states);
    this.publisher.changed();
  }

  setDemand({ events, wholeState, terminalHomes }: Demand): void {
    this.store.servesWhole = wholeState;
    this.store.sessions.held.wantsLiveEvents = events;
    if (sameJson(terminalHomes, this.shared.terminalHomes)) return;
    this.shared.terminalHomes = terminalHomes;
    this.links.get('terminals')?.assign();
  }

  markSeen(marks: SeenMark[]): void {
    for (const mark of marks)
      for (const holder of [this.store.sessions, this.store.far]) holder.markSeen(mark);
    this.publisher.changed();
  }

  snapshot(filter: Filter): void {
    this.publisher.snapshot(filter);
  }

  sources(): Record<string, Source> {
    return this.store.sources();
  }

  eventsOf(session: string): EventRing | null {
    return this.store.eventsOf(session);
  }

  transcriptsOf(session: string, agent: string | null): FileOrigin[] {
    return this.store.sessions.transcriptsOf(session, agent);
  }

  filesOf(session: string) {
    return this.store.sessions.filesOf(session);
  }

  detailIndex(session: string): DetailIndex | null {
    return this.store.sessions.detailIndex(session);
  }

  summary(): Summary {
    const { catchingUp, sessions, unreadable } = this.store;
    const shared = { unreadable, quota: sessions.quota.value, since: this.since, catching_up: catchingUp };
    const shown = this.store.shownSessions().map(([, session]) => session);
    return summaryOf(shown, { ...shared, hosts: this.hosts() });
  }

  tick(): void {
    this.store.sessions.tick();
    this.store.far.tick();
    if (this.store.hasChanges) this.publisher.changed();
  }

  /** Resolves once all that is on disk now has gone out. Discovery tells the readers what to look at, and they the pollers. */
  async catchUp(refresh: boolean): Promise<void> {
    const { titles } = this.shared;
    await this.settleAll(refresh);
    // A pane's title may name a session that has yet to be found.
    if (!sameJson(titles, this.shared.titles)) await this.settleAll(refresh);
    this.store.catchingUp = false;
    await this.publisher.flush();
  }

  /** A snapshot goes out by itself, and its link waits for that. */
  private updateHost(name: string, update: FarUpdate): void | Promise<void> {
    this.store.updateHost(name, update);
    return update.isWhole ? this.publisher.flush() : this.publisher.changed();
  }

  private async settleAll(refresh: boolean): Promise<void> {
    await this.settle((name) => name === DISCOVERER, refresh);
    for (let before = -1; before !== this.store.sessions.held.rereads;) {
      before = this.store.sessions.held.rereads;
      await this.settle((name) => READERS.has(name), refresh);
    }
    await this.publisher.flush();
    this.assignGitWatches();
    await this.settle((name) => this.isPoller(name), refresh);
  }

  private isPoller(name: string): boolean {
    return name !== DISCOVERER && !READERS.has(name);
  }

  private async settle(picks: (name: string) => boolean, refresh: boolean): Promise<void> {
    await Promise.all([...this.links].map(([name, link]) => picks(name) && link.settle(refresh)));
  }

  private noteProjects(changes: Change[]): void {
    if (!changes.some((change) => change.formerScope !== undefined)) return;
    const all = [...this.store.sessions.views.values()].flatMap((session) => session.project ?? []);
    const projects = [...new Set(all)].sort();
    if (sameJson(projects, this.shared.projects)) return;
    this.shared.projects = projects;
    for (const [name, link] of this.links) if (this.isPoller(name)) link.assign();
  }

  private notePids(changes: Change[]): void {
    if (!touches(changes, PID_PATHS)) return;
    const all = [...this.store.sessions.views.values()].flatMap((session) => shownPid(session) ?? []);
    const pids = [...new Set(all)].sort((a, b) => a - b);
    if (sameJson(pids, this.shared.pids)) return;
    this.shared.pids = pids;
    this.links.get('panes')?.assign();
  }

  private noteUnread(changes: Change[]): void {
    if (!touches(changes, UNREAD_PATHS)) return;
    const unread = [...this.store.sessions.views].flatMap(([id, session]) => {
      const { attention, pane } = session;
      return attention && pane && isUnread(session) ? { pane, mark: markOf(id, attention) } : [];
    });
    if (sameJson(unread, this.shared.unread)) return;
    this.shared.unread = unread;
    this.links.get('panes')?.assign();
  }

  /** Rounded up, so that many sessions share a tick. */
  private tickIn(delayMs: number): void {
    const atMs = (Math.ceil((Date.now() + delayMs) / EARLY_TICK_MS) + 0.1) * EARLY_TICK_MS;
    if (this.earlyTicks.has(atMs)) return;
    this.earlyTicks.add(atMs);
    setTimeout(() => {
      this.earlyTicks.delete(atMs);
      this.tick();
    }, atMs - Date.now()).unref();
  }

  private noteWatches(): void {
    const { evidence } = this.store.sessions;
    const { watches, terminals, titles } = this.shared;
    const now = {
      watches: [...evidence.watches.values()],
      terminals: evidence.terminals,
      titles: evidence.titles,
    };
    if (sameJson(now, { watches, terminals, titles })) return;
    Object.assign(this.shared, now);
    for (const name of [DISCOVERER, 'panes']) this.links.get(name)?.assign();
  }

  private noteGitWatches(): void {
    const { news } = this.store.sessions.git;
    if (news === 'urgent') this.assignGitWatches();
    else if (news) this.gitTimer ??= setTimeout(() => this.assignGitWatches(), GIT_CALLS_MS).unref();
  }

  private assignGitWatches(): void {
    const { git } = this.store.sessions;
    clearTimeout(this.gitTimer);
    this.gitTimer = undefined;
    git.news = null;
    this.shared.gitWatches = Object.fromEntries(git.watches);
    this.links.get('worktrees')?.assign();
  }

  private noteRewindWatches(): void {
    const watches = [...this.store.sessions.rewindWatches.values()];
    if (sameJson(watches, this.shared.rewindWatches)) return;
    this.shared.rewindWatches = watches;
    this.links.get('rewinds')?.assign();
  }

  private apiFor(name: string, link: SourceLink): AggregatorApi {
    const { store } = this;
    const { sessions } = store;
    // comlink would hand an error back to the source. A bug in here has to restart the aggregator instead.
    const change =
      <Args extends unknown[]>(apply: (...args: Args) => void) =>
      (...args: Args): void => {
        try {
          apply(...args);
          if (store.hasChanges) this.publisher.changed();
        } catch (error) {
          process.nextTick(() => {
            throw error;
          });
        }
      };
    return {
      next: () => link.next(),
      settled: change((version) => link.settled(version)),
      report: change((problems) => store.setProblems(name, problems)),
      publish: change((values) => store.publish(values)),
      seen: change((mark) => {
        sessions.markSeen(mark);
        void this.host.keepMark(mark);
      }),
      found: change((held, gone) => {
        for (const id of gone) sessions.held.drop(id);
        for (const found of held) sessions.held.hold(found);
      }),
      keepOnly: change((ids) => {
        const kept = new Set(ids);
        for (const id of sessions.held.ids()) if (!kept.has(id)) sessions.held.drop(id);
      }),
      models: change((table) => {
        if (!sameJson(table, this.models)) sessions.held.reprice(new PriceList(table));
        this.models = table;
      }),
      apply: change((batches) => {
        for (const batch of batches) sessions.held.apply({ ...batch, facts: JSON.parse(batch.facts) });
      }),
      document: change((path, generation, document) => sessions.held.setDocument(path, generation, document)),
      unreadable: change((path, generation, cause) => sessions.held.unreadable(path, generation, cause)),
      replaced: change((path, generation) => sessions.held.replaced(path, generation)),
    };
  }
}
