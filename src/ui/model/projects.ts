import { dirname } from 'node:path';
import type { Event } from '../../model/schema/event.ts';
import type { Session } from '../../model/schema/session.ts';
import { baseName, pathOn } from '../format.ts';
import { clip, widthOf } from '../text.ts';
import type { View } from './view.ts';

/** The worktrees and subfolders of a repository are one project. */
export const projectOf = ({ host, repository, project }: Session): string | null =>
  pathOn(host, repository ?? project);

/** `shop` for `/src/shop`, and `devbox:shop` for `devbox:/src/shop`. In few `cells`, a long host leaves half to the folder. */
export function nameOfProject(project: string | null, cells = Infinity): string {
  const [, host, path] = /^([^/]+):(\/.*)$/s.exec(project ?? '') ?? [];
  if (!host) return baseName(project);
  const folder = baseName(path);
  return `${clip(host, Math.max(cells - 1 - widthOf(folder), Math.floor(cells / 2)))}:${folder}`;
}

export const projectName = (session: Session, cells?: number): string =>
  nameOfProject(projectOf(session), cells);

export function projectOfEvent(
  { session: id, project }: Event,
  { state }: Pick<View, 'state'>,
): string | null {
  const session = state.sessions[id ?? ''];
  return (session && projectOf(session)) ?? state.worktrees[project ?? '']?.repository ?? project;
}

/** A branch without a prefix such as `feature/`, for a narrow place. */
export const shortBranch = (branch: string): string => branch.replace(/^worktree-|^.*\//, '');

/** The branch of a session that works in an added worktree. Null for any other session. */
export function worktreeBranch(
  { state }: View,
  { host, project, repository, branch }: Session,
): string | null {
  if (project === null || repository === null) return null;
  // An added worktree can lie inside the main one, and a session can start in a subfolder of either.
  for (let folder = project; folder !== repository; folder = dirname(folder)) {
    const worktree = host === null && state.worktrees[folder];
    if (worktree) return worktree.branch ?? baseName(folder);
    if (folder === dirname(folder)) return branch ?? baseName(project);
  }
  return null;
}
