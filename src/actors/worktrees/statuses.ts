import { pathText } from '../../formats/text.ts';
import { GitFailed } from '../../git/command.ts';
import { type Checkout, checkoutStamp, firstCheckoutOf } from '../../git/repository.ts';
import { dirtyCount, readStatus } from '../../git/status.ts';
import { sameJson } from '../../model/patch.ts';
import type { GitWatch, Readings } from '../../model/readings.ts';
import type { Git } from '../../model/schema/session.ts';
import { MISSED, within } from '../../supervisor/deadline.ts';
import { problemWith } from '../../tail/file-cache.ts';
import { type Attempt, type Item, Polls } from '../polling/polls.ts';
import type { SourceContext } from '../source.ts';

/** After this long the old values are marked stale, and nobody waits for the new ones. */
const SLOW_MS = 2000;
const DEADLINE_MS = 30_000;
/** How long a worktree rests after a look, as a multiple of what that look took. So a large one is asked less often. */
const REST = { turn: 1, call: 20, quiet: 1000 };
const MIN_CALL_REST_MS = 1000;
/** One of the worktrees in which nothing is known to have happened is asked once in this many periods. */
const QUIET_PERIODS = 12;
/** A refresh asks again where that costs no more than this. */
const QUICK_MS = 250;

type Counts = Omit<Git, 'stale' | 'shared'>;
const UNCOUNTED: Counts = { branch: null, dirty: null, ahead: null, behind: null };

interface Result {
  /** The last that git gave. */
  counts: Counts;
  upstream: string | null;
  problem: string | null;
  hasFailed: boolean;
  stamp: string;
  tookMs: number;
}
type Polled = Item<Checkout, Result>;

/** Keeps the git status of each worktree that a live session is in: one look serves all its sessions. */
export class Statuses {
  problems: string[] = [];
  private watches: Record<string, GitWatch> = {};
  private checkouts = new Map<string, Checkout | null>();
  /** By root: what has ended there since the last look began. */
  private readonly ended = new Map<string, 'turn' | 'call'>();
  private readonly slow = new Set<string>();
  private readonly polls: Polls<Checkout, Result>;
  private timer: NodeJS.Timeout | undefined;
  private periods = 0;

  constructor(
    private readonly actor: SourceContext['actor'],
    private readonly send: (git: NonNullable<Readings['git']>) => void,
  ) {
    this.polls = new Polls(actor, {
      concurrency: 4,
      poll: (item, attempt) => this.poll(item, attempt),
      publish: () => this.publish(),
    });
    actor.signal.addEventListener('abort', () => clearTimeout(this.timer));
  }

  async assign(watches: Record<string, GitWatch>, refresh: boolean): Promise<void> {
    const before = this.watches;
    this.watches = watches;
    const moved = (id: string): boolean => refresh || !sameJson(before[id], watches[id]);
    const located = this.locate(moved);
    for (const [id, { isBusy, stepMs }] of Object.entries(watches)) {
      const root = this.checkouts.get(id)?.root;
      if (!root || sameJson(before[id], watches[id])) continue;
      if (!isBusy) this.ended.set(root, 'turn');
      else if (stepMs !== before[id]?.stepMs && !this.ended.has(root)) this.ended.set(root, 'call');
    }
    this.schedule();
    const askedAt = performance.now();
    const isDue = (item: Polled): boolean =>
      refresh &&
      item.polledAt < askedAt &&
      (this.ended.has(item.target.root) || (item.result?.tookMs ?? 0) < QUICK_MS || hasChanged(item));
    await within(SLOW_MS * 1.5, async () => {
      // Twice, as the first may only join a look that began before the change.
      await Promise.all([located, this.polls.run(isDue)]);
      await this.polls.run(isDue);
    });
  }

  /** Notices what no session did: a commit, a fetch or a switch at once, and an edit in the end. */
  tick(): void {
    const { items } = this.polls;
    const changed = new Set(items.filter(hasChanged).map(({ target }) => target.root));
    for (const root of changed) if (!this.ended.has(root)) this.ended.set(root, 'call');
    const isQuietTurn = ++this.periods % QUIET_PERIODS === 0;
    void this.locate((id) => isQuietTurn || changed.has(this.checkouts.get(id)?.root ?? ''));
    this.schedule();
    if (!isQuietTurn) return;
    const rested = items.filter(
      ({ polledAt, result }) =>
        performance.now() - polledAt > REST.quiet * this.scale * (result?.tookMs ?? 0),
    );
    const [longest] = rested.sort((a, b) => a.polledAt - b.polledAt);
    void this.polls.run((item) => item === longest);
  }

  private get scale(): number {
    return this.actor.args.config.pollScale;
  }

  private locate(mayHaveMoved: (id: string) => boolean): Promise<void> {
    const before = this.checkouts;
    this.checkouts = new Map();
    const targets = new Map<string, Checkout>();
    for (const [id, { folders }] of Object.entries(this.watches)) {
      const checkout = mayHaveMoved(id) ? firstCheckoutOf(folders) : (before.get(id) ?? null);
      this.checkouts.set(id, checkout);
      if (checkout) targets.set(checkout.root, checkout);
    }
    for (const root of this.ended.keys()) if (!targets.has(root)) this.ended.delete(root);
    return this.polls.set(targets);
  }

  /** When a worktree is to be asked about what has ended in it. One that is being asked is scheduled afterwards. */
  private dueAt({ target, result, polledAt, running }: Polled): number {
    const ended = this.ended.get(target.root);
    if (!ended || !result || running) return Infinity;
    const restMs = Math.max(REST[ended] * result.tookMs, ended === 'call' ? MIN_CALL_REST_MS : 0);
    return polledAt + result.tookMs + restMs * Math.min(1, this.scale);
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.actor.signal.aborted) return;
    void this.polls.run((item) => this.dueAt(item) <= performance.now());
    const nextAt = Math.min(...this.polls.items.map((item) => this.dueAt(item)));
    if (nextAt < Infinity) this.timer = setTimeout(() => this.schedule(), nextAt - performance.now());
  }

  private async poll({ target, result }: Polled, attempt: Attempt): Promise<Result> {
    const { root } = target;
    this.ended.delete(root);
    const startedAt = performance.now();
    const known = { counts: UNCOUNTED, upstream: null, ...result, problem: null, hasFailed: true };
    const stamp = checkoutStamp(target, known.counts.branch, known.upstream);
    const timer = setTimeout(() => {
      this.slow.add(root);
      this.publish();
    }, SLOW_MS);
    const status = await attempt(`git status in ${pathText(root)}`, DEADLINE_MS, (signal) =>
      readStatus(root, AbortSignal.any([signal, this.actor.signal])).catch((error) => {
        if (error instanceof GitFailed) return error;
        throw error;
      }),
    );
    clearTimeout(timer);
    this.slow.delete(root);
    const look = { stamp, tookMs: performance.now() - startedAt };
    if (status === MISSED) return { ...known, ...look };
    if (status instanceof GitFailed) return { ...known, ...look, problem: problemWith(root, status.message) };
    const { branch, ahead, behind, upstream } = status;
    const counts = { branch, dirty: dirtyCount(status), ahead, behind };
    // Another branch has other files to stamp.
    if (branch !== known.counts.branch || upstream !== known.upstream)
      look.stamp = checkoutStamp(target, branch, upstream);
    return { counts, upstream, problem: null, hasFailed: false, ...look };
  }

  private publish(): void {
    const results = new Map(this.polls.items.map(({ target, result }) => [target.root, result]));
    const sessionCounts = new Map<string | undefined, number>();
    for (const checkout of this.checkouts.values())
      sessionCounts.set(checkout?.root, (sessionCounts.get(checkout?.root) ?? 0) + 1);
    const gitOf = ({ root }: Checkout): Git | 'pending' => {
      const result = results.get(root);
      if (!result && !this.slow.has(root)) return 'pending';
      const stale = this.slow.has(root) || Boolean(result?.hasFailed);
      return { ...(result?.counts ?? UNCOUNTED), stale, shared: (sessionCounts.get(root) ?? 1) - 1 };
    };
    this.problems = [...results.values()].flatMap((result) => result?.problem ?? []);
    this.send(
      Object.fromEntries([...this.checkouts].map(([id, checkout]) => [id, checkout && gitOf(checkout)])),
    );
    this.schedule();
  }
}

const hasChanged = ({ target, result }: Polled): boolean =>
  result !== null && checkoutStamp(target, result.counts.branch, result.upstream) !== result.stamp;
