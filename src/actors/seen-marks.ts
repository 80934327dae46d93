import { renameSync, rmSync, unwatchFile, watchFile, writeFileSync } from 'node:fs';
import * as z from 'zod';
import type { SeenMark } from '../model/seen.ts';
import { sameJson } from '../model/patch.ts';
import { SeenRequest } from '../protocol/requests.ts';
import { isInPrivateFolder, makePrivateFolder, sparesOf } from '../protocol/spare-socket.ts';
import { withFile } from '../tail/file.ts';

/** One for each session. The marks that were set longest ago go first. */
const MAX_MARKS = 500;
const MAX_FILE_BYTES = 2 ** 20;
const CHECK_FILE_MS = 2000;

const Stored = z.array(SeenRequest);

const fileBeside = (socket: string): string => `${socket}.seen`;

/** A file that is missing, damaged or another user's has no marks, and its turns are unread again. */
function readMarks(path: string): SeenMark[] {
  try {
    const text = withFile(
      path,
      ({ stats, read }) =>
        stats.uid === process.getuid?.() ? read(0, Math.min(stats.size, MAX_FILE_BYTES)).toString() : '[]',
      { followLink: false },
    );
    return Stored.parse(JSON.parse(text));
  } catch {
    return [];
  }
}

/** False if it cannot be written there. */
function writeMarks(path: string, marks: SeenMark[]): boolean {
  const staged = `${path}.${process.pid}`;
  try {
    writeFileSync(staged, JSON.stringify(marks), { flag: 'wx', mode: 0o600 });
    try {
      renameSync(staged, path);
    } finally {
      rmSync(staged, { force: true });
    }
    return true;
  } catch {
    return false;
  }
}

/**
 * What the user has read. The main thread holds it, so it outlives every actor. Its file lies beside the socket, or in
 * the socket's spare place, and is shared with the trees that commands run for other settings.
 */
export class SeenMarks {
  private readonly bySession = new Map<string, SeenMark>();
  private readonly files: string[];

  /** Without a socket, nothing is read or written. */
  constructor(
    socket: string | null,
    private readonly onMarks: (marks: SeenMark[]) => void,
  ) {
    this.files = socket === null ? [] : [socket, ...sparesOf(socket)].map(fileBeside);
  }

  get all(): SeenMark[] {
    return [...this.bySession.values()];
  }

  start(pollScale: number): void {
    this.load();
    const interval = Math.ceil(CHECK_FILE_MS * pollScale);
    for (const file of this.files) watchFile(file, { interval, persistent: false }, this.load);
  }

  stop(): void {
    for (const file of this.files) unwatchFile(file, this.load);
  }

  add(mark: SeenMark): void {
    this.load();
    if (!this.hold(mark)) return;
    this.onMarks([mark]);
    // If no place can be written, the marks last as long as this process.
    this.files.some((file, at) => (at === 0 || makePrivateFolder(file)) && writeMarks(file, this.all));
  }

  /** Takes in what other trees have written. */
  readonly load = (): void => {
    const stored = this.files.filter((file, at) => at === 0 || isInPrivateFolder(file)).flatMap(readMarks);
    const news = stored.filter(
      (mark) => mark.since > (this.bySession.get(mark.session)?.since ?? '') && this.hold(mark),
    );
    if (news.length > 0) this.onMarks(news);
  };

  /** False if it was held already. */
  private hold(mark: SeenMark): boolean {
    if (sameJson(this.bySession.get(mark.session), mark)) return false;
    this.bySession.delete(mark.session);
    this.bySession.set(mark.session, mark);
    const [oldest = ''] = this.bySession.keys();
    if (this.bySession.size > MAX_MARKS) this.bySession.delete(oldest);
    return true;
  }
}
