import { isAbsolute, join, resolve } from 'node:path';
import { orElse } from '../tail/load.ts';
import { UserError } from './errors.ts';

/** Where the program was started; undefined if that folder had been deleted, as a worktree often is. */
export const startFolder = orElse(undefined, () => process.cwd());

export const leaveStartFolder = (): void => process.chdir('/');

/** Node cannot start a worker while the process is in a deleted folder. */
export function leaveDeletedFolder(): void {
  if (!startFolder) leaveStartFolder();
}

/** Loading `node:os` is a tenth of what a hook call adds to the start of Node. */
export const homeOf = ({ HOME }: NodeJS.ProcessEnv): string =>
  HOME || process.getBuiltinModule('node:os').homedir();

/** A path that the user gave. A shell leaves `~` as it is in `--flag=~/x` and inside quotes. */
export function fullPath(path: string, home = homeOf(process.env)): string {
  if (/^~(\/|$)/.test(path)) return resolve(join(home, path.slice(1)));
  if (isAbsolute(path)) return resolve(path);
  if (startFolder) return resolve(startFolder, path);
  throw new UserError(`"${path}" is relative to a folder that has been deleted; give it in full`, 2);
}
