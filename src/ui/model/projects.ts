import { dirname } from 'node:path';
import type { Event } from '../../model/schema/event.ts';
import type { Session } from '../../model/schema/session.ts';
import { baseName } from '../format.ts';
import type { View } from './view.ts';

/** The worktrees and subfolders of a repository are one project. */
export const projectOf = ({ repository, project }: Session): string | null => repository ?? project;

/** Such as `shop`, or `devbox:shop` on another machine. */
export const projectName = (session: Session): string =>
  `${session.host ? `${session.host}:` : ''}${baseName(projectOf(session))}`;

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
export function worktreeBranch({ state }: View, { project, repository, branch }: Session): string | null {
  if (project === null || repository === null) return null;
  // An added worktree can lie inside the main one, and a session can start in a subfolder of either.
  for (let folder = project; folder !== repository; folder = dirname(folder)) {
    const worktree = state.worktrees[folder];
    if (worktree) return worktree.branch ?? baseName(folder);
    if (folder === dirname(folder)) return branch ?? baseName(project);
  }
  return null;
}
