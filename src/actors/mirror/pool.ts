import type { Writable } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';
import { checkRenderer, findPackage } from '../../terminals/renderers/readiness.ts';
import { DEFAULT_RENDERER } from '../../terminals/renderers/renderer.ts';
import type { FollowTarget } from '../../protocol/requests.ts';
import type { ActorHealth } from '../../supervisor/spec.ts';
import type { Supervisor } from '../../supervisor/supervisor.ts';
import { resolveHome } from '../../terminals/agent-tty/index.ts';
import type { HostLinks } from '../hosts/host-links.ts';
import { Mirror } from './mirror.ts';

const MAX_FOLLOWERS = 32;
/** A follower that nobody watches is kept this long, so that going back to it costs no replay. */
const LINGER_MS = 5000;
const MAX_LINGERING = 3;
/** A viewer that asks again within SCROLLING_MS is scrolling through a list, so its requests are debounced. */
const SCROLLING_MS = 500;
const DEBOUNCE_MS = 150;

interface Viewer {
  mirror: Mirror | null;
  requestedAtMs: number;
  /** Aborted by the viewer's next request. */
  request: AbortController;
}

/** One mirror for each terminal and renderer, shared by every viewer of it. */
export class MirrorPool {
  private readonly mirrors = new Map<string, Mirror>();
  /** Mirrors that nobody watches, oldest first, each with the timer that closes it. */
  private readonly lingering = new Map<Mirror, NodeJS.Timeout>();
  private readonly viewers = new Map<Writable, Viewer>();

  constructor(
    private readonly group: Supervisor,
    private readonly hosts: HostLinks,
    private readonly pollScale: number,
  ) {}

  /** Sends a terminal's screen frames to a stream, in place of any other's. */
  async follow(stream: Writable, request: FollowTarget): Promise<void> {
    const viewer = this.unfollow(stream);
    const { signal } = viewer.request;
    const scrolling = performance.now() - viewer.requestedAtMs < SCROLLING_MS;
    viewer.requestedAtMs = performance.now();
    const { host, kind = 'agent-tty', home, terminal, server_pid, renderer } = request;
    const target = {
      host,
      kind,
      home: host === undefined ? resolveHome(home) : home,
      terminal,
      server_pid,
      renderer,
    };
    const key = JSON.stringify(target);
    if (!this.mirrors.has(key)) {
      if (scrolling) await pause(DEBOUNCE_MS, null, { signal }).catch(() => {});
      const readiness =
        signal.aborted || host !== undefined ? null : await checkRenderer(renderer, findPackage);
      if (readiness?.ready === false) throw new Error(`${readiness.cause}. ${readiness.remedy}`);
    }
    if (signal.aborted || stream.destroyed) return;
    viewer.mirror = this.mirrors.get(key) ?? this.open(key, target);
    this.stopLingering(viewer.mirror);
    viewer.mirror.add(stream);
  }

  unfollow(stream: Writable): Viewer {
    const viewer = this.viewers.get(stream) ?? this.addViewer(stream);
    const { mirror } = viewer;
    viewer.request.abort();
    viewer.request = new AbortController();
    viewer.mirror = null;
    mirror?.remove(stream);
    if (!mirror || mirror.isWatched) return viewer;
    // A pane has no history to replay, and must not be captured while nobody looks.
    if (mirror.target.kind === 'tmux') this.drop(mirror);
    else {
      if (this.lingering.size >= MAX_LINGERING) this.evict();
      const timer = setTimeout(() => this.drop(mirror), LINGER_MS * this.pollScale);
      this.lingering.set(mirror, timer.unref());
    }
    return viewer;
  }

  healthChanged(health: ActorHealth): void {
    for (const mirror of this.mirrors.values())
      if (mirror.name === health.name && mirror.target.host === undefined) mirror.healthChanged(health);
  }

  /** Stops all followers in parallel. Their supervisor would stop them one by one. */
  async close(): Promise<void> {
    for (const viewer of this.viewers.values()) viewer.request.abort();
    await Promise.all([...this.mirrors.values()].map((mirror) => mirror.close()));
  }

  private addViewer(stream: Writable): Viewer {
    const viewer: Viewer = { mirror: null, requestedAtMs: -Infinity, request: new AbortController() };
    this.viewers.set(stream, viewer);
    stream.on('drain', () => viewer.mirror?.catchUp(stream));
    stream.on('close', () => {
      this.unfollow(stream);
      this.viewers.delete(stream);
    });
    return viewer;
  }

  private open(key: string, target: FollowTarget): Mirror {
    if (this.mirrors.size >= MAX_FOLLOWERS) this.evict();
    if (this.mirrors.size >= MAX_FOLLOWERS) {
      throw new Error(
        `${MAX_FOLLOWERS} terminals are already followed, which is the limit; close another view`,
      );
    }
    const base = `follower:${target.terminal}${target.renderer === DEFAULT_RENDERER ? '' : `:${target.renderer}`}`;
    let name = base;
    for (let copy = 2; this.group.actor(name); copy++) name = `${base}:${copy}`;
    const mirror = new Mirror(name, target, this.group, this.hosts);
    this.mirrors.set(key, mirror);
    return mirror;
  }

  private evict(): void {
    const [oldest] = this.lingering.keys();
    if (oldest) this.drop(oldest);
  }

  private drop(mirror: Mirror): void {
    this.stopLingering(mirror);
    for (const [key, other] of this.mirrors) if (other === mirror) this.mirrors.delete(key);
    void mirror.close();
  }

  private stopLingering(mirror: Mirror): void {
    clearTimeout(this.lingering.get(mirror));
    this.lingering.delete(mirror);
  }
}
