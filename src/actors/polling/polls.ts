import pLimit, { type LimitFunction } from 'p-limit';
import { sameJson } from '../../model/patch.ts';
import { within } from '../../supervisor/deadline.ts';
import type { SourceContext } from '../source.ts';

type Actor = SourceContext['actor'];
export type Attempt = Actor['attempt'];

/** However many items hang, a snapshot waits no longer than this for their first results. */
const MAX_WAIT_MS = 15_000;

export interface Item<Target, Result> {
  readonly target: Target;
  result: Result | null;
  /** When its last poll began, by `performance.now()`. */
  polledAt: number;
  /** The poll that is under way. */
  running: Promise<void> | null;
}

interface Entry<Target, Result> extends Item<Target, Result> {
  /** The names under which it may be overdue. */
  labels: Set<string>;
}

interface Options<Target, Result> {
  concurrency: number;
  /** `attempt` is the actor's own; an item's missed deadlines are cleared when the item goes. */
  poll(item: Item<Target, Result>, attempt: Attempt): Promise<Result>;
  /** Runs when items or results may have changed. */
  publish(items: ReadonlyMap<string, Item<Target, Result>>): void;
}

/** A changing set of things to poll, a few at a time. A slow one never has two polls under way. */
export class Polls<Target, Result> {
  private entries = new Map<string, Entry<Target, Result>>();
  private readonly limit: LimitFunction;
  private publishing: Promise<void> | null = null;

  constructor(
    private readonly actor: Actor,
    private readonly options: Options<Target, Result>,
  ) {
    this.limit = pLimit(options.concurrency);
  }

  get items(): Item<Target, Result>[] {
    return [...this.entries.values()];
  }

  /** Replaces the set. What is new or different is polled at once; resolves when all have a result. */
  async set(targets: Map<string, Target>): Promise<void> {
    const before = this.entries;
    this.entries = new Map();
    for (const [key, target] of targets) {
      const known = before.get(key);
      const kept = known && sameJson(known.target, target);
      this.entries.set(
        key,
        kept ? known : { target, result: null, polledAt: -Infinity, running: null, labels: new Set() },
      );
    }
    await Promise.all([this.publish(), this.run(({ result }) => result === null)]);
  }

  /** Polls the items that are due, and resolves when their results are published. */
  async run(due: (item: Item<Target, Result>) => boolean = () => true): Promise<void> {
    const polls = [...this.entries]
      .filter(([, entry]) => due(entry))
      .map(([key, entry]) => (entry.running ??= this.poll(key, entry)));
    if (polls.length > 0) await within(MAX_WAIT_MS, () => Promise.all(polls));
  }

  private async poll(key: string, entry: Entry<Target, Result>): Promise<void> {
    const attempt: Attempt = (label, deadlineMs, work) => {
      entry.labels.add(label);
      return this.actor.attempt(label, deadlineMs, work);
    };
    await this.limit(async () => {
      if (this.entries.get(key) !== entry || this.actor.signal.aborted) return;
      entry.polledAt = performance.now();
      entry.result = await this.options.poll(entry, attempt);
    });
    entry.running = null;
    await this.publish();
  }

  /** Results that arrive together go out together. */
  private publish(): Promise<void> {
    return (this.publishing ??= new Promise((resolve) => setImmediate(resolve)).then(() => {
      this.publishing = null;
      this.actor.clearOverdue((label) => ![...this.entries.values()].some(({ labels }) => labels.has(label)));
      this.options.publish(this.entries);
    }));
  }
}
