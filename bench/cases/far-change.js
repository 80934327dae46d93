import { setTimeout as pause } from 'node:timers/promises';
import { farHome, hasSshd, startSshd } from '../../test/support/hosts.js';
import { liveSession, openViewer } from '../../test/ui/support.js';
import { percentile } from '../measure.js';
import { control } from '../terminal.js';
import { team, work } from '../viewer-team.js';

const ROUNDS = 60;
const CALLS_PER_SECOND = 20;

/** From a write to its effect on the screen, here and beyond a real sshd on loopback, while ten sessions work there. */
export default async function ({ scratch, report }) {
  if (!hasSshd) return console.log('  Skipped: it needs openssh-server.');
  const home = scratch();
  const far = farHome(home);
  await startSshd(home, far);
  const writers = team(far);
  const sides = [home, far].map((side) => ({
    session: liveSession(side, 'measured', { slot: 9000, status: 'idle' }),
    times: [],
  }));
  const viewer = await openViewer(home, { cols: 160, rows: 50, args: ['--host', 'devbox'] });
  await viewer.waitFor('10 busy');
  const { written } = await control(home, viewer);
  let calls = 0;
  const busy = setInterval(() => {
    const writer = writers[calls++ % writers.length];
    writer.append(...work(writer));
  }, 1000 / CALLS_PER_SECOND);
  home.onCleanup(() => clearInterval(busy));

  async function shownMs(text, session, status) {
    // An uneven pace, so that the changes keep step with no timer.
    await pause(60 + ((calls * 37) % 60));
    const shown = written(text);
    session.register({ slot: 9000, status, statusUpdatedAt: Date.now() });
    const start = performance.now();
    await shown;
    return performance.now() - start;
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { session, times } of sides) {
      times.push(await shownMs('11 busy', session, 'busy'));
      await shownMs('10 busy', session, 'idle');
    }
  }
  const [hereMs, thereMs] = sides.map(({ times }) => percentile(times, 0.95));
  report('a change of status to the screen, p95: on this machine', hereMs, 'ms');
  report('  on another host', thereMs, 'ms');
  report('  more', thereMs - hereMs, 'ms', { atMost: 100 });
}
