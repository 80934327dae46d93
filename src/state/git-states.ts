import { sameJson } from '../model/patch.ts';
import type { GitWatch, Readings } from '../model/readings.ts';
import type { Git } from '../model/schema/session.ts';

/** What the `worktrees` source is to watch for each live session, and what it last said. An ended session has neither. */
export class GitStates {
  readonly watches = new Map<string, GitWatch>();
  /** What the source has yet to hear of: only calls of busy sessions, which can wait a moment, or more. */
  news: 'calls' | 'urgent' | null = null;
  private readonly states = new Map<string, Git | null>();

  of(id: string): Git | null {
    return this.watches.has(id) ? (this.states.get(id) ?? null) : null;
  }

  watch(id: string, watch: GitWatch | null): void {
    const before = this.watches.get(id) ?? null;
    if (sameJson(before, watch)) return;
    const isCall = watch?.isBusy && before?.isBusy && sameJson(before.folders, watch.folders);
    this.news = isCall ? (this.news ?? 'calls') : 'urgent';
    if (watch) this.watches.set(id, watch);
    else this.watches.delete(id);
  }

  /** Returns the sessions that it changes. */
  publish(readings: NonNullable<Readings['git']>): string[] {
    for (const id of this.states.keys()) if (!Object.hasOwn(readings, id)) this.states.delete(id);
    return Object.entries(readings).flatMap(([id, git]) => {
      if (git === 'pending' || sameJson(git, this.states.get(id) ?? null)) return [];
      this.states.set(id, git);
      return this.watches.has(id) ? id : [];
    });
  }
}
