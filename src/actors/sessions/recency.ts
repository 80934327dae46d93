import { dirname } from 'node:path';
import { isLog, type SessionFile } from '../../model/files.ts';
import { withFile } from '../../tail/file.ts';
import { orElse } from '../../tail/load.ts';
import { SweptCache } from '../../model/collections.ts';

const PEEK_BYTES = 16 * 1024;
const TIMESTAMP = /"(?:timestamp|ts)": ?"(\d{4}-[^"]{10,40})"/g;

const timesIn = (text: string): number[] =>
  [...text.matchAll(TIMESTAMP)].map(([, time = '']) => Date.parse(time));

/** The first time in a log and the newest near its end. What cannot be told is as early or as late as can be. */
function peekAt(path: string): [firstMs: number, lastMs: number] {
  return orElse([-Infinity, Infinity], () =>
    withFile(path, (file) => {
      const end = file.read(Math.max(0, file.stats.size - PEEK_BYTES), PEEK_BYTES);
      // A record's own time may lie before the part that was read, and only an older one inside it.
      const times = timesIn(
        end.toString('latin1', end.length < PEEK_BYTES ? 0 : end.indexOf('\n') + 1 || end.length),
      );
      const [firstMs] =
        end.length < PEEK_BYTES ? times : timesIn(file.read(0, PEEK_BYTES).toString('latin1'));
      return [firstMs || -Infinity, Math.max(...times) > 0 ? Math.max(...times) : Infinity];
    }),
  );
}

const isMain = ({ kind, agent }: SessionFile): boolean => kind === 'transcript' && agent === null;

/** Tells which sessions are worth reading. A copy or a restore makes old files look new, so their ends are checked. */
export class Recency {
  readonly peeks = new SweptCache<{ stamp: string; span: [number, number] }>();

  hasRecordSince(files: SessionFile[], cutoffMs: number): boolean {
    return files.some((file) => {
      if (file.modifiedMs < cutoffMs) return false;
      if (!isLog(file.kind) || file.kind === 'journal') return file.kind === 'whole_transcript';
      return cutoffMs === -Infinity || this.spanOf(file)[1] >= cutoffMs;
    });
  }

  /** The main transcripts among these that begin before the cutoff, as that of a fork of an old session does. */
  begunBefore(files: SessionFile[], cutoffMs: number): SessionFile[] {
    return cutoffMs === -Infinity
      ? []
      : files.filter((file) => isMain(file) && this.spanOf(file)[0] < cutoffMs);
  }

  /** Whether `fork` could have copied its beginning from `other`: both lie in one folder, and cover that time. */
  mayStemFrom(fork: SessionFile, other: SessionFile): boolean {
    const [beganMs] = this.spanOf(fork);
    if (beganMs === -Infinity || other.modifiedMs < beganMs || !isMain(other)) return false;
    const [firstMs, lastMs] = dirname(other.path) === dirname(fork.path) ? this.spanOf(other) : [Infinity, 0];
    return other.path !== fork.path && firstMs <= beganMs && beganMs <= lastMs;
  }

  /** The times of a log's first and last records. */
  spanOf({ path, stamp }: SessionFile): [number, number] {
    const known = this.peeks.get(path);
    const peek = known?.stamp === stamp ? known : { stamp, span: peekAt(path) };
    this.peeks.set(path, peek);
    return peek.span;
  }
}
