import { BadRecord, type Json, time } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import type { EventFact } from '../../model/facts.ts';
import type { FileRole } from '../../model/files.ts';
import type { Payload } from '../../model/schema/event.ts';
import { event } from '../facts.ts';

/** One record of a transcript, with its place. */
export interface Line {
  record: Json;
  file: FileRole;
  offset: number;
  ms: number;
}

/** The time of a record that cannot do without one. */
export function timeOf(record: Json): number {
  const ms = time(record.timestamp);
  if (ms === null) throw new BadRecord('no readable timestamp');
  return ms;
}

export function eventFact({ record, file, offset, ms }: Line, type: string, payload: Payload): EventFact {
  const key = identifier(record.uuid) ?? `${file.session}:${file.agent ?? ''}:${offset}`;
  return event({ offset, ms }, type, key, payload);
}
