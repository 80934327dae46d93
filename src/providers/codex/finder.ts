import { basename, dirname } from 'node:path';
import { plainText } from '../../formats/text.ts';
import type { FolderLister } from '../../tail/folder-lister.ts';
import type { Contents, Location, SessionFinder } from '../provider.ts';
import { COMPRESSED, dayFolder, type Layout, layoutOf } from './layout.ts';
import { LiveThreads } from './live-threads.ts';
import { Rollouts } from './rollouts.ts';
import { Titles } from './titles.ts';
import { threadOfRollout } from './thread.ts';

const DAY_MS = 86_400_000;
/** Year, month and day, and an end to symlink loops. */
const MAX_DEPTH = 3;

const plainPathOf = (path: string): string =>
  path.endsWith(`.jsonl${COMPRESSED}`) ? path.slice(0, -COMPRESSED.length) : path;

function unread(paths: string[], why: string): string[] {
  const others = paths.length > 1 ? ` and ${paths.length - 1} more` : '';
  return paths.length > 0 ? [plainText(`${paths[0]}${others}: ${why}, so neither shown nor counted`)] : [];
}

/** A place is the plain path of a rollout, or that of a thread's title. */
export class Finder implements SessionFinder {
  readonly processes: LiveThreads;
  private readonly layout: Layout;
  private readonly rollouts: Rollouts;
  private readonly titles: Titles;
  /** Files that are named as rollouts, but are no JSON lines. */
  private foreign: string[] = [];
  private onChange: ((changed: Location[]) => void) | undefined;

  constructor(
    root: string,
    private readonly lister: FolderLister,
  ) {
    this.layout = layoutOf(root);
    this.rollouts = new Rollouts(lister.heads);
    this.titles = new Titles(this.layout.index);
    this.processes = new LiveThreads(this.layout, this.rollouts, lister);
  }

  /** Besides the fixed folders, those of the days around today, since the client may be in another time zone. */
  get folders(): string[] {
    const nowMs = Date.now();
    const { root, sessions, archive, locks } = this.layout;
    const days = [-DAY_MS, 0, DAY_MS].map((shiftMs) => dayFolder(this.layout, nowMs + shiftMs));
    const dated = days.flatMap((day) => [dirname(dirname(day)), dirname(day), day]);
    return [...new Set([root, sessions, archive, locks, ...dated])];
  }

  get problems(): string[] {
    const unknown = [...this.foreign, ...this.rollouts.unknown];
    return [
      ...unread(unknown.sort(), 'a format that this version does not know'),
      ...(this.titles.problem ? [this.titles.problem] : []),
    ];
  }

  holdsSessions(folder: string): boolean {
    return folder !== this.layout.locks && this.folders.includes(folder);
  }

  listen(onChange: (changed: Location[]) => void): void {
    this.onChange = onChange;
  }

  locate(path: string): Location | null {
    if (path === this.titles.path) {
      this.titles.refresh();
      this.onChange?.([...this.titles.changed].map((session) => ({ session, place: `${path}/${session}` })));
      this.titles.changed.clear();
      return null;
    }
    const place = plainPathOf(path);
    const role = path.startsWith(`${this.layout.root}/`) && this.rollouts.roleOf(place);
    return role ? { session: role.session, place } : null;
  }

  contentsAt(place: string): Contents {
    const folder = dirname(place);
    if (folder !== this.titles.path) return { files: this.rollouts.fileAt(place), folders: [folder] };
    const session = basename(place);
    return {
      files: this.rollouts.pathsOf(session).some((path) => this.rollouts.fileAt(path).length > 0)
        ? this.titles.fileOf(session)
        : [],
      folders: [],
    };
  }

  *list(): Generator<Location & Contents> {
    // In this order a parent comes before its subagents.
    const paths = new Set([
      ...this.filesBelow(this.layout.archive, 0),
      ...this.filesBelow(this.layout.sessions, 0),
    ]);
    const isRead = (path: string): boolean => threadOfRollout(basename(path)) !== null;
    this.foreign = [...paths].filter(
      (path) => !isRead(path) && !paths.has(path.replace(/\.jsonl\..*$|$/, '.jsonl')),
    );
    this.rollouts.keepOnly(paths);
    this.titles.refresh();
    for (const path of paths) {
      const files = this.rollouts.fileAt(path);
      const [role] = files;
      if (!role) continue;
      const { session } = role;
      yield { session, place: path, files, folders: [dirname(path)] };
      const isFirst = !role.agent && this.rollouts.pathsOf(session)[0] === path;
      for (const file of isFirst ? this.titles.fileOf(session) : [])
        yield { session, place: file.path, files: [file], folders: [] };
    }
  }

  private filesBelow(folder: string, depth: number): string[] {
    return this.lister
      .list(folder)
      .flatMap((entry) => {
        const path = `${folder}/${entry.name}`;
        if (entry.name.startsWith('rollout-'))
          return /\.(?:tmp|lock|bak)$/.test(path) ? [] : plainPathOf(path);
        return !entry.isFile() && depth < MAX_DEPTH ? this.filesBelow(path, depth + 1) : [];
      })
      .sort();
  }
}
