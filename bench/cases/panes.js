import { setTimeout as pause } from 'node:timers/promises';
import { startDaemon } from '../../test/support/programs.js';
import { familyOf, idleCpuPercent, rssMb, SETTLE_MS } from '../measure.js';
import { sessionsInPanes } from '../products.js';

const BUDGETS = [
  { count: 32, atMost: 2 },
  { count: 300, atMost: 5 },
];

export default async function ({ scratch, report }) {
  for (const { count, atMost } of BUDGETS) {
    const home = scratch();
    const sessions = await sessionsInPanes(home, count);
    const { daemon, client } = await startDaemon(home, [], { keepFrames: false });
    await pause(SETTLE_MS);
    const cpu = await idleCpuPercent(daemon.pid);
    report(`${count} idle sessions in panes: the daemon and its programs, CPU`, cpu, '%', { atMost });
    report('  RSS', rssMb(...familyOf(daemon.pid)), 'MB');
    // A daemon that had lost sight of them would be cheap too.
    const seen = sessions.map(({ id }) => client.state.sessions[id]);
    const inPanes = seen.filter((session) => session?.status === 'idle' && session.pane);
    report('  sessions shown as idle, with their pane', inPanes.length, '', { atLeast: count });
    await home.remove();
  }
}
