// Bounded reads of one part of a file, whatever its size.
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Json, parseObject } from '../formats/json.ts';
import { causeOf, FileError, isMissing, type OpenFile, withFile } from './file.ts';
import { readLines } from './lines.ts';
import { orElse } from './load.ts';

const FIRST_READ_BYTES = 64 * 1024;
const MAX_RECORD_BYTES = 4 * 2 ** 20;
const END_BYTES = 16 * 1024;
const NEWLINE = 0x0a;
export const RECORD_CHANGED = 'its record has changed since it was read';
const IS_LINK = 'a link, which is not followed';

const tooLarge = (maxBytes: number): string => `larger than the limit of ${maxBytes / 2 ** 20} MiB`;

/** The JSON line that starts at an offset of a log. */
export const readRecordAt = (path: string, offset: number): Json =>
  withFile(path, (file) => {
    for (let length = FIRST_READ_BYTES; length <= MAX_RECORD_BYTES; length *= 8) {
      const bytes = file.read(offset, length);
      const end = bytes.indexOf(NEWLINE);
      if (end >= 0 || bytes.length < length)
        return parseObject(new TextDecoder().decode(end >= 0 ? bytes.subarray(0, end) : bytes));
    }
    throw new FileError(`its record is ${tooLarge(MAX_RECORD_BYTES)}`);
  });

/** Opens a file of the user's own that really lies below a folder. Others can write to /tmp, and plant links there. */
function withFileBelow<T>(folder: string, relativePath: string, use: (file: OpenFile) => T): T {
  const path = join(folder, relativePath);
  try {
    const real = join(realpathSync.native(folder), relativePath);
    if (realpathSync.native(dirname(path)) !== dirname(real)) throw new FileError(IS_LINK);
    return withFile(
      real,
      (file) => {
        if (file.stats.uid !== process.getuid?.()) throw new FileError("another user's file");
        return use(file);
      },
      { followLink: false },
    );
  } catch (error) {
    const isLink = (error as NodeJS.ErrnoException).code === 'ELOOP';
    throw new FileError(`${path}: ${isMissing(error) ? 'missing' : isLink ? IS_LINK : causeOf(error)}`);
  }
}

export const readTextBelow = (folder: string, relativePath: string, maxBytes: number): string =>
  withFileBelow(folder, relativePath, (file) => {
    if (file.stats.size > maxBytes) throw new FileError(tooLarge(maxBytes));
    return new TextDecoder().decode(file.read(0, file.stats.size));
  });

/** The end of a growing file, from the start of a line: half a line could be half a secret, which no mask would find. */
export const readEndBelow = (folder: string, relativePath: string): string =>
  withFileBelow(folder, relativePath, (file) => {
    const from = Math.max(0, file.stats.size - END_BYTES);
    // As a stream, so that a character that is half written is left for the next read.
    const text = new TextDecoder().decode(file.read(from, END_BYTES), { stream: true });
    if (from === 0) return text;
    const start = text.trimEnd().search(/[\r\n]/);
    if (start < 0) throw new FileError(`its last line is longer than ${END_BYTES / 1024} KiB`);
    return text.slice(start + 1);
  });

/** The first answer that `pick` gives for the records that start in a log's first bytes. Null if it cannot be read. */
export function findInHead<T>(path: string, headBytes: number, pick: (record: Json) => T | null): T | null {
  let found: T | null = null;
  const search = (file: OpenFile): void =>
    readLines(file, { from: 0, to: Math.min(file.stats.size, headBytes), end: file.stats.size }, (line) => {
      found ??= line && orElse(null, () => pick(parseObject(line.toString())));
    });
  orElse(undefined, () => withFile(path, search));
  return found;
}
