import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { identifier } from '../../formats/text.ts';
import type { SessionFile } from '../../model/files.ts';
import { problemWith } from '../../tail/file-cache.ts';
import { type FolderLister, sessionFile } from '../../tail/folder-lister.ts';
import { orElse } from '../../tail/load.ts';
import type { Contents, Location, SessionFinder } from '../provider.ts';
import { Clients } from './clients.ts';
import { Headers, nameOf } from './headers.ts';
import { Projects } from './projects.ts';
import { NEWER_FORMAT } from './request.ts';

const CHAT = /^[^.].*\.jsonl?$/;
const MAIN_CHAT = /^session-.*\.jsonl?$/;
/** A session's file of another kind. The client's own backups and temporary files keep `.json` in their names. */
const UNKNOWN_CHAT = /^session-(?!.*\.json)/;

/** A place is a file in a project's `chats` folder, or the folder there that holds one session's subagents. */
export class Finder implements SessionFinder {
  readonly folders: string[];
  readonly processes: Clients;
  private readonly projects: Projects;
  private readonly headers = new Headers();
  private unknownFiles: string[] = [];

  constructor(
    roots: string[],
    private readonly lister: FolderLister,
  ) {
    this.projects = new Projects(roots, lister);
    this.folders = [...roots, ...this.projects.tmps];
    this.processes = new Clients(this.projects.tmps, (cwd, sinceMs, isFresh) =>
      this.projects
        .foldersOf(cwd, isFresh)
        .flatMap((folder) => this.chatsSince(join(folder, 'chats'), sinceMs)),
    );
  }

  get problems(): string[] {
    return [...this.projects.problems, ...this.unknownFiles];
  }

  holdsSessions(folder: string): boolean {
    return this.projects.tmps.includes(dirname(basename(folder) === 'chats' ? dirname(folder) : folder));
  }

  locate(path: string): Location | null {
    const tmp = this.projects.tmps.find((each) => path.startsWith(`${each}/`));
    const [project, chats, entry] = tmp ? path.slice(tmp.length + 1).split('/') : [];
    if (chats !== 'chats' || !entry) return null;
    const place = `${tmp}/${project}/chats/${entry}`;
    const session = this.sessionAt(place);
    return session ? { session, place } : null;
  }

  *list(): Generator<Location & Contents> {
    this.headers.known.sweep();
    const unknownFiles: string[] = [];
    for (const folder of this.projects.refresh()) {
      const chats = join(folder, 'chats');
      // Files go first, since they say under which id a folder's session is known.
      const entries = this.lister.list(chats).sort((a, b) => Number(b.isFile()) - Number(a.isFile()));
      const names = entries.map(({ name }) => name);
      const unknown = names.find((name) => UNKNOWN_CHAT.test(name));
      if (unknown) unknownFiles.push(problemWith(join(chats, unknown), NEWER_FORMAT));
      for (const place of names.map((name) => join(chats, name))) {
        const session = this.sessionAt(place);
        if (session) yield { session, place, ...this.contentsAt(place) };
      }
    }
    this.unknownFiles = unknownFiles;
  }

  contentsAt(place: string): Contents {
    const chats = dirname(place);
    if (MAIN_CHAT.test(basename(place))) return { files: this.chatFile(place), folders: [chats] };
    const session = this.sessionAt(place) ?? '?';
    const files = this.lister
      .list(place)
      .flatMap(({ name }) =>
        CHAT.test(name) ? this.file(join(place, name), chats, session, nameOf(name)) : [],
      );
    return { files, folders: [chats, place] };
  }

  private sessionAt(place: string): string | null {
    const name = basename(place);
    if (MAIN_CHAT.test(name)) return this.headers.of(place)?.session ?? null;
    const parent = name.includes('.') ? null : identifier(name);
    return parent && this.headers.knownAs(parent);
  }

  private chatsSince(chats: string, sinceMs: number): Location[] {
    return this.lister.list(chats).flatMap(({ name }) => {
      const place = join(chats, name);
      const isRecent = MAIN_CHAT.test(name) && orElse(0, () => statSync(place).mtimeMs) >= sinceMs;
      const session = isRecent && this.sessionAt(place);
      return session ? { session, place } : [];
    });
  }

  /** Old clients keep a subagent's file beside the others, under its parent's id. */
  private chatFile(path: string): SessionFile[] {
    const header = this.headers.of(path);
    return header
      ? this.file(path, dirname(path), header.session, header.isSubagent ? nameOf(path) : null)
      : [];
  }

  private file(path: string, chats: string, session: string, agent: string | null): SessionFile[] {
    const kind = path.endsWith('.json') ? 'whole_transcript' : 'transcript';
    const project = this.projects.pathOf(dirname(chats));
    const exactProject = this.projects.exactPathOf(dirname(chats));
    return sessionFile(path, { provider: 'gemini', kind, session, agent, run: null, project, exactProject });
  }
}
