import type { Duplex } from 'node:stream';
import { type Filter, inScope, type Scope } from '../state/store.ts';
import { Request } from './requests.ts';
import { Peer } from './peer.ts';
import { HEARTBEAT_MS, MAX_FRAME_CHARS, onLines } from './wire.ts';

const MAX_REQUEST_CHARS = 64 * 1024;
const MAX_PENDING_REQUESTS = 32;
/** A snapshot of much history is costly, so a client gets this long to decline it. One that says nothing is then sent it. */
const FIRST_LINE_MS = 50;
const TOO_LARGE = `the snapshot would be over ${MAX_FRAME_CHARS / 2 ** 20} MiB: subscribe with a filter, or start the daemon with a shorter --since`;

/** The frames of one change, ready to be written. */
export interface SerializedChange {
  scope: Scope;
  formerScope?: Scope;
  deltas: string;
  /** In their place, for a brief filter. */
  briefDeltas?: string;
  events: string;
  eventCount: number;
}

/** The socket server, as the aggregator calls it. Calls arrive in order. */
export interface Broadcaster {
  broadcast(changes: SerializedChange[]): void;
  /** There is no frame if it would be too large. */
  snapshot(filter: Filter, frame: string | null): void;
}

/** What any client has asked for besides the state, and the aggregator therefore has to provide. */
export interface Demand {
  events: boolean;
  /** Old sessions' events too. */
  wholeState: boolean;
  terminalHomes: string[];
}

/** The requests that the server cannot answer by itself. */
export type BackendRequest = Exclude<Request, { op: 'subscribe' | 'resync' | 'terminal_homes' }>;

export interface Backend {
  /** Asks for a call of `snapshot`. If the aggregator is down none comes, and `newEpoch` asks again. */
  wantSnapshot(filter: Filter): void;
  demandChanged(): Promise<void>;
  handle(request: BackendRequest, peer: Peer): unknown;
  left(peer: Peer): void;
}

const keyOf = ({ project, session, brief = false, local = false }: Filter): string =>
  JSON.stringify([project, session, brief, local]);

/** Speaks the protocol to any number of clients. None of them can slow another down. */
export class Server implements Broadcaster {
  readonly peers = new Set<Peer>();
  private readonly snapshotsAsked = new Set<string>();
  private readonly heartbeat = setInterval(() => this.sendHeartbeat(), HEARTBEAT_MS);

  constructor(private readonly backend: Backend) {}

  get demand(): Demand {
    const peers = [...this.peers];
    return {
      events: peers.some((peer) => peer.wantsEvents),
      wholeState: peers.some((peer) => peer.wantsWholeState),
      terminalHomes: [...new Set(peers.flatMap((peer) => peer.terminalHomes))].sort(),
    };
  }

  accept(stream: Duplex): void {
    const peer = new Peer(stream);
    this.peers.add(peer);
    onLines(stream, MAX_REQUEST_CHARS, (lines) => {
      for (const line of lines) if (line.trim() && !stream.destroyed) void this.answer(peer, line);
      this.admit(peer);
      // One turn for each chunk, so that a flood cannot starve the others.
      stream.pause();
      setImmediate(() => stream.resume());
    });
    stream.on('drain', () => {
      peer.drained();
      this.offerSnapshot(peer);
    });
    stream.on('error', () => stream.destroy());
    stream.on('end', () => peer.endIfDone());
    // After a busy spell timers run before input is read, so the line gets one more turn to arrive.
    const firstLine = setTimeout(() => setImmediate(() => this.admit(peer)), FIRST_LINE_MS);
    stream.on('close', () => {
      clearTimeout(firstLine);
      this.peers.delete(peer);
      this.backend.left(peer);
      if (peer.wantsEvents || peer.wantsWholeState || peer.terminalHomes.length > 0)
        void this.backend.demandChanged();
    });
  }

  /** A new aggregator numbers its deltas afresh, so every client needs a new snapshot. */
  newEpoch(): void {
    this.snapshotsAsked.clear();
    for (const peer of this.peers) this.resync(peer);
  }

  snapshot(filter: Filter, frame: string | null): void {
    const bytes = frame && Buffer.from(frame);
    const key = keyOf(filter);
    this.snapshotsAsked.delete(key);
    for (const peer of this.peers) {
      if (!peer.needsSnapshot || keyOf(peer.filter) !== key) continue;
      if (bytes) peer.sendSnapshot(bytes);
      else peer.refuseSnapshot(TOO_LARGE);
    }
  }

  broadcast(changes: SerializedChange[]): void {
    if (changes.length === 0) return;
    const byFilter = new Map<string, ReturnType<typeof filterChanges>>();
    for (const peer of this.peers) {
      const key = keyOf(peer.filter);
      const share = byFilter.get(key) ?? filterChanges(changes, peer.filter);
      byFilter.set(key, share);
      if (share.moved) this.resync(peer);
      else if (peer.wantsState) peer.sendDeltas(share.deltas);
      if (peer.wantsEvents) peer.sendEvents(share.events, share.eventCount);
    }
  }

  close(): void {
    clearInterval(this.heartbeat);
    for (const { stream } of this.peers) stream.end();
  }

  /** The clients that wait for a snapshot with this filter, which has now come. */
  private sendHeartbeat(): void {
    const ts = new Date().toISOString();
    for (const peer of this.peers) if (peer.stream.writableLength === 0) peer.send({ type: 'heartbeat', ts });
  }

  private admit(peer: Peer): void {
    if (!peer.isNew || peer.stream.destroyed) return;
    peer.isNew = false;
    this.offerSnapshot(peer);
  }

  private resync(peer: Peer): void {
    peer.isCurrent = false;
    this.offerSnapshot(peer);
  }

  private offerSnapshot(peer: Peer): void {
    const key = keyOf(peer.filter);
    if (!peer.needsSnapshot || this.snapshotsAsked.has(key)) return;
    this.snapshotsAsked.add(key);
    this.backend.wantSnapshot(peer.filter);
  }

  private async answer(peer: Peer, line: string): Promise<void> {
    let id: number | undefined;
    peer.pending++;
    try {
      const sent = JSON.parse(line) as { id?: number } | null;
      id = Number.isInteger(sent?.id) ? sent?.id : undefined;
      if (peer.pending > MAX_PENDING_REQUESTS) throw new Error('too many requests at once');
      const { data: request, error } = Request.safeParse(sent);
      if (error)
        throw new Error(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
      const outcome = this.handle(peer, request);
      const result: unknown = outcome instanceof Promise ? await outcome : outcome;
      if (id !== undefined || result !== undefined) peer.send({ type: 'reply', id, result: result ?? null });
    } catch (error) {
      peer.send({
        type: 'error',
        id,
        message: error instanceof SyntaxError ? 'not valid JSON' : (error as Error).message,
      });
    } finally {
      peer.pending--;
      peer.endIfDone();
    }
  }

  private handle(peer: Peer, request: Request): unknown {
    if (request.op !== 'subscribe') this.admit(peer);
    if (request.op !== 'subscribe' && request.op !== 'about') peer.hasAsked = true;
    switch (request.op) {
      case 'subscribe':
        peer.isNew = false;
        peer.filter = request.filter ?? {};
        peer.wantsState = request.state ?? true;
        peer.wantsEvents = request.events ?? false;
        this.resync(peer);
        return this.backend.demandChanged().then(() => peer.current());
      case 'resync':
        return this.resync(peer);
      case 'terminal_homes':
        peer.terminalHomes = request.homes;
        return this.backend.demandChanged();
      default:
        return this.backend.handle(request, peer);
    }
  }
}

/** The changes that pass one filter. `moved` is set if a session has entered or left the filter's project. */
function filterChanges(changes: SerializedChange[], filter: Filter) {
  const passed = changes.filter(({ scope }) => inScope(filter, scope));
  return {
    moved: changes.some(
      ({ scope, formerScope }) => formerScope && inScope(filter, scope) !== inScope(filter, formerScope),
    ),
    deltas: Buffer.from(
      passed.map(({ deltas, briefDeltas }) => (filter.brief ? (briefDeltas ?? deltas) : deltas)).join(''),
    ),
    events: Buffer.from(passed.map(({ events }) => events).join('')),
    eventCount: passed.reduce((sum, { eventCount }) => sum + eventCount, 0),
  };
}
