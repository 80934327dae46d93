import { isoTime } from '../model/events.ts';
import type { CommitAttempt } from '../model/readings.ts';
import { summary } from '../formats/text.ts';
import type { WorktreeGit } from './command.ts';

const MAX_SEARCHED = 5000;
/** A commit's times are in whole seconds. */
const SECOND_MS = 1000;

export interface Commit {
  hash: string;
  subject: string | null;
  ts: string;
}

/**
 * The commits that these commands made, newest first. One that git named is found by its hash, on any branch.
 * A quiet one, or one that was rebased since, is found among HEAD's by the time at which its command ran.
 */
export async function commitsMadeBy(git: WorktreeGit, attempts: CommitAttempt[]): Promise<Commit[]> {
  if (attempts.length === 0) return [];
  const sinceMs = attempts.reduce((ms, { fromMs }) => Math.min(ms, fromMs), Infinity);
  async function list(...tips: string[]) {
    const limits = [`--max-age=${Math.floor(sinceMs / SECOND_MS)}`, `--max-count=${MAX_SEARCHED}`];
    const output = await git('rev-list', '--format=%x00%H %at %ct %s', ...limits, ...tips, '--');
    return Array.from(output.matchAll(/\0(\w+) (\d{1,11}) (\d{1,11}) (.*)/g), ([, hash = '', ...fields]) => ({
      hash,
      authoredMs: Number(fields[0]) * SECOND_MS,
      committedMs: Number(fields[1]) * SECOND_MS,
      subject: fields[2],
    }));
  }
  const all = await list('HEAD', '--branches');
  const named = (hashes: string[]) =>
    all.filter(({ hash }) => hashes.some((start) => hash.startsWith(start)));
  const made = new Set(named(attempts.flatMap(({ hashes }) => hashes)).map(({ hash }) => hash));
  const unnamed = attempts.filter(({ hashes, count }) => named(hashes).length < count);
  const ofHead = unnamed.length > 0 ? await list('HEAD') : [];
  for (const { fromMs, toMs, count } of unnamed) {
    const isDuring = (ms: number): boolean => ms > fromMs - SECOND_MS && ms <= toMs;
    // A call may wait long for its approval, so only the last commits of that time are its own.
    const during = ofHead.filter(
      ({ authoredMs, committedMs }) => isDuring(authoredMs) || isDuring(committedMs),
    );
    for (const { hash } of during.slice(0, count)) made.add(hash);
  }
  return all
    .filter(({ hash }) => made.has(hash))
    .map(({ hash, subject, committedMs }) => ({ hash, subject: summary(subject), ts: isoTime(committedMs) }));
}
