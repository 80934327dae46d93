import { EventEmitter, once } from 'node:events';
import { isoTime } from '../model/events.ts';
import type { FarUpdate } from '../model/far.ts';
import type { Host, HostFailure } from '../model/schema/host.ts';
import type { Request } from '../protocol/requests.ts';
import { MISSED, within } from '../supervisor/deadline.ts';
import type { HostEntry } from './entries.ts';
import { failure, LinkError } from './failure.ts';
import { FarDaemon, type Wishes } from './far-daemon.ts';
import type { FarScreenUpdate } from './far-screen.ts';
import { relayCommand } from './relay-command.ts';

export const CHECK_MS = 2000;
/** Heartbeats come every 5 s. Checks are counted and not timed, so that our own sleep is not the host's silence. */
const QUIET_CHECKS = { ping: 4, silent: 5, drop: 10 };
/** A check that comes this late follows a sleep. */
const SLEEP_MS = 10_000;
const BACKOFF_MS = { first: 500, last: 30_000 };
/** These last until someone acts, and a server may ban a client that keeps failing to log in. */
const LASTING = new Set(['refused', 'host_key', 'not_installed', 'not_on_path', 'incompatible']);
const LASTING_BACKOFF_MS = { first: 30_000, last: 600_000 };
/** A link that was up for this long has its next attempt at once. */
const STABLE_MS = 30_000;
/** How long a `sync` waits: for a first attempt, from its start; for any sign of life; and for the host's own `sync`. */
export const SYNC_MS = { first: 8000, silent: 3000, answer: 5000 };

const SILENT = new LinkError('silent', 'it has stopped answering');
const RESTARTING = failure('lost', 'its daemon is reading its files again');

export interface LinkOptions {
  entry: HostEntry;
  since: string;
  pollScale: number;
  /** What an earlier link to this host has left. */
  known: Host;
  signal: AbortSignal;
  publish(update: FarUpdate): Promise<void>;
  screen(channel: number, update: FarScreenUpdate): Promise<void>;
}

/** Keeps one host connected, and says how that stands. A failure is a state of the link, and no crash. */
export class Link extends EventEmitter<{ state: []; down: []; retry: [] }> {
  private daemon: FarDaemon | null = null;
  private wishes: Wishes = { marks: [], follows: {} };
  private state: Host['state'] = 'connecting';
  private failure: HostFailure | null = null;
  /** Until when a `sync` waits for the attempt that is under way. */
  private awaitedUntilMs = performance.now() + SYNC_MS.first;
  private upSinceMs = Infinity;
  private checkedMs = Date.now();
  private failures = 0;

  constructor(private readonly options: LinkOptions) {
    super();
    this.setMaxListeners(0);
    options.signal.addEventListener('abort', () => this.daemon?.connection.close());
  }

  async run(): Promise<void> {
    const { entry, since, signal, pollScale, known, screen } = this.options;
    // Each connection corrects the clock that the last one has left.
    const origin = { host: entry.name, route: known, clockAheadMs: known.clock_ahead_ms ?? 0 };
    while (!signal.aborted) {
      const daemon = new FarDaemon(entry, relayCommand(entry, since), origin, this.wishes, {
        heard: (update, isCurrent) => this.heard(update, isCurrent),
        screen,
      });
      this.daemon = daemon;
      const cause = await daemon.connection.ended;
      if (signal.aborted) return;
      if (performance.now() - this.upSinceMs > STABLE_MS * pollScale) this.failures = 0;
      this.upSinceMs = Infinity;
      await this.setDown(cause);
      this.daemon = null;
      const stale = { stale: true, failure: null };
      for (const channel of Object.keys(this.wishes.follows)) void screen(Number(channel), stale);
      const { first, last } = LASTING.has(cause.kind) ? LASTING_BACKOFF_MS : BACKOFF_MS;
      const waitMs = Math.min(last, first * 2 ** this.failures++) * pollScale;
      await within(waitMs, (late) =>
        once(this, 'retry', { signal: AbortSignal.any([signal, late]) }).catch(() => {}),
      );
    }
  }

  /** Ends the wait for the next attempt. A `sync` then waits for that as for the first. */
  retry(): void {
    if (this.emit('retry')) this.awaitedUntilMs = performance.now() + SYNC_MS.first;
  }

  setWishes(wishes: Wishes): void {
    this.wishes = wishes;
    this.daemon?.setWishes(wishes);
  }

  /** It is called every CHECK_MS. */
  check(): void {
    const hasSlept = Date.now() - this.checkedMs > CHECK_MS + SLEEP_MS;
    this.checkedMs = Date.now();
    if (hasSlept) {
      this.failures = 0;
      this.emit('retry');
    }
    const { daemon } = this;
    if (!daemon?.connection.hasAnswered || daemon.connection.isHeldBack) return;
    const { connection } = daemon;
    // A connection seldom outlives a sleep, and nothing would tell us.
    connection.quietChecks = hasSlept ? QUIET_CHECKS.ping : connection.quietChecks + 1;
    if (connection.quietChecks === QUIET_CHECKS.ping) daemon.ping();
    if (connection.quietChecks === QUIET_CHECKS.silent) void this.setDown(SILENT.failure);
    if (connection.quietChecks >= QUIET_CHECKS.drop) connection.fail(SILENT);
  }

  /** Resolves once what is on the host's disk now has been published, or it is clear that this will take long. */
  async sync(): Promise<void> {
    const leftMs = this.awaitedUntilMs - performance.now();
    if (leftMs > 0)
      return void (await within(leftMs, (signal) => once(this, 'state', { signal }).catch(() => {})));
    const { daemon } = this;
    if (this.state !== 'up' || !daemon) return;
    const { connection } = daemon;
    const { heardMs } = connection;
    const synced = daemon.sync(SYNC_MS.answer).catch(() => {});
    daemon.ping();
    if ((await within(SYNC_MS.silent, () => synced)) !== MISSED) return;
    if (connection.heardMs === heardMs && !connection.isHeldBack) {
      connection.quietChecks = Math.max(connection.quietChecks, QUIET_CHECKS.silent);
      return this.setDown(SILENT.failure);
    }
    await within(SYNC_MS.answer - SYNC_MS.silent, () => synced);
  }

  async forward(request: Request): Promise<unknown> {
    const { name } = this.options.entry;
    if (this.awaitedUntilMs > 0) await this.sync();
    const down = (): Error =>
      new Error(this.failure ? `${name} is down: ${this.failure.cause}` : `${name} has yet to answer`);
    if (this.state !== 'up' || !this.daemon) throw down();
    const done = new AbortController();
    const goesDown = once(this, 'down', { signal: done.signal }).then(() => Promise.reject(down()));
    const answer = this.daemon
      .forward(request)
      .catch((error: Error) => Promise.reject(new Error(`${name}: ${error.message}`)));
    return Promise.race([answer, goesDown]).finally(() => done.abort());
  }

  private async heard(update: FarUpdate, isCurrent: boolean): Promise<void> {
    if (!isCurrent) return this.state === 'up' ? this.setDown(RESTARTING) : undefined;
    if (this.state === 'up') return Object.keys(update).length > 0 ? this.options.publish(update) : undefined;
    this.upSinceMs = Math.min(this.upSinceMs, performance.now());
    await this.setState('up', null, { ...update, link: { ...update.link, since: isoTime(Date.now()) } });
  }

  private async setDown(cause: HostFailure): Promise<void> {
    const wasUp = this.state === 'up' && this.daemon;
    await this.setState('down', cause, { link: wasUp ? { since: isoTime(wasUp.connection.heardMs) } : {} });
  }

  private async setState(state: Host['state'], cause: HostFailure | null, update: FarUpdate): Promise<void> {
    this.state = state;
    this.failure = cause;
    if (state === 'down') this.emit('down');
    await this.options.publish({ ...update, link: { ...update.link, state, failure: cause } });
    this.awaitedUntilMs = 0;
    this.emit('state');
  }
}
