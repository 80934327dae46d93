import { setTimeout as pause } from 'node:timers/promises';
import { startDaemon } from '../../test/support/programs.js';
import { openViewer, programPid } from '../../test/ui/support.js';
import { populate } from '../idle-home.js';
import { familyOf, idleCpuPercent, rssMb, SETTLE_MS } from '../measure.js';

/** Ten sessions, each with a call that runs on, so that the viewer has clocks to draw. */
export default async function ({ scratch, report }) {
  const home = scratch();
  for (const session of populate(home))
    session.append(session.call(`toolu_${session.id}`, 'Bash', { command: 'npm run build' }));
  const { daemon } = await startDaemon(home, [], { keepFrames: false });
  const viewerPid = await programPid(await openViewer(home));
  await pause(SETTLE_MS);
  const [daemonCpu, viewerCpu] = await Promise.all([daemon.pid, viewerPid].map(idleCpuPercent));
  report('10 sessions: the daemon and its programs, CPU', daemonCpu, '%', { atMost: 0.6 });
  report('  RSS', rssMb(...familyOf(daemon.pid)), 'MB', { atMost: 130 });
  report('a viewer, CPU', viewerCpu, '%', { atMost: 1 });
  report('  RSS', rssMb(viewerPid), 'MB');
}
