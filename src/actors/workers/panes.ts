import pLimit from 'p-limit';
import { PROVIDERS } from '../../providers/index.ts';
import type { PaneReading, PaneWatch } from '../../status/evidence.ts';
import { MISSED } from '../../supervisor/deadline.ts';
import { TMUX_DEADLINE_MS, TmuxLister } from '../../terminals/tmux/index.ts';
import { ReadingsSender } from '../polling/readings-sender.ts';
import { sourceActor } from '../source.ts';

// A new agent's pane is looked for at once. After that only its name and size can change, so polls can be rare.
const SCAN_MS = 10_000;
const THOROUGH_SCAN_MS = 60_000;
/** Most calls are over before their title is first read. It is then read less and less often. */
const TITLE_MS = { first: 300, last: 3000 };

const markOf = (provider: string | null): string | undefined =>
  PROVIDERS.find(({ id }) => id === provider)?.waitingTitle;

export default sourceActor(({ config, aggregator, actor }) => {
  if (!config.tmux) return () => {};
  const labelOf = (socket: string): string => `tmux at ${socket}`;
  const lister = new TmuxLister(config.tmux, async (socket, call) => {
    const result = await actor.attempt(labelOf(socket), TMUX_DEADLINE_MS, call);
    return result === MISSED ? null : result;
  });
  const sender = new ReadingsSender(aggregator);
  const oneAtATime = pLimit(1);
  let pids: number[] | null = null;
  let watches: PaneWatch[] = [];
  let titles: Record<string, PaneReading> = {};
  let titleTimer: NodeJS.Timeout | undefined;
  let queued: Promise<void> | null = null;

  async function scan(thorough: boolean): Promise<void> {
    if (!pids || !(await lister.scan(pids, thorough))) return;
    const polled = [...lister.servers.keys()].map(labelOf);
    actor.clearOverdue((label) => !polled.includes(label));
    sender.publish('panes', lister.terminals);
    titles = Object.fromEntries(
      watches.flatMap(({ key, pid, provider }) => {
        const title = lister.titles.get(pid ?? 0);
        const without = (titles[key]?.shows ?? 'silent') === 'silent' ? 'silent' : 'answered';
        const shows = title?.includes(markOf(provider) ?? '') ? 'prompt' : without;
        return title === undefined ? [] : [[key, { shows }]];
      }),
    );
    sender.publish('paneReadings', titles);
    sender.report(lister.problems);
  }

  function pollTitles(afterMs: number): void {
    clearTimeout(titleTimer);
    if (watches.length === 0 || actor.signal.aborted) return;
    const timer = (titleTimer = setTimeout(async () => {
      await oneAtATime(scan, false);
      if (timer === titleTimer) pollTitles(Math.min(TITLE_MS.last, 2 * afterMs));
    }, afterMs * config.pollScale));
  }

  /** Requests that come while a scan runs share the next one, so that they cannot pile up behind a hung tmux. */
  const scanThoroughly = (): Promise<void> =>
    (queued ??= oneAtATime(() => {
      queued = null;
      return scan(true);
    }));

  actor.signal.addEventListener('abort', () => clearTimeout(titleTimer));
  actor.every(SCAN_MS * config.pollScale, () => oneAtATime(scan, false));
  actor.every(THOROUGH_SCAN_MS * config.pollScale, scanThoroughly);
  return (assignment) => {
    const due = assignment.refresh || assignment.pids.join() !== pids?.join();
    const wanted = assignment.watches.filter(({ pid, provider }) => pid && markOf(provider));
    const isNew = wanted.some(({ key }) => !watches.some((known) => known.key === key));
    [pids, watches] = [assignment.pids, wanted];
    if (isNew || watches.length === 0) pollTitles(TITLE_MS.first);
    return due ? scanThoroughly() : undefined;
  };
});
