import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Contents, SessionFinder } from '../../providers/provider.ts';
import { entryOf } from '../../model/collections.ts';
import { compareText, type FoundSession, isTranscript } from '../../model/files.ts';
import { GUESS_LIVE_MS, restsUntilMs } from '../../status/rules.ts';
import { cutoffMs } from '../../model/since.ts';
import type { Config } from '../config.ts';
import { type Lookout, mayBeOpen } from './lookout.ts';
import { Recency } from './recency.ts';

const SCAN_SLICE_MS = 8;

/** The places in which a session has been seen, each with the finder that knows it. */
export type Places = Map<string, SessionFinder>;

/** What one session has in all its places. */
export class OnDisk implements Contents {
  files: Contents['files'] = [];
  folders: string[] = [];
  readonly places: Places = new Map();
  modifiedMs = -Infinity;
  /** That of the root in which it was last written. */
  account: string | undefined;
  private transcriptMs = -Infinity;

  add(finder: SessionFinder, place: string, { files, folders }: Contents): void {
    this.files = this.files.concat(files);
    this.folders = this.folders.concat(folders);
    if (files.length > 0) this.places.set(place, finder);
    for (const file of files) this.modifiedMs = Math.max(this.modifiedMs, file.modifiedMs);
    for (const { modifiedMs } of files.filter(isTranscript)) {
      if (modifiedMs > this.transcriptMs) this.account = finder.account;
      this.transcriptMs = Math.max(this.transcriptMs, modifiedMs);
    }
  }
}

/** Asks the finders what is on disk, for one session or for all, and decides which sessions are to be held. */
export class Discovery {
  private readonly recency = new Recency();
  /** Old sessions that are read all the same, because a held one may hold unmarked copies of their requests. */
  private forkOrigins = new Set<string>();

  constructor(
    private readonly finders: SessionFinder[],
    private readonly lookout: Lookout,
    private readonly scope: Pick<Config, 'since' | 'onlySession'>,
  ) {}

  private get cutoffMs(): number {
    // Every other session is out of the period, and so is read only as the origin of a fork.
    if (this.scope.onlySession) return Date.now();
    return Math.min(cutoffMs(this.scope.since, Date.now()), Date.now() - GUESS_LIVE_MS);
  }

  look(id: string, known: Places): OnDisk {
    const onDisk = new OnDisk();
    const places = new Map(known);
    for (const finder of this.finders) {
      const isFound = [...known.values()].includes(finder);
      for (const place of finder.processes?.placesOf(id, isFound) ?? []) places.set(place, finder);
    }
    for (const [place, finder] of places) onDisk.add(finder, place, finder.contentsAt(place));
    return onDisk;
  }

  /** Every session on disk. It pauses often, so that a live session is not kept waiting. */
  async scan(): Promise<{ all: Map<string, OnDisk>; costMs: number }> {
    const all = new Map<string, OnDisk>();
    let costMs = 0;
    let sliceStartMs = performance.now();
    this.recency.peeks.sweep();
    for (const finder of this.finders) {
      for (const listed of finder.list()) {
        entryOf(all, listed.session, () => new OnDisk()).add(finder, listed.place, listed);
        if (performance.now() - sliceStartMs < SCAN_SLICE_MS) continue;
        costMs += performance.now() - sliceStartMs;
        await nextTurn();
        sliceStartMs = performance.now();
      }
    }
    const files = [...all.values()].flatMap((onDisk) => onDisk.files);
    const forks = [...all].flatMap(([id, onDisk]) =>
      this.isCurrent(id, onDisk) ? this.possibleForks(onDisk) : [],
    );
    const origins = this.recency.originsAmong(files, forks);
    this.forkOrigins = new Set(origins.map((file) => file.session));
    return { all, costMs: costMs + performance.now() - sliceStartMs };
  }

  possibleForks({ files }: OnDisk): Contents['files'] {
    return this.recency.begunBefore(files, this.cutoffMs);
  }

  /** The session as the aggregator should hold it, or null if it is not to be held. */
  describe(id: string, onDisk: OnDisk, hot: boolean, isOld = false): FoundSession | null {
    if (!this.forkOrigins.has(id) && !this.isCurrent(id, onDisk)) return null;
    const files = onDisk.files.sort((a, b) => compareText(a.path, b.path));
    const { sighting = null, provider: sighter = null } = this.lookout.sightingOf(id) ?? {};
    const listsProcesses = [...onDisk.places.values()].some((finder) =>
      this.lookout.isComplete(finder, onDisk.modifiedMs),
    );
    const provider = files.find((file) => file.provider)?.provider ?? sighter;
    const account = onDisk.account ? { account: onDisk.account } : {};
    return {
      id,
      provider,
      ...account,
      files,
      sighting,
      listsProcesses,
      mayRunUnseen: [...onDisk.places.values()].some(
        ({ processes }) => processes && !processes.seesElsewhere,
      ),
      hot: hot || mayBeOpen(sighting),
      isOld,
    };
  }

  private isCurrent(id: string, { files }: OnDisk): boolean {
    if (this.scope.onlySession) return id === this.scope.onlySession;
    const { sighting } = this.lookout.sightingOf(id) ?? {};
    if (mayBeOpen(sighting) || restsUntilMs(sighting ?? {}) > Date.now()) return true;
    return this.recency.hasRecordSince(files, this.cutoffMs);
  }
}
