import type { Turn } from '../state/session/turn.ts';

/**
 * A client in another container or on another machine is in no process table here, but it writes to a shared home.
 * So a session that goes on after it was found to have no process has one that cannot be seen.
 */
export class UnseenClients {
  /** By session: since when it has had no process, and whether it had one before. */
  private readonly looks = new Map<string, { missedMs: number; wasSeen: boolean }>();

  constructor(private readonly watchedSinceMs: number) {}

  note(session: string, hasProcess: boolean, nowMs: number): void {
    const { missedMs = Infinity, wasSeen = false } = this.looks.get(session) ?? {};
    this.looks.set(session, {
      missedMs: hasProcess ? Infinity : Math.min(missedMs, nowMs),
      wasSeen: wasSeen || hasProcess,
    });
  }

  forget(session: string): void {
    this.looks.delete(session);
  }

  has(session: string, turn: Pick<Turn, 'phase' | 'progressMs' | 'answeredMs'>, writtenMs: number): boolean {
    const { missedMs = Infinity, wasSeen = true } = this.looks.get(session) ?? {};
    // Each write is followed by a look. A client that is here may finish a turn before that, but hardly dies in one.
    const sinceMs = turn.phase === 'open' && !wasSeen ? Math.min(missedMs, this.watchedSinceMs) : missedMs;
    // A title or a summary may be added by the client of another session, so only the turn's records count.
    return Math.min(Math.max(turn.progressMs, turn.answeredMs ?? -Infinity), writtenMs) > sinceMs;
  }
}
