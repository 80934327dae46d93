// The cache's one file: a header, then a line for each entry. Whatever is wrong with it costs only time, so one that
// cannot be read counts as empty, and one that cannot be written is left out.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { crc32 } from 'node:zlib';
import { BUILD } from '../protocol/build.ts';
import { withFile } from '../tail/file.ts';
import { orElse } from '../tail/load.ts';

const LF = 0x0a;
const NEWLINE = Buffer.of(LF);
/** Enough for tens of gigabytes of history. */
export const MAX_CACHE_BYTES = 256 * 2 ** 20;

/**
 * Another build may parse differently, and a record's time that names no zone is read as local. The checksum tells a
 * file that is damaged, or that another process is writing or was killed in.
 */
function headerOf(body: Buffer): string {
  const year = new Date().getFullYear();
  const zone = [0, 6].map((month) => new Date(year, month).getTimezoneOffset());
  return `${BUILD} ${zone.join(' ')} ${crc32(body)}\n`;
}

export function readCacheLines(path: string): Buffer[] {
  const bytes = orElse(null, () =>
    withFile(path, ({ stats, read }) =>
      stats.uid === process.getuid?.() && stats.size <= 2 * MAX_CACHE_BYTES ? read(0, stats.size) : null,
    ),
  );
  if (!bytes) return [];
  let start = bytes.indexOf(LF) + 1;
  if (bytes.toString('latin1', 0, start) !== headerOf(bytes.subarray(start))) return [];
  const lines: Buffer[] = [];
  for (let stop = bytes.indexOf(LF, start); stop >= 0; stop = bytes.indexOf(LF, start)) {
    lines.push(bytes.subarray(start, stop));
    start = stop + 1;
  }
  return lines;
}

/** In place, as a staged copy would outlive a kill. Of two processes that write at once, one fails or is overwritten. */
export function writeCacheLines(path: string, lines: Buffer[]): void {
  orElse(undefined, () => {
    rmSync(path, { force: true, recursive: true });
    if (lines.length === 0) return;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const body = Buffer.concat(lines.flatMap((line) => [line, NEWLINE]));
    writeFileSync(path, Buffer.concat([Buffer.from(headerOf(body)), body]), { flag: 'wx', mode: 0o600 });
  });
}
