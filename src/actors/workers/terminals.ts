import { untilNextMs } from '../../supervisor/deadline.ts';
import { AgentTtyLister } from '../../terminals/agent-tty/index.ts';
import { isActive } from '../../terminals/list.ts';
import { sourceActor } from '../source.ts';

// Polled, not watched: a dead host leaves no trace in a file, and a watch on a terminal's folder would wake
// this thread for every line of its output. The fast period is for an open dashboard or an active terminal.
const SCAN_MS = { fast: 300, idle: 2000 };
const THOROUGH_SCAN_MS = 10_000;

export default sourceActor(({ config, sender, actor, pollEvery }) => {
  const lister = new AgentTtyLister(config);
  let extraHomes: string[] = [];
  let anyActive = false;
  let timer: NodeJS.Timeout | undefined;

  function scan(thorough: boolean): void {
    if (lister.scan(extraHomes, thorough)) {
      const { terminals, problems } = lister;
      anyActive = Object.values(terminals).some(({ status }) => isActive(status));
      sender.publish('terminals', terminals);
      sender.report(problems);
    }
    const periodMs = anyActive || extraHomes.length > 0 ? SCAN_MS.fast : SCAN_MS.idle;
    clearTimeout(timer);
    timer = setTimeout(() => scan(false), untilNextMs(periodMs * config.pollScale));
  }

  actor.signal.addEventListener('abort', () => clearTimeout(timer));
  pollEvery(THOROUGH_SCAN_MS, () => scan(true));
  return ({ terminalHomes, refresh }) => {
    const due = refresh || !timer || terminalHomes.join('\0') !== extraHomes.join('\0');
    extraHomes = terminalHomes;
    if (due) scan(true);
  };
});
