import { isoTime } from '../events.ts';
import type { Event } from '../schema/event.ts';
import type { McpServer, ServiceStatus } from '../schema/polled.ts';
import type { Probe } from './readings.ts';

export type Standing = Pick<McpServer, 'status' | 'since' | 'detail'>;

export const UNKNOWN: Standing = { status: 'unknown', since: null, detail: null };

/** Where a service stands after a probe, or still stands without one. */
export function standingAfter(
  { status, since, detail }: Standing,
  probe: Probe | null,
  ms: number,
): Standing {
  if (!probe) return { status, since, detail };
  return { status: probe.status, since: probe.status === status ? since : isoTime(ms), detail: probe.detail };
}

/** Only a confirmed failure is an error. */
export const outcomeOf = (status: ServiceStatus): Event['outcome'] =>
  status === 'up' ? 'completed' : status === 'down' ? 'errored' : null;
