import { type Size, sizeOf } from '../size.ts';
import { amount, BadRecord, object, parseObject } from '../../formats/json.ts';

/** A line of `events.jsonl`. Input events may hold passwords: like unknown types, they keep only their `seq`. */
type LogEvent = { seq: number } & (
  { type: 'output'; data: string } | { type: 'resize'; size: Size } | { type: 'exit' | 'other' }
);

export function parseEvent(line: string): LogEvent {
  const json = parseObject(line);
  const seq = amount(json.seq);
  if (seq === null || typeof json.type !== 'string') throw new BadRecord('not an event');
  const payload = object(json.payload);
  if (json.type === 'output') {
    if (typeof payload.data !== 'string') throw new BadRecord('output without data');
    return { seq, type: 'output', data: payload.data };
  }
  if (json.type === 'resize') {
    const size = sizeOf(payload.cols, payload.rows);
    if (!size) throw new BadRecord('a resize to no possible size');
    return { seq, type: 'resize', size };
  }
  return { seq, type: json.type === 'exit' ? 'exit' : 'other' };
}

export type LogEntry = LogEvent | { type: 'bad'; cause: string };

export type ReadResult =
  /** The next entries, if any. `position` and `end` are in any one unit; they are equal once all is read. */
  | { status: 'read'; entries: LogEntry[]; position: number; end: number }
  /** The log was replaced or truncated. The next read starts from the first event. */
  | { status: 'replaced' }
  /** There is no log: `pending` if there never was one. */
  | { status: 'pending' | 'collected' }
  | { status: 'unreadable'; cause: string };

/** Where a follower gets a terminal's events. A stream from the host could stand in for the file tail. */
export interface SessionEventSource {
  /** The terminal's size at its first event, if known. */
  firstSize(): Size | null;
  /** Gives a bounded amount at a time, so the reader sets the pace. */
  read(): ReadResult;
  /** Calls `wake` whenever there may be more to read, until the signal is aborted. */
  watch(wake: () => void, signal: AbortSignal): void;
}
