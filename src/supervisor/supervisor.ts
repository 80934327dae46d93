import { Actor, type Parent } from './actor.ts';
import type { ActorHealth, ChildSpec, GroupSpec } from './spec.ts';

type Child = Actor | Supervisor;

/**
 * Starts children in order, stops them in reverse and restarts those that end. A child past its budget is
 * retried slowly and never takes its supervisor down, so budgets cannot multiply up the tree.
 */
export class Supervisor {
  private children: Child[];
  private readonly retries = new Map<Actor, NodeJS.Timeout>();
  private readonly asParent: Parent;
  private running = false;
  /** Rises to cancel a start sequence that is under way. */
  private sequence = 0;

  constructor(
    readonly spec: GroupSpec,
    private readonly onChange: (health: ActorHealth) => void = () => {},
    sharedThreads: Parent['sharedThreads'] = new Map(),
  ) {
    this.asParent = {
      name: spec.name,
      isRunning: () => this.running,
      sharedThreads,
      lost: (actor, retryMs) => this.recover(actor, retryMs),
      changed: (actor) => this.onChange(actor.health),
    };
    this.children = spec.children.map((child) =>
      'children' in child ? new Supervisor(child, onChange, sharedThreads) : new Actor(child, this.asParent),
    );
  }

  async start(): Promise<boolean> {
    this.running = true;
    const sequence = ++this.sequence;
    const { strategy, firstTogether = 1 } = this.spec;
    const rest = this.children.slice(firstTogether).map((child) => [child]);
    for (const together of [this.children.slice(0, firstTogether), ...rest]) {
      const started = await Promise.all(together.map((child) => this.startChild(child)));
      if (sequence !== this.sequence) return false;
      if (started.includes(false) && strategy === 'rest_for_one') return false;
    }
    return true;
  }

  async stop(): Promise<void> {
    this.running = false;
    await this.stopAll(this.children);
  }

  /** Adds a child on demand. It is supervised like the others until it is removed. */
  add(spec: ChildSpec): Actor {
    const actor = new Actor(spec, this.asParent);
    this.children = [...this.children, actor];
    if (this.running) void actor.start();
    return actor;
  }

  async remove(actor: Actor): Promise<void> {
    this.children = this.children.filter((child) => child !== actor);
    this.cancelRetry(actor);
    await actor.stop();
  }

  /** Every actor at or below this supervisor, in start order. */
  actors(): Actor[] {
    return this.children.flatMap((child) => (child instanceof Actor ? [child] : child.actors()));
  }

  actor(name: string): Actor | undefined {
    return this.actors().find((actor) => actor.spec.name === name);
  }

  group(name: string): Supervisor | undefined {
    return this.children
      .filter((child) => child instanceof Supervisor)
      .find(({ spec }) => spec.name === name);
  }

  private startChild(child: Child): boolean | Promise<boolean> {
    if (!(child instanceof Actor)) return child.start();
    return child.isOnDemand || (!this.retries.has(child) && child.start());
  }

  private async stopAll(children: Child[]): Promise<void> {
    this.sequence++;
    // A child that is still starting goes first: it would crash on finding its dependencies gone.
    for (const child of children)
      if (child instanceof Actor && child.health.uptimeMs === null) void child.stop();
    for (const child of children.toReversed()) {
      if (child instanceof Actor) this.cancelRetry(child);
      await child.stop();
    }
  }

  private cancelRetry(actor: Actor): void {
    clearTimeout(this.retries.get(actor));
    this.retries.delete(actor);
  }

  private recover(actor: Actor, retryMs: number): void {
    if (!this.running) return;
    this.cancelRetry(actor);
    const together = this.spec.strategy === 'rest_for_one';
    const cleared = together && this.stopAll(this.children.slice(this.children.indexOf(actor) + 1));
    const timer = setTimeout(async () => {
      await cleared;
      if (this.retries.get(actor) !== timer) return;
      this.retries.delete(actor);
      if (this.running) await (together ? this.start() : actor.start());
    }, retryMs);
    // A command that is done with a service does not wait for its restart.
    this.retries.set(actor, actor.isOnDemand ? timer.unref() : timer);
  }
}
