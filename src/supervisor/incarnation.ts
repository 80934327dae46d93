import { MessageChannel, Worker } from 'node:worker_threads';
import { type Remote, transfer } from 'comlink';
import { serveOn, type SupervisorApi } from './rpc.ts';
import type { Launch } from './spec.ts';
import type { Runner } from './runner.ts';

export class ActorDownError extends Error {}

/** One life of an actor, in a runner. All of its calls settle, even if the runner dies. */
export class Incarnation {
  private readonly channel = new MessageChannel();
  private readonly pending = new Set<(error: Error) => void>();
  private ended = false;
  private idleMs = 0;
  private stopping: Promise<void> | undefined;

  constructor(
    readonly runner: Runner,
    private readonly name: string,
    private readonly onDeath: (cause: string) => void,
  ) {
    runner.join(onDeath);
  }

  start(entry: URL, { args, ports = [] }: Launch, supervisor: SupervisorApi<unknown>): Promise<void> {
    const { worker } = this.runner;
    const { port1, port2 } = this.channel;
    const isThread = worker instanceof Worker;
    serveOn(isThread ? port1 : worker, supervisor);
    const actor = { entry: entry.href, args, supervisor: isThread ? port2 : undefined };
    const start = transfer(actor, [port2, ...ports] as never[]);
    return this.settled(() => this.runner.control.start(this.name, start));
  }

  /** It asks only once, as another actor of the same name may have joined the runner since. */
  stop(): Promise<void> {
    return (this.stopping ??= this.settled(() => this.runner.control.stop(this.name)));
  }

  ping(): Promise<void> {
    return this.settled(() => this.runner.control.ping());
  }

  call<Api, T>(invoke: (api: Remote<Api>) => Promise<T>): Promise<T> {
    // comlink types a nested object as a promise, but its proxy can be used directly.
    const apis = this.runner.control.apis as unknown as Record<string, Remote<Api>>;
    return this.settled(() => invoke(apis[this.name] as Remote<Api>));
  }

  /** Whether its thread has been idle since the last call, which shows that it is not hung without waking it. */
  wasIdle(): boolean {
    const before = this.idleMs;
    this.idleMs = this.runner.idleMs;
    return this.idleMs > before;
  }

  async end(): Promise<void> {
    // Its thread may live on for other actors.
    this.stop().catch(() => {});
    this.ended = true;
    this.channel.port1.close();
    for (const reject of this.pending) reject(new ActorDownError('the actor ended before it answered'));
    this.pending.clear();
    await this.runner.leave(this.onDeath);
  }

  private settled<T>(call: () => Promise<T>): Promise<T> {
    if (this.ended) return Promise.reject(new ActorDownError('the actor is not running'));
    return new Promise((resolve, reject) => {
      this.pending.add(reject);
      call()
        .then(resolve, reject)
        .finally(() => this.pending.delete(reject));
    });
  }
}
