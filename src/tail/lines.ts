import type { OpenFile } from './file.ts';

export const MAX_LINE_BYTES = 64 * 2 ** 20;
export const LINE_TOO_LONG = `a line over the limit of ${MAX_LINE_BYTES / 2 ** 20} MiB`;
const BLOCK_BYTES = 256 * 1024;
/** Read past a range's end, which is mostly enough for its last line. */
const SPARE_BYTES = 16 * 1024;
const LF = 0x0a;

/** Shared by every read on this thread: reads are synchronous, and no line outlives its callback. */
const block = Buffer.allocUnsafeSlow(BLOCK_BYTES);

export interface LineRange {
  from: number;
  to: number;
  /** The end of the file's last whole line. Nothing past it is read. */
  end: number;
}

/** Gets a line's bytes, valid only during the call, or null for a line past MAX_LINE_BYTES. */
export type LineSink = (line: Buffer | null, offset: number) => void;

/** Gets a line as its place among the bytes that were read, which spares an object for each line that is not wanted. */
export type SpanSink = (bytes: Buffer | null, start: number, stop: number, offset: number) => void;

/** The position of the first LF in [from, end), or `end`. */
export function nextBreak(file: OpenFile, from: number, end: number): number {
  for (let position = from; position < end; position += BLOCK_BYTES) {
    const index = file.read(position, Math.min(BLOCK_BYTES, end - position), block).indexOf(LF);
    if (index >= 0) return position + index;
  }
  return end;
}

/** The position after the last LF in [from, end), or null. */
export function lastLineEnd(file: OpenFile, from: number, end: number): number | null {
  for (let stop = end, step = 1024; stop > from; stop -= step, step = BLOCK_BYTES) {
    const start = Math.max(from, stop - step);
    const index = file.read(start, stop - start, block).lastIndexOf(LF);
    if (index >= 0) return start + index + 1;
  }
  return null;
}

const blank = (byte: number | undefined): boolean => byte === 0x20 || byte === 0x0d || byte === 0x09;

/** Passes on a line without its BOM and the white space around it, unless it is blank. */
function deliver(bytes: Buffer, from: number, to: number, offset: number, sink: SpanSink): void {
  let start = bytes[from] === 0xef && bytes[from + 1] === 0xbb && bytes[from + 2] === 0xbf ? from + 3 : from;
  let stop = to;
  while (start < stop && blank(bytes[start])) start++;
  while (start < stop && blank(bytes[stop - 1])) stop--;
  if (start < stop) sink(bytes, start, stop, offset);
}

/**
 * Reads the lines that start in [from, to). A range may begin or end anywhere, even inside a character:
 * however a file is cut into ranges, each of its lines is delivered whole and once.
 */
export function readSpans(file: OpenFile, { from, to, end }: LineRange, sink: SpanSink): void {
  const aligned = from === 0 || file.read(from - 1, 1, block)[0] === LF;
  let position = aligned ? from : nextBreak(file, from, to) + 1;
  while (position < to) {
    const bytes = file.read(
      position,
      Math.min(BLOCK_BYTES, Math.min(end, to + SPARE_BYTES) - position),
      block,
    );
    if (bytes.length === 0) return;
    let start = 0;
    for (let stop = bytes.indexOf(LF); stop >= 0 && position + start < to; stop = bytes.indexOf(LF, start)) {
      deliver(bytes, start, stop, position + start, sink);
      start = stop + 1;
    }
    if (start === 0) {
      const length = nextBreak(file, position + bytes.length, end) - position;
      if (length > MAX_LINE_BYTES) sink(null, 0, 0, position);
      else deliver(file.read(position, length), 0, length, position, sink);
      start = length + 1;
    }
    position += start;
  }
}

export const readLines = (file: OpenFile, range: LineRange, sink: LineSink): void =>
  readSpans(file, range, (bytes, start, stop, offset) => sink(bytes && bytes.subarray(start, stop), offset));
