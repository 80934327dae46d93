import { createHash } from 'node:crypto';
import { basename, join } from 'node:path';
import { object, parseObject } from '../../formats/json.ts';
import { pathText } from '../../formats/text.ts';
import { FileCache } from '../../tail/file-cache.ts';
import type { FolderLister } from '../../tail/folder-lister.ts';
import { exactFolder } from '../exact-folder.ts';

const MAX_MARKER_BYTES = 64 * 1024;
const HASH = /^[\da-f]{64}$/;

const hashOf = (path: string): string => createHash('sha256').update(path).digest('hex');

/** Which project each folder of a root's `tmp` is for. Its name is a lossy slug or, from old clients, the hash of the path. */
export class Projects {
  readonly tmps: string[];
  private readonly files = new FileCache();
  /** The folders of running clients. Old ones write their path nowhere. */
  private readonly running = new Set<string>();
  private byFolder = new Map<string, string | null>();

  constructor(
    private readonly roots: string[],
    private readonly lister: FolderLister,
  ) {
    this.tmps = roots.map((root) => join(root, 'tmp'));
  }

  get problems(): string[] {
    return this.files.problems;
  }

  /** Reads whatever has changed, and returns every project's folder. */
  refresh(): string[] {
    this.byFolder = this.files.pass(() => new Map(this.roots.flatMap((root) => this.projectsIn(root))));
    return [...this.byFolder.keys()];
  }

  private projectsIn(root: string): [folder: string, path: string | null][] {
    const listed = this.files.read(join(root, 'projects.json'), (text) => object(parseObject(text).projects));
    const bySlug = new Map(Object.entries(listed ?? {}).map(([path, slug]) => [slug, path]));
    const tmp = join(root, 'tmp');
    const folders = this.lister.list(tmp).flatMap((entry) => (entry.isFile() ? [] : join(tmp, entry.name)));
    const paths = folders.map(
      (folder) =>
        this.files.read(join(folder, '.project_root'), (text) => text.trim(), MAX_MARKER_BYTES) ||
        bySlug.get(basename(folder)),
    );
    const hasHashes = folders.some((folder) => HASH.test(basename(folder)));
    const known = hasHashes ? [...paths, ...bySlug.values(), ...this.running] : [];
    const byHash = new Map(known.flatMap((path) => (path ? [[hashOf(path), path]] : [])));
    return folders.map((folder, at) => [folder, paths[at] ?? byHash.get(basename(folder)) ?? null]);
  }

  pathOf(folder: string): string | null {
    if (!this.byFolder.get(folder) && !(this.byFolder.has(folder) && HASH.test(basename(folder))))
      this.refresh();
    return pathText(this.byFolder.get(folder));
  }

  exactPathOf(folder: string): string | undefined {
    return exactFolder(this.byFolder.get(folder));
  }

  /** The folders in which a client that runs in `path` may keep its sessions. */
  foldersOf(path: string, isFresh: boolean): string[] {
    const isNew = !this.running.has(path);
    this.running.add(path);
    if (isNew || isFresh) this.refresh();
    return [...this.byFolder].flatMap(([folder, project]) =>
      project === path || pathText(project) === path ? folder : [],
    );
  }
}
