import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { plainText } from '../../formats/text.ts';
import type { FolderLister } from '../../tail/folder-lister.ts';
import { FolderWatch } from '../../tail/folder-watch.ts';
import { bareBackend } from '../../tail/watch-backend.ts';
import type { Contents, Location, SessionFinder } from '../provider.ts';
import { Clients } from './clients.ts';
import { realPathOf } from '../../sqlite/stamp.ts';
import { isDatabaseName, type OpenCodePaths, pathOf, refOf } from './layout.ts';
import { SessionList } from './session-list.ts';

/** Writes come in bursts. The first look waits for one commit, and the rest share a look after each gap. */
const LOOK_AFTER_MS = 2;
const QUERY_GAP_MS = 25;
const OLD_FILES =
  'holds only the JSON files of OpenCode before 1.2, which are not read. A newer OpenCode imports them';

/** A place is the path of a root session. The finder has watches of its own, since no path tells which session changed. */
export class Finder implements SessionFinder {
  readonly folders = [];
  readonly processes: Clients;
  private readonly lists = new Map<string, SessionList>();
  private readonly watch = new FolderWatch(bareBackend, {
    changed: () => this.lookSoon(),
    ready: () => this.lookSoon(),
  });
  private onChange: ((changed: Location[]) => void) | undefined;
  private hasOnlyOldFiles = false;
  /** A watch or a timer asked for the next look. After any other, the tracker checks processes and problems anyway. */
  private isOwnLook = false;
  private queriedMs = -Infinity;
  private next: { atMs: number; timer: NodeJS.Timeout } | undefined;
  private refreshing: Promise<void> = Promise.resolve();
  private queued: Promise<void> | undefined;

  constructor(
    private readonly paths: OpenCodePaths,
    private readonly lister: FolderLister,
  ) {
    this.processes = new Clients(paths.root, this.lists, () => this.lookIn(0));
  }

  get problems(): string[] {
    const old = this.hasOnlyOldFiles ? [plainText(`${this.paths.root}: ${OLD_FILES}`)] : [];
    return [...old, ...[...this.lists.values()].flatMap(({ problems }) => problems)];
  }

  holdsSessions = (): boolean => false;
  locate = (): null => null;

  *list(): Generator<Location & Contents> {
    for (const list of this.lists.values()) {
      for (const id of list.families.keys())
        yield { ...locationOf(list, id), files: list.filesOf(id), folders: [] };
    }
  }

  contentsAt(place: string): Contents {
    const { database, id } = refOf(place);
    return { files: this.lists.get(database)?.filesOf(id) ?? [], folders: [] };
  }

  listen(onChange: (changed: Location[]) => void): void {
    this.onChange = onChange;
  }

  refresh(): Promise<void> {
    for (const list of this.lists.values()) if (list.isUnsettled) list.dueMs = 0;
    return this.queueLook();
  }

  /** One at a time. Those who ask while one runs share the next. */
  private queueLook(): Promise<void> {
    return (this.queued ??= this.refreshing = this.refreshing.then(() => this.look()));
  }

  private async look(): Promise<void> {
    const { isOwnLook } = this;
    this.queued = undefined;
    this.isOwnLook = false;
    const databases = this.findDatabases();
    const changed: Location[] = [];
    for (const list of this.lists.values()) {
      if (databases.includes(list.database)) continue;
      this.lists.delete(list.database);
      for (const id of list.families.keys()) changed.push(locationOf(list, id));
    }
    for (const database of databases) {
      const list = this.lists.get(database) ?? new SessionList(database);
      this.lists.set(database, list);
      const { isStale } = list;
      if (isStale) this.queriedMs = performance.now();
      const roots = isStale ? await list.update([...this.processes.sessions.keys()]) : [];
      for (const id of roots) changed.push(locationOf(list, id));
      this.lookIn(list.dueMs - performance.now());
    }
    if (isOwnLook || changed.length > 0) this.onChange?.(changed);
  }

  private findDatabases(): string[] {
    const { root, database } = this.paths;
    const names = existsSync(root) ? this.lister.list(root).map(({ name }) => name) : [];
    const found = database
      ? [database].filter(existsSync)
      : names.filter(isDatabaseName).map((name) => join(root, name));
    this.hasOnlyOldFiles =
      found.length === 0 && names.includes('storage') && existsSync(join(root, 'storage/session'));
    const folders = found.flatMap((path) => [dirname(path), dirname(realPathOf(path))]);
    if (this.onChange)
      this.watch.set(names.length + found.length > 0 ? [root, join(root, 'log'), ...folders] : []);
    return found.sort();
  }

  private lookSoon(): void {
    this.lookIn(Math.max(LOOK_AFTER_MS, this.queriedMs + QUERY_GAP_MS - performance.now()));
  }

  private lookIn(delayMs: number): void {
    const atMs = performance.now() + delayMs;
    if (!this.onChange || atMs >= (this.next?.atMs ?? Infinity)) return;
    clearTimeout(this.next?.timer);
    const look = (): void => {
      this.next = undefined;
      this.isOwnLook = true;
      void this.queueLook();
    };
    this.next = { atMs, timer: setTimeout(look, Math.max(0, delayMs) + 1) };
  }
}

const locationOf = ({ database }: SessionList, id: string): Location => ({
  session: id,
  place: pathOf({ database, id }),
});
