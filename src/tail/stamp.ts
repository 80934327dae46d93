import { type Stats, statSync } from 'node:fs';
import { causeOf, isMissing } from './file.ts';
import { orElse } from './load.ts';

// A stamp tells the versions of a file or folder apart without reading it.

/** A file changed twice within its timestamp's resolution looks unchanged. */
export const SETTLE_MS = 2000;

export const stampOfStats = ({ ino, size, ctimeMs }: Stats): string => `${ino}:${size}:${ctimeMs}`;

/** Null if nothing is there. */
export function stampOf(path: string): string | null {
  // Paths come from other programs' files, and Node throws on this one instead of not finding it.
  if (path.includes('\0')) return null;
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? stampOfStats(stats) : null;
  } catch (error) {
    return isMissing(error) ? null : causeOf(error);
  }
}

/** For a file that is rewritten in quick succession. Null if it has to be read to know whether it has changed. */
export function settledStampOf(path: string): string | null {
  const stats = path.includes('\0') ? null : orElse(null, () => statSync(path, { throwIfNoEntry: false }));
  if (stats === undefined) return 'missing';
  return stats && Math.abs(Date.now() - stats.ctimeMs) > SETTLE_MS ? stampOfStats(stats) : null;
}
