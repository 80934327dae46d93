import { parseWorktreeList } from '../formats/git.ts';
import { badRecordCause } from '../formats/json.ts';
import type { Listing } from '../model/readings.ts';
import { GitFailed, outputOf, runGit } from './command.ts';

const USAGE_ERROR = 129;

/** The worktrees of the repository at `folder`, or why git did not list them. */
export async function listWorktrees(folder: string, signal: AbortSignal): Promise<Listing | string> {
  const args = ['worktree', 'list', '--porcelain'];
  let exit = await runGit(folder, [...args, '-z'], signal);
  // Git has had -z here only since 2.36.
  if (exit.code === USAGE_ERROR) exit = await runGit(folder, args, signal);
  try {
    const listed = parseWorktreeList(outputOf(exit));
    const repository = listed[0]?.path ?? folder;
    return Object.fromEntries(listed.map(({ path, ...rest }) => [path, { repository, ...rest }]));
  } catch (error) {
    return error instanceof GitFailed ? error.message : badRecordCause(error);
  }
}
