import type { MessagePort } from 'node:worker_threads';
import type { Cursor } from '../../state/cursors.ts';
import type { Sessions } from '../../state/sessions.ts';
import type { Assignment, AssignedFile } from './api.ts';

/** What all sources are told alike. */
export type SharedAssignment = Pick<
  Assignment,
  | 'projects'
  | 'gitWatches'
  | 'pids'
  | 'watches'
  | 'rewindWatches'
  | 'terminals'
  | 'titles'
  | 'unread'
  | 'terminalHomes'
>;

/** The assignments that one source has yet to get or to carry out. It outlives the source's restarts. */
export class SourceLink {
  private port: MessagePort | undefined;
  private readonly files = new Map<string, Cursor | null>();
  private due = false;
  private refresh = false;
  private version = 0;
  private deliver: ((assignment: Assignment) => void) | undefined;
  private waiting: { version: number; resolve(): void }[] = [];
  /** The files of each assignment that has been sent, with how often each had been assigned by then. */
  private unsettled: { version: number; files: [Cursor, number][] }[] = [];
  private degraded = false;

  constructor(
    private readonly shared: SharedAssignment,
    private readonly sessions: () => Pick<Sessions, 'held' | 'settle'>,
  ) {}

  /** A restarted source knows nothing. Whatever the last one still had on its way is dropped with its port. */
  attach(port: MessagePort, cursors: Cursor[]): void {
    this.port?.close();
    this.port = port;
    this.deliver = undefined;
    this.unsettled = [];
    this.files.clear();
    for (const cursor of cursors) this.files.set(cursor.file.path, cursor);
    this.assign();
  }

  next(): Promise<Assignment> {
    return new Promise((resolve) => {
      this.deliver = resolve;
      this.send();
    });
  }

  assign(): void {
    if (!this.due) queueMicrotask(() => this.send());
    this.due = true;
  }

  assignFile(path: string, cursor: Cursor | null): void {
    this.files.set(path, cursor);
    this.assign();
  }

  /** Resolves once the source has carried out all that is asked of it now, or has been given up on. */
  settle(refresh: boolean): Promise<void> {
    if (this.degraded) return Promise.resolve();
    this.refresh ||= refresh;
    this.assign();
    return new Promise((resolve) => this.waiting.push({ version: this.version + 1, resolve }));
  }

  settled(version: number): void {
    const done = this.unsettled.filter((assignment) => assignment.version <= version && !this.degraded);
    this.unsettled = this.unsettled.filter((assignment) => assignment.version > version);
    for (const { files } of done)
      for (const [cursor, assigned] of files) this.sessions().settle(cursor, assigned);
    for (const waiter of this.waiting) if (waiter.version <= version) waiter.resolve();
    this.waiting = this.waiting.filter((waiter) => waiter.version > version);
  }

  setDegraded(degraded: boolean): void {
    this.degraded = degraded;
    if (degraded) this.settled(Infinity);
  }

  private send(): void {
    if (!this.due || !this.deliver) return;
    const targets: AssignedFile[] = [];
    const dropped: string[] = [];
    const files: [Cursor, number][] = [];
    for (const [path, cursor] of this.files) {
      if (cursor) targets.push({ ...cursor.progress, hot: this.sessions().held.isHot(cursor.file.session) });
      if (cursor) files.push([cursor, cursor.assigned]);
      else dropped.push(path);
    }
    this.unsettled.push({ version: this.version + 1, files });
    this.deliver({ version: ++this.version, refresh: this.refresh, ...this.shared, targets, dropped });
    this.files.clear();
    this.deliver = undefined;
    this.due = false;
    this.refresh = false;
  }
}
