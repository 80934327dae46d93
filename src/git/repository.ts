import { readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { parseGitLink } from '../formats/git.ts';
import type { Listing } from '../model/readings.ts';
import { readText } from '../tail/file.ts';
import { orElse } from '../tail/load.ts';
import { stampOf } from '../tail/stamp.ts';
import { MIB } from '../tail/file-cache.ts';

export interface Repository {
  /** A checkout in which to run git. */
  folder: string;
  /** The git folder that all its worktrees share. */
  gitDir: string;
}

/** One worktree of a repository. */
export interface Checkout {
  /** With links resolved. */
  root: string;
  /** The git folder that holds its HEAD and its index. */
  ownDir: string;
  gitDir: string;
}

function follow(folder: string, link: string): string {
  const target = parseGitLink(readText(join(folder, link), MIB) ?? '');
  return target.includes('\0') ? folder : resolve(folder, target);
}

/** The worktree that a folder lies in. It is found without git, so that other folders cost no process. */
function checkoutOf(start: string): Checkout | null {
  if (!isAbsolute(start) || stampOf(start) === null) return null;
  return orElse(null, () => {
    for (let root = realpathSync.native(start); ; root = dirname(root)) {
      const dotGit = join(root, '.git');
      const stats = statSync(dotGit, { throwIfNoEntry: false });
      // A sandbox may leave an empty `.git` behind, which git passes over too.
      if (stats && (stats.isFile() || stampOf(join(dotGit, 'HEAD')) !== null)) {
        const ownDir = stats.isFile() ? follow(root, '.git') : dotGit;
        return { root, ownDir, gitDir: realpathSync.native(follow(ownDir, 'commondir')) };
      }
      if (root === dirname(root)) return null;
    }
  });
}

/** The worktree of the first of these folders that lies in one. */
export const firstCheckoutOf = (folders: string[]): Checkout | null =>
  folders.reduce<Checkout | null>((found, folder) => found ?? checkoutOf(folder), null);

export function repositoryOf(project: string): Repository | null {
  const checkout = checkoutOf(project);
  if (!checkout) return null;
  const { root, gitDir } = checkout;
  // A linked worktree can be removed at any time, so git is run in the main one where there is one.
  return { folder: gitDir.endsWith('/.git') ? dirname(gitDir) : root, gitDir };
}

/** The root that all worktrees of a folder's repository share. A worktree that was removed from inside it still counts. */
export function repositoryRootOf(project: string): string | null {
  if (!isAbsolute(project) || project.includes('\0')) return null;
  let existing = project;
  while (stampOf(existing) === null && existing !== dirname(existing)) existing = dirname(existing);
  const repository = repositoryOf(existing);
  if (!repository) return null;
  // A bare repository has no main worktree, and a submodule's git folder lies in its parent's.
  const { folder, gitDir } = repository;
  return gitDir.endsWith('/.git') || gitDir.includes('/.git/modules/') ? folder : gitDir;
}

/** Differs whenever git would list the worktrees differently than in `listing`. */
export function metadataStamp({ gitDir }: Repository, listing: Listing): string {
  const linked = join(gitDir, 'worktrees');
  const names = stampOf(linked) === null ? [] : orElse([], () => readdirSync(linked));
  return [
    ...['HEAD', 'config', 'packed-refs', 'reftable'].map((name) => join(gitDir, name)),
    ...names.flatMap((name) => ['HEAD', 'gitdir', 'reftable'].map((file) => join(linked, name, file))),
    ...Object.entries(listing).flatMap(([path, { branch, repository }]) => [
      ...(branch ? [join(gitDir, 'refs/heads', branch)] : []),
      ...(path === repository ? [] : [join(path, '.git')]),
    ]),
  ]
    .map(stampOf)
    .join();
}

/** Differs after a switch, a commit, a push or a fetch, and after anything is staged. An edit does not show in it. */
export const checkoutStamp = (
  { ownDir, gitDir }: Checkout,
  branch: string | null,
  upstream: string | null,
): string =>
  [
    ...['HEAD', 'index'].map((name) => join(ownDir, name)),
    ...['config', 'packed-refs', 'reftable'].map((name) => join(gitDir, name)),
    ...(branch ? [join(gitDir, 'refs/heads', branch)] : []),
    ...(upstream ? [join(gitDir, 'refs/remotes', upstream)] : []),
  ]
    .map(stampOf)
    .join();
