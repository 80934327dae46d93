import { type Json, object, string, time } from '../../formats/json.ts';
import { pathText } from '../../formats/text.ts';
import type { CheckpointFact } from '../../model/facts.ts';
import type { FileRole } from '../../model/files.ts';

const MAX_FILES = 500;
const COPY_NAME = /^\w{1,64}@v\d{1,9}$/;

/** A snapshot has every file that was edited before a prompt. A delta adds one, just before its first edit. */
export function checkpointFacts(record: Json, offset: number, { session }: FileRole): CheckpointFact[] {
  const { trackedFileBackups, timestamp } = object(record.snapshot);
  const ms = time(timestamp ?? object(record.backup).backupTime);
  const added = string(record.trackingPath);
  const backups = added ? [[added, record.backup] as const] : Object.entries(object(trackedFileBackups));
  const copies = backups.slice(0, MAX_FILES).flatMap(([key, backup]): CheckpointFact['copies'] => {
    const path = pathText(key);
    const name = object(backup).backupFileName;
    if (path && name === null) return [[path, null]];
    return path && COPY_NAME.test(string(name) ?? '')
      ? [[path, `../../file-history/${session}/${name}`]]
      : [];
  });
  return ms === null || copies.length === 0 ? [] : [{ kind: 'checkpoint', offset, ms, copies }];
}
