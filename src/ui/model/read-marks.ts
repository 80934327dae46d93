import type { SessionEntry } from './session-index.ts';

/** Names a finished turn, a death or a failed run. Null for a session that has none to be read. */
function occasionOf({ session: { attention, status } }: SessionEntry): string | null {
  const readable = attention && (attention.kind === 'done' || status === 'ended');
  return readable ? `${attention.kind} ${attention.since}` : null;
}

/** The finished turns and deaths that the user has looked at in this viewer. */
export class ReadMarks {
  private readonly read = new Map<string, string>();
  /** Sessions that have been read, but keep their rows in place until the selection has moved on. */
  private readonly kept = new Set<string>();

  mark(entry: SessionEntry): void {
    const occasion = occasionOf(entry);
    if (occasion === null || !this.isUnread(entry)) return;
    this.read.set(entry.id, occasion);
    this.kept.add(entry.id);
  }

  isUnread(entry: SessionEntry): boolean {
    const occasion = occasionOf(entry);
    return occasion !== null && this.read.get(entry.id) !== occasion;
  }

  /** Whether it is placed in the table as an unread session is. */
  keepsPlace(entry: SessionEntry): boolean {
    return this.isUnread(entry) || this.kept.has(entry.id);
  }

  releaseAllBut(id: string | undefined): void {
    for (const other of this.kept) if (other !== id) this.kept.delete(other);
  }
}
