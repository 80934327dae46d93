import { unwatchFile, watchFile } from 'node:fs';
import { MessageChannel } from 'node:worker_threads';
import { type Remote, transfer } from 'comlink';
import { maskCommand } from '../../formats/secrets.ts';
import { plainText } from '../../formats/text.ts';
import { entryFor, type HostEntry, hostsIn, MAX_HOSTS, NOT_A_DESTINATION } from '../../hosts/entries.ts';
import type { FarScreenUpdate } from '../../hosts/far-screen.ts';
import { FORWARDED, type Forwarding } from '../../hosts/forwarded.ts';
import { splitKey } from '../../model/far.ts';
import { sameJson } from '../../model/patch.ts';
import type { SeenMark } from '../../model/seen.ts';
import type { FollowTarget, Request } from '../../protocol/requests.ts';
import type { HostAddress } from '../../state/far-hosts.ts';
import type { Actor } from '../../supervisor/actor.ts';
import type { ActorHealth } from '../../supervisor/spec.ts';
import type { Supervisor } from '../../supervisor/supervisor.ts';
import { ConfigFile } from '../../tail/config-file.ts';
import type { Aggregator } from '../aggregator/aggregator.ts';
import type { Config } from '../config.ts';
import { HOST_PREFIX, hostSpec } from '../tree.ts';
import type { HostApi, HostArgs, ScreenTaker } from '../workers/host.ts';

const CHECK_FILE_MS = 2000;
/** A link bounds each of its waits. This is for one that hangs. */
const CALL_MS = 15_000;
/** A status bar comes back every few seconds, and must find the link still up. */
const LINGER_MS = 60_000;

export interface HostSurroundings {
  config: Config;
  group: Supervisor;
  marks(): SeenMark[];
  aggregator<T>(invoke: (aggregator: Remote<Aggregator>) => Promise<T>): Promise<T>;
}

/** A destination that clients have asked for, and that config.json does not name. */
interface Guest {
  entry: HostEntry;
  askers: Set<unknown>;
  leaving?: NodeJS.Timeout;
}

const addressOf = ({ ssh, command }: HostEntry): HostAddress => ({
  ssh,
  // A secret may be the word after its flag, so the words are masked together.
  command: command && maskCommand(command.join('\t')).split('\t').map(plainText),
});

/** The main thread's part of the links: which hosts there are, an actor for each, and what clients ask of them. */
export class HostLinks {
  private readonly links = new Map<string, { entry: HostEntry; actor: Actor }>();
  private readonly guests = new Map<string, Guest>();
  private readonly follows = new Map<number, { target: FollowTarget; take(update: FarScreenUpdate): void }>();
  private lastChannel = 0;
  private isAwake = false;
  private wantedUntilMs = 0;

  constructor(private readonly around: HostSurroundings) {}

  get addresses(): Record<string, HostAddress> {
    return Object.fromEntries([...this.links].map(([name, { entry }]) => [name, addressOf(entry)]));
  }

  readonly has = (name: string): boolean => this.links.has(name);

  /** Links to every host. `isPolled`: the client will come back without staying connected. */
  wake(isPolled = false): void {
    const { configFile, pollScale, hosts, onlySession } = this.around.config;
    if (isPolled) this.wantedUntilMs = performance.now() + LINGER_MS * pollScale;
    if (this.isAwake || hosts === false || onlySession) return;
    this.isAwake = true;
    watchFile(configFile, { interval: Math.ceil(CHECK_FILE_MS * pollScale), persistent: false }, this.reload);
    this.reload();
  }

  /** Drops every link. Two daemons that name each other would otherwise be each other's clients for ever. */
  rest(): void {
    if (!this.isAwake || performance.now() < this.wantedUntilMs) return;
    this.stop();
    this.reload();
  }

  stop(): void {
    this.isAwake = false;
    unwatchFile(this.around.config.configFile, this.reload);
  }

  /** Links to a destination for as long as `asker` stays, and tries it again now if it is down. Gives its name. */
  async add(wanted: string, asker: unknown): Promise<{ name: string }> {
    if (!this.isAwake) throw new Error('this daemon links to no host');
    this.reload();
    const entry = entryFor(
      wanted,
      [...this.links.values()].map((link) => link.entry),
    );
    if (!entry)
      throw new Error(`${JSON.stringify(plainText(wanted))} is no host of config.json: ${NOT_A_DESTINATION}`);
    const { name } = entry;
    const isNew = !this.has(name);
    if (isNew && this.links.size >= MAX_HOSTS) throw new Error(`only ${MAX_HOSTS} hosts are linked to`);
    if (isNew) this.guests.set(name, { entry, askers: new Set() });
    clearTimeout(this.guests.get(name)?.leaving);
    this.guests.get(name)?.askers.add(asker);
    if (isNew) this.reload();
    else await this.tell(name, (api) => api.retry());
    return { name };
  }

  left(asker: unknown): void {
    for (const [name, guest] of this.guests) {
      if (!guest.askers.delete(asker) || guest.askers.size > 0) continue;
      const leave = (): void => void (this.guests.delete(name), this.reload());
      guest.leaving = setTimeout(leave, LINGER_MS * this.around.config.pollScale).unref();
    }
  }

  async sync(): Promise<void> {
    this.reload();
    await Promise.all([...this.links.keys()].map((name) => this.tell(name, (api) => api.sync())));
  }

  forward(name: string, request: Request): Promise<unknown> {
    const { deadlineMs } = FORWARDED[request.op] as Forwarding;
    return this.call(name, deadlineMs + CALL_MS, (api) => api.forward(request));
  }

  /** Passes on a far terminal's screens until what it returns is called. */
  follow(target: FollowTarget, take: (update: FarScreenUpdate) => void): () => void {
    const name = target.host ?? '';
    if (!this.has(name)) throw unknownHost(name);
    const channel = ++this.lastChannel;
    this.follows.set(channel, { target, take });
    this.sendWishes(name);
    return () => {
      this.follows.delete(channel);
      this.sendWishes(name);
    };
  }

  marksChanged(marks: SeenMark[]): void {
    for (const name of new Set(marks.map(({ session }) => splitKey(session)?.host ?? '')))
      this.sendWishes(name);
  }

  healthChanged({ name: actorName, state, lastError }: ActorHealth): void {
    const name = actorName.slice(HOST_PREFIX.length);
    if (state === 'running') return this.sendWishes(name);
    if (state !== 'restarting' && state !== 'degraded') return;
    for (const { target, take } of this.follows.values())
      if (target.host === name) take({ stale: true, failure: null });
    this.notify((aggregator) => aggregator.detachHost(name, lastError));
  }

  private readonly reload = (): void => {
    const wanted = new Map(this.wantedEntries().map((entry) => [entry.name, entry]));
    const gone = [...this.links].filter(([name, { entry }]) => !sameJson(entry, wanted.get(name)));
    for (const [name, { actor }] of gone) {
      this.links.delete(name);
      void this.around.group.remove(actor);
    }
    const added = [...wanted.values()].filter(({ name }) => !this.has(name));
    if (gone.length + added.length === 0) return;
    const addresses = Object.fromEntries([...wanted].map(([name, entry]) => [name, addressOf(entry)]));
    this.notify((aggregator) => aggregator.setHosts(addresses));
    for (const entry of added) this.links.set(entry.name, { entry, actor: this.start(entry) });
  };

  private wantedEntries(): HostEntry[] {
    if (!this.isAwake) return [];
    const { configFile, hosts } = this.around.config;
    const entries = hostsIn(new ConfigFile(configFile));
    for (const wanted of hosts || []) entries.push(...[entryFor(wanted, entries) ?? []].flat());
    // Of two with one name, the later counts.
    return [...[...this.guests.values()].map(({ entry }) => entry), ...entries];
  }

  private start(entry: HostEntry): Actor {
    const { name } = entry;
    const { since, pollScale } = this.around.config;
    const host: ScreenTaker = { screen: (channel, update) => this.follows.get(channel)?.take(update) };
    const launch = async () => {
      const { port1, port2: port } = new MessageChannel();
      const known = await this.around.aggregator(async (aggregator) => {
        await aggregator.setHosts(this.addresses);
        return aggregator.attachHost(name, transfer(port1, [port1 as never]));
      });
      return { args: { entry, known, since, pollScale, port } satisfies HostArgs, ports: [port] };
    };
    return this.around.group.add({ ...hostSpec(name), host, launch: () => Promise.resolve().then(launch) });
  }

  private sendWishes(name: string): void {
    const { actor } = this.links.get(name) ?? {};
    // One that is not running is told when it is.
    if (!actor || actor.health.uptimeMs === null) return;
    const marks = this.around.marks().flatMap((mark) => {
      const parts = splitKey(mark.session);
      return parts?.host === name ? { ...mark, session: parts.id } : [];
    });
    const follows = [...this.follows].flatMap(([channel, { target }]) =>
      target.host === name ? [[channel, target]] : [],
    );
    void this.tell(name, (api) => api.setWishes({ marks, follows: Object.fromEntries(follows) }));
  }

  private async call<T>(
    name: string,
    deadlineMs: number,
    invoke: (api: Remote<HostApi>) => Promise<T>,
  ): Promise<T> {
    const { actor } = this.links.get(name) ?? {};
    if (!actor) throw unknownHost(name);
    if (actor.health.state === 'starting') await actor.start();
    return actor.call(deadlineMs, invoke);
  }

  /** A call that may be lost, as one host's trouble is nobody else's. */
  private async tell(name: string, invoke: (api: Remote<HostApi>) => Promise<void>): Promise<void> {
    await this.call(name, CALL_MS, invoke).catch(() => {});
  }

  private notify(invoke: (aggregator: Remote<Aggregator>) => Promise<void>): void {
    this.around.aggregator(invoke).catch(() => {});
  }
}

const unknownHost = (name: string): Error => new Error(`no host is named ${JSON.stringify(plainText(name))}`);
