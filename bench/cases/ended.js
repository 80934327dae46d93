import { utimesSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { ago, FakeSession } from '../../test/support/claude.js';
import { startDaemon } from '../../test/support/programs.js';
import { bash, openViewer, programPid } from '../../test/ui/support.js';
import { firstScreenMs } from '../first-screen.js';
import { cpuMs, rssMb } from '../measure.js';
import { paced, Worker } from '../workload.js';

const FEW = 10;
const MANY = Number(process.env.ENDED ?? 1000);
const CALLS_EACH = 100;
const LIVE_CALLS = 300;
const CALLS_PER_SECOND = 20;

/** Sessions that ended within the last day, in ten projects. */
function history(home, count) {
  for (let n = 0; n < count; n++) {
    const session = new FakeSession(home, { cwd: `/work/past-${n % 10}` });
    const timestamp = ago(3_600_000 + n * 5000);
    const records = Array.from({ length: CALLS_EACH }, (_, call) => bash(session, `npm test -- ${call}`));
    session.append(...[session.prompt(), ...records.flat()].map((record) => ({ ...record, timestamp })));
    utimesSync(session.path, new Date(timestamp), new Date(timestamp));
  }
}

async function measure(home, count) {
  history(home, count);
  const live = new Worker(home, 0);
  const { daemon, client } = await startDaemon(home, [], { keepFrames: false });
  client.socket.destroy();
  const viewer = await openViewer(home);
  const pids = [daemon.pid, await programPid(viewer)];
  const work = () =>
    paced(
      CALLS_PER_SECOND,
      (done) => done < LIVE_CALLS,
      () => live.work(),
    );
  const usedMs = () => pids.reduce((sum, pid) => sum + cpuMs(pid), 0);
  // The first round warms the compiler and lets the garbage of reading go.
  await work();
  await pause(15_000);
  const before = usedMs();
  await work();
  const callMs = (usedMs() - before) / LIVE_CALLS;
  const rss = rssMb(...pids);
  await viewer.press('q');
  const screenMs = await firstScreenMs(home);
  await home.remove();
  return { callMs, rss, screenMs };
}

export default async function ({ scratch, report }) {
  const few = await measure(scratch(), FEW);
  const many = await measure(scratch(), MANY);
  report(`beside ${MANY} ended sessions: CPU for a live call, daemon and viewer`, many.callMs, 'ms');
  report(`  over the same beside ${FEW}`, many.callMs / few.callMs, '×', { atMost: 1.3 });
  report('  daemon and viewer RSS', many.rss, 'MB', { atMost: 280 });
  report('  first screen, daemon running', many.screenMs, 'ms', { atMost: 500 });
}
