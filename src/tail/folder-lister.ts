import { type Dirent, lstatSync, readdirSync, type Stats, statSync } from 'node:fs';
import { plainText } from '../formats/text.ts';
import type { FileRole, SessionFile } from '../model/files.ts';
import { causeOf, isMissing } from './file.ts';
import { stampOfStats } from './stamp.ts';

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // A symlink loop, or no permission. The file's reader will name the cause.
    try {
      return lstatSync(path);
    } catch {
      return undefined;
    }
  }
}

export function sessionFile(path: string, role: FileRole | null): SessionFile[] {
  const stats = role && statsOf(path);
  if (!role || !stats) return [];
  const { size, birthtimeMs, mtimeMs } = stats;
  // V8 is several times slower where fields follow a spread.
  return [{ path, size, bornMs: birthtimeMs, modifiedMs: mtimeMs, stamp: stampOfStats(stats), ...role }];
}

/** Keeps what a finder has read of a file to tell whose it is, while that file does not change. */
export interface Heads {
  /** What `read` gives is kept only if it is an object, which must be plain JSON. */
  headOf<T>(file: SessionFile, read: () => T | null): T | null;
}

/** Lists folders. One that cannot be read is noted, and costs only itself. */
export class FolderLister {
  readonly problems = new Map<string, string>();

  /** A command that lists everything once has `heads` from its earlier runs. */
  constructor(readonly heads?: Heads) {}

  list(folder: string): Dirent[] {
    try {
      const entries = readdirSync(folder, { withFileTypes: true });
      this.problems.delete(folder);
      return entries;
    } catch (error) {
      if (isMissing(error)) this.problems.delete(folder);
      else this.problems.set(folder, plainText(`${folder}: ${causeOf(error)}`));
      return [];
    }
  }
}
