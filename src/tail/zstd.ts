// Reads a log that is compressed with Zstandard, from its start, holding no more than a window and a line of it.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Decompress } from 'fzstd';
import { FileError, withFile } from './file.ts';
import { MAX_LINE_BYTES } from './lines.ts';

const READ_BYTES = 64 * 1024;
/** Four bytes can stand for a block of 128 KiB, so the decoder is fed little at a time. */
const FEED_BYTES = 1024;
/** The decoder's own limit, which only `zstd --ultra` and `--long` pass. */
const MAX_WINDOW_BYTES = 32 * 2 ** 20;
const MAX_UNPACKED_BYTES = 2 * 2 ** 30;
const MAGIC = 0xfd2fb528;
const LF = 0x0a;

export interface UnpackedLine {
  /** Null for a line past MAX_LINE_BYTES. */
  text: string | null;
  /** Where it starts in the unpacked log. */
  offset: number;
}

/** How much memory a frame's header asks for (RFC 8878, 3.1.1.1). The decoder would take up to 2 GiB. */
function windowBytesOf(head: Buffer): number {
  if (head.length < 14 || head.readUInt32LE(0) !== MAGIC) return 0;
  const flags = head.readUInt8(4);
  const window = head.readUInt8(5);
  const isSingleSegment = flags & 0x20;
  if (!isSingleSegment) return 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8);
  // The window is then the whole content, whose size is large only in a field of 4 or 8 bytes.
  return flags >> 6 < 2 ? 0 : head.readUIntLE(5, flags >> 6 === 2 ? 4 : 6);
}

function* blocksOf(path: string): Generator<Buffer> {
  const blocks: Buffer[] = [];
  const decoder = new Decompress((block) => blocks.push(Buffer.from(block)));
  function* feed(bytes: Buffer): Generator<Buffer> {
    try {
      decoder.push(bytes, bytes.length === 0);
    } catch {
      yield* blocks;
      throw new FileError('its Zstandard data is damaged or cut short');
    }
    yield* blocks.splice(0);
  }
  for (let position = 0; ; position += READ_BYTES) {
    const packed = withFile(path, (file) => file.read(position, READ_BYTES));
    if (position === 0 && windowBytesOf(packed) > MAX_WINDOW_BYTES)
      throw new FileError(`compressed with a window over the limit of ${MAX_WINDOW_BYTES / 2 ** 20} MiB`);
    if (packed.length === 0) return yield* feed(packed);
    for (let at = 0; at < packed.length; at += FEED_BYTES) yield* feed(packed.subarray(at, at + FEED_BYTES));
  }
}

/** The lines that are not blank, a block's at a time. Damage is thrown as a `FileError` after the lines before it. */
export function* unpackedLines(path: string): Generator<UnpackedLine[]> {
  let pieces: Buffer[] = [];
  let offset = 0;
  let position = 0;
  const finishLine = (): UnpackedLine[] => {
    // `trim` also takes off a BOM and a CR.
    const text = position - offset > MAX_LINE_BYTES ? null : Buffer.concat(pieces).toString().trim();
    const line = { text, offset };
    pieces = [];
    offset = position;
    return text === '' ? [] : [line];
  };
  for (const block of blocksOf(path)) {
    const lines: UnpackedLine[] = [];
    for (let start = 0; start < block.length;) {
      const stop = block.indexOf(LF, start) + 1 || block.length;
      position += stop - start;
      if (position - offset <= MAX_LINE_BYTES) pieces.push(block.subarray(start, stop));
      if (block[stop - 1] === LF) lines.push(...finishLine());
      start = stop;
    }
    yield lines;
    if (position > MAX_UNPACKED_BYTES)
      throw new FileError(`larger than the limit of ${MAX_UNPACKED_BYTES / 2 ** 30} GiB when unpacked`);
  }
  yield finishLine();
}

/** Gives each line to `take`, until that returns true. It pauses after each block, so that a long log holds nothing up. */
export async function eachUnpackedLine(
  path: string,
  take: (line: UnpackedLine) => boolean | void,
): Promise<void> {
  for (const lines of unpackedLines(path)) {
    if (lines.some(take)) return;
    await nextTurn();
  }
}
