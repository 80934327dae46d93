import type { CommandWork, PrintedWork } from '../../model/facts.ts';
import type { CommitAttempt, GitWatch } from '../../model/readings.ts';
import type { SessionContext } from './context.ts';
import { rewindStampOf } from './rewinds.ts';

/** Where a session is now, and then where it started. */
export function foldersOf({ facts, folder }: SessionContext): string[] {
  const place = facts.mains.at(-1)?.lastPlace;
  return [...new Set([place?.exactCwd ?? place?.cwd, folder])].flatMap((each) => each ?? []);
}

export const gitWatchOf = (context: SessionContext): GitWatch => ({
  folders: foldersOf(context),
  isBusy: context.status === 'busy',
  stepMs: context.facts.conversations.reduce((ms, { turn }) => Math.max(ms, turn.progressMs), 0),
  rewindStamp: rewindStampOf(context.facts),
});

function attemptOf(
  { commits }: CommandWork,
  { commits: hashes = [] }: PrintedWork,
  hasFailed: boolean,
): Pick<CommitAttempt, 'hashes' | 'count'> | null {
  if (!commits) return null;
  const count = Math.max(hashes.length, hasFailed ? 0 : commits.ifOk + commits.amends || 1);
  return count > 0 ? { hashes, count } : null;
}

/** The commands of a session and its subagents that may have made a commit. */
export function commitAttemptsOf({ facts }: SessionContext): CommitAttempt[] {
  const attempts: CommitAttempt[] = [];
  for (const { history, calls } of facts.conversations) {
    for (const { call, result } of history.working.values()) {
      const attempt = attemptOf(call.work ?? {}, result.detail ?? {}, result.outcome !== 'ok');
      if (attempt) attempts.push({ ...attempt, fromMs: call.ms, toMs: result.ms });
    }
    for (const { work, printed, exit, ms } of history.commandEnds) {
      const attempt = attemptOf(work, printed, exit === 'error');
      if (!attempt) continue;
      // Only its end is recorded, so the last call before that stands for its start.
      const starts = [...calls.values()].flatMap(({ call }) => (call && call.ms <= ms ? call.ms : []));
      attempts.push({
        ...attempt,
        fromMs: starts.reduce((a, b) => Math.max(a, b), starts[0] ?? ms),
        toMs: ms,
      });
    }
  }
  return attempts;
}
