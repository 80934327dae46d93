import { parseWorktreeList } from '../../formats/git.ts';
import { badRecordCause } from '../../formats/json.ts';
import { summary } from '../../formats/text.ts';
import { run } from '../../os/run.ts';
import type { Listing } from '../../model/readings.ts';

const USAGE_ERROR = 129;

// A daemon started from a git hook inherits variables that would point every call at that one repository.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|COMMON_DIR)$/.test(name)),
  ),
  GIT_OPTIONAL_LOCKS: '0',
  LC_ALL: 'C',
};

/** The worktrees of the repository at `folder`, or why git did not list them. */
export async function listWorktrees(folder: string, signal: AbortSignal): Promise<Listing | string> {
  const args = ['-C', folder, 'worktree', 'list', '--porcelain'];
  let exit = await run('git', [...args, '-z'], { env, signal });
  // Git has had -z here only since 2.36.
  if (exit.code === USAGE_ERROR) exit = await run('git', args, { env, signal });
  if (exit.status === 'missing') return 'git is not on the PATH';
  if (exit.status !== 'ok') return summary(exit.stderr.split('\n')[0]) ?? `git failed (${exit.code})`;
  try {
    const listed = parseWorktreeList(exit.stdout);
    const repository = listed[0]?.path ?? folder;
    return Object.fromEntries(listed.map(({ path, ...rest }) => [path, { repository, ...rest }]));
  } catch (error) {
    return badRecordCause(error);
  }
}
