import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type GitStatus, parseStatus } from '../formats/git.ts';
import { orElse } from '../tail/load.ts';
import { stampOf } from '../tail/stamp.ts';
import { configEntries, gitIn, type WorktreeGit } from './command.ts';
import { isPointedToBy } from './lfs.ts';
import { firstCheckoutOf } from './repository.ts';

/** Left to itself, git would look into each submodule under that submodule's config, filters and all. */
export const OUTSIDE_SUBMODULES = '--ignore-submodules=dirty';

/** The submodules that are checked out, by their paths in the worktree. */
async function submodulesOf(root: string, signal: AbortSignal): Promise<string[]> {
  if (stampOf(join(root, '.gitmodules')) === null) return [];
  const args = ['--file', '.gitmodules', '--get-regexp', '^submodule\\..*\\.path$'];
  const paths = (await configEntries(root, args, signal)).map((entry) => entry.replace(/^.*\n/, ''));
  const isInside = (path: string): boolean =>
    orElse(false, () => realpathSync.native(join(root, path)) === `${root}/${path}`);
  return [...new Set(paths)].filter((path) => stampOf(join(root, path, '.git')) !== null && isInside(path));
}

/** Agents add worktrees inside the main one, which git lists as untracked folders. They are nobody's uncommitted work. */
const isAddedWorktree = (root: string, path: string): boolean =>
  path.endsWith('/') && orElse(false, () => statSync(join(root, path, '.git')).isFile());

async function withoutTouchedLfs(
  root: string,
  { changed, edited }: GitStatus,
  signal: AbortSignal,
): Promise<string[]> {
  const gitDir = edited.size > 0 && firstCheckoutOf([root])?.gitDir;
  if (!gitDir || stampOf(join(gitDir, 'lfs')) === null) return changed;
  const left = new Set(changed);
  for (const [path, blob] of edited)
    if (await isPointedToBy(blob, join(root, path), signal)) left.delete(path);
  return [...left];
}

/** As in `git status`, a submodule with anything uncommitted in it counts as one file. `root` has no links in it. */
export async function readStatus(
  root: string,
  signal: AbortSignal,
  opened?: WorktreeGit,
): Promise<GitStatus> {
  const git = opened ?? (await gitIn(root, signal));
  const status = parseStatus(
    await git('status', '--porcelain=v2', '-z', '--branch', '--untracked-files=all', OUTSIDE_SUBMODULES),
  );
  status.changed = await withoutTouchedLfs(root, status, signal);
  status.untracked = status.untracked.filter((path) => !isAddedWorktree(root, path));
  for (const path of await submodulesOf(root, signal)) {
    if (status.changed.includes(path)) continue;
    if (dirtyCount(await readStatus(join(root, path), signal)) > 0) status.changed.push(path);
  }
  return status;
}

export const dirtyCount = ({ changed, untracked }: GitStatus): number =>
  new Set([...changed, ...untracked]).size;
