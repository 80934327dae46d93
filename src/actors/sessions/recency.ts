import { dirname } from 'node:path';
import { isLog, type SessionFile } from '../../model/files.ts';
import { withFile } from '../../tail/file.ts';
import { orElse } from '../../tail/load.ts';
import { groupBy, SweptCache } from '../../model/collections.ts';

const PEEK_BYTES = 16 * 1024;
const peeked = Buffer.allocUnsafeSlow(PEEK_BYTES);
const TIMESTAMP = /"(?:timestamp|ts)": ?"(\d{4}-[^"]{10,40})"/g;

const timesIn = (text: string): number[] =>
  [...text.matchAll(TIMESTAMP)].map(([, time = '']) => Date.parse(time));

/** The first time in a log. If that cannot be told, it is as early as can be. */
const firstMsOf = (path: string): number =>
  orElse(-Infinity, () =>
    withFile(path, (file) => timesIn(file.read(0, PEEK_BYTES, peeked).toString('latin1'))[0] || -Infinity),
  );

/** The newest time near a log's end. If that cannot be told, it is as late as can be. */
const lastMsOf = (path: string): number =>
  orElse(Infinity, () =>
    withFile(path, (file) => {
      const end = file.read(Math.max(0, file.stats.size - PEEK_BYTES), PEEK_BYTES, peeked);
      // A record's own time may lie before the part that was read, and only an older one inside it.
      const times = timesIn(
        end.toString('latin1', end.length < PEEK_BYTES ? 0 : end.indexOf('\n') + 1 || end.length),
      );
      return Math.max(...times) > 0 ? Math.max(...times) : Infinity;
    }),
  );

export const isMain = ({ kind, agent }: SessionFile): boolean => kind === 'transcript' && agent === null;

interface Peek {
  stamp: string;
  firstMs?: number;
  lastMs?: number;
}

/** Tells which sessions are worth reading. A copy or a restore makes old files look new, so their ends are checked. */
export class Recency {
  readonly peeks = new SweptCache<Peek>();

  hasRecordSince(files: SessionFile[], cutoffMs: number): boolean {
    return files.some((file) => {
      if (file.modifiedMs < cutoffMs) return false;
      if (!isLog(file.kind) || file.kind === 'journal') return file.kind === 'whole_transcript';
      return cutoffMs === -Infinity || this.lastMsOf(file) >= cutoffMs;
    });
  }

  /** The main transcripts among these that begin before the cutoff, as that of a fork of an old session does. */
  begunBefore(files: SessionFile[], cutoffMs: number): SessionFile[] {
    return cutoffMs === -Infinity
      ? []
      : files.filter((file) => isMain(file) && this.firstMsOf(file) < cutoffMs);
  }

  /** The main transcripts from which any of `forks` could have copied its beginning: in its folder, and of that time. */
  originsAmong(files: SessionFile[], forks: SessionFile[]): SessionFile[] {
    const starts = forks
      .map((fork) => ({ fork, ms: this.firstMsOf(fork) }))
      .filter(({ ms }) => ms > -Infinity);
    const byFolder = groupBy(starts, ({ fork }) => dirname(fork.path));
    return files.filter((file) => {
      const near = isMain(file) ? (byFolder.get(dirname(file.path)) ?? []) : [];
      if (!near.some(({ ms }) => ms <= file.modifiedMs)) return false;
      const firstMs = this.firstMsOf(file);
      const lastMs = Math.min(file.modifiedMs, this.lastMsOf(file));
      return near.some(({ fork, ms }) => firstMs <= ms && ms <= lastMs && fork.path !== file.path);
    });
  }

  lastMsOf(file: SessionFile): number {
    return (this.peekOf(file).lastMs ??= lastMsOf(file.path));
  }

  private firstMsOf(file: SessionFile): number {
    return (this.peekOf(file).firstMs ??= firstMsOf(file.path));
  }

  private peekOf({ path, stamp }: SessionFile): Peek {
    const known = this.peeks.get(path);
    const peek = known?.stamp === stamp ? known : { stamp };
    this.peeks.set(path, peek);
    return peek;
  }
}
