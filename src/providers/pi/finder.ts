import { existsSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { parseObject, string } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import { folderKey } from '../../status/folder-key.ts';
import { findInHead } from '../../tail/excerpts.ts';
import { FileCache } from '../../tail/file-cache.ts';
import { type FolderLister, sessionFile } from '../../tail/folder-lister.ts';
import { orElse } from '../../tail/load.ts';
import type { Contents, Location, Paths, SessionFinder } from '../provider.ts';
import { Clients } from './clients.ts';
import { expandHome, folderNameOf, idInName, isProjectFolder } from './layout.ts';

const HEAD_BYTES = 16 * 1024;

/** Null while the header is not whole. Oh My Pi may write a title before it. */
const projectInHeader = (path: string): string | null =>
  findInHead(path, HEAD_BYTES, ({ type, cwd }) => (type === 'session' ? string(cwd) : null));

/** A place is a session's file: in its project's folder, or in a flat folder that the user has named for all. */
export class Finder implements SessionFinder {
  readonly processes: Clients;
  private readonly sessions: string;
  private readonly settings = new FileCache();
  /** As the user wrote them. A relative one lies in each project, and is known once a client has run there. */
  private named: string[] = [];
  private readonly flatFolders = new Set<string>();
  private readonly projects = new Map<string, string>();

  constructor(
    private readonly paths: Paths,
    private readonly lister: FolderLister,
  ) {
    this.sessions = join(paths.root, 'sessions');
    this.readSettings();
    this.processes = new Clients(
      () => existsSync(paths.root),
      (cwd, sinceMs) => this.writtenSince(cwd, sinceMs),
    );
  }

  get folders(): string[] {
    return [this.paths.root, this.sessions, ...this.flatFolders];
  }

  get problems(): string[] {
    return this.settings.problems;
  }

  holdsSessions(folder: string): boolean {
    return this.flatFolders.has(folder) || (dirname(folder) === this.sessions && isProjectFolder(folder));
  }

  locate(place: string): Location | null {
    const session = this.holdsSessions(dirname(place)) && identifier(idInName(place));
    return session ? { session, place } : null;
  }

  *list(): Generator<Location & Contents> {
    this.readSettings();
    this.projects.clear();
    const inRoot = this.lister.list(this.sessions).map(({ name }) => join(this.sessions, name));
    for (const folder of new Set([...inRoot.filter(isProjectFolder), ...this.flatFolders]))
      for (const found of this.sessionsIn(folder)) yield { ...found, ...this.contentsAt(found.place) };
  }

  contentsAt(place: string): Contents {
    const session = identifier(idInName(place)) ?? '?';
    const files = sessionFile(place, { provider: 'pi', kind: 'transcript', session, agent: null, run: null });
    return { files, folders: [dirname(place)] };
  }

  private readSettings(): void {
    const { root, home = '', flat } = this.paths;
    const inSettings = this.settings.pass(() =>
      this.settings.read(join(root, 'settings.json'), (text) => string(parseObject(text).sessionDir)),
    );
    this.named = [flat, inSettings].flatMap((folder) => (folder ? expandHome(folder, home) : []));
    for (const folder of this.named.filter(isAbsolute)) this.flatFolders.add(resolve(folder));
  }

  private sessionsIn(folder: string): Location[] {
    return this.lister.list(folder).flatMap(({ name }) => this.locate(join(folder, name)) ?? []);
  }

  private writtenSince(cwd: string, sinceMs: number): Location[] {
    const flat = this.named.map((folder) => resolve(cwd, folder));
    for (const folder of flat) this.flatFolders.add(folder);
    return [...new Set([join(this.sessions, folderNameOf(cwd)), ...flat])]
      .flatMap((folder) => this.sessionsIn(folder))
      .filter(({ place }) => orElse(0, () => statSync(place).mtimeMs) >= sinceMs)
      .filter(({ place }) => folderKey(this.projectOf(place) ?? cwd) === folderKey(cwd));
  }

  private projectOf(path: string): string | null {
    const project = this.projects.get(path) ?? projectInHeader(path);
    if (project) this.projects.set(path, project);
    return project;
  }
}
