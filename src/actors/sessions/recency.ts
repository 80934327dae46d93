import { isLog, type SessionFile } from '../../state/files.ts';
import { withFile } from '../../tail/file.ts';
import { orElse } from '../../tail/load.ts';

const PEEK_BYTES = 16 * 1024;
const TIMESTAMP = /"(?:timestamp|ts)": ?"(\d{4}-[^"]{10,40})"/g;

/** The newest time near a log's end, or Infinity if none can be told. */
function newestRecordMs(path: string): number {
  return orElse(Infinity, () => {
    const end = withFile(path, (file) => file.read(Math.max(0, file.stats.size - PEEK_BYTES), PEEK_BYTES));
    // A record's own time may lie before the part that was read, and only an older one inside it.
    const lines = end.toString('latin1', end.length < PEEK_BYTES ? 0 : end.indexOf('\n') + 1 || end.length);
    const times = [...lines.matchAll(TIMESTAMP)].map(([, time = '']) => Date.parse(time));
    return times.length > 0 && !times.some(Number.isNaN) ? Math.max(...times) : Infinity;
  });
}

/** Tells which sessions are worth reading. A copy or a restore makes old files look new, so their ends are checked. */
export class Recency {
  private peeks = new Map<string, { stamp: string; ms: number }>();
  private older = this.peeks;

  /** Forgets the files that nobody has asked about since the last call. */
  age(): void {
    this.older = this.peeks;
    this.peeks = new Map();
  }

  hasRecordSince(files: SessionFile[], cutoffMs: number): boolean {
    return files.some(({ kind, path, stamp, modifiedMs }) => {
      if (!isLog(kind) || kind === 'journal' || modifiedMs < cutoffMs) return false;
      if (cutoffMs === -Infinity) return true;
      const known = this.peeks.get(path) ?? this.older.get(path);
      const peek = known?.stamp === stamp ? known : { stamp, ms: newestRecordMs(path) };
      this.peeks.set(path, peek);
      return peek.ms >= cutoffMs;
    });
  }
}
