import { entryOf } from '../model/collections.ts';
import { isoTime } from '../model/events.ts';
import { farKey, type FarSession, type FarUpdate, splitKey } from '../model/far.ts';
import type { Event } from '../model/schema/event.ts';
import type { Host } from '../model/schema/host.ts';
import type { Session } from '../model/schema/session.ts';
import type { Terminal } from '../model/schema/terminal.ts';
import type { SeenMark } from '../model/seen.ts';
import { cutoffMs } from '../model/since.ts';
import type { SessionChange, Sessions } from './sessions.ts';

/** One host's copy of a session. */
interface Copy extends Pick<FarSession, 'hasProcess' | 'statusSince'> {
  view: Session;
}

interface HeldHost {
  link: Host;
  copies: Map<string, Copy>;
  panes: Record<string, Terminal>;
  terminals: Record<string, Terminal>;
}

export type HostAddress = Pick<Host, 'ssh' | 'command'>;

const NO_EVENTS = {};

/** An agent without a transcript is known by a process, and another machine's may get the same id. */
const isSameSession = (a: Session, b: Session): boolean =>
  a.provider === b.provider &&
  ((a.transcript !== null && b.transcript !== null) || a.started_at === b.started_at);

/**
 * The sessions of other machines. They stay apart from `Sessions`, so nothing that looks at this machine's disk or
 * processes ever hears of them. Where machines share a home, it shows one copy of each session.
 */
export class FarHosts {
  /** By key. */
  readonly views = new Map<string, Session>();
  /** This machine's sessions whose far copy is shown in their place. */
  readonly hiddenIds = new Set<string>();
  private readonly hosts = new Map<string, HeldHost>();
  private readonly marks = new Map<string, SeenMark>();
  /** By id: the keys in `views`, and the copy that last saw the process. Null is this machine. */
  private readonly shownKeys = new Map<string, string[]>();
  private readonly lastSeenOn = new Map<string, string | null>();
  private readonly dirty = new Set<string>();
  private readonly liveEvents = new Map<string, Event[]>();
  private merged: Pick<HeldHost, 'panes' | 'terminals'> | null = null;

  constructor(
    private readonly local: Pick<Sessions, 'views' | 'oldIds'>,
    /** A local session with its events, also if it is archived. */
    private readonly wholeLocal: (id: string) => Session,
    private readonly options: { since: string; now(): number },
  ) {}

  get hasChanges(): boolean {
    return this.dirty.size > 0;
  }

  get links(): Record<string, Host> {
    return Object.fromEntries([...this.hosts].map(([name, { link }]) => [name, link]));
  }

  /** The same objects for as long as none has changed. */
  get listed(): Pick<HeldHost, 'panes' | 'terminals'> {
    const all = (list: 'panes' | 'terminals') =>
      Object.assign({}, ...[...this.hosts.values()].map((host) => host[list]));
    return (this.merged ??= { panes: all('panes'), terminals: all('terminals') });
  }

  /** A host that is not among these goes, with its sessions. */
  setHosts(addresses: Record<string, HostAddress>): void {
    for (const [name, { link, copies }] of this.hosts) {
      const { ssh, command } = (Object.hasOwn(addresses, name) && addresses[name]) || {};
      if (ssh === link.ssh && command?.join('\0') === link.command?.join('\0')) continue;
      for (const id of copies.keys()) this.dirty.add(id);
      this.hosts.delete(name);
      this.merged = null;
    }
    const unknown = {
      failure: null,
      hostname: null,
      version: null,
      period: null,
      clock_ahead_ms: null,
      problems: [],
    };
    for (const [name, address] of Object.entries(addresses)) {
      const link: Host = { ...address, state: 'connecting', since: isoTime(this.options.now()), ...unknown };
      entryOf(this.hosts, name, () => ({ link, copies: new Map(), panes: {}, terminals: {} }));
    }
  }

  update(name: string, { link, isWhole, sessions = [], panes, terminals, liveEvents = [] }: FarUpdate): void {
    const host = this.hosts.get(name);
    if (!host) return;
    const wasUp = host.link.state === 'up';
    if (link) host.link = { ...host.link, ...link };
    if (wasUp !== (host.link.state === 'up') || isWhole)
      for (const id of host.copies.keys()) this.dirty.add(id);
    const before = host.copies;
    if (isWhole) host.copies = new Map();
    for (const session of sessions) {
      const { id, view } = session;
      this.dirty.add(id);
      if (view) host.copies.set(id, copyOf(session, view, before.get(id)));
      else host.copies.delete(id);
    }
    if (panes) host.panes = panes;
    if (terminals) host.terminals = terminals;
    if (panes || terminals) this.merged = null;
    for (const event of liveEvents) {
      const id = splitKey(event.session ?? '')?.id;
      if (id === undefined) continue;
      this.dirty.add(id);
      entryOf(this.liveEvents, farKey(id, name), () => []).push(event);
    }
  }

  /** Takes a mark by the host's clock. It holds here at once, also while the host cannot be told. */
  markSeen(mark: SeenMark): void {
    const id = splitKey(mark.session)?.id;
    if (id === undefined) return;
    this.marks.set(mark.session, mark);
    this.dirty.add(id);
  }

  /** A client's mark by the host's clock. Null if it is not for that session's present attention. */
  hostMark(mark: SeenMark): SeenMark | null {
    const { kind, since, host_since } = this.views.get(mark.session)?.attention ?? {};
    return kind === mark.kind && since === mark.since && host_since ? { ...mark, since: host_since } : null;
  }

  /** Notices the ended sessions that have left or entered `--since`. */
  tick(): void {
    const cutoff = this.cutoff();
    for (const [name, { copies }] of this.hosts)
      for (const [id, { view }] of copies)
        if (isPast(view, cutoff) === this.views.has(farKey(id, name)) && !this.local.views.has(id))
          this.dirty.add(id);
  }

  /** Takes the changes of this machine's sessions, and gives the changes of all that is shown. */
  join(changes: SessionChange[]): SessionChange[] {
    if (this.hosts.size === 0 && this.dirty.size === 0) return changes;
    const byId = new Map(changes.map((change) => [change.id, change]));
    const joined = [...new Set([...byId.keys(), ...this.dirty])].flatMap((id) =>
      this.derive(id, byId.get(id)),
    );
    this.dirty.clear();
    this.liveEvents.clear();
    return joined;
  }

  private cutoff(): number {
    return cutoffMs(this.options.since, this.options.now());
  }

  private derive(id: string, localChange: SessionChange | undefined): SessionChange[] {
    const shown = this.choose(id);
    const farViews = new Map(shown.flatMap((view) => (view.host ? [[farKey(id, view.host), view]] : [])));
    const keys = new Set([...(this.shownKeys.get(id) ?? []), ...farViews.keys()]);
    if (farViews.size > 0) this.shownKeys.set(id, [...farViews.keys()]);
    else this.shownKeys.delete(id);
    const farChanges = [...keys].map((key): SessionChange => {
      const before = this.views.get(key);
      const after = farViews.get(key);
      if (after) this.views.set(key, after);
      else this.views.delete(key);
      return {
        id: key,
        before,
        after,
        wasOld: false,
        isOld: false,
        liveEvents: (after && this.liveEvents.get(key)) ?? [],
      };
    });
    const isHidden = this.local.views.has(id) && shown.every(({ host }) => host !== null);
    return [...farChanges, ...this.hideOrShow(id, isHidden, localChange)];
  }

  private hideOrShow(id: string, isHidden: boolean, change: SessionChange | undefined): SessionChange[] {
    const wasHidden = this.hiddenIds.has(id);
    this.hiddenIds[isHidden ? 'add' : 'delete'](id);
    if (wasHidden === isHidden) return change && !isHidden ? [change] : [];
    const isOld = this.local.oldIds.has(id);
    const view = this.local.views.has(id) ? this.wholeLocal(id) : undefined;
    const before = change ? change.before : view;
    return [
      {
        id,
        before: isHidden ? before : undefined,
        after: isHidden ? undefined : view,
        wasOld: isOld,
        isOld,
        liveEvents: [],
      },
    ];
  }

  /** One copy of each session that has this id: the one that sees its process or saw it last; else ours; else one that is up. */
  private choose(id: string): Session[] {
    const cutoff = this.cutoff();
    const local = this.local.views.get(id);
    const all = [...this.hosts].flatMap(([name, { link, copies }]) => {
      const copy = copies.get(id);
      return copy && !isPast(copy.view, cutoff)
        ? { ...copy, view: this.viewOf(farKey(id, name), copy.view, link) }
        : [];
    });
    if (all.length === 0) this.lastSeenOn.delete(id);
    if (local)
      all.unshift({
        view: local,
        hasProcess: local.pid_checked && local.status !== 'ended',
        statusSince: null,
      });
    if (all.length === Number(Boolean(local))) return local ? [local] : [];
    const lastSeenOn = this.lastSeenOn.get(id);
    const rank = ({ view, hasProcess }: Copy): number =>
      (hasProcess ? (view.stale ? 8 : 16) : 0) +
      (hasProcess && view.host === null ? 4 : 0) +
      (view.host === lastSeenOn ? 2 : 0) +
      (view.stale ? 0 : 1);
    const [best] = all.sort((a, b) => rank(b) - rank(a));
    if (best?.hasProcess) this.lastSeenOn.set(id, best.view.host);
    return all
      .map(({ view }) => view)
      .filter((view, at, views) => views.findIndex((other) => isSameSession(view, other)) === at);
  }

  private viewOf(key: string, view: Session, link: Host): Session {
    const { attention } = view;
    const mark = this.marks.get(key);
    const isMarked = attention && mark?.kind === attention.kind && mark.since === attention.host_since;
    return {
      ...view,
      attention: isMarked ? { ...attention, seen: true } : attention,
      ...(link.state !== 'up' && { stale: true, stale_since: link.since }),
    };
  }
}

const isPast = ({ status, last_record_at }: Session, cutoff: number): boolean =>
  status === 'ended' && Date.parse(last_record_at ?? '') < cutoff;

/** Events repeat their session, project and type, and each has a copy of its own when it has just been parsed. */
function withSharedTexts<T extends Record<string, unknown>>(record: T, texts: Map<string, string>): T {
  const fields: Record<string, unknown> = record;
  for (const [key, value] of Object.entries(fields))
    if (typeof value === 'string') fields[key] = entryOf(texts, value, () => value);
  return record;
}

/** A time that was shown once stays, also if the host's clock is then set. Else an old wait would pass for a new one. */
function copyOf(
  { hasProcess, statusSince, isWholeRing, events }: FarSession,
  view: Session,
  before: Copy | undefined,
): Copy {
  let ring: Session['recent_events'] = (!isWholeRing && before?.view.recent_events) || NO_EVENTS;
  if (events.length > 0) ring = { ...ring };
  const texts = new Map<string, string>();
  for (const [id, event] of events) {
    if (event) ring[id] = Object.assign(withSharedTexts(event, texts), { id });
    else delete ring[id];
  }
  const earlier = before?.view.attention;
  if (view.attention && earlier && earlier.host_since === view.attention.host_since)
    view.attention.since = earlier.since;
  if (before && before.statusSince === statusSince) view.status_since = before.view.status_since;
  return { hasProcess, statusSince, view: { ...view, recent_events: ring } };
}
