import { dirname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Location, SessionFinder } from '../../providers/provider.ts';
import type { FoundSession } from '../../model/files.ts';
import { sameJson } from '../../model/patch.ts';
import { MISSED, within } from '../../supervisor/deadline.ts';
import { chokidarBackend } from '../../tail/chokidar-backend.ts';
import type { FolderLister } from '../../tail/folder-lister.ts';
import { FolderWatch } from '../../tail/folder-watch.ts';
import { MissedChanges } from '../../tail/missed-changes.ts';
import { type Backend, bareBackend } from '../../tail/watch-backend.ts';
import { modelFileOf } from '../config.ts';
import { readModels } from '../model-file.ts';
import type { SourceContext } from '../source.ts';
import { checkedOf } from './checked.ts';
import { Discovery, type Places } from './discovery.ts';
import type { PaneTitles } from '../../status/evidence.ts';
import { Lookout, mayBeOpen } from './lookout.ts';
import { StatusLines } from './status-lines.ts';

/** Files are checked every time, and processes every second time. */
const CHECK_EVERY_MS = 1000;
/** While nothing changes, the watches are renewed once in so many checks, as for a new day's folder. */
const RENEW_EVERY_CHECKS = 20;
/** A full scan waits this many times as long as it took, within these bounds. */
const SCAN_REST_FACTOR = 5000;
const MAX_SCAN_REST_MS = 120_000;
/** Besides the live sessions, this many of the newest are watched; twice as many between two scans. */
const RECENT_SESSIONS = 32;
/** All but this many of the newest are old. */
const NEWEST_SESSIONS = 10;
const RECENT_FOLDERS = 16;
const SESSIONS_A_MESSAGE = 100;
/** A database that is slow to answer holds up the other products' sessions for no longer than this. */
const REFRESH_MS = 500;

interface Held {
  found: FoundSession;
  places: Places;
  folders: string[];
}

/** Keeps the aggregator told of which sessions there are: by watches for the active, by a slow scan for the rest. */
export class SessionTracker {
  readonly lookout = new Lookout();
  private readonly discovery: Discovery;
  private readonly statusLines: StatusLines;
  private statusLinesDue = true;
  private modelsDue = true;
  private watchesDue = true;
  private readonly held = new Map<string, Held>();
  private readonly due = new Map<string, Places>();
  private hot = new Set<string>();
  private old = new Set<string>();
  /** The files of watched sessions. */
  private followed = new Map<string, Held>();
  private recentFolders: string[] = [];
  private readonly watch = new FolderWatch((folder, handlers) => this.backendFor(folder)(folder, handlers), {
    changed: (path, entries) => {
      const held = entries ? undefined : this.followed.get(path);
      if (held) this.followedChanged(path, held);
      else this.changed(path, entries);
    },
    ready: (folder) => this.catchUpOn(folder),
  });
  private readonly missed = new MissedChanges((path, entries) => this.changed(path, entries));
  private checks = 0;
  private sending: Promise<void> = Promise.resolve();
  private nextRound: Promise<void> | undefined;
  private scanning: Promise<void> = Promise.resolve();
  private nextScanMs = Infinity;
  private scannedMs = 0;
  private modelProblems: string[] = [];
  private models: unknown;

  constructor(
    private readonly context: SourceContext,
    private readonly finders: SessionFinder[],
    private readonly lister: FolderLister,
  ) {
    this.discovery = new Discovery(finders, this.lookout, context.config);
    this.statusLines = new StatusLines(context.config, lister);
    context.actor.every(CHECK_EVERY_MS * context.config.pollScale, () => this.check());
    for (const finder of finders) finder.listen?.((changed) => this.finderChanged(finder, changed));
  }

  /** Always watched: the finders' own folders, and those that hold models.json and the status lines' figures. */
  private get rootFolders(): string[] {
    return [
      ...this.statusLines.folders.flatMap((folder) => [dirname(folder), folder]),
      ...this.finders.flatMap(({ folders }) => folders),
    ];
  }

  /** Live sessions first, however much history there is. */
  findLive(): Promise<void> {
    this.lookout.want(this.finders, 'fresh');
    return this.send();
  }

  /** Also drops what an earlier life of this actor had found, and has gone since. */
  async findAll(): Promise<void> {
    await this.scan();
    await this.context.aggregator.keepOnly([...this.held.keys()]);
  }

  /** A routine scan needs no fresh look at the processes, unless a session without a client has been written to. */
  scan(isRoutine = false): Promise<void> {
    this.nextScanMs = Infinity;
    return (this.scanning = this.scanning.then(() => this.scanAll(isRoutine)));
  }

  private async scanAll(isRoutine: boolean): Promise<void> {
    this.lister.problems.clear();
    const refreshed = Promise.all(this.finders.map((finder) => finder.refresh?.()));
    if ((await within(REFRESH_MS, () => refreshed)) === MISSED) await this.scanListed(isRoutine);
    await refreshed;
    await this.scanListed(isRoutine);
  }

  private async scanListed(isRoutine: boolean): Promise<void> {
    const { discovery } = this;
    this.modelsDue = this.statusLinesDue = true;
    const sinceMs = this.scannedMs;
    this.scannedMs = Date.now();
    const { all, costMs } = await discovery.scan();
    for (const [id, { modifiedMs, places }] of isRoutine ? all : [])
      if (modifiedMs >= sinceMs && modifiedMs <= Date.now()) this.lookout.noteWrite(id, [...places.values()]);
    this.lookout.want(this.finders, isRoutine ? 'unwatched' : 'fresh');
    await this.send();
    const byAge = [...all].sort(([, a], [, b]) => b.modifiedMs - a.modifiedMs || 0);
    this.recentFolders = [...new Set(byAge.flatMap(([, { folders }]) => folders[0] ?? []))].slice(
      0,
      RECENT_FOLDERS,
    );
    this.hot = new Set(byAge.slice(0, RECENT_SESSIONS).map(([id]) => id));
    this.old = new Set(byAge.slice(NEWEST_SESSIONS).map(([id]) => id));
    // What the scan saw may be old by now, so it only says which sessions need a look.
    for (const [id, onDisk] of byAge) {
      const found = discovery.describe(id, onDisk, this.hot.has(id), this.old.has(id)) ?? undefined;
      if (sameJson(found, this.held.get(id)?.found)) continue;
      for (const [place, finder] of onDisk.places) this.markDue(id).set(place, finder);
    }
    for (const id of this.held.keys()) if (!all.has(id)) this.markDue(id);
    await this.send();
    this.nextScanMs =
      performance.now() +
      Math.min(MAX_SCAN_REST_MS, costMs * SCAN_REST_FACTOR) * this.context.config.pollScale;
  }

  private async check(): Promise<void> {
    this.missed.check();
    if (++this.checks % 2 === 1) return;
    // With a scan too: in a small home, one can be due at every check.
    this.lookout.want(this.finders, 'routine');
    if (performance.now() >= this.nextScanMs) return void this.scan(true);
    if (this.watch.failure) {
      this.statusLinesDue = true;
      this.lookout.want(this.finders, 'unwatched');
      for (const [id, { found }] of this.held) if (found.hot) this.markDue(id);
    }
    await this.send(!this.watch.failure && this.checks % RENEW_EVERY_CHECKS !== 0);
  }

  private changed(path: string, isEntryChange: boolean): void {
    const session = this.markOwnerDue(path);
    const registries = this.withProcessesIn(dirname(path));
    if (session) {
      this.old.delete(session);
      if (this.hot.size < 2 * RECENT_SESSIONS) this.hot.add(session);
    } else if (path === modelFileOf(this.context.config.roots)) this.modelsDue = true;
    else if (this.statusLines.folders.some((folder) => path.startsWith(folder))) this.statusLinesDue = true;
    else if (registries.length > 0) this.lookout.want(registries, 'changed');
    else if (isEntryChange && this.holdsSessions(path)) this.watchNewFolder(path);
    else if (!isEntryChange || !this.rootFolders.includes(path)) return;
    void this.send();
  }

  private finderChanged(finder: SessionFinder, changed: Location[]): void {
    for (const { session, place } of changed) {
      this.markDue(session).set(place, finder);
      this.lookout.noteWrite(session, [finder]);
    }
    this.lookout.want([finder], 'changed');
    void this.send();
  }

  /** It is listed at once, since of many folders that come together, some are never watched. */
  private watchNewFolder(folder: string): void {
    this.recentFolders = [...new Set([folder, ...this.recentFolders])].slice(0, RECENT_FOLDERS);
    this.catchUpOn(folder);
  }

  /** Finds what appeared in a folder before its watch began. */
  private catchUpOn(folder: string): void {
    const registries = this.withProcessesIn(folder);
    if (registries.length > 0) this.lookout.want(registries, 'changed');
    else if (this.statusLines.folders.includes(folder)) this.statusLinesDue = true;
    else if (this.holdsSessions(folder)) {
      for (const path of this.lister.list(folder).map(({ name }) => `${folder}/${name}`)) {
        if (!this.markOwnerDue(path) && this.holdsSessions(path)) this.watchNewFolder(path);
      }
    } else if (!this.markOwnerDue(folder) && this.held.size === 0) this.nextScanMs = 0;
    void this.send();
  }

  private withProcessesIn(folder: string): SessionFinder[] {
    return this.finders.filter(({ processes }) => processes?.folder === folder);
  }

  private holdsSessions(folder: string): boolean {
    return this.finders.some((finder) => finder.holdsSessions(folder));
  }

  /** Returns the session that the path belongs to, if there is one. */
  private markOwnerDue(path: string): string | null {
    for (const finder of this.finders) {
      const location = finder.locate(path);
      if (!location) continue;
      this.markDue(location.session).set(location.place, finder);
      this.lookout.noteWrite(location.session, [finder]);
      return location.session;
    }
    return null;
  }

  async noteTitles(titles: PaneTitles): Promise<void> {
    if (sameJson(titles, this.lookout.titles)) return;
    this.lookout.titles = titles;
    this.lookout.want(this.finders, 'routine');
    await this.send();
  }

  /** Has a session looked at in the next round, and returns its places. */
  private markDue(id: string): Places {
    const places = this.due.get(id) ?? this.held.get(id)?.places ?? new Map();
    this.due.set(id, places);
    return places;
  }

  private async lookAtProcesses(): Promise<void> {
    const { ids, isAll } = await this.lookout.look();
    for (const id of [...ids, ...(isAll ? this.held.keys() : [])]) this.markDue(id);
    this.context.sender.publish('clients', { all: this.lookout.clients, lookedMs: this.lookout.lookedMs });
  }

  /** What was written is its reader's business, but a session without a client may have been resumed. */
  private followedChanged(path: string, { found, places }: Held): void {
    this.missed.noteWrite(path);
    if (mayBeOpen(found.sighting)) return;
    this.lookout.noteWrite(found.id, [...places.values()]);
    if (this.lookout.isDue) void this.send();
  }

  private async readModels(): Promise<void> {
    this.modelsDue = false;
    const { models, problems } = await readModels(this.context.config.roots);
    this.modelProblems = problems;
    if (!sameJson(models, this.models)) void this.context.aggregator.models(models);
    this.models = models;
  }

  /** A folder that holds sessions' logs may see thousands of writes a second. */
  private backendFor(folder: string): Backend {
    const isBusy = this.holdsSessions(folder) || this.statusLines.folders.includes(folder);
    return this.rootFolders.includes(folder) && !isBusy ? chokidarBackend : bareBackend;
  }

  /** Resolves once what is due now has been sent. What falls due meanwhile waits, or a busy home would allow no end. */
  private send(isRoutine = false): Promise<void> {
    this.watchesDue ||= !isRoutine;
    return (this.nextRound ??= this.sending = this.sending.then(() => this.sendRound()));
  }

  private async sendRound(): Promise<void> {
    await nextTurn();
    this.nextRound = undefined;
    if (this.modelsDue) await this.readModels();
    // What was written while the processes were looked at may be a newer process's.
    for (let looks = 0; looks < 2 && this.lookout.isDue; looks++) await this.lookAtProcesses();
    if (this.statusLinesDue) this.context.sender.publish('statusLines', this.statusLines.read());
    this.statusLinesDue = false;
    const ids = [...this.due.keys()];
    const renews = this.watchesDue || ids.length > 0;
    this.watchesDue = false;
    while (ids.length > 0) await this.sendSome(ids.splice(0, SESSIONS_A_MESSAGE));
    if (renews) this.renewWatches();
    const ofFinders = this.finders.flatMap(({ problems = [], processes }) => [
      ...problems,
      ...(processes?.problems ?? []),
    ]);
    const ofFolders = [this.watch.failure ?? [], ...this.lister.problems.values()].flat();
    const unusable = this.finders.flatMap(({ problems = [] }) => problems);
    this.context.sender.publish('unlisted', unusable.length + this.lister.problems.size);
    this.context.sender.report([
      ...this.modelProblems,
      ...this.statusLines.problems,
      ...ofFinders,
      ...ofFolders,
    ]);
  }

  private renewWatches(): void {
    const hot = [...this.held.values()].filter(({ found }) => found.hot);
    this.followed = new Map(hot.flatMap((held) => held.found.files.map(({ path }) => [path, held] as const)));
    const watched = hot.flatMap(({ folders }) => folders);
    this.watch.set([...this.rootFolders, ...this.recentFolders, ...watched]);
    const registries = this.finders.flatMap(({ processes }) => processes?.folder ?? []);
    this.missed.set([
      ...registries.map((path) => ({ path, isFolder: true, isUrgent: true })),
      ...this.finders
        .flatMap(({ processes }) => processes?.files ?? [])
        .map((path) => ({ path, isUrgent: true })),
      ...[...this.rootFolders, ...this.recentFolders].map((path) => ({ path, isFolder: true })),
      ...hot.flatMap(checkedOf),
    ]);
  }

  private async sendSome(ids: string[]): Promise<void> {
    const changed: FoundSession[] = [];
    const gone: string[] = [];
    for (const id of ids) {
      const places = this.markDue(id);
      this.due.delete(id);
      const onDisk = this.discovery.look(id, places);
      const found = this.discovery.describe(id, onDisk, this.hot.has(id), this.old.has(id));
      if (found && !sameJson(found, this.held.get(id)?.found)) changed.push(found);
      // Only a scan finds the session that a new fork stems from.
      if (found && !this.held.has(id) && this.discovery.possibleForks(onDisk).length > 0) this.nextScanMs = 0;
      if (found) this.held.set(id, { found, places: onDisk.places, folders: onDisk.folders });
      else if (this.held.delete(id)) gone.push(id);
    }
    if (changed.length + gone.length > 0) await this.context.aggregator.found(changed, gone);
  }
}
