import jsonPatch from 'fast-json-patch';
import type { HarnessState } from '../../model/schema/harness.ts';
import type { Session } from '../../model/schema/session.ts';

export interface SessionEntry {
  id: string;
  session: Session;
}

const isPast = ({ status, attention }: Session): boolean => status === 'ended' && attention === null;

/**
 * Keeps the sessions that are over apart from the rest, so that a frame need not go through them. Without this, a live
 * call beside 1,000 ended sessions took 1.36 times the CPU, and the budget is 1.3.
 */
export class SessionIndex {
  private current = new Map<string, SessionEntry>();
  private past: SessionEntry[] = [];
  /** The ids of the patched sessions. Without a set, all are read again. */
  private patched: Set<string> | null = null;

  markPatched(paths: string[] | null): void {
    if (!paths) this.patched = null;
    let prefix: string | undefined;
    for (const path of paths ?? []) {
      // A session's patches come together, and there can be thousands a second.
      if (prefix && path.startsWith(prefix)) continue;
      const [, part, id] = path.split('/', 3);
      if (part !== 'sessions') continue;
      if (id === undefined) this.patched = null;
      else this.patched?.add(jsonPatch.unescapePathComponent(id));
      prefix = `/sessions/${id}/`;
    }
  }

  /** `current` are live or have died. `past` is the same array for as long as none of its sessions changes. */
  split({ sessions }: HarnessState): { current: SessionEntry[]; past: SessionEntry[] } {
    const staysCurrent = (id: string): boolean => {
      const session = sessions[id];
      return session !== undefined && session === this.current.get(id)?.session && !isPast(session);
    };
    if (!this.patched || ![...this.patched].every(staysCurrent)) {
      const all = Object.entries(sessions).map(([id, session]) => ({ id, session }));
      this.current = new Map(all.filter(({ session }) => !isPast(session)).map((entry) => [entry.id, entry]));
      this.past = all.filter(({ session }) => isPast(session));
    }
    this.patched = new Set();
    return { current: [...this.current.values()], past: this.past };
  }
}
