import { FUTURE_SLACK_MS } from './collections.ts';
import type { RequestFact } from './facts.ts';
import { compareText } from './files.ts';
import type { PriceList } from '../prices/price-list.ts';
import type { Event, EventRing } from './schema/event.ts';
import { Tally } from './usage/tally.ts';

export const RING_EVENTS = 200;

/** One record can tell of several events: the request comes first, then its call, then what follows from it. */
const rank = ({ type }: Event): number => (type === 'token_usage' ? 0 : type === 'tool_call' ? 1 : 2);

/** Oldest first, and the same whatever order the events were read in. */
export const compareEvents = (a: Event, b: Event): number =>
  compareText(a.ts, b.ts) || a.offset - b.offset || rank(a) - rank(b) || compareText(a.id, b.id);

export const eventsOf = (ring: EventRing): Event[] => Object.values(ring).sort(compareEvents);

/** Oldest first. Events from the future were made before the clock was set back, so they go before all others. */
export function inOrderOfHappening(events: Event[], nowMs = Date.now()): Event[] {
  const horizon = new Date(nowMs + FUTURE_SLACK_MS).toISOString();
  const present = events.sort(compareEvents).findLastIndex(({ ts }) => ts <= horizon) + 1;
  return present === events.length ? events : [...events.slice(present), ...events.slice(0, present)];
}

export function ringOf(events: Event[], nowMs?: number): EventRing {
  const ring: EventRing = {};
  for (const event of inOrderOfHappening(events, nowMs).slice(-RING_EVENTS)) ring[event.id] = event;
  return ring;
}

export const isoTime = (ms: number): string => new Date(ms).toISOString();

export const isoOrNull = (ms: number | null | undefined): string | null =>
  typeof ms === 'number' && Number.isFinite(ms) ? isoTime(ms) : null;

export type EventParts = Pick<Event, 'id' | 'type'> & Partial<Event>;

export function makeEvent(ms: number, parts: EventParts & Pick<Event, 'source'>): Event {
  return {
    ts: isoTime(ms),
    session: null,
    project: null,
    agent: null,
    subagent_id: null,
    tool: null,
    outcome: null,
    payload: {},
    offset: 0,
    ...parts,
  };
}

export function usageEvent(request: RequestFact, prices: PriceList): EventParts {
  const tally = new Tally();
  tally.add(request, prices);
  const { tokens_in, tokens_out, cache_read, cache_write_5m, cache_write_1h, cost_usd } = tally.usage();
  const counts = { tokens_in, tokens_out, cache_read, cache_write: cache_write_5m + cache_write_1h };
  const payload = { model: request.model, ...counts, cost_estimate_usd: cost_usd };
  return {
    id: `token_usage:${request.eventKey ?? request.id}`,
    type: 'token_usage',
    tokens_in,
    tokens_out,
    payload,
  };
}
