import { byNeed } from '../../model/counts.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import type { Notification } from '../../model/schema/notification.ts';
import type { Replica } from '../../protocol/replica.ts';
import { isOfKinds, type Kind } from './kinds.ts';
import { mayChangeOccasions, type Occasion, Occasions } from './occasions.ts';
import { notificationOf, reportOf } from './text.ts';

/** A user who answers this soon needs no notification. The delay also gives time to learn which call asks. */
export const DELAY_MS = 1000;
/** Occasions that are found this close together are told at the same time. */
const GATHER_MS = 250;
/** More notifications than this within that time are a storm. The rest wait, and go out as one. */
const STORM = { notifications: 3, withinMs: 5000 };

/** The way to the user. The command line provides it. */
export interface Notifier {
  kinds: Kind[];
  /** What began before this is history. */
  startMs: number;
  /** How long an occasion is held back, as when its pane is in view: 0 to tell it now, Infinity never to. */
  holdMs(occasion: Occasion): Promise<number>;
  /** It reports its own failures, and never rejects. */
  send(notification: Notification): Promise<void>;
}

/** Subagents wake their session when they end, so its work is not over. A background command may be a server. */
const hasAgentsAtWork = ({ session: { agents, workflows } }: Occasion): boolean =>
  [...Object.values(agents), ...Object.values(workflows)].some(({ status }) => status === 'running');

/** Tells of each new occasion once, one notification at a time. */
export class OccasionWatch {
  private readonly occasions: Occasions;
  private readonly hostStarts = new Map<string | null, number>();
  private readonly settled = new WeakSet<Occasion>();
  /** Those that were read, or held back, while their session was open. Its user has quit it, if it ends. */
  private readonly passedOver = new WeakSet<Occasion>();
  /** The occasions that stand and are still to be told, and when, by `performance.now`. */
  private due = new Map<Occasion, number>();
  private sentMs: number[] = [];
  private timer: NodeJS.Timeout | undefined;
  private isTelling = false;

  constructor(
    private readonly replica: Replica,
    private readonly notifier: Notifier,
  ) {
    this.occasions = new Occasions((host) => this.hostStarts.get(host) ?? notifier.startMs);
    replica.on('change', this.onChange);
    this.onChange(null);
  }

  close(): void {
    this.replica.off('change', this.onChange);
    clearTimeout(this.timer);
    this.due.clear();
  }

  private readonly onChange = (paths: string[] | null): void => {
    const { state } = this.replica;
    if (!state || state.catching_up || !mayChangeOccasions(paths)) return;
    this.noteHosts(state);
    const untold = this.occasions.update(state).filter((each) => this.isToBeTold(each));
    this.due = new Map(untold.map((each) => [each, this.due.get(each) ?? performance.now() + DELAY_MS]));
    this.schedule();
  };

  private isToBeTold(occasion: Occasion): boolean {
    if (!occasion.isNews || this.settled.has(occasion) || !isOfKinds(this.notifier.kinds, occasion))
      return false;
    const { attention, outcome } = occasion.session;
    // A run from a script exits as soon as its turn is over.
    if (!attention) return !this.passedOver.has(occasion);
    const goesOn = attention.kind === 'done' && !outcome.asks && hasAgentsAtWork(occasion);
    if (attention.seen || goesOn) this.passedOver.add(occasion);
    return !attention.seen && !goesOn;
  }

  /** All that a host has when it is first reached is history. One with stale rows was reached before we started. */
  private noteHosts({ hosts, sessions }: HarnessState): void {
    const { startMs } = this.notifier;
    for (const [name, { state, since }] of Object.entries(hosts)) {
      if (this.hostStarts.has(name)) continue;
      if (state === 'up') this.hostStarts.set(name, Math.max(startMs, Date.parse(since)));
      else if (Object.values(sessions).some(({ host }) => host === name)) this.hostStarts.set(name, startMs);
    }
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (this.isTelling || this.due.size === 0) return;
    const calmMs = (this.sentMs.at(-STORM.notifications) ?? -Infinity) + STORM.withinMs;
    const nextMs = Math.max(Math.min(...this.due.values()), calmMs);
    this.timer = setTimeout(() => void this.tell(), Math.max(0, nextMs - performance.now()));
  }

  private async tell(): Promise<void> {
    this.isTelling = true;
    const ripe = [...this.due].filter(([, dueMs]) => dueMs <= performance.now() + GATHER_MS);
    await Promise.all(ripe.map(([occasion]) => this.hold(occasion)));
    const ready = ripe
      .flatMap(([occasion, dueMs]) => (this.due.get(occasion) === dueMs ? occasion : []))
      .sort((a, b) => byNeed(a.session, b.session));
    for (const occasion of ready) this.settle(occasion);
    const ids = Object.keys(this.replica.state?.sessions ?? {});
    const reports = ready.map((occasion) => reportOf(occasion, ids));
    this.sentMs = this.sentMs.filter((ms) => ms > performance.now() - STORM.withinMs);
    const isStorm = this.sentMs.length + reports.length > STORM.notifications;
    for (const [first, ...others] of isStorm ? [reports] : reports.map((report) => [report])) {
      if (!first) continue;
      this.sentMs.push(performance.now());
      await this.notifier.send(notificationOf(first, others));
    }
    this.isTelling = false;
    this.schedule();
  }

  private async hold(occasion: Occasion): Promise<void> {
    const holdMs = await this.notifier.holdMs(occasion);
    if (holdMs > 0) this.passedOver.add(occasion);
    if (holdMs === Infinity) this.settle(occasion);
    else if (holdMs > 0 && this.due.has(occasion)) this.due.set(occasion, performance.now() + holdMs);
  }

  private settle(occasion: Occasion): void {
    this.settled.add(occasion);
    this.due.delete(occasion);
  }
}
