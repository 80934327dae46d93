import pLimit from 'p-limit';
import * as z from 'zod';
import { identifier } from '../formats/text.ts';
import type { FarUpdate } from '../model/far.ts';
import { sameJson } from '../model/patch.ts';
import type { Event } from '../model/schema/event.ts';
import type { Host } from '../model/schema/host.ts';
import type { SeenMark } from '../model/seen.ts';
import { BUILD } from '../protocol/build.ts';
import type { FollowTarget, Request } from '../protocol/requests.ts';
import { PROTOCOL_VERSION } from '../protocol/wire.ts';
import { cleaned, type Origin } from './clean.ts';
import { CLOCK_SLACK_MS, clockAheadMs, type ClockSample } from './clock.ts';
import type { HostEntry } from './entries.ts';
import { LinkError } from './failure.ts';
import { FarConnection, type FarFrame } from './far-connection.ts';
import { FarScreen, type FarScreenUpdate } from './far-screen.ts';
import { FarState } from './far-state.ts';
import { FORWARDED, type Forwarding } from './forwarded.ts';

const ANSWER_MS = 30_000;
const CATCH_UP_MS = 600_000;
const CLOCK_SAMPLES = 3;
/** A daemon takes 32 requests at once from a client, and the link needs some of its own. */
const MAX_FORWARDED = 16;
const MAX_REPLY_CHARS = 16 * 2 ** 20;
const MAX_QUEUED_REQUESTS = 256;
const FILTER = { local: true, brief: true };

const name = z.string().transform((text) => identifier(text, 100));
const FarAbout = z.object({
  version: name,
  build: z.string(),
  hostname: name,
  since: name,
  now_ms: z
    .int()
    .min(0)
    .max(2 ** 47),
});

/** What this machine wants of a host, across connections. */
export interface Wishes {
  /** With the host's own ids and times. */
  marks: SeenMark[];
  /** By channel. */
  follows: Record<number, FollowTarget>;
}

export interface FarListener {
  /** It is called whenever frames have come. `isCurrent`: the updates so far give the host's present state. */
  heard(update: FarUpdate, isCurrent: boolean): Promise<void>;
  screen(channel: number, update: FarScreenUpdate): Promise<void>;
}

/** Speaks the protocol with a host's daemon, for as long as one connection lasts. */
export class FarDaemon {
  readonly connection: FarConnection;
  /** Null while it has sent no state that has caught up. */
  private state: FarState | null = null;
  private about: z.infer<typeof FarAbout> | null = null;
  private update: FarUpdate = {};
  private screens: [channel: number, update: FarScreenUpdate][] = [];
  private problems: string[] | null = null;
  private readonly followed = new Set<number>();
  private readonly marked = new Map<string, SeenMark>();
  private readonly limit = pLimit(MAX_FORWARDED);
  /** The tasks that are under way, so that no frame can start one twice. */
  private readonly tasks = new Set<string>();

  constructor(
    entry: HostEntry,
    command: string[],
    readonly origin: Origin,
    private wishes: Wishes,
    private readonly listener: FarListener,
  ) {
    this.connection = new FarConnection(entry, command, {
      take: (frames) => this.take(frames),
      passOn: () => this.passOn(),
    });
    this.start('greeting', () => this.greet());
  }

  /** Gives it a reason to say something. */
  ping(): void {
    this.connection.send({ op: 'about' });
  }

  async sync(deadlineMs: number): Promise<void> {
    await this.limit(() => this.connection.request({ op: 'sync' }, deadlineMs));
  }

  async forward(request: Request): Promise<unknown> {
    const { reply, deadlineMs } = FORWARDED[request.op] as Forwarding;
    if (this.limit.pendingCount >= MAX_QUEUED_REQUESTS) throw new Error('too many requests at once');
    const result = await this.limit(() => this.connection.request(request, deadlineMs));
    try {
      if (JSON.stringify(result ?? null).length > MAX_REPLY_CHARS)
        throw new Error(`it is over ${MAX_REPLY_CHARS / 2 ** 20} MiB`);
      return cleaned(reply, result, this.origin, true);
    } catch (error) {
      throw new Error(`its answer cannot be used: ${(error as Error).message}`, { cause: error });
    }
  }

  setWishes(wishes: Wishes): void {
    this.wishes = wishes;
    if (!this.state) return;
    this.sendMarks();
    for (const channel of this.followed) {
      if (wishes.follows[channel]) continue;
      this.followed.delete(channel);
      this.connection.send({ op: 'unfollow', channel });
    }
    for (const [key, target] of Object.entries(wishes.follows))
      if (!this.followed.has(Number(key))) this.follow(Number(key), target);
  }

  private follow(channel: number, target: FollowTarget): void {
    this.followed.add(channel);
    this.connection
      .request({ ...target, op: 'follow', host: undefined, channel }, ANSWER_MS)
      .catch((error: Error) => {
        if (this.connection.isOpen)
          void this.listener.screen(channel, { stale: true, failure: error.message });
      });
  }

  /** A mark replaces the host's own for that session, so one for an earlier attention is never sent. */
  private sendMarks(): void {
    for (const mark of this.wishes.marks) {
      const { kind, since, seen } = this.state?.attentionOf(mark.session) ?? {};
      if (seen || kind !== mark.kind || since !== mark.since || sameJson(this.marked.get(mark.session), mark))
        continue;
      this.marked.set(mark.session, mark);
      this.limit(() => this.connection.request({ op: 'seen', ...mark }, ANSWER_MS)).catch(() => {});
    }
  }

  private start(task: string, work: () => Promise<unknown>): void {
    if (this.tasks.has(task)) return;
    this.tasks.add(task);
    work()
      .catch((error: unknown) => this.connection.fail(error))
      .finally(() => this.tasks.delete(task));
  }

  private async greet(): Promise<void> {
    await this.connection.request({ op: 'subscribe', filter: FILTER, state: false }, ANSWER_MS);
    await this.readClock();
    await this.catchUp();
  }

  /** A daemon that is catching up lacks sessions, which would seem to have gone. So its state is taken only after. */
  private async catchUp(): Promise<void> {
    do {
      await this.connection.request({ op: 'sync' }, CATCH_UP_MS);
      await this.connection.request({ op: 'subscribe', filter: FILTER, events: true }, CATCH_UP_MS);
    } while (!this.state);
  }

  /** True if the clock is found to differ from what was known. */
  private async readClock(): Promise<boolean> {
    const samples: ClockSample[] = [];
    while (samples.length < CLOCK_SAMPLES) {
      const startMs = performance.now();
      const result = await this.connection.request({ op: 'about' }, ANSWER_MS);
      const roundTripMs = performance.now() - startMs;
      const { data: about } = FarAbout.safeParse(result);
      if (!about) throw new LinkError('incompatible', 'its daemon is of a version that cannot be linked to');
      this.about = about;
      samples.push({ aheadMs: about.now_ms - (Date.now() - roundTripMs / 2), roundTripMs });
    }
    const knownMs = this.origin.clockAheadMs;
    this.origin.clockAheadMs = clockAheadMs(knownMs, samples);
    return this.origin.clockAheadMs !== knownMs;
  }

  private async take(frames: FarFrame[]): Promise<void> {
    if (!this.about) return;
    const liveEvents: Event[] = [];
    for (const frame of frames) {
      if (frame.type === 'snapshot') this.takeSnapshot(frame);
      else if (frame.type === 'delta') this.state?.apply(frame);
      else if (frame.type === 'heartbeat') this.checkClock(frame.ts);
      else if (frame.type === 'screen') this.takeScreen(frame);
      else if (frame.type === 'event') liveEvents.push(...[this.state?.liveEvent(frame.event) ?? []].flat());
    }
    const { state, about } = this;
    if (!state) return;
    const update = await state.takeUpdate();
    if (update.isWhole && state.isUnreadable && about.build !== BUILD)
      throw new LinkError('incompatible', `it has version ${about.version}: ${state.problems[0]}`);
    const { problems } = state;
    const link: Partial<Host> = {
      hostname: about.hostname,
      version: about.version,
      period: about.since,
      clock_ahead_ms: this.origin.clockAheadMs,
      problems,
    };
    const hasNews = update.isWhole || !sameJson(problems, this.problems);
    this.problems = problems;
    this.update = { ...update, ...(hasNews && { link }), ...(liveEvents.length > 0 && { liveEvents }) };
  }

  private async passOn(): Promise<void> {
    const { update } = this;
    this.update = {};
    await this.listener.heard(update, this.state !== null);
    await Promise.all(
      this.screens.splice(0).map(([channel, screen]) => this.listener.screen(channel, screen)),
    );
    if (update.isWhole) this.setWishes(this.wishes);
  }

  private takeSnapshot({ version, state }: FarFrame): void {
    if (version !== PROTOCOL_VERSION)
      throw new LinkError(
        'incompatible',
        `it speaks protocol ${Number(version)}, and this program ${PROTOCOL_VERSION}`,
      );
    const whole = state as FarFrame;
    this.state = whole.catching_up === false ? new FarState(whole, { ...this.origin }) : null;
    if (!this.state && !this.tasks.has('greeting')) this.start('catching up', () => this.catchUp());
  }

  /** Either clock may be set while the link is up. */
  private checkClock(ts: unknown): void {
    const driftMs = Date.parse(ts as string) - this.origin.clockAheadMs - Date.now();
    if (!this.state || !(Math.abs(driftMs) > 2 * CLOCK_SLACK_MS)) return;
    this.start('clock', async () => (await this.readClock()) && this.connection.send({ op: 'resync' }));
  }

  private takeScreen(frame: FarFrame): void {
    const channel = frame.channel as number;
    if (!this.followed.has(channel)) return;
    const { data } = FarScreen.safeParse(frame);
    this.screens.push([
      channel,
      data ?? { stale: true, failure: 'its host sent a screen that cannot be used' },
    ]);
  }
}
