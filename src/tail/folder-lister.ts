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

/** Lists folders. One that cannot be read is noted, and costs only itself. */
export class FolderLister {
  readonly problems = new Map<string, string>();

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
