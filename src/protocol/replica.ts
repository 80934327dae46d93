import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';
import jsonPatch, { type Operation } from 'fast-json-patch';
import type { HarnessState } from '../model/schema/harness.ts';
import type { Filter } from '../state/store.ts';
import { Connection } from './connection.ts';
import type { Frame } from './frames.ts';
import type { Request } from './requests.ts';
import { HEARTBEAT_MS, HELLO } from './wire.ts';

const REDIAL_MS = 250;
/** After a connection that could not be used. Each attempt costs the daemon a snapshot. */
const RETRY_MS = 5000;
/** How long the last state stays on show while a new one is still catching up. */
const HOLD_MS = 2000;
/** Counted, not timed, so that neither sleep nor a clock jump passes for a silent daemon. */
const SILENT_AFTER_CHECKS = 3;

export interface Link {
  /** `silent`: the socket is open but the heartbeat has stopped. `lost`: the socket has closed. */
  status: 'connecting' | 'connected' | 'silent' | 'lost';
  sinceMs: number;
  /** Why the last attempt to connect failed, if not merely for want of a daemon. */
  error: string | null;
}

/** Opens a stream to a daemon, or gives null if there is none yet. It is called again until there is. */
export type Dial = (link: Link) => Promise<Duplex | null>;

interface ReplicaEvents {
  /** The state or the link has changed. `paths` are the JSON Pointers that were patched; null if anything may differ. */
  change: [paths: string[] | null];
  /** A frame that is no part of the state. */
  frame: [Frame];
  /** A new connection: what was subscribed to on the last one has to be asked for again. */
  connect: [Connection];
}

/** A live copy of the daemon's state, patched in place. It reconnects by itself, and keeps its last state meanwhile. */
export class Replica extends EventEmitter<ReplicaEvents> {
  state: HarnessState | null = null;
  link: Link = { status: 'connecting', sinceMs: Date.now(), error: null };
  connection: Connection | null = null;
  private incoming: HarnessState | null = null;
  private hold: NodeJS.Timeout | undefined;
  private redial: NodeJS.Timeout | undefined;
  private readonly watchdog = setInterval(() => this.checkSilence(), HEARTBEAT_MS * 0.6);
  private quietChecks = 0;
  /** A delta did not apply, so those up to the next snapshot are of no use. */
  private awaitsSnapshot = false;
  private closed = false;

  constructor(
    private readonly dial: Dial,
    private readonly filter?: Filter,
  ) {
    super();
    void this.connect();
  }

  send(request: Request): void {
    this.connection?.send(request);
  }

  close(): void {
    this.closed = true;
    for (const timer of [this.hold, this.redial, this.watchdog]) clearTimeout(timer);
    this.connection?.close();
  }

  private async connect(): Promise<void> {
    const stream = await this.dial(this.link).catch((error: Error) => {
      this.setError(error.message);
      return null;
    });
    if (this.closed) return void stream?.destroy();
    if (!stream) return this.connectLater(REDIAL_MS);
    const connection = new Connection(stream);
    this.connection = connection;
    this.quietChecks = 0;
    connection.on('frames', (frames) => this.receive(frames));
    connection.on('close', () => {
      this.connection = null;
      if (this.closed) return;
      this.setStatus('lost');
      if (connection.problem) this.setError(connection.problem);
      this.connectLater(connection.problem ? RETRY_MS : REDIAL_MS);
    });
    if (this.filter) connection.send({ op: 'subscribe', filter: this.filter });
    this.emit('connect', connection);
    stream.write(HELLO);
  }

  private connectLater(afterMs: number): void {
    this.redial = setTimeout(() => void this.connect(), afterMs);
  }

  private setError(error: string): void {
    this.link = { ...this.link, error };
    this.emit('change', []);
  }

  private checkSilence(): void {
    if (!this.connection || ++this.quietChecks < SILENT_AFTER_CHECKS) return;
    this.setStatus('silent');
  }

  private setStatus(status: Link['status']): void {
    if (status === this.link.status) return;
    this.link = { status, sinceMs: Date.now(), error: null };
    this.emit('change', []);
  }

  private receive(frames: Frame[]): void {
    this.quietChecks = 0;
    this.setStatus('connected');
    const paths: string[] = [];
    for (const frame of frames) {
      if (frame.type === 'snapshot') [this.incoming, this.awaitsSnapshot] = [frame.state, false];
      else if (frame.type !== 'delta') this.emit('frame', frame);
      else if (this.apply(frame)) paths.push(frame.path);
      // Such as the refusal of a snapshot, which answers no request.
      if (frame.type === 'error' && frame.id === undefined) this.setError(frame.message);
    }
    if (this.incoming === this.state) {
      if (paths.length > 0) this.emit('change', paths);
    } else if (this.state && this.incoming?.catching_up) this.hold ??= setTimeout(() => this.show(), HOLD_MS);
    else this.show();
  }

  private apply(delta: Extract<Frame, { type: 'delta' }>): boolean {
    if (!this.incoming || this.awaitsSnapshot) return false;
    try {
      jsonPatch.applyOperation(this.incoming, delta as Operation);
      return true;
    } catch {
      this.awaitsSnapshot = true;
      this.send({ op: 'resync' });
      return false;
    }
  }

  private show(): void {
    clearTimeout(this.hold);
    this.hold = undefined;
    this.state = this.incoming;
    this.emit('change', null);
  }
}
