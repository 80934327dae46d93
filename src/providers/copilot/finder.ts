import { basename, dirname } from 'node:path';
import { identifier } from '../../formats/text.ts';
import type { FileKind, FileRole, SessionFile } from '../../model/files.ts';
import { type FolderLister, sessionFile } from '../../tail/folder-lister.ts';
import type { Contents, Location, SessionFinder } from '../provider.ts';
import { DATABASE, EVENTS, LOCK, NO_ROWS, SESSIONS, WORKSPACE } from './layout.ts';
import { Locks } from './locks.ts';
import { RowCounts } from './row-counts.ts';

const isSessionId = (name: string): boolean => !name.startsWith('.') && identifier(name) === name;

/** A place is a session's folder. */
export class Finder implements SessionFinder {
  readonly folders: string[];
  readonly processes: Locks;
  private readonly sessions: string;
  private readonly rows: RowCounts;
  private onChange: ((changed: Location[]) => void) | undefined;

  constructor(
    root: string,
    private readonly lister: FolderLister,
  ) {
    this.sessions = `${root}/${SESSIONS}`;
    this.folders = [root, this.sessions];
    this.rows = new RowCounts(`${root}/${DATABASE}`);
    // A look follows each write in the root, and comes every two seconds where a watch has missed one.
    this.processes = new Locks(root, lister, () => void this.followRows());
  }

  get problems(): string[] {
    return this.rows.problem ? [this.rows.problem] : [];
  }

  /** A session's own folder counts, since its log appears there only with the first prompt. */
  holdsSessions(folder: string): boolean {
    return this.folders.includes(folder) || dirname(folder) === this.sessions;
  }

  listen(onChange: (changed: Location[]) => void): void {
    this.onChange = onChange;
  }

  refresh(): Promise<void> {
    return this.rows.recount();
  }

  locate(path: string): Location | null {
    const name = basename(path);
    const place = dirname(path);
    const session = basename(place);
    if (dirname(place) !== this.sessions || !isSessionId(session)) return null;
    if (!LOCK.test(name)) return name === EVENTS || name === WORKSPACE ? { session, place } : null;
    this.processes.recheck(session);
    this.onChange?.([]);
    return { session, place };
  }

  *list(): Generator<Location & Contents> {
    for (const { name: session } of this.lister.list(this.sessions)) {
      if (!isSessionId(session)) continue;
      const place = `${this.sessions}/${session}`;
      const names = this.lister.list(place).map(({ name }) => name);
      this.processes.note(session, names);
      if (names.includes(EVENTS)) yield { session, place, ...this.contentsAt(place) };
    }
  }

  contentsAt(place: string): Contents {
    const session = basename(place);
    const role = (kind: FileKind): FileRole => ({
      provider: 'copilot',
      kind,
      session,
      agent: null,
      run: null,
    });
    const [log] = sessionFile(`${place}/${EVENTS}`, role('transcript'));
    const files = log
      ? [log, ...sessionFile(`${place}/${WORKSPACE}`, role('title')), ...this.besides(log)]
      : [];
    return { files, folders: [this.sessions, place] };
  }

  /** Each conversation's `side_requests`. Their paths sort after the log's, which so gets the requests that both have. */
  private besides(log: SessionFile): SessionFile[] {
    const fileOf = (agent: string | null, stamp: string, modifiedMs: number): SessionFile => {
      const path = `${dirname(log.path)}/usage${agent ? `-${encodeURIComponent(agent)}` : ''}`;
      return { ...log, kind: 'side_requests', agent, path, size: 0, stamp, modifiedMs };
    };
    const counts = this.rows.of(log.session);
    if (counts.length === 0) return [fileOf(null, `${NO_ROWS} ${log.stamp}`, log.modifiedMs)];
    return counts.map((rows) => fileOf(identifier(rows.agent), `${rows.count}:${rows.lastId}`, rows.lastMs));
  }

  private async followRows(): Promise<void> {
    const sessions = this.onChange && (await this.rows.follow())?.filter(isSessionId);
    if (!sessions) return;
    for (const session of sessions) this.processes.recheck(session);
    this.onChange?.(sessions.map((session) => ({ session, place: `${this.sessions}/${session}` })));
  }
}
