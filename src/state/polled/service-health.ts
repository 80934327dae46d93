import { isoTime } from '../../model/events.ts';
import type { Event } from '../../model/schema/event.ts';
import type { McpServer, ServiceStatus } from '../../model/schema/polled.ts';
import type { Probe } from '../../model/readings.ts';

export type ServiceHealth = Pick<McpServer, 'status' | 'since' | 'detail'>;

export const UNKNOWN: ServiceHealth = { status: 'unknown', since: null, detail: null };

/** A service's health after a probe. Without one, it stays as it was. */
export function healthAfter(
  { status, since, detail }: ServiceHealth,
  probe: Probe | null,
  ms: number,
): ServiceHealth {
  if (!probe) return { status, since, detail };
  return { status: probe.status, since: probe.status === status ? since : isoTime(ms), detail: probe.detail };
}

/** Only a confirmed failure is an error. */
export const outcomeOf = (status: ServiceStatus): Event['outcome'] =>
  status === 'up' ? 'completed' : status === 'down' ? 'errored' : null;
