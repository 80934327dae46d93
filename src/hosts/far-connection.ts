import { setTimeout as pause } from 'node:timers/promises';
import type { HostFailure } from '../model/schema/host.ts';
import type { Request } from '../protocol/requests.ts';
import { summary } from '../formats/text.ts';
import type { HostEntry } from './entries.ts';
import { failureOf, LinkError } from './failure.ts';
import { RelayProcess } from './relay-process.ts';

const MAX_FAR_FRAME_CHARS = 32 * 2 ** 20;
/** Of what is no frame, such as a login script's banner. */
const MAX_NOISE_CHARS = 2 ** 20;
const MAX_UNSENT_BYTES = 2 ** 20;
/** A host gets this share of its thread's time, and may save up this much. Past that it is read more slowly. */
const TIME_SHARE = 0.2;
const MAX_SAVED_MS = 2000;
/** How long a command may go on after its output has ended. */
const EXIT_MS = 1000;
const FRAME_START = '{"type":"';

/** A JSON object, of which nothing else is known. */
export type FarFrame = Record<string, unknown>;

export interface Receiver {
  /** Works on the frames of one chunk. It may throw, which ends the connection. */
  take(frames: FarFrame[]): Promise<void>;
  /** Resolves once all that came of them has been passed on. */
  passOn(): Promise<void>;
}

type Waiter = { resolve(result: unknown): void; reject(error: Error): void };

/** One connection to a daemon that is not trusted. Nothing that it sends is ever taken as a request. */
export class FarConnection {
  /** Resolves to why, once its process has gone. */
  readonly ended: Promise<HostFailure>;
  hasAnswered = false;
  /** Checks since it was last heard. Its owner counts them. */
  quietChecks = 0;
  heardMs = Date.now();
  /** We are not reading, so its silence means nothing. */
  isHeldBack = false;
  private readonly process: RelayProcess;
  private readonly waiting = new Map<unknown, Waiter>();
  private failure: HostFailure | null = null;
  private readonly closed = new AbortController();
  private partial = '';
  private lastId = 0;
  private noiseChars = 0;
  private savedMs = MAX_SAVED_MS;
  private savedAtMs = performance.now();

  constructor(
    entry: HostEntry,
    command: string[],
    private readonly receiver: Receiver,
  ) {
    this.process = new RelayProcess(command);
    const read = this.read().catch((error: unknown) => this.fail(error));
    this.ended = this.process.ended.then(async (ending) => {
      this.close();
      await read;
      return this.failure ?? failureOf(entry, ending, this.hasAnswered);
    });
  }

  get isOpen(): boolean {
    return !this.closed.signal.aborted;
  }

  send(request: Request): void {
    const { input } = this.process;
    if (input.writableLength > MAX_UNSENT_BYTES) this.fail(new LinkError('invalid', 'it reads no requests'));
    if (input.writable) input.write(`${JSON.stringify(request)}\n`);
  }

  /** Resolves to the unchecked result, once the frames before it have been passed on. */
  request(request: Request, deadlineMs: number): Promise<unknown> {
    if (!this.isOpen) return Promise.reject(new Error('the link was lost'));
    const id = ++this.lastId;
    let timer: NodeJS.Timeout;
    return new Promise((resolve, reject) => {
      timer = setTimeout(
        () => reject(new LinkError('silent', `no answer within ${deadlineMs / 1000} s`)),
        deadlineMs,
      );
      this.waiting.set(id, { resolve, reject });
      this.send({ ...request, id });
    }).finally(() => {
      clearTimeout(timer);
      this.waiting.delete(id);
    });
  }

  /** Ends it. Whatever its frames have made our code throw is nonsense of that host's. */
  fail(error: unknown): void {
    if (!this.isOpen) return;
    const known =
      error instanceof LinkError
        ? error
        : new LinkError('invalid', `it sent nonsense: ${(error as Error).message}`);
    this.failure = known.failure;
    this.close();
  }

  close(): void {
    this.closed.abort();
    this.process.kill();
    for (const { reject } of this.waiting.values()) reject(new Error('the link was lost'));
  }

  private async read(): Promise<void> {
    const { signal } = this.closed;
    for await (const chunk of this.chunks()) {
      if (signal.aborted) return;
      this.quietChecks = 0;
      this.heardMs = Date.now();
      this.isHeldBack = true;
      const restMs = await this.take(chunk);
      if (restMs > 0) await pause(restMs, null, { signal }).catch(() => {});
      this.isHeldBack = false;
    }
    await pause(EXIT_MS, null, { signal }).catch(() => {});
    this.fail(new LinkError(this.hasAnswered ? 'lost' : 'failed', 'the command has closed its output'));
  }

  /** Gives how long to read nothing afterwards. Within the loop above, a snapshot could stay in memory while that waits. */
  private async take(chunk: string): Promise<number> {
    const startMs = performance.now();
    const lines = chunk.split('\n');
    lines[0] = this.partial + lines[0];
    this.partial = lines.pop() ?? '';
    if (this.partial.length > MAX_FAR_FRAME_CHARS)
      throw new LinkError('invalid', `it sent a line of over ${MAX_FAR_FRAME_CHARS / 2 ** 20} MiB`);
    const frames = lines.flatMap((line) => this.frameIn(line));
    if (frames.length > 0) await this.receiver.take(frames);
    const restMs = this.charge(performance.now() - startMs);
    if (frames.length > 0 && this.isOpen) await this.receiver.passOn();
    for (const frame of frames) this.settle(frame);
    return restMs;
  }

  /** They end, and do not fail, when the stream breaks: how the command ended says more. */
  private async *chunks(): AsyncGenerator<string> {
    try {
      yield* this.process.output.iterator({ destroyOnReturn: false });
    } catch {}
  }

  /** A banner may lack its last line break, so a frame may start anywhere in a line. */
  private frameIn(line: string): FarFrame[] {
    const start = line.indexOf(FRAME_START);
    try {
      if (start >= 0) return [JSON.parse(line.slice(start)) as FarFrame];
    } catch {
      if (this.hasAnswered) throw new LinkError('invalid', 'it sent a frame that is not JSON');
    }
    this.noiseChars += line.length + 1;
    if (this.noiseChars > MAX_NOISE_CHARS)
      throw new LinkError(
        'invalid',
        `it sent over ${MAX_NOISE_CHARS / 2 ** 20} MiB that is not the protocol`,
      );
    return [];
  }

  private settle({ type, id, result, message }: FarFrame): void {
    const waiter = this.waiting.get(id);
    if (!waiter || (type !== 'reply' && type !== 'error')) return;
    this.hasAnswered = true;
    if (type === 'reply') waiter.resolve(result);
    else waiter.reject(new LinkError('failed', summary(message, 300) ?? 'it refused a request'));
  }

  /** How long to read nothing, after work of this cost. */
  private charge(costMs: number): number {
    const nowMs = performance.now();
    this.savedMs = Math.min(MAX_SAVED_MS, this.savedMs + (nowMs - this.savedAtMs) * TIME_SHARE) - costMs;
    this.savedAtMs = nowMs;
    return -this.savedMs / TIME_SHARE;
  }
}
