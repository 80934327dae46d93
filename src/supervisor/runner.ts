import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Remote } from 'comlink';
import { within } from './deadline.ts';
import { DEFAULT_LIMITS } from './limits.ts';
import { connectTo, type RunnerControl } from './rpc.ts';
import type { ChildSpec } from './spec.ts';

/** What is blocked in a system call cannot be terminated; past this wait it is abandoned. */
const TERMINATE_MS = 500;

type OnDeath = (cause: string) => void;

/** It is named after the actor that it is made for. */
function spawn({ name, entry, limits, ownProcess }: ChildSpec) {
  const main = new URL('runner.js', entry);
  const { youngHeapMb } = { ...DEFAULT_LIMITS, ...limits };
  if (!ownProcess)
    return new Worker(main, {
      workerData: { name },
      resourceLimits: { maxYoungGenerationSizeMb: youngHeapMb },
    });
  const child = fork(main, [name], {
    // The young heap is three such spaces.
    execArgv: [`--max-semi-space-size=${Math.ceil(youngHeapMb / 3)}`],
    // Node would read these certificates at every start.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  // It ends with its parent, and must not keep that alive.
  child.unref();
  child.channel?.unref();
  return child;
}

/** A worker thread or a child process, which runs one actor or several. It is terminated when the last of them leaves. */
export class Runner {
  readonly control: Remote<RunnerControl>;
  readonly worker: ReturnType<typeof spawn>;
  private readonly actors = new Set<OnDeath>();
  private isTerminated = false;
  private hasExited = false;

  constructor(spec: ChildSpec) {
    this.worker = spawn(spec);
    this.control = connectTo(this.worker);
    this.worker.on('error', (error: Error) => this.died(String(error)));
    this.worker.on('exit', (code: number, signal?: string) => {
      this.hasExited = true;
      this.died(signal ? `ended with ${signal}` : `exited with code ${code}`);
    });
  }

  /** Whether another actor may join it. */
  get isOpen(): boolean {
    return !this.isTerminated && !this.hasExited;
  }

  /** Once terminated it lives on, with its memory, for as long as it is blocked in a system call. */
  get isBlocked(): boolean {
    return this.isTerminated && !this.hasExited;
  }

  /** How long its event loop has had nothing to do, in all. Asking does not wake it. Only a thread tells. */
  get idleMs(): number {
    return this.worker instanceof Worker ? this.worker.performance.eventLoopUtilization().idle : 0;
  }

  join(onDeath: OnDeath): void {
    this.actors.add(onDeath);
  }

  async leave(onDeath: OnDeath): Promise<void> {
    if (!this.actors.delete(onDeath) || this.actors.size > 0) return;
    this.isTerminated = true;
    const { worker } = this;
    await within<unknown>(TERMINATE_MS, async () =>
      worker instanceof Worker ? worker.terminate() : worker.kill('SIGKILL') && once(worker, 'exit'),
    );
  }

  private died(cause: string): void {
    // Nothing tells which of several actors has thrown.
    const described = this.actors.size > 1 ? `the thread that it shared has ended: ${cause}` : cause;
    for (const onDeath of this.actors) onDeath(described);
  }
}
