import { crc32 } from 'node:zlib';
import type { Checkpoint } from '../model/ranges.ts';
import { causeOf, isMissing, type OpenFile, withFile } from './file.ts';
import { lastLineEnd, MAX_LINE_BYTES } from './lines.ts';

const FINGERPRINT_BYTES = 1024;
const CLOSING_BRACE = 0x7d;

export type Poll<T> =
  | { status: 'read'; value: T }
  | { status: 'replaced' }
  | { status: 'missing' }
  | { status: 'unreadable'; cause: string };

function fingerprint(file: OpenFile, end: number): number {
  const length = Math.min(end, FINGERPRINT_BYTES);
  return crc32(Buffer.concat([file.read(0, length), file.read(end - length, length)]));
}

/** Editors and scripts often leave the last LF off. A whole JSON object cannot be half of a longer line. */
function isWholeRecord(file: OpenFile, from: number, to: number): boolean {
  if (to - from > MAX_LINE_BYTES || file.read(to - 1, 1)[0] !== CLOSING_BRACE) return false;
  try {
    JSON.parse(new TextDecoder().decode(file.read(from, to - from)));
    return true;
  } catch {
    return false;
  }
}

/** Lines that end in CR alone would be waited for in silence. As one bad line, they are reported. */
const hasBareCr = (file: OpenFile, from: number): boolean => file.read(from, 64 * 1024).includes('}\r{');

/** Where the file's last whole line ends, given an earlier such end and how far past it there is no LF. */
export function endOfLines(file: OpenFile, previousEnd: number, searched: number): number {
  const { size } = file.stats;
  const from = Math.max(previousEnd, searched);
  if (size === from) return previousEnd;
  const end = lastLineEnd(file, from, size) ?? previousEnd;
  return end < size && (isWholeRecord(file, end, size) || hasBareCr(file, end)) ? size : end;
}

/** Follows one append-only log of JSON lines. It holds no descriptor and no bytes between polls. */
export class LogTail {
  /** There is no LF between the checkpoint and here, so a slowly growing line is not searched again. */
  private searched = 0;

  constructor(
    readonly path: string,
    private checkpoint: Checkpoint | null = null,
  ) {}

  /**
   * Moves the checkpoint to the end of the last whole line, and calls `use` while the file is open.
   * After `replaced` (truncated, rewritten, or another file of that name) the next poll starts from the top.
   */
  poll<T>(use: (file: OpenFile, previousEnd: number, checkpoint: Checkpoint) => T): Poll<T> {
    try {
      return withFile(this.path, (file): Poll<T> => {
        if (this.checkpoint && !this.continues(file, this.checkpoint)) {
          this.checkpoint = null;
          this.searched = 0;
          return { status: 'replaced' };
        }
        const previousEnd = this.checkpoint?.end ?? 0;
        const end = endOfLines(file, previousEnd, this.searched);
        const moved = !this.checkpoint || end > previousEnd;
        const checkpoint =
          this.checkpoint && !moved
            ? this.checkpoint
            : { inode: file.stats.ino, end, fingerprint: fingerprint(file, end) };
        const value = use(file, previousEnd, checkpoint);
        this.checkpoint = checkpoint;
        this.searched = file.stats.size;
        return { status: 'read', value };
      });
    } catch (error) {
      return isMissing(error) ? { status: 'missing' } : { status: 'unreadable', cause: causeOf(error) };
    }
  }

  private continues(file: OpenFile, checkpoint: Checkpoint): boolean {
    const { ino, size } = file.stats;
    if (ino !== checkpoint.inode || size < Math.max(checkpoint.end, this.searched)) return false;
    if (fingerprint(file, checkpoint.end) !== checkpoint.fingerprint) return false;
    // A record that was taken without its LF must not turn out to be the start of a longer line.
    const [last, next] = checkpoint.end > 0 ? file.read(checkpoint.end - 1, 2) : [];
    return last !== CLOSING_BRACE || next === undefined || next === 0x0a || next === 0x0d;
  }
}
