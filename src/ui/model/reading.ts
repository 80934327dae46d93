import { isUnread } from '../../model/counts.ts';
import { markOf, type SeenMark } from '../../model/seen.ts';
import type { SessionEntry } from './session-index.ts';

/** Tells the daemon what the user reads in this viewer. Whether a session is read is in the state: `attention.seen`. */
export class Reading {
  /** Sessions that have been read here, but keep their rows in place until the selection has moved on. */
  private readonly kept = new Set<string>();

  constructor(private readonly send: (mark: SeenMark) => void = () => {}) {}

  mark({ id, session }: SessionEntry): void {
    if (!session.attention || !isUnread(session)) return;
    this.send(markOf(id, session.attention));
    this.kept.add(id);
  }

  /** Whether it is placed in the table as an unread session is. */
  keepsPlace({ id, session }: SessionEntry): boolean {
    return isUnread(session) || (session.attention !== null && this.kept.has(id));
  }

  releaseAllBut(id: string | undefined): void {
    for (const other of this.kept) if (other !== id) this.kept.delete(other);
  }
}
