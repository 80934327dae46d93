import { dirname } from 'node:path';
import { setImmediate as nextTurn, setTimeout as pause } from 'node:timers/promises';
import type { DocumentStore, LogStore, Store } from '../../providers/provider.ts';
import { FileWatch } from '../../tail/file-watch.ts';
import { FolderWatch } from '../../tail/folder-watch.ts';
import { bareBackend } from '../../tail/watch-backend.ts';
import type { Assignment, PackedBatch } from '../aggregator/api.ts';
import { storeOf } from '../providers.ts';
import type { SourceContext } from '../source.ts';
import { Backlog } from './backlog.ts';
import { FollowedFile } from './followed-file.ts';

/** What one message to the aggregator may stand for. */
const STEP_BYTES = 512 * 1024;
const STEP_FILES = 64;
/** Reading goes on while the aggregator is busy, but by no more than this many messages. */
const MAX_UNACKNOWLEDGED = 8;
/** Files that were not just written to get one step in this many. */
const OTHERS_EVERY = 4;
/** A document that is rewritten in place is broken for a moment. */
const REWRITE_MS = 50;
const POLL_WITHOUT_WATCH_MS = 500;
/** A log that has grown, with no event for this long, gets a watch of its own; up to so many logs do. */
const SILENCE_MS = 1000;
const MAX_FILE_WATCHES = 128;

/** Reads the files that the aggregator names, and follows those of active sessions as they grow. */
export class Reader {
  private readonly files = new Map<string, FollowedFile>();
  private readonly hot = new Set<FollowedFile>();
  private readonly urgent = new Set<FollowedFile>();
  private readonly later = new Set<FollowedFile>();
  private readonly backlog: Backlog;
  private readonly watch = new FolderWatch(bareBackend, {
    changed: (path) => this.written(path),
    ready: (folder) => {
      for (const followed of this.hot) if (dirname(followed.target.file.path) === folder) this.look(followed);
    },
    failed: () => this.pollWhileUnwatched(),
  });
  private readonly fileWatch = new FileWatch((path) => this.written(path));
  private readonly sent: Promise<void>[] = [];
  private loading: Promise<Store[]> = Promise.resolve([]);
  private pumping = false;
  private steps = 0;
  private polling: NodeJS.Timeout | undefined;

  constructor(private readonly context: SourceContext) {
    this.backlog = new Backlog(context.aggregator, (followed) => this.look(followed));
    context.actor.signal.addEventListener('abort', () => this.close());
  }

  async onAssignment({ targets, dropped, refresh }: Assignment): Promise<void> {
    // Assignments may overlap, and must keep their order while parsers load.
    const stores = await (this.loading = this.loading.then(() =>
      Promise.all(targets.map(({ file }) => storeOf(file))),
    ));
    if (this.context.actor.signal.aborted) return;
    for (const path of dropped) this.forget(path);
    const named = targets.map((target, index) => {
      const { path } = target.file;
      if (this.files.get(path)?.target.generation !== target.generation) this.forget(path);
      const followed = this.files.get(path) ?? new FollowedFile(target, stores[index] as Store);
      followed.target = target;
      this.files.set(path, followed);
      this.hot[target.hot ? 'add' : 'delete'](followed);
      if (!target.hot) this.fileWatch.delete(path);
      else if (this.hasGrownSilently(followed) && this.fileWatch.size < MAX_FILE_WATCHES)
        this.fileWatch.add(path);
      return followed;
    });
    this.watch.set([...this.hot].map(({ target }) => dirname(target.file.path)));
    const due = refresh ? [...this.files.values()] : named;
    const sent = due.map((followed) => followed.whenSent());
    for (const followed of due) this.look(followed);
    await Promise.all(sent);
  }

  private close(): void {
    for (const path of this.files.keys()) this.forget(path);
    this.watch.set([]);
    clearInterval(this.polling);
  }

  private written(path: string): void {
    const followed = this.files.get(path);
    if (followed) followed.reportedMs = performance.now();
    this.look(followed, this.urgent);
  }

  private hasGrownSilently({ target, latest, reportedMs }: FollowedFile): boolean {
    const hasGrown = latest !== null && target.file.size > latest.checkpoint.end;
    return hasGrown && performance.now() - reportedMs > SILENCE_MS;
  }

  private forget(path: string): void {
    const followed = this.files.get(path);
    if (!followed) return;
    followed.abandon();
    this.files.delete(path);
    this.fileWatch.delete(path);
    for (const set of [this.hot, this.urgent, this.later]) set.delete(followed);
  }

  private pollWhileUnwatched(): void {
    if (this.polling) return;
    void this.context.aggregator.report([this.watch.failure ?? '']);
    this.polling = setInterval(() => {
      for (const followed of this.hot) this.look(followed);
      if (this.watch.failure) return;
      clearInterval(this.polling);
      this.polling = undefined;
      void this.context.aggregator.report([]);
    }, POLL_WITHOUT_WATCH_MS);
  }

  private look(followed: FollowedFile | undefined, queue = this.later): void {
    if (!followed || this.files.get(followed.target.file.path) !== followed) return;
    queue.add(followed);
    if (this.pumping) return;
    this.pumping = true;
    queueMicrotask(async () => {
      while (this.urgent.size + this.later.size > 0) {
        this.sent.push(this.step());
        if (this.sent.length === MAX_UNACKNOWLEDGED) await this.sent.shift();
        await nextTurn();
      }
      this.pumping = false;
    });
  }

  /** Live files go first, but every few steps the others get a turn. */
  private async step(): Promise<void> {
    const othersTurn = ++this.steps % OTHERS_EVERY === 0 && this.later.size > 0;
    const queue = this.urgent.size === 0 || othersTurn ? this.later : this.urgent;
    const taken: FollowedFile[] = [];
    const batches: PackedBatch[] = [];
    let bytes = 0;
    for (const followed of queue) {
      if (taken.length === STEP_FILES || bytes >= STEP_BYTES) break;
      queue.delete(followed);
      taken.push(followed);
      followed.begin();
      const { store } = followed;
      const batch =
        'parser' in store ? this.readLog(followed, store) : void this.readDocument(followed, store);
      if (!batch) continue;
      batches.push(batch);
      bytes += batch.to - batch.from;
    }
    // The port keeps its order, so whatever is said from here on arrives after these.
    const acknowledged = batches.length > 0 && this.context.aggregator.apply(batches);
    for (const followed of taken) {
      followed.finish();
      this.backlog.add(followed);
      if (followed.isBehind) this.look(followed);
    }
    await acknowledged;
  }

  private readLog(followed: FollowedFile, store: LogStore): PackedBatch | null {
    const { aggregator } = this.context;
    const { file, generation } = followed.target;
    const poll = followed.pollLog(store);
    if (poll.status === 'unreadable') void aggregator.unreadable(file.path, generation, poll.cause);
    if (poll.status === 'replaced') {
      void aggregator.replaced(file.path, generation);
      this.forget(file.path);
    }
    return poll.status === 'read' ? poll.value : null;
  }

  private async readDocument(followed: FollowedFile, store: DocumentStore): Promise<void> {
    const { file, generation } = followed.target;
    followed.inFlight++;
    let document = await followed.readDocument(store);
    if (document?.kind === 'broken')
      document = await pause(REWRITE_MS).then(() => followed.readDocument(store));
    if (document) await this.context.aggregator.document(file.path, generation, document);
    followed.finish();
  }
}
