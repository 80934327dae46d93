import type { CallInput } from '../model/schema/detail.ts';
import type { DetailIndex, RecordRef } from '../state/session/detail-index.ts';

export type IndexedCall = DetailIndex['calls'][number];

/**
 * Reads one session's long texts when someone asks for them. They are returned as they are: the caller masks and
 * bounds them. A `BadRecord` or a failure to read costs only that part, which then gives the cause.
 */
export interface DetailReader {
  input(call: IndexedCall, record: RecordRef): CallInput | Promise<CallInput>;
  reply(record: RecordRef): string | Promise<string>;
  /** The end of what a running call has printed, in whole lines. Absent if the product keeps that nowhere. */
  callOutput?(call: IndexedCall): string | Promise<string>;
  backgroundOutput?(id: string): string | Promise<string>;
}
