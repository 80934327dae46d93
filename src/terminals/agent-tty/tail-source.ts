import { type LogEntry, parseEvent, type ReadResult, type SessionEventSource } from './source.ts';
import { eventLogPath } from './layout.ts';
import type { Size } from '../size.ts';
import { badRecordCause } from '../../formats/json.ts';
import { FileWatch } from '../../tail/file-watch.ts';
import { FolderWatch } from '../../tail/folder-watch.ts';
import { bareBackend } from '../../tail/watch-backend.ts';
import { MAX_LINE_BYTES, readLines } from '../../tail/lines.ts';
import { LogTail } from '../../tail/log-tail.ts';
import { loadManifest } from './manifest.ts';

/** Small enough for the young heap to collect each slice, which keeps memory flat during a long replay. */
const SLICE_BYTES = 96 * 1024;
const RESCAN_MS = 1000;
const UNWATCHED_RESCAN_MS = 50;

function entryOf(line: Buffer | null): LogEntry {
  if (!line) return { type: 'bad', cause: `longer than the limit of ${MAX_LINE_BYTES / 2 ** 20} MiB` };
  try {
    return parseEvent(line.toString());
  } catch (error) {
    return { type: 'bad', cause: badRecordCause(error) };
  }
}

/** Reads a terminal's `events.jsonl` as it grows. */
export class EventLogTailSource implements SessionEventSource {
  private readonly tail: LogTail;
  private position = 0;
  private seen = false;

  constructor(private readonly folder: string) {
    this.tail = new LogTail(eventLogPath(folder));
  }

  firstSize(): Size | null {
    return loadManifest(this.folder).value?.firstSize ?? null;
  }

  read(): ReadResult {
    const poll = this.tail.poll((file, _previousEnd, { end }): ReadResult => {
      const entries: LogEntry[] = [];
      const from = this.position;
      const to = Math.min(this.position + SLICE_BYTES, end);
      if (from < to) readLines(file, { from, to, end }, (line) => entries.push(entryOf(line)));
      this.position = to;
      this.seen = true;
      return { status: 'read', entries, position: to, end };
    });
    if (poll.status === 'read') return poll.value;
    if (poll.status === 'missing') return { status: this.seen ? 'collected' : 'pending' };
    if (poll.status === 'replaced') this.position = 0;
    return poll;
  }

  watch(wake: () => void, signal: AbortSignal): void {
    // agent-tty holds its log open, and macOS then tells only a watch of the file itself.
    const log = new FileWatch(wake);
    const changed = (_path: string, isEntryChange: boolean): void => {
      if (isEntryChange) log.add(this.tail.path);
      wake();
    };
    const folders = new FolderWatch(bareBackend, { changed, ready: wake });
    let timer: NodeJS.Timeout;
    const rescan = (): void => {
      folders.set([this.folder]);
      log.add(this.tail.path);
      timer = setTimeout(rescan, folders.failure ? UNWATCHED_RESCAN_MS : RESCAN_MS);
      wake();
    };
    signal.addEventListener('abort', () => {
      clearTimeout(timer);
      folders.set([]);
      log.delete(this.tail.path);
    });
    rescan();
  }
}
