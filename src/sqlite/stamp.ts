import { realpathSync, statSync } from 'node:fs';
import { orElse } from '../tail/load.ts';

/** The file that a link stands for. SQLite keeps the WAL beside that one. */
export const realPathOf = (path: string): string => orElse(path, () => realpathSync.native(path));

/** It leaves out ctime, which SQLite can touch for a reader too. */
export function stampOfFile(path: string): string {
  const stats = orElse(undefined, () => statSync(path, { throwIfNoEntry: false }));
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : '';
}

/** Changes with every write to a database or its WAL. */
export const stampOfDatabase = (path: string): string =>
  `${stampOfFile(path)},${stampOfFile(`${realPathOf(path)}-wal`)}`;
