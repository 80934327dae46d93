import { basename, dirname } from 'node:path';
import { identifier } from '../../formats/text.ts';
import { SweptCache } from '../../model/collections.ts';
import type { FileRole } from '../../model/files.ts';
import { findInHead } from '../../tail/excerpts.ts';
import { type FolderLister, sessionFile } from '../../tail/folder-lister.ts';
import type { Contents, Location, SessionFinder } from '../provider.ts';
import { type ClaudePaths, role, roleOf, sessionOfEntry } from './layout.ts';
import { Registry } from './registry.ts';

/** Deeper than Claude Code goes, and an end to symlink loops. */
const MAX_DEPTH = 4;
const HEAD_BYTES = 4096;
const MAX_TASK_FILES = 1000;
const SESSION_FOLDERS = new Set(['subagents', 'workflows']);

const isSubagent = (name: string): boolean => name.startsWith('agent-');

/** A place is the path of a transcript without its `.jsonl`, which is also the path of that session's folder, or its folder of tasks. */
export class Finder implements SessionFinder {
  readonly folders: string[];
  readonly processes: Registry;
  private readonly tasksFolder: string;
  private readonly owners = new SweptCache<string>();

  constructor(
    private readonly paths: ClaudePaths,
    private readonly lister: FolderLister,
  ) {
    this.processes = new Registry(paths, lister);
    this.tasksFolder = `${paths.root}/tasks`;
    this.folders = [paths.root, paths.projects, this.tasksFolder, this.processes.folder];
  }

  holdsSessions(folder: string): boolean {
    return dirname(folder) === this.paths.projects || folder === this.tasksFolder;
  }

  locate(path: string): Location | null {
    const { projects } = this.paths;
    const [owner] = path.startsWith(`${this.tasksFolder}/`)
      ? path.slice(this.tasksFolder.length + 1).split('/', 1)
      : [];
    if (owner) return { session: owner, place: `${this.tasksFolder}/${owner}` };
    const [project, entry] = path.startsWith(`${projects}/`)
      ? path.slice(projects.length + 1).split('/', 2)
      : [];
    if (!entry) return null;
    const session = isSubagent(entry) ? this.flatSubagentAt(path)?.session : sessionOfEntry(entry);
    return session ? { session, place: `${projects}/${project}/${sessionOfEntry(entry)}` } : null;
  }

  *list(): Generator<Location & Contents> {
    this.owners.sweep();
    for (const { name: project } of this.lister.list(this.paths.projects)) {
      const folder = `${this.paths.projects}/${project}`;
      const hasFolder = new Map<string, boolean>();
      for (const entry of this.lister.list(folder)) {
        const name = sessionOfEntry(entry.name);
        if (name !== entry.name) hasFolder.set(name, hasFolder.get(name) ?? false);
        else if (!entry.isFile()) hasFolder.set(name, true);
      }
      for (const [name, descends] of hasFolder) {
        const place = `${folder}/${name}`;
        const contents = this.contentsAt(place, descends);
        const session = isSubagent(name) ? contents.files[0]?.session : name;
        if (session) yield { session, place, ...contents };
      }
    }
    for (const { name: session } of this.lister.list(this.tasksFolder)) {
      const place = `${this.tasksFolder}/${session}`;
      yield { session, place, ...this.contentsAt(place) };
    }
  }

  contentsAt(place: string, hasFolder = true): Contents {
    const project = dirname(place);
    const name = basename(place);
    const path = `${place}.jsonl`;
    if (project === this.tasksFolder) {
      const names = this.lister
        .list(place)
        .flatMap((entry) => (/^[^.].*\.json$/.test(entry.name) ? entry.name : []));
      const files = names
        .slice(0, MAX_TASK_FILES)
        .flatMap((file) => sessionFile(`${place}/${file}`, role('task', name)));
      return { files, folders: [project, place] };
    }
    if (isSubagent(name)) return { files: sessionFile(path, this.flatSubagentAt(path)), folders: [] };
    const files = sessionFile(path, roleOf(`${name}.jsonl`));
    const folders = [project];
    const descend = (relative: string, depth: number): void => {
      folders.push(`${project}/${relative}`);
      for (const entry of this.lister.list(`${project}/${relative}`)) {
        const below = `${relative}/${entry.name}`;
        const role = roleOf(below);
        const leadsOn =
          !entry.isFile() && (depth === 0 ? SESSION_FOLDERS.has(entry.name) : depth < MAX_DEPTH);
        if (role) files.push(...sessionFile(`${project}/${below}`, role));
        else if (leadsOn) descend(below, depth + 1);
      }
    };
    if (hasFolder) descend(name, 0);
    return { files, folders };
  }

  /** Old clients kept subagents' transcripts beside the sessions', where only their records say whose they are. */
  private flatSubagentAt(path: string): FileRole | null {
    const agent = /^agent-(.+)\.jsonl$/.exec(basename(path))?.[1];
    if (!agent) return null;
    const session =
      this.owners.get(path) ?? findInHead(path, HEAD_BYTES, (record) => identifier(record.sessionId));
    if (session) this.owners.set(path, session);
    return session ? role('transcript', session, agent) : null;
  }
}
