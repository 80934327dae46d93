import type { Probe } from '../../model/readings.ts';
import type { OnAssignment, SourceContext } from '../source.ts';
import type { FileCache } from '../../tail/file-cache.ts';
import type { Polls } from './polls.ts';

export const PROBE_DEADLINE_MS = 3000;
export const NO_ANSWER = `no answer within ${PROBE_DEADLINE_MS / 1000} s`;
const CONFIG_PERIOD_MS = 5000;
/** A refresh asks a service that is not up again, but no more often than this. */
const RETRY_AFTER_MS = 10_000;

interface Services<Target, Result> {
  periodMs: number;
  files: FileCache;
  polls: Polls<Target, Result>;
  /** Reads the files, and names what is to be probed. */
  discover(projects: string[]): Map<string, Target>;
}

/** The pace of a source that finds services in config files and probes them. */
export function watchServices<Target, Result extends Probe>(
  { pollEvery }: SourceContext,
  { periodMs, files, polls, discover }: Services<Target, Result>,
): OnAssignment {
  let projects: string[] = [];
  pollEvery(CONFIG_PERIOD_MS, () => {
    if (files.changed()) void polls.set(discover(projects));
  });
  pollEvery(periodMs, () => void polls.run());
  return (assignment) => {
    projects = assignment.projects;
    const first = polls.set(discover(projects));
    const retryBefore = performance.now() - RETRY_AFTER_MS;
    if (assignment.refresh)
      void polls.run(({ result, polledAt }) => result?.status !== 'up' && polledAt < retryBefore);
    return first;
  };
}
