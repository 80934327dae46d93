import type { BusLine } from '../../model/schema/bus.ts';
import type { Payload } from '../../model/schema/event.ts';

/** Appends of this size stay whole when several processes write to one log. */
export const MAX_LINE_BYTES = 4096;

/** Where an event happened, and who acted. */
export type Origin = Pick<BusLine, 'session' | 'project' | 'agent' | 'subagent_id' | 'tool'>;
export type BusEvent = Origin & Pick<BusLine, 'type' | 'outcome' | 'duration_ms' | 'payload'>;

/** A session id names a file, so only a plain name will do. `milestones.jsonl` is not a session's log. */
export const isSessionId = (id: unknown): id is string =>
  typeof id === 'string' && /^\w[\w.-]{0,127}$/.test(id) && id.toLowerCase() !== 'milestones';

export const UNKNOWN_SESSION = 'unknown';

const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** The smallest entries that fit, which keeps ids and counts and drops long texts. */
export function fitted(payload: Payload, roomBytes: number): Payload {
  const entries = Object.entries(payload).map((entry) => ({ entry, bytes: sizeOf(entry) }));
  let usedBytes = 0;
  const kept = entries
    .sort((a, b) => a.bytes - b.bytes)
    .filter(({ bytes }) => (usedBytes += bytes) <= roomBytes);
  return { ...Object.fromEntries(kept.map(({ entry }) => entry)), truncated: true };
}

/** An event as the text of one line, of at most MAX_LINE_BYTES with its line end. */
export function formatLine(event: BusEvent, ms: number): string {
  const ts = new Date(ms).toISOString();
  const line: BusLine = {
    ts,
    ...event,
    timestamp: `${ts.slice(0, 19)}Z`,
    tool_calls: event.tool === null ? [] : [event.tool],
    team: null,
    sprint: null,
    tokens_input: 0,
    tokens_cached: 0,
    tokens_output: 0,
    cost: 0,
    cognee_writes: 0,
  };
  if (sizeOf(line) >= MAX_LINE_BYTES) {
    const roomBytes = (): number => MAX_LINE_BYTES - 1 - sizeOf({ ...line, payload: { truncated: true } });
    for (const key of ['project', 'agent', 'subagent_id'] as const) if (roomBytes() < 0) line[key] = null;
    line.payload = fitted(event.payload, roomBytes());
  }
  return `${JSON.stringify(line)}\n`;
}
