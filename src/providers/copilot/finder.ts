import { basename, dirname } from 'node:path';
import { identifier } from '../../formats/text.ts';
import type { SessionFile } from '../../model/files.ts';
import { type FolderLister, sessionFile } from '../../tail/folder-lister.ts';
import type { Contents, Location, SessionFinder } from '../provider.ts';
import { DATABASE, EVENTS, isSessionId, LOCK, NO_ROWS, SESSIONS, WORKSPACE } from './layout.ts';
import { Locks } from './locks.ts';
import { RowCounts } from './row-counts.ts';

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
    this.processes.list(session);
    this.onChange?.([]);
    return { session, place };
  }

  *list(): Generator<Location & Contents> {
    for (const { name: session } of this.lister.list(this.sessions)) {
      const place = `${this.sessions}/${session}`;
      if (isSessionId(session) && this.processes.list(session).includes(EVENTS))
        yield { session, place, ...this.contentsAt(place) };
    }
  }

  contentsAt(place: string): Contents {
    const role = { provider: 'copilot', session: basename(place), agent: null, run: null };
    const [log] = sessionFile(`${place}/${EVENTS}`, { ...role, kind: 'transcript' });
    const title = sessionFile(`${place}/${WORKSPACE}`, { ...role, kind: 'title' });
    const files = log ? [log, ...title, ...this.besides(log)] : [];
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
    for (const session of sessions) this.processes.list(session);
    this.onChange?.(sessions.map((session) => ({ session, place: `${this.sessions}/${session}` })));
  }
}
