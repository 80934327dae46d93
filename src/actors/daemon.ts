import { EventEmitter, once } from 'node:events';
import { hostname } from 'node:os';
import { type Duplex, duplexPair } from 'node:stream';
import { MessageChannel } from 'node:worker_threads';
import { type Remote, transfer } from 'comlink';
import { version } from '../../package.json';
import { summary } from '../formats/text.ts';
import { routeOf } from '../hosts/forwarded.ts';
import { splitKey } from '../model/far.ts';
import type { SeenMark } from '../model/seen.ts';
import { pidNamespace } from '../os/pid-namespace.ts';
import { BUILD } from '../protocol/build.ts';
import type { About, ActorStatus, Status } from '../protocol/frames.ts';
import type { Peer } from '../protocol/peer.ts';
import { type BackendRequest, Server } from '../protocol/server.ts';
import type { SessionDetail } from '../model/schema/detail.ts';
import type { SessionDiff } from '../model/schema/diff.ts';
import type { LogPage, LogQuery } from '../model/schema/log.ts';
import type { DetailIndex } from '../state/session/detail-index.ts';
import type { ActorState } from '../model/schema/harness.ts';
import type { Actor } from '../supervisor/actor.ts';
import type { ActorHealth, Launch } from '../supervisor/spec.ts';
import { Supervisor } from '../supervisor/supervisor.ts';
import { ActorDownError } from '../supervisor/incarnation.ts';
import type { Aggregator, AggregatorArgs, AggregatorHost } from './aggregator/aggregator.ts';
import { calendarCutoffMs } from '../model/since.ts';
import type { Config } from './config.ts';
import { HistoryService } from './history/service.ts';
import { HostLinks } from './hosts/host-links.ts';
import { MirrorPool } from './mirror/pool.ts';
import { SeenMarks } from './seen-marks.ts';
import type { SourceArgs } from './source.ts';
import { serveSqlite } from './sqlite.ts';
import { HOST_PREFIX, SOURCES, treeOf } from './tree.ts';
import type { DetailApi } from './workers/detail.ts';
import type { LogApi } from './workers/log.ts';

const CALL_MS = 30_000;
const STATUS_MS = 2000;
const DETAIL_MS = 3000;
const DIFF_MS = 20_000;
/** Counting a session or searching it takes as long as it has bytes. */
const LOG_MS = 300_000;
/** Catching up takes as long as there is history. A hung aggregator is the watchdog's to find. */
const SYNC_MS = 2 ** 31 - 1;
/** As `status` lists them, after the aggregator. */
const GROUPS = ['sources', 'hosts', 'services', 'followers'];
/** These are no reason to link to any host. */
const UPKEEP = new Set(['about', 'status', 'restart', 'stop']);
/** A host's actor runs on while its link is down. */
const LINK_STATES = { connecting: 'starting', up: 'running', down: 'stale' } as const;

/** The main thread: the supervisor tree, and the server whose clients outlive every worker. */
export class Daemon extends EventEmitter<{ stop: []; left: [peer: Peer]; aggregator: [] }> {
  readonly server: Server;
  readonly hosts: HostLinks;
  private readonly supervisor: Supervisor;
  private readonly mirrors: MirrorPool;
  private readonly history: HistoryService;
  private readonly marks: SeenMarks;
  private readonly states: Record<string, ActorState> = Object.fromEntries(
    SOURCES.map((name) => [name, 'starting']),
  );
  private aggregatorUp = false;

  constructor(
    private readonly config: Config,
    /** The socket beside which the marks are kept, if they are. */
    marksBeside: string | null,
    private readonly onDemand = false,
    private readonly isForRelay = false,
  ) {
    super();
    this.setMaxListeners(0);
    this.server = new Server({
      wantSnapshot: (filter) => {
        if (!filter.local) this.hosts.wake();
        void this.notify((aggregator) => aggregator.snapshot(filter));
      },
      demandChanged: () => {
        if ([...this.server.peers].some((peer) => peer.wantsEvents && !peer.filter.local)) this.hosts.wake();
        return this.notify((aggregator) => aggregator.setDemand(this.server.demand));
      },
      handle: (request, peer) => this.handle(request, peer),
      left: (peer) => {
        this.hosts.left(peer);
        this.emit('left', peer);
      },
    });
    this.marks = new SeenMarks(marksBeside, (marks) => {
      this.hosts.marksChanged(marks);
      void this.notify((aggregator) => aggregator.markSeen(marks));
    });
    const args = (): AggregatorArgs => ({
      config,
      sources: SOURCES,
      states: this.states,
      demand: this.server.demand,
      marks: this.marks.all,
      hosts: this.hosts.addresses,
    });
    const host: AggregatorHost = {
      broadcast: (changes) => this.server.broadcast(changes),
      snapshot: (filter, frame) => this.server.snapshot(filter, frame),
      keepMark: (mark) => this.marks.add(mark),
    };
    const tree = treeOf((name) =>
      name === 'aggregator'
        ? { launch: () => ({ args: args() }), host }
        : { launch: () => this.connectSource(name) },
    );
    this.supervisor = new Supervisor(tree, (health) => this.healthChanged(health));
    this.history = new HistoryService(this.supervisor.actor('history') as Actor);
    this.on('left', (peer) => this.history.stop(peer));
    this.hosts = new HostLinks({
      config,
      group: this.supervisor.group('hosts') as Supervisor,
      marks: () => this.marks.all,
      aggregator: (invoke) => this.call(CALL_MS, invoke),
    });
    this.mirrors = new MirrorPool(
      this.supervisor.group('followers') as Supervisor,
      this.hosts,
      config.pollScale,
    );
  }

  start(): void {
    serveSqlite(this.supervisor);
    this.marks.start(this.config.pollScale);
    void this.supervisor.start();
  }

  async stop(): Promise<void> {
    this.server.close();
    this.marks.stop();
    this.hosts.stop();
    await this.mirrors.close();
    await this.supervisor.stop();
  }

  /** A connection from inside this process. */
  connect(): Duplex {
    const [ours, theirs] = duplexPair();
    ours.on('close', () => theirs.destroy());
    theirs.on('close', () => ours.destroy());
    this.server.accept(ours);
    return theirs;
  }

  private call<T>(deadlineMs: number, invoke: (aggregator: Remote<Aggregator>) => Promise<T>): Promise<T> {
    return (this.supervisor.actor('aggregator') as Actor).call(deadlineMs, invoke);
  }

  /** A call that may be lost, because a restarted aggregator is given the same again. */
  private async notify(invoke: (aggregator: Remote<Aggregator>) => Promise<void>): Promise<void> {
    await this.call(CALL_MS, invoke).catch(() => {});
  }

  private async connectSource(name: string): Promise<Launch> {
    const { port1, port2 } = new MessageChannel();
    await this.call(CALL_MS, (aggregator) => aggregator.attach(name, transfer(port1, [port1 as never])));
    return { args: { config: this.config, port: port2 } satisfies SourceArgs, ports: [port2] };
  }

  private healthChanged(health: ActorHealth): void {
    const { name, group, state } = health;
    if (group === 'followers') return this.mirrors.healthChanged(health);
    if (group === 'hosts') return this.hosts.healthChanged(health);
    if (state === 'idle') return;
    if (name === 'aggregator') {
      const wasUp = this.aggregatorUp;
      this.aggregatorUp = state === 'running' || state === 'stale';
      this.emit('aggregator');
      if (wasUp === this.aggregatorUp) return;
      void this.notify((aggregator) => aggregator.setDemand(this.server.demand));
      void this.notify((aggregator) => aggregator.markSeen(this.marks.all));
      void this.notify((aggregator) => aggregator.setHosts(this.hosts.addresses));
      // Also when it goes down, since its successor's first deltas may arrive before its health does.
      this.server.newEpoch();
    } else if (SOURCES.includes(name) && this.states[name] !== state) this.states[name] = state;
    else return;
    void this.notify((aggregator) => aggregator.setActorStates(this.states));
  }

  private handle(request: BackendRequest, peer: Peer): unknown {
    if (!peer.filter.local && !UPKEEP.has(request.op)) this.hosts.wake(request.op === 'summary');
    const route = routeOf(request, this.hosts.has);
    if (route) return this.aggregatorStarted().then(() => this.hosts.forward(route.host, route.request));
    switch (request.op) {
      case 'host':
        return this.aggregatorStarted().then(() => this.hosts.add(request.name, peer));
      case 'about':
        return this.about();
      case 'status':
        return this.status(peer);
      case 'seen':
        return this.markSeen({ session: request.session, kind: request.kind, since: request.since });
      case 'sync':
        this.marks.load();
        return this.sync()
          .then(() => this.syncHosts(peer))
          .then(() => peer.current());
      case 'detail':
        return this.detail(request.session);
      case 'diff':
        return this.diff(request.session);
      case 'log':
        return this.log(request, peer);
      case 'label':
        return this.label(request.session, request.agent ?? null);
      case 'history':
        return this.history.ask(peer, (api, client) => api.search(this.config, client, request.query ?? ''));
      case 'usage':
        return this.history.ask(peer, (api, client) => api.usage(this.config, client, request));
      case 'sessions':
        return this.history.ask(peer, (api, client) => api.sessions(this.config, client, request));
      case 'history_more':
        return this.history.ask(peer, (api, client) => api.more(client));
      case 'history_stop':
        return this.history.stop(peer);
      case 'ending':
        return this.history.ask(peer, (api, client) => api.ending(this.config, client, request.session));
      case 'summary':
        return this.call(STATUS_MS, (aggregator) => aggregator.summary());
      case 'events':
        return this.call(CALL_MS, (aggregator) => aggregator.eventsOf(request.session));
      case 'restart':
        return this.restart(request.actor);
      case 'follow':
        return this.mirrors.follow(peer.channels.get(request.channel), request);
      case 'unfollow':
        return void (request.channel === undefined
          ? this.mirrors.unfollow(peer.stream)
          : peer.channels.close(request.channel));
      case 'stop':
        return void setImmediate(() => this.emit('stop'));
    }
  }

  private about(): About {
    const { since, roots, paths } = this.config;
    const since_ms = calendarCutoffMs(since, Date.now());
    return {
      pid: process.pid,
      version,
      build: BUILD,
      hostname: hostname(),
      pid_namespace: pidNamespace(),
      now_ms: Date.now(),
      on_demand: this.onDemand,
      for_relay: this.isForRelay,
      since,
      since_ms,
      roots,
      paths,
    };
  }

  private async sync(): Promise<void> {
    for (;;) {
      const { state, lastError } = this.supervisor.actor('aggregator')?.health ?? {};
      if (state === 'degraded') throw new Error(`the aggregator keeps failing: ${lastError}`);
      try {
        if (this.aggregatorUp) return await this.call(SYNC_MS, (aggregator) => aggregator.catchUp(true));
        await once(this, 'aggregator');
      } catch (error) {
        if (!(error instanceof ActorDownError)) throw error;
      }
    }
  }

  /** A host's actor cannot start before the aggregator has. */
  private async aggregatorStarted(): Promise<void> {
    while (this.supervisor.actor('aggregator')?.health.state === 'starting') await once(this, 'aggregator');
  }

  private async syncHosts(asker: Peer): Promise<void> {
    if (asker.filter.local) return;
    await this.hosts.sync();

    await this.notify((aggregator) => aggregator.flush());
  }

  /** The mark of a far session is kept by its host's clock, which is the same however ours is measured against it. */
  private markSeen(mark: SeenMark): void | Promise<void> {
    if (!this.hosts.has(splitKey(mark.session)?.host ?? '')) return this.marks.add(mark);
    return this.call(STATUS_MS, (aggregator) => aggregator.hostMark(mark)).then(
      (far) => void (far && this.marks.add(far)),
    );
  }

  /** The aggregator knows where a session's long texts lie, and `detail` fetches them. */
  private async indexOf(session: string): Promise<DetailIndex> {
    const index = await this.call(DETAIL_MS, (aggregator) => aggregator.detailIndex(session));
    if (!index) throw new Error(`no session has the id ${JSON.stringify(summary(session))}`);
    return index;
  }

  private async detail(session: string): Promise<SessionDetail> {
    const index = await this.indexOf(session);
    return this.read((api) => api.detail(this.config, index));
  }

  private async diff(session: string): Promise<SessionDiff> {
    const index = await this.indexOf(session);
    return this.read((api) => api.diff(index, DIFF_MS), DIFF_MS + DETAIL_MS);
  }

  private async log(query: LogQuery, peer: Peer): Promise<LogPage> {
    const held = await this.call(CALL_MS, (aggregator) => aggregator.filesOf(query.session));
    const mark = this.marks.all.find(({ session }) => session === query.session);
    const asked = {
      files: null,
      hasEnded: true,
      ...held,
      readMs: mark ? Date.parse(mark.since) : null,
      asker: peer.number,
    };
    const actor = this.supervisor.actor('log') as Actor;
    return actor.call(LOG_MS, (api: Remote<LogApi>) => api.page(this.config, query, asked));
  }

  private async label(session: string, agent: string | null): Promise<{ text: string | null }> {
    const files = await this.call(DETAIL_MS, (aggregator) => aggregator.transcriptsOf(session, agent));
    return { text: await this.read((api) => api.label(files)) };
  }

  private read<T>(ask: (api: Remote<DetailApi>) => Promise<T>, deadlineMs = DETAIL_MS): Promise<T> {
    return (this.supervisor.actor('detail') as Actor).call(deadlineMs, ask);
  }

  private restart(name: string): void {
    const actor = this.supervisor.actor(name);
    const names = this.supervisor.actors().map(({ spec }) => spec.name);
    if (!actor) throw new Error(`no actor is named ${JSON.stringify(name)}; there are: ${names.join(', ')}`);
    actor.kill();
  }

  private async status(asker: Peer): Promise<Status> {
    const sources = await this.call(STATUS_MS, (aggregator) => aggregator.sources()).catch(() => null);
    const hosts = await this.call(STATUS_MS, (aggregator) => aggregator.hosts()).catch(() => null);
    const healths = this.supervisor.actors().map(({ health }) => health);
    const actors = healths.flatMap((health): ActorStatus | [] => {
      const { name, group, state, restarts, timeouts } = health;
      if (state === 'idle') return [];
      const skipped = SOURCES.includes(name) ? (sources?.[name]?.skipped ?? null) : 0;
      const host = group === 'hosts' ? hosts?.[name.slice(HOST_PREFIX.length)] : undefined;
      const problems = (host ?? sources?.[name])?.problems ?? [];
      return {
        name,
        group,
        state: host && state === 'running' ? LINK_STATES[host.state] : state,
        uptime_ms: health.uptimeMs,
        restarts,
        timeouts,
        skipped,
        last_error: host?.failure ? `${host.failure.kind}: ${host.failure.cause}` : health.lastError,
        problems,
      };
    });
    return {
      ...this.about(),
      uptime_ms: Math.round(process.uptime() * 1000),
      rss_bytes: process.memoryUsage.rss(),
      viewers: [...this.server.peers].filter((peer) => peer !== asker && peer.wasServed).length,
      actors: actors.sort((a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group)),
      idle: healths.filter(({ state }) => state === 'idle').map(({ name }) => name),
    };
  }
}
