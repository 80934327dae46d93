import { orUnknown, ProcessTable } from '../../os/processes.ts';
import type { Processes, Seen, SessionFinder } from '../../providers/provider.ts';
import { sameJson } from '../../model/patch.ts';
import type { Client, PaneTitles, Sighting } from '../../status/evidence.ts';

/** How old a table of the processes may be: while a session's status hangs on it, and otherwise. */
const TABLE_AGE_MS = { inDoubt: 1000, quiet: 10_000 };

/** `fresh`: a process may have begun since the last look. `changed`: only the product's own files have changed. */
export type Urgency = 'fresh' | 'changed' | 'routine';

/** Asks each product which of its sessions may be open. Where a look fails, the one before it stands. */
export class Lookout {
  /** Whether the processes could settle some session's status. */
  isInDoubt = false;
  titles: PaneTitles = {};
  /** When the processes were last looked at closely. */
  lookedMs = 0;
  private readonly seen = new Map<Processes, Seen>();
  private readonly due = new Map<Processes, Set<Urgency>>();

  get isDue(): boolean {
    return this.due.size > 0;
  }

  get clients(): Client[] {
    const all = [...this.seen.values()].flatMap(({ clients }) => clients);
    // Each home of a product finds the same terminals.
    return [...new Map(all.map((client) => [`${client.pid} ${client.cwd}`, client])).values()];
  }

  isComplete({ processes }: SessionFinder): boolean {
    return Boolean(processes && this.seen.get(processes)?.isComplete);
  }

  sightingOf(id: string): { provider: string; sighting: Sighting } | undefined {
    const all = [...this.seen].flatMap(([{ provider }, { sessions }]) => {
      const sighting = sessions.get(id);
      return sighting ? { provider, sighting } : [];
    });
    return all.find(({ sighting }) => mayBeOpen(sighting)) ?? all[0];
  }

  want(finders: SessionFinder[], urgency: Urgency): void {
    for (const processes of finders.flatMap((finder) => finder.processes ?? []))
      this.due.set(processes, (this.due.get(processes) ?? new Set<Urgency>()).add(urgency));
  }

  /** Returns the sessions whose sighting has changed, and whether that holds for all of some product's. */
  async look(): Promise<{ ids: string[]; isAll: boolean }> {
    const due = [...this.due];
    this.due.clear();
    const isFresh = due.some(([, urgencies]) => urgencies.has('fresh'));
    const maxAgeMs = isFresh ? 0 : TABLE_AGE_MS[this.isInDoubt ? 'inDoubt' : 'quiet'];
    let shared: Promise<ProcessTable> | undefined;
    const changed = { ids: [] as string[], isAll: false };
    let isWhole = due.length >= this.seen.size && maxAgeMs < TABLE_AGE_MS.quiet;
    for (const [processes, urgencies] of due) {
      const before = this.seen.get(processes);
      const table = async () => (await (shared ??= ProcessTable.look(maxAgeMs))).only(processes.isOwn);
      const look = { table, titles: this.titles, isFresh: urgencies.has('fresh'), hasChanged: false };
      look.hasChanged = look.isFresh || urgencies.has('changed');
      const seen = await orUnknown(processes.look(look));
      isWhole &&= seen !== null;
      if (!seen) continue;
      this.seen.set(processes, seen);
      changed.isAll ||= seen.isComplete !== (before?.isComplete ?? false);
      for (const id of new Set([...(before?.sessions.keys() ?? []), ...seen.sessions.keys()]))
        if (!sameJson(before?.sessions.get(id), seen.sessions.get(id))) changed.ids.push(id);
    }
    if (isWhole) this.lookedMs = Date.now() - maxAgeMs;
    return changed;
  }
}

/** Whether a session has, or may be paired with, a process that runs here. */
export const mayBeOpen = (sighting: Sighting | null | undefined): boolean =>
  Boolean(sighting) && (sighting?.process?.state ?? 'alive') === 'alive';
