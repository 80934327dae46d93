import { pathText } from '../../formats/text.ts';
import { metadataStamp, type Repository, repositoryOf, repositoryRootOf } from '../../git/repository.ts';
import { listWorktrees } from '../../git/worktree-list.ts';
import { sameJson } from '../../model/patch.ts';
import type { Listing } from '../../model/readings.ts';
import { MISSED } from '../../supervisor/deadline.ts';
import { problemWith } from '../../tail/file-cache.ts';
import type { Assignment } from '../aggregator/api.ts';
import { type Item, Polls } from '../polling/polls.ts';
import { sourceActor } from '../source.ts';
import { Statuses } from '../worktrees/statuses.ts';

const PERIOD_MS = 5000;
/** Git is asked about a repository whose files have not changed once in this many periods. */
const QUIET_PERIODS = 6;
const DEADLINE_MS = 3000;
/** A repository that is gone is shown as stale for this many periods, in case it comes back. */
const GRACE_PERIODS = 12;

type Result = { listing: Listing; stamp: string } | { listing: null; problem: string | null };
type Polled = Item<Repository, Result>;

const hasFailed = ({ result }: Polled): boolean => result?.listing === null;

const hasChanged = ({ target, result }: Polled): boolean =>
  !!result?.listing && metadataStamp(target, result.listing) !== result.stamp;

/** Lists the worktrees of the repositories that the held sessions work in, and keeps the live sessions' status. */
export default sourceActor(({ sender, actor, pollEvery }) => {
  const polls = new Polls<Repository, Result>(actor, {
    concurrency: 4,
    async poll({ target, result }, attempt) {
      const stamp = metadataStamp(target, result?.listing ?? {});
      const listing = await attempt(`git in ${pathText(target.folder)}`, DEADLINE_MS, (signal) =>
        listWorktrees(target.folder, AbortSignal.any([signal, actor.signal])),
      );
      if (listing === MISSED) return { listing: null, problem: null };
      return typeof listing === 'string'
        ? { listing: null, problem: problemWith(target.folder, listing) }
        : { listing, stamp };
    },
    publish(items) {
      const results = [...items].map(
        ([gitDir, { result }]) => [gitDir, result && (result.listing ?? 'failed')] as const,
      );
      sender.publish('repositories', Object.fromEntries(results));
      report();
    },
  });
  const statuses = new Statuses(actor, (git) => {
    sender.publish('git', git);
    report();
  });
  function report(): void {
    const unlisted = polls.items.flatMap(({ result }) => (result && !result.listing && result.problem) || []);
    sender.report([...new Set([...unlisted, ...statuses.problems])]);
  }

  let projects: string[] = [];
  let periods = 0;
  let located = new Map<string, { repository: Repository; period: number }>();
  /** Finds the projects' repositories, except for those that are known to be `unchanged`. */
  function locate(unchanged = new Set<string>()): Promise<void> {
    const before = located;
    located = new Map();
    for (const project of projects) {
      const known = before.get(project);
      const repository =
        known && unchanged.has(known.repository.gitDir) ? known.repository : repositoryOf(project);
      const found = repository ? { repository, period: periods } : known;
      if (found && periods - found.period <= GRACE_PERIODS) located.set(project, found);
    }
    return polls.set(new Map([...located.values()].map(({ repository }) => [repository.gitDir, repository])));
  }

  // Each fork of the daemon costs milliseconds of CPU. So of the repositories whose files are as they were,
  // only the one that has waited longest is asked now and then, unless there is a sign that git itself is failing.
  let failures = 0;
  pollEvery(PERIOD_MS, () => {
    periods++;
    statuses.tick();
    const { items } = polls;
    const quiet = items.filter((item) => !hasFailed(item) && !hasChanged(item));
    void locate(new Set(quiet.map(({ target }) => target.gitDir)));
    const failed = items.filter(hasFailed).length;
    const spreading = failed > failures;
    failures = failed;
    const asked = Number(periods % QUIET_PERIODS === 0);
    const skipped = new Set(spreading ? [] : quiet.sort((a, b) => a.polledAt - b.polledAt).slice(asked));
    void polls.run((item) => !skipped.has(item));
  });

  async function list(assignment: Assignment): Promise<void> {
    projects = assignment.projects;
    const roots = projects.map((project) => [project, pathText(repositoryRootOf(project))]);
    sender.publish('repositoryRoots', Object.fromEntries(roots.filter(([, root]) => root)));
    await locate();
    if (!assignment.refresh) return;
    // Twice, as the first may only join a poll that began before the change.
    await polls.run(hasChanged);
    await polls.run(hasChanged);
  }

  let listed: Promise<void> | undefined;
  return async (assignment) => {
    // Most assignments only say that a call has ended.
    if (!listed || assignment.refresh || !sameJson(assignment.projects, projects)) listed = list(assignment);
    await Promise.all([listed, statuses.assign(assignment.gitWatches, assignment.refresh)]);
  };
});
