import { EventEmitter, once } from 'node:events';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type { SessionDetail } from '../model/schema/detail.ts';
import type { SessionDiff } from '../model/schema/diff.ts';
import type { EventRing } from '../model/schema/event.ts';
import type { HarnessState } from '../model/schema/harness.ts';
import type { LogPage } from '../model/schema/log.ts';
import type { Ending, HistoryPage } from '../model/schema/history.ts';
import type { SessionsAnswer, UsageAnswer } from '../model/schema/reports.ts';
import type { Summary } from '../model/schema/summary.ts';
import type { Filter } from '../state/store.ts';
import type { About, Frame, Status } from './frames.ts';
import type { Request } from './requests.ts';
import { withShortPath } from './socket-path.ts';
import { DaemonError, MAX_FRAME_CHARS, onLines, PROTOCOL_VERSION } from './wire.ts';
import { isInPrivateFolder, rootOfSocket, sparesOf } from './spare-socket.ts';

const NO_LISTENER_CODES = new Set(['ENOENT', 'ECONNREFUSED', 'ENOTSOCK', 'ENOTDIR']);

type Results = {
  about: About;
  status: Status;
  detail: SessionDetail;
  diff: SessionDiff;
  log: LogPage;
  label: { text: string | null };
  usage: UsageAnswer;
  sessions: SessionsAnswer;
  history: HistoryPage;
  history_more: HistoryPage;
  ending: Ending;
  summary: Summary;
  host: { name: string };
  events: EventRing | null;
};
type Result<Op> = Op extends keyof Results ? Results[Op] : unknown;
type Waiter = { resolve(result: unknown): void; reject(error: Error): void };

export { DaemonError };

function versionProblem(theirs: number): string {
  const advice =
    theirs > PROTOCOL_VERSION
      ? 'upgrade this program, or start it again if you have'
      : 'run mishkan-watchd stop, and a new daemon will take its place';
  return `the daemon speaks protocol ${theirs} and this program ${PROTOCOL_VERSION}: ${advice}`;
}

/** Connects to a socket, in its own place or a spare one. Null if no daemon listens. */
export async function dial(path: string): Promise<Duplex | null> {
  let stream = await dialExactly(path);
  if (stream) return stream;
  for (const spare of sparesOf(path).filter(isInPrivateFolder)) stream ??= await dialExactly(spare);
  return stream;
}

export async function dialExactly(path: string): Promise<Duplex | null> {
  try {
    const socket = withShortPath(path, (name) => connect(name));
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    // In another user's Claude folder, the socket is that user's.
    if (NO_LISTENER_CODES.has(code) || (code === 'EACCES' && rootOfSocket(path))) return null;
    throw error;
  }
}

/** One connection to a daemon. Frames come in the groups that they arrived in. */
export class Connection extends EventEmitter<{ frames: [Frame[]]; close: [] }> {
  /** Why this side closed it: the daemon sent something that cannot be read. */
  problem: string | null = null;
  private readonly waiting = new Map<number, Waiter>();
  private lastId = 0;

  constructor(readonly stream: Duplex) {
    super();
    onLines(stream, MAX_FRAME_CHARS, (lines) => this.receive(lines));
    stream.on('error', (error) =>
      error instanceof RangeError
        ? this.giveUp(`${error.message}: start the daemon with a shorter --since`)
        : stream.destroy(),
    );
    stream.on('end', () => stream.destroy());
    stream.on('close', () => {
      for (const { reject } of this.waiting.values()) reject(this.closedError());
      this.emit('close');
    });
  }

  send(request: Request): void {
    if (this.stream.writable) this.stream.write(`${JSON.stringify(request)}\n`);
  }

  /** Sends a request, and resolves to its reply once the frames before that reply have been passed on. */
  request<R extends Request>(request: R): Promise<Result<R['op']>> {
    if (this.stream.destroyed) return Promise.reject(this.closedError());
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      // A daemon inside this process may reply before `send` returns.
      this.waiting.set(id, { resolve, reject });
      this.send({ ...request, id });
    });
  }

  /** Subscribes to the state. Resolves to the last snapshot before the reply, which is the one that is filtered. */
  async subscribe(filter?: Filter): Promise<HarnessState | null> {
    let state: HarnessState | null = null;
    const keep = (frames: Frame[]): void => {
      state = frames.findLast((frame) => frame.type === 'snapshot')?.state ?? state;
    };
    this.on('frames', keep);
    await this.request({ op: 'subscribe', filter }).finally(() => this.off('frames', keep));
    return state;
  }

  close(): void {
    this.stream.destroy();
  }

  private closedError(): DaemonError {
    return new DaemonError(this.problem ?? 'the daemon went away');
  }

  private giveUp(problem: string): void {
    this.problem = problem;
    this.close();
  }

  private receive(lines: string[]): void {
    let frames: Frame[];
    try {
      frames = lines.map((line) => JSON.parse(line) as Frame);
      const snapshot = frames.find((frame) => frame.type === 'snapshot');
      if (snapshot && snapshot.version !== PROTOCOL_VERSION)
        return this.giveUp(versionProblem(snapshot.version));
    } catch {
      return this.close();
    }
    this.emit('frames', frames);
    for (const frame of frames) {
      if ((frame.type !== 'reply' && frame.type !== 'error') || frame.id === undefined) continue;
      const waiter = this.waiting.get(frame.id);
      this.waiting.delete(frame.id);
      if (frame.type === 'reply') waiter?.resolve(frame.result);
      else waiter?.reject(new DaemonError(frame.message));
    }
  }
}
