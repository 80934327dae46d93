import { Worker } from 'node:worker_threads';
import type { Remote } from 'comlink';
import type { ThreadControl } from './control.ts';
import { within } from './deadline.ts';
import { DEFAULT_LIMITS, type Limits } from './limits.ts';
import { connectTo } from './rpc.ts';

/** A thread blocked in a system call cannot be terminated; past this wait it is abandoned. */
const TERMINATE_MS = 500;

type OnDeath = (cause: string) => void;

/** A worker thread that runs one actor or several. It is terminated when the last of them leaves. */
export class Thread {
  readonly control: Remote<ThreadControl>;
  private readonly worker: Worker;
  private readonly actors = new Set<OnDeath>();
  private isTerminated = false;
  private hasExited = false;

  /** It is named after the actor that it is made for. */
  constructor({ name, entry, limits }: { name: string; entry: URL; limits?: Partial<Limits> }) {
    this.worker = new Worker(new URL('thread.js', entry), {
      workerData: { name },
      resourceLimits: { maxYoungGenerationSizeMb: limits?.youngHeapMb ?? DEFAULT_LIMITS.youngHeapMb },
    });
    this.control = connectTo(this.worker);
    this.worker.on('error', (error) => this.died(String(error)));
    this.worker.on('exit', (code) => {
      this.hasExited = true;
      this.died(`exited with code ${code}`);
    });
  }

  /** Whether another actor may join it. */
  get isOpen(): boolean {
    return !this.isTerminated && !this.hasExited;
  }

  /** A terminated thread lives on, with its memory, for as long as it is blocked in a system call. */
  get isBlocked(): boolean {
    return this.isTerminated && !this.hasExited;
  }

  /** How long its event loop has had nothing to do, in all. Asking does not wake it. */
  get idleMs(): number {
    return this.worker.performance.eventLoopUtilization().idle;
  }

  join(onDeath: OnDeath): void {
    this.actors.add(onDeath);
  }

  async leave(onDeath: OnDeath): Promise<void> {
    if (!this.actors.delete(onDeath) || this.actors.size > 0) return;
    this.isTerminated = true;
    await within(TERMINATE_MS, () => this.worker.terminate());
  }

  private died(cause: string): void {
    // Nothing tells which of several actors has thrown.
    const described = this.actors.size > 1 ? `the thread that it shared has ended: ${cause}` : cause;
    for (const onDeath of this.actors) onDeath(described);
  }
}
