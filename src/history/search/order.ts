import type { Recency } from '../../actors/sessions/recency.ts';
import { insertBounded } from '../../model/collections.ts';
import { compareText, type FoundSession, isTranscript, type SessionFile } from '../../model/files.ts';

export interface Dated {
  id: string;
  lastMs: number | null;
}

export const newestFirst = (a: Dated, b: Dated): number =>
  (b.lastMs ?? 0) - (a.lastMs ?? 0) || compareText(a.id, b.id);

/** A session that has not been read. Its last record is no later than `lastMs`. */
export interface Unread extends Dated {
  files: SessionFile[];
}

function lastMsOf(files: SessionFile[], recency: Recency): number {
  let lastMs = 0;
  for (const file of files.toSorted((a, b) => b.modifiedMs - a.modifiedMs)) {
    if (file.modifiedMs < lastMs) break;
    const peekedMs = file.kind === 'transcript' ? recency.lastMsOf(file) : Infinity;
    if (isTranscript(file) || file.kind === 'side_requests')
      lastMs = Math.max(lastMs, peekedMs < Infinity ? peekedMs : file.modifiedMs);
  }
  return lastMs;
}

/**
 * Sessions, newest first. A copy or a restore makes old files look new, so their ends are looked at, but no sooner than
 * their files' times make it necessary.
 */
export function* inOrder(sessions: FoundSession[], recency: Recency): Generator<Unread> {
  const writtenMs = (files: SessionFile[]): number =>
    files.reduce((ms, { modifiedMs }) => Math.max(ms, modifiedMs), 0);
  const unseen = sessions.map(({ id, files }) => ({ id, files, lastMs: writtenMs(files) })).sort(newestFirst);
  /** Oldest first. */
  const seen: Unread[] = [];
  for (const session of unseen) {
    while (seen.length > 0 && newestFirst(seen.at(-1) as Unread, session) < 0) yield seen.pop() as Unread;
    const peeked = { ...session, lastMs: lastMsOf(session.files, recency) };
    insertBounded(seen, peeked, (a, b) => newestFirst(b, a), Infinity);
  }
  yield* seen.reverse();
}
