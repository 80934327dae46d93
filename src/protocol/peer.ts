import type { Duplex } from 'node:stream';
import type { Filter } from '../state/store.ts';
import { Channels } from './channels.ts';
import type { Frame } from './frames.ts';

/** With more than this queued for a client, besides its snapshot, its deltas and events are dropped. */
const MAX_QUEUED_BYTES = 4 * 2 ** 20;

let peerCount = 0;

/** One client of the server: what it has asked for, and whether it keeps up. */
export class Peer {
  /** Names it to an actor. */
  readonly number = ++peerCount;
  filter: Filter = {};
  wantsState = true;
  wantsEvents = false;
  terminalHomes: string[] = [];
  /** Its first line has yet to come, and may decline the snapshot. */
  isNew = true;
  /** It has a snapshot and every delta since. */
  isCurrent = false;
  /** It has made a request other than `subscribe` and `about`. */
  hasAsked = false;
  /** Requests that are being worked on. */
  pending = 0;
  private snapshotBytes = 0;
  private missedEvents = 0;
  private whenCurrent: { resolve(): void; reject(error: Error): void }[] = [];

  readonly channels: Channels;

  constructor(readonly stream: Duplex) {
    this.channels = new Channels(stream);
  }

  /** False for a command that only looked whether this is its daemon. */
  get wasServed(): boolean {
    return this.hasAsked || this.wantsState || this.wantsEvents;
  }

  get isBehind(): boolean {
    return this.stream.writableLength > MAX_QUEUED_BYTES + this.snapshotBytes;
  }

  get wantsWholeState(): boolean {
    return !this.isNew && this.wantsState && !this.filter.brief;
  }

  /** A snapshot is not piled on top of what the client has yet to read. */
  get needsSnapshot(): boolean {
    return !this.isNew && this.wantsState && !this.isCurrent && !this.stream.writableNeedDrain;
  }

  /** Sends a frame that cannot be skipped. A client that goes on asking and never reads is cut off. */
  send(frame: Frame): void {
    if (this.stream.writableLength > 2 * MAX_QUEUED_BYTES + this.snapshotBytes) this.stream.destroy();
    this.write(`${JSON.stringify(frame)}\n`);
  }

  sendSnapshot(bytes: Buffer): void {
    this.snapshotBytes = bytes.length;
    this.isCurrent = true;
    this.write(bytes);
    for (const { resolve } of this.whenCurrent.splice(0)) resolve();
  }

  /** It gets no state until it subscribes again. */
  refuseSnapshot(message: string): void {
    this.wantsState = false;
    if (this.whenCurrent.length === 0) this.send({ type: 'error', message });
    for (const { reject } of this.whenCurrent.splice(0)) reject(new Error(message));
  }

  sendDeltas(bytes: Buffer): void {
    this.isCurrent &&= !this.isBehind;
    if (this.isCurrent) this.write(bytes);
  }

  sendEvents(bytes: Buffer, count: number): void {
    if (this.missedEvents > 0 || this.isBehind) this.missedEvents += count;
    else this.write(bytes);
  }

  /** A script may close its side as soon as it has asked. It gets its answers first. */
  endIfDone(): void {
    if (this.stream.readableEnded && this.pending === 0) this.stream.end();
  }

  drained(): void {
    if (this.missedEvents > 0) this.send({ type: 'missed', count: this.missedEvents });
    this.missedEvents = 0;
  }

  async current(): Promise<void> {
    if (this.wantsState && !this.isCurrent)
      await new Promise<void>((resolve, reject) => this.whenCurrent.push({ resolve, reject }));
  }

  private write(data: Buffer | string): void {
    if (data.length > 0 && this.stream.writable) this.stream.write(data);
  }
}
