import type { Writable } from 'node:stream';
import type { Publish, ScreenUpdate } from '../../terminals/kind.ts';
import { patched, wholePatch } from '../../terminals/screen.ts';
import type { Frame } from '../../protocol/frames.ts';
import type { FollowTarget } from '../../protocol/requests.ts';
import type { LogState, Screen, ScreenPatch } from '../../model/schema/screen.ts';
import type { FarScreenUpdate } from '../../hosts/far-screen.ts';
import type { HostLinks } from '../hosts/host-links.ts';
import type { ActorHealth } from '../../supervisor/spec.ts';
import type { Supervisor } from '../../supervisor/supervisor.ts';
import { followerSpec } from '../tree.ts';

export interface FollowerHost {
  publish: Publish;
}

/** One mirrored terminal, on the main thread: its follower, its viewers, and the last screen, which outlives a crash. */
export class Mirror {
  /** Each viewer, and whether it has had every patch so far. */
  private readonly viewers = new Map<Writable, boolean>();
  private readonly stop: () => void | Promise<void>;
  private log: LogState = { status: 'replaying', progress: 0, seq: null, flaws: [] };
  private screen: Screen | null = null;
  private health = { stale: false, failure: null as string | null };
  private crashed = false;

  constructor(
    readonly name: string,
    readonly target: FollowTarget,
    group: Supervisor,
    hosts: Pick<HostLinks, 'follow'>,
  ) {
    if (target.host !== undefined) {
      this.stop = hosts.follow(target, (update) => this.takeFar(update));
      return;
    }
    const host: FollowerHost = { publish: (update) => this.publish(update) };
    const actor = group.add({
      ...followerSpec(target.renderer),
      name,
      host,
      launch: () => ({ args: target }),
    });
    this.stop = () => group.remove(actor);
  }

  get isWatched(): boolean {
    return this.viewers.size > 0;
  }

  add(viewer: Writable): void {
    this.viewers.set(viewer, false);
    this.catchUp(viewer);
  }

  remove(viewer: Writable): void {
    this.viewers.delete(viewer);
  }

  /** Sends the whole screen to a viewer that has missed something and can take it. */
  catchUp(viewer: Writable): void {
    if (this.viewers.get(viewer) !== false || !hasRoom(viewer)) return;
    this.viewers.set(viewer, true);
    viewer.write(this.frame(this.screen && wholePatch(this.screen)));
  }

  healthChanged({ state, lastError }: ActorHealth): void {
    if (state === 'restarting' || state === 'degraded') this.crashed = true;
    this.health = { stale: state === 'stale', failure: state === 'degraded' ? lastError : null };
    this.broadcast(null);
  }

  async close(): Promise<void> {
    this.viewers.clear();
    await this.stop();
  }

  /** The follower of a far terminal runs on its host. */
  private takeFar({ log, patch = null, stale, failure }: FarScreenUpdate): void {
    this.health = { stale, failure };
    if (log) this.publish({ log, patch });
    else this.broadcast(null);
  }

  private publish({ log, patch }: ScreenUpdate): void {
    // To a restarted follower, a log that has been removed looks like one that was never there.
    this.log = log.status === 'pending' && this.screen ? { ...log, status: 'collected' } : log;
    if (log.status !== 'replaying') this.crashed = false;
    if (patch) this.screen = patched(this.screen, patch);
    this.broadcast(patch);
  }

  private broadcast(patch: ScreenPatch | null): void {
    let frame: string | undefined;
    for (const [viewer, upToDate] of this.viewers) {
      if (upToDate && hasRoom(viewer)) viewer.write((frame ??= this.frame(patch)));
      else this.viewers.set(viewer, false);
    }
  }

  private frame(patch: ScreenPatch | null): string {
    const { stale, failure } = this.health;
    const state = { log: this.log, stale: stale || this.crashed, failure, patch };
    return `${JSON.stringify({ type: 'screen', ...this.target, ...state } satisfies Frame)}\n`;
  }
}

const hasRoom = (viewer: Writable): boolean => viewer.writable && !viewer.writableNeedDrain;
