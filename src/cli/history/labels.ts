import { readLabel } from '../../actors/detail/label.ts';
import type { PastSession } from '../../history/history.ts';

/** The labels of those sessions that have no title, by id. */
export async function labelsOf(sessions: PastSession[]): Promise<Map<string, string | null>> {
  const labels = new Map<string, string | null>();
  for (const { id, title, transcripts } of sessions)
    if (title === null) labels.set(id, await readLabel(transcripts));
  return labels;
}
