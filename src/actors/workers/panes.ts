import pLimit from 'p-limit';
import { MISSED } from '../../supervisor/deadline.ts';
import { TMUX_DEADLINE_MS, TmuxLister } from '../../terminals/tmux/index.ts';
import { sourceActor } from '../source.ts';
import { GLANCE_EVERY_MS, Glances } from '../panes/glances.ts';
import { Screens } from '../panes/screens.ts';
import { Titles } from '../panes/titles.ts';

// A new agent's pane is looked for at once. After that only its name and size can change, so polls can be rare.
const SCAN_MS = 10_000;
const THOROUGH_SCAN_MS = 60_000;
/** Most calls are over before their pane is first read. */
const FIRST_READ_MS = 250;
/** A spinner is output too, so a pane is read no more often than this. */
const READ_EVERY_MS = 700;

export default sourceActor(({ config, aggregator, sender, actor, pollEvery }) => {
  if (!config.tmux) return () => {};
  const labelOf = (socket: string): string => `tmux at ${socket}`;
  const lister = new TmuxLister(config.tmux, async (socket, call) => {
    const result = await actor.attempt(labelOf(socket), TMUX_DEADLINE_MS, call);
    return result === MISSED ? null : result;
  });
  const oneAtATime = pLimit(1);
  const screens = new Screens(lister, () =>
    readIn(Math.max(FIRST_READ_MS, readMs + READ_EVERY_MS - Date.now())),
  );
  const titles = new Titles();
  const glances = new Glances((mark) => aggregator.seen(mark));
  let titleTimer: NodeJS.Timeout | undefined;
  let pids: number[] | null = null;
  let sessionPids: number[] = [];
  let readMs = 0;
  let nextRead: { atMs: number; timer: NodeJS.Timeout } | undefined;
  let queued: Promise<void> | null = null;

  function publish(): void {
    sender.publish('paneReadings', screens.readings);
    sender.report([...lister.problems, ...screens.problems]);
  }

  async function read(): Promise<void> {
    const captures = screens.read();
    if (captures.length > 0) readMs = Date.now();
    publish();
    await Promise.all(captures.map((capture) => capture.then(publish)));
  }

  async function scan(thorough: boolean): Promise<void> {
    if (!pids || !(await lister.scan(pids, thorough))) return;
    const polled = [...lister.servers.keys()].map(labelOf);
    actor.clearOverdue((label) => !polled.includes(label));
    const ofSessions = Object.entries(lister.terminals).filter(([pid]) => sessionPids.includes(Number(pid)));
    sender.publish('panes', Object.fromEntries(ofSessions));
    sender.publish('paneTitles', titles.read(lister.panes));
    screens.noteScan();
    await read();
  }

  function readIn(delayMs: number): void {
    const atMs = Date.now() + delayMs;
    if (actor.signal.aborted || screens.isIdle || atMs >= (nextRead?.atMs ?? Infinity)) return;
    clearTimeout(nextRead?.timer);
    const start = (): void => {
      nextRead = undefined;
      void read();
    };
    nextRead = { atMs, timer: setTimeout(start, delayMs) };
  }

  async function checkTitles(): Promise<void> {
    if (titles.mayHaveChanged(lister.panes)) await oneAtATime(scan, false);
    titleTimer = undefined;
    checkTitlesLater();
  }

  function checkTitlesLater(): void {
    if (!actor.signal.aborted && titles.pids.length > 0)
      titleTimer ??= setTimeout(checkTitles, READ_EVERY_MS);
  }

  /** Requests that come while a scan runs share the next one, so that they cannot pile up behind a hung tmux. */
  const scanThoroughly = (): Promise<void> =>
    (queued ??= oneAtATime(() => {
      queued = null;
      return scan(true);
    }));

  actor.signal.addEventListener('abort', () => {
    clearTimeout(nextRead?.timer);
    clearTimeout(titleTimer);
    screens.watch([]);
  });
  pollEvery(SCAN_MS, () => oneAtATime(scan, false));
  pollEvery(THOROUGH_SCAN_MS, scanThoroughly);
  pollEvery(GLANCE_EVERY_MS, () => glances.check());
  return async (assignment) => {
    glances.watch(assignment.unread);
    titles.watch(assignment.terminals);
    checkTitlesLater();
    const all = [...assignment.pids, ...titles.pids];
    const due = assignment.refresh || all.join() !== pids?.join();
    pids = all;
    sessionPids = assignment.pids;
    if (screens.watch(assignment.watches)) readIn(FIRST_READ_MS);
    await Promise.all([due && scanThoroughly(), assignment.refresh && glances.check(true)]);
  };
});
