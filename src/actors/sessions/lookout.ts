import { orUnknown, ProcessTable } from '../../os/processes.ts';
import type { Processes, Seen, SessionFinder } from '../../providers/provider.ts';
import { sameJson } from '../../model/patch.ts';
import type { Client, PaneTitles, PaneWatch, Sighting } from '../../status/evidence.ts';

/** How old a table of the processes may be: while a command may be about to start, and otherwise. */
const TABLE_AGE_MS = { close: 1000, quiet: 10_000 };
/** A command starts soon after its call is recorded, or after a key allows it. Looks are close for this long. */
const CLOSE_FOR_MS = 12_000;
/** Of writes that follow each other within `gapMs`, only so many get a look of their own. */
const BURST = { looks: 5, gapMs: 2000 };
/** A search of the table at every routine look added 0.3% of a core to an idle daemon. */
const SEARCH_EVERY_LOOKS = 3;
/** A file's time comes from a coarser clock than ours. */
const FILE_CLOCK_SLACK_MS = 50;

/**
 * `fresh`: a process may have begun since the last look. `changed`: the product's own files have changed. `unwatched`:
 * they may have, unreported.
 */
export type Urgency = 'fresh' | 'changed' | 'routine' | 'unwatched';

/** Asks each product which of its sessions may be open. Where a look fails, the one before it stands. */
export class Lookout {
  titles: PaneTitles = {};
  /** When the processes were last looked at closely. */
  lookedMs = 0;
  private routineLooks = 0;
  private readonly seen = new Map<Processes, Seen>();
  private readonly due = new Map<Processes, Set<Urgency>>();
  /** Those whose next look is to be fresh, whenever it comes. */
  private readonly owed = new Set<Processes>();
  private readonly failing = new Set<Processes>();
  private readonly lastGoodLookMs = new Map<Processes, number>();
  private readonly bursts = new Map<string, { writes: number; lastMs: number }>();
  private doubts = new Set<string>();
  private closeUntilMs = -Infinity;

  get isDue(): boolean {
    return this.due.size > 0;
  }

  get clients(): Client[] {
    const all = [...this.seen.values()].flatMap(({ clients }) => clients);
    // Each home of a product finds the same terminals.
    return [...new Map(all.map((client) => [`${client.pid} ${client.cwd}`, client])).values()];
  }

  /** Whether a session that was last written at this time would have been seen to have a client. */
  isComplete({ processes }: SessionFinder, writtenMs: number): boolean {
    if (!processes || !this.seen.get(processes)?.isComplete) return false;
    const lookedMs = this.lastGoodLookMs.get(processes) ?? 0;
    return !this.failing.has(processes) || writtenMs < lookedMs - FILE_CLOCK_SLACK_MS;
  }

  /** Takes the sessions whose status the processes could settle. */
  noteDoubts(watches: PaneWatch[]): void {
    if (watches.some(({ key }) => !this.doubts.has(key))) this.closeUntilMs = Date.now() + CLOSE_FOR_MS;
    this.doubts = new Set(watches.map(({ key }) => key));
  }

  /** A session that no client was seen to have may have got one, and must not pass for one that died. */
  noteWrite(session: string, finders: SessionFinder[]): void {
    if (mayBeOpen(this.sightingOf(session)?.sighting)) return;
    const lastMs = Date.now();
    const burst = this.bursts.get(session);
    const writes = burst && lastMs - burst.lastMs < BURST.gapMs ? burst.writes + 1 : 1;
    this.bursts.set(session, { writes, lastMs });
    if (writes <= BURST.looks) this.want(finders, 'fresh');
    else for (const { processes } of finders) if (processes) this.owed.add(processes);
  }

  sightingOf(id: string): { provider: string; sighting: Sighting } | undefined {
    const all = [...this.seen].flatMap(([{ provider }, { sessions }]) => {
      const sighting = sessions.get(id);
      return sighting ? { provider: sighting.provider ?? provider, sighting } : [];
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
    const startMs = Date.now();
    for (const [id, { lastMs }] of this.bursts) if (startMs - lastMs >= BURST.gapMs) this.bursts.delete(id);
    for (const [processes, urgencies] of due)
      if (urgencies.has('routine') && this.owed.delete(processes)) urgencies.add('fresh');
    const maxAgeMs = this.tableAgeMs(due);
    const isRoutine = due.some(([, urgencies]) => urgencies.has('routine'));
    const isSearchDue = isRoutine && ++this.routineLooks % SEARCH_EVERY_LOOKS === 0;
    let shared: Promise<ProcessTable> | undefined;
    const changed = { ids: [] as string[], isAll: false };
    let isWhole = due.length >= this.seen.size && maxAgeMs < TABLE_AGE_MS.quiet;
    for (const [processes, urgencies] of due) {
      const before = this.seen.get(processes);
      const table = async () => (await (shared ??= ProcessTable.look(maxAgeMs))).only(processes.isOwn);
      const isFresh = urgencies.has('fresh');
      const hasChanged = isFresh || urgencies.has('changed') || urgencies.has('unwatched');
      const look = { table, titles: this.titles, isFresh, hasChanged, isSearch: isFresh || isSearchDue };
      const seen = await orUnknown(processes.look(look));
      if (!seen) {
        isWhole = false;
        changed.isAll ||= isFresh || !this.failing.has(processes);
        this.failing.add(processes);
        continue;
      }
      const hadFailed = this.failing.delete(processes);
      this.seen.set(processes, seen);
      this.lastGoodLookMs.set(processes, startMs);
      changed.isAll ||= hadFailed || seen.isComplete !== (before?.isComplete ?? false);
      if (hasHadInput(before, seen)) this.closeUntilMs = Date.now() + CLOSE_FOR_MS;
      for (const id of new Set([...(before?.sessions.keys() ?? []), ...seen.sessions.keys()]))
        if (!sameJson(before?.sessions.get(id), seen.sessions.get(id))) changed.ids.push(id);
    }
    if (isWhole) this.lookedMs = startMs - maxAgeMs;
    return changed;
  }

  private tableAgeMs(due: [Processes, Set<Urgency>][]): number {
    // What appears in a product's folder of registry entries or locks may be a new process's.
    const isFresh = due.some(
      ([{ folder }, urgencies]) => urgencies.has('fresh') || (folder && urgencies.has('changed')),
    );
    if (isFresh) return 0;
    return TABLE_AGE_MS[this.doubts.size > 0 && Date.now() < this.closeUntilMs ? 'close' : 'quiet'];
  }
}

const hasHadInput = (before: Seen | undefined, { clients }: Seen): boolean =>
  clients.some(({ pid, typedMs }) => typedMs !== before?.clients.find((each) => each.pid === pid)?.typedMs);

/** Whether a session has, or may be paired with, a process that runs here. */
export const mayBeOpen = (sighting: Sighting | null | undefined): boolean =>
  Boolean(sighting) && (sighting?.process?.state ?? 'alive') === 'alive';
