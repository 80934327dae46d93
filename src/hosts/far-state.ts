import { setImmediate as nextTurn } from 'node:timers/promises';
import { identifier } from '../formats/text.ts';
import { RING_EVENTS } from '../model/events.ts';
import { farKey, type FarSession, type FarUpdate } from '../model/far.ts';
import { Event } from '../model/schema/event.ts';
import { Session } from '../model/schema/session.ts';
import { Terminal } from '../model/schema/terminal.ts';
import { cleaned, type Origin } from './clean.ts';
import { LinkError } from './failure.ts';

const MAX_FAR_SESSIONS = 5000;
const MAX_FAR_TERMINALS = 1000;
const MAX_FAR_STATE_CHARS = 64 * 2 ** 20;
const MAX_SESSION_CHARS = 4 * 2 ** 20;
const MAX_EVENT_CHARS = 2 ** 16;
/** New events come before the removal of old ones. */
const MAX_RING_EVENTS = 2 * RING_EVENTS;
const MAX_ID_CHARS = 400;
const MAX_PROBLEMS = 5;
/** The other hosts of this thread get a turn this often. */
const SLICE_MS = 10;
const MINUTE_MS = 60_000;

type Dictionary = Record<string, unknown>;

const isDictionary = (value: unknown): value is Dictionary =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const entriesOf = (value: unknown): [string, unknown][] => (isDictionary(value) ? Object.entries(value) : []);
const isPlainId = (id: string): boolean => identifier(id, MAX_ID_CHARS) === id;
const misfit = (): LinkError => new LinkError('invalid', 'it sent a change that does not fit its state');

/** Sets a value, or with `undefined` removes it. It follows only own keys, so it cannot reach a prototype. */
function patch(root: unknown, [key, ...rest]: string[], value: unknown): void {
  if (!isDictionary(root) || key === undefined || key === '__proto__') throw misfit();
  if (rest.length > 0) patch(Object.hasOwn(root, key) ? root[key] : null, rest, value);
  else if (value === undefined) delete root[key];
  else root[key] = value;
}

/** One session as its host has it. Its events are most of it, so they are passed on and not kept. */
interface Held {
  raw: Dictionary;
  chars: number;
  eventChars: Map<string, number>;
}

/** The events of a session that have changed since the last update. */
interface Due {
  isWholeRing: boolean;
  events: Map<string, unknown>;
}

/** A host's sessions and terminals as it sends them, and what of them we can use. A new snapshot takes a new one. */
export class FarState {
  private readonly sessions = new Map<string, Held>();
  private readonly due = new Map<string, Due>();
  private readonly listed: { panes: Dictionary; terminals: Dictionary } = { panes: {}, terminals: {} };
  private readonly dueLists = new Set(['panes', 'terminals'] as const);
  /** Why each session that is left out is so. */
  private readonly faults = new Map<string, string>();
  private chars = 0;
  private isWhole = true;

  constructor(
    state: Dictionary,
    private readonly origin: Origin,
  ) {
    if (!isDictionary(state.sessions)) throw new LinkError('invalid', 'it sent a snapshot without sessions');
    for (const [id, raw] of Object.entries(state.sessions)) this.setSession(id, raw);
    for (const list of this.dueLists) if (isDictionary(state[list])) this.listed[list] = state[list];
  }

  get problems(): string[] {
    return [...this.faults]
      .slice(0, MAX_PROBLEMS)
      .map(([id, fault]) => `session ${identifier(id, 60)} is left out: ${fault}`);
  }

  /** It has sessions, and none can be read. */
  get isUnreadable(): boolean {
    return this.faults.size > 0 && this.faults.size === this.sessions.size;
  }

  /** A session's attention, unchecked. */
  attentionOf(id: string): Dictionary | null {
    const attention = this.sessions.get(id)?.raw.attention;
    return isDictionary(attention) ? attention : null;
  }

  apply({ op, path, value: given }: Dictionary): void {
    if (typeof path !== 'string' || (op !== 'add' && op !== 'replace' && op !== 'remove')) throw misfit();
    const value = op === 'remove' ? undefined : given;
    const [, part, ...keys] = path
      .split('/', 32)
      .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    if (part === 'panes' || part === 'terminals') {
      patch(this.listed, [part, ...keys], value);
      this.dueLists.add(part);
    }
    if (part !== 'sessions') return;
    const [id, key, eventId, deeper] = keys;
    if (id === undefined) throw misfit();
    if (key === undefined) return this.setSession(id, value);
    const held = this.sessions.get(id);
    if (!held) throw misfit();
    const due = this.due.get(id) ?? { isWholeRing: false, events: new Map() };
    this.due.set(id, due);
    if (key !== 'recent_events') patch(held.raw, keys.slice(1), value);
    else if (eventId === undefined) this.setRing(id, value);
    else if (deeper === undefined) due.events.set(eventId, value);
    else throw misfit();
  }

  /** An event that has just happened. Null if it is no session's, or is invalid. */
  liveEvent(raw: unknown): Event | null {
    return isDictionary(raw) && this.sessions.has(raw.session as string)
      ? this.event(raw, JSON.stringify(raw).length)
      : null;
  }

  /** What has changed since the last call. */
  async takeUpdate(): Promise<FarUpdate> {
    const sessions: FarSession[] = [];
    let sliceEndMs = performance.now() + SLICE_MS;
    for (const [id, due] of this.due) {
      const session = this.update(id, due);
      if (isPlainId(id)) sessions.push(session);
      if (this.chars > MAX_FAR_STATE_CHARS)
        throw new LinkError('invalid', `its state is over ${MAX_FAR_STATE_CHARS / 2 ** 20} MiB`);
      if (performance.now() < sliceEndMs) continue;
      await nextTurn();
      sliceEndMs = performance.now() + SLICE_MS;
    }
    const update: FarUpdate = {
      ...(this.isWhole && { isWhole: true }),
      ...(sessions.length > 0 && { sessions }),
    };
    for (const list of this.dueLists) update[list] = this.terminals(this.listed[list]);
    this.due.clear();
    this.dueLists.clear();
    this.isWhole = false;
    return update;
  }

  private setSession(id: string, value: unknown): void {
    const { recent_events, ...raw } = isDictionary(value) ? value : ({} as Dictionary);
    const before = this.sessions.get(id);
    this.setRing(id, recent_events);
    this.chars -= before?.chars ?? 0;
    this.faults.delete(id);
    if (value === undefined) this.sessions.delete(id);
    else this.sessions.set(id, { raw, chars: 0, eventChars: new Map() });
    if (this.sessions.size > MAX_FAR_SESSIONS)
      throw new LinkError('invalid', `it has over ${MAX_FAR_SESSIONS} sessions: use a shorter --since`);
  }

  private setRing(id: string, ring: unknown): void {
    const eventChars = this.sessions.get(id)?.eventChars;
    for (const chars of eventChars?.values() ?? []) this.chars -= chars;
    eventChars?.clear();
    this.due.set(id, { isWholeRing: true, events: new Map(entriesOf(ring).slice(-MAX_RING_EVENTS)) });
  }

  private update(id: string, { isWholeRing, events }: Due): FarSession {
    const held = this.sessions.get(id);
    const gone = { id, view: null, hasProcess: false, statusSince: null, isWholeRing, events: [] };
    if (!held) return gone;
    const chars = JSON.stringify(held.raw).length + id.length;
    this.chars += chars - held.chars;
    held.chars = chars;
    try {
      if (!isPlainId(id)) throw new Error('its id is not plain');
      if (chars > MAX_SESSION_CHARS) throw new Error(`it is over ${MAX_SESSION_CHARS / 2 ** 20} MiB`);
      const view = cleaned(Session, { ...held.raw, recent_events: {} }, this.origin);
      this.faults.delete(id);
      // A host's own hosts are not ours, and one of them may be this machine.
      if (view.host !== null) return gone;
      const { attention, status_since } = held.raw as Session;
      return {
        id,
        view: this.asFar(view, attention?.since),
        hasProcess: view.pid_checked && view.status !== 'ended',
        statusSince: status_since,
        isWholeRing,
        events: [...events].flatMap(([key, raw]) =>
          this.ringChange(held, farKey(id, this.origin.host), key, raw),
        ),
      };
    } catch (error) {
      this.faults.set(id, (error as Error).message);
      return gone;
    }
  }

  private ringChange({ eventChars }: Held, session: string, id: string, raw: unknown): FarSession['events'] {
    this.chars -= eventChars.get(id) ?? 0;
    const wasHeld = eventChars.delete(id);
    const chars = JSON.stringify(raw)?.length ?? 0;
    const event =
      raw !== undefined && eventChars.size < MAX_RING_EVENTS && isPlainId(id) && this.event(raw, chars);
    if (!event) return wasHeld ? [[id, null]] : [];
    eventChars.set(id, chars);
    this.chars += chars;
    return [[id, { ...event, id, session }]];
  }

  private event(raw: unknown, chars: number): Event | null {
    try {
      return chars > MAX_EVENT_CHARS ? null : cleaned(Event, raw, this.origin);
    } catch {
      return null;
    }
  }

  /** Takes out what would be read as this machine's: a pid that we could look up, and an account in our `quota`. */
  private asFar({ account: _account, attach, ...view }: Session, hostSince: string | undefined): Session {
    const { host, clockAheadMs } = this.origin;
    const aheadMs = Math.round(clockAheadMs / MINUTE_MS) * MINUTE_MS;
    const spend = Object.entries(view.spend_by_minute).flatMap(([minute, usd]) => {
      const ms = Date.parse(`${minute}Z`) - aheadMs;
      return Number.isNaN(ms) ? [] : [[new Date(ms).toISOString().slice(0, 16), usd]];
    });
    return {
      ...view,
      ...(attach && { attach }),
      host,
      stale: false,
      stale_since: null,
      pid_checked: false,
      pane: view.pane && { ...view.pane, host },
      attention: view.attention && { ...view.attention, host_since: hostSince },
      spend_by_minute: Object.fromEntries(spend),
      cost_by_window: {},
    };
  }

  private terminals(listed: unknown): Record<string, Terminal> {
    const { host } = this.origin;
    if ((JSON.stringify(listed)?.length ?? 0) > MAX_SESSION_CHARS)
      throw new LinkError('invalid', 'it lists too many terminals');
    const own = entriesOf(listed).filter(
      ([key, raw]) => isPlainId(key) && Terminal.safeParse(raw).success && !(raw as Terminal).host,
    );
    return Object.fromEntries(
      own
        .slice(-MAX_FAR_TERMINALS)
        .map(([key, raw]) => [farKey(key, host), { ...cleaned(Terminal, raw, this.origin), host }]),
    );
  }
}
