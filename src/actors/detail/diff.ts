import { pathText } from '../../formats/text.ts';
import { gitIn } from '../../git/command.ts';
import { commitsMadeBy } from '../../git/commits.ts';
import { FileDiffReader } from '../../git/file-diffs.ts';
import { firstCheckoutOf } from '../../git/repository.ts';
import { readStatus } from '../../git/status.ts';
import type { SessionDiff } from '../../model/schema/diff.ts';
import type { DetailIndex } from '../../state/session/detail-index.ts';

const MAX_COMMITS = 20;

/** What is uncommitted in a session's worktree, and the commits that it made. */
export async function readDiff(index: DetailIndex, signal: AbortSignal): Promise<SessionDiff> {
  const root = firstCheckoutOf(index.folders)?.root;
  if (!root) throw new Error(`${pathText(index.folders[0]) ?? 'its folder'} is in no git worktree`);
  const git = await gitIn(root, signal);
  const status = await readStatus(root, signal, git);
  const reader = new FileDiffReader(root, git);
  const uncommitted = await reader.uncommitted(status);
  const made = status.head ? await commitsMadeBy(git, index.commitAttempts) : [];
  const commits: SessionDiff['commits'] = [];
  for (const commit of made.slice(0, MAX_COMMITS))
    commits.push({ ...commit, ...(await reader.ofCommit(commit.hash)) });
  return {
    session: index.session,
    worktree: pathText(root) ?? '?',
    branch: status.branch,
    ended: index.hasEnded,
    uncommitted,
    commits,
    commits_omitted: made.length - commits.length,
  };
}
