import { utimesSync } from 'node:fs';
import { ago, FakeSession } from '../../test/support/claude.js';
import { startDaemon } from '../../test/support/programs.js';
import { until } from '../../test/support/until.js';
import { bash, finish, liveSession, openViewer, programPid } from '../../test/ui/support.js';
import { cpuMs, familyOf, rssMb, timedMs } from '../measure.js';

const SESSIONS = Number(process.env.SESSIONS ?? 10_000);
const CALLS_EACH = 3;
const OUTPUT = 'ok 12 passed in src/cart/total.test.ts\n'.repeat(250);
const LONG_TURNS = 20_000;
const PAGES_UP = 1500;

/** How long until the screen matches, after these keys. */
const shownAfterMs = (viewer, keys, wanted) =>
  timedMs(async () => {
    if (keys) await viewer.press(keys);
    await until(async () => wanted.test(await viewer.screen()), viewer.screen, 300_000);
  });

function history(home) {
  for (let n = 0; n < SESSIONS; n++) {
    const session = new FakeSession(home, { cwd: `/work/past-${n % 50}` });
    const timestamp = ago(2 * 86_400_000 + n * 600_000);
    const calls = Array.from({ length: CALLS_EACH }, (_, call) =>
      bash(session, `npm test -- ${call}`, { text: OUTPUT }),
    );
    const records = [session.prompt(n % 100 === 0 ? 'Reindex the catalogue' : `Task ${n}`), ...calls.flat()];
    session.append(...records.map((record) => ({ ...record, timestamp })));
    utimesSync(session.path, new Date(timestamp), new Date(timestamp));
  }
}

async function measureHistory(home, report) {
  history(home);
  const { daemon, client } = await startDaemon(home, [], { keepFrames: false });
  const viewer = await openViewer(home);
  const shows = (keys, wanted) => shownAfterMs(viewer, keys, wanted);
  const isListed = /HISTORY \S+ sessions ═/;
  const beforeMb = rssMb(...familyOf(daemon.pid));
  report(`History of ${SESSIONS} sessions, no cache: first rows`, await shows('H', /Reindex/), 'ms');
  await shows(null, isListed);
  await viewer.after('Escape', '══ ACTIVE');
  const usedMs = () => familyOf(daemon.pid).reduce((sum, pid) => sum + cpuMs(pid), 0);
  const beforeMs = usedMs();
  report('  again: first rows', await shows('H', /Reindex/), 'ms');
  report('    CPU of the daemon and its service until then', usedMs() - beforeMs, 'ms');
  report('  then all rows', await shows(null, isListed), 'ms');
  report('  viewer RSS', rssMb(await programPid(viewer)), 'MB');
  report('  a search: first hit', await shows('reindex', /prompt +Reindex/), 'ms', { atMost: 1000 });
  report('  then all hits', await shows(null, /sessions found ═/), 'ms');
  report('  daemon and service RSS, over that before', rssMb(...familyOf(daemon.pid)) - beforeMb, 'MB');
  await until(async () => !(await client.actor('history')));
  report('  once the service has stopped', rssMb(...familyOf(daemon.pid)) - beforeMb, 'MB');
  await home.remove();
}

async function measureConversation(home, report) {
  const session = liveSession(home, 'shop', { status: 'idle' });
  for (let turn = 2; turn <= LONG_TURNS; turn++) {
    session.append(session.prompt(`Request ${turn}.`), ...bash(session, 'ls'), ...bash(session, 'npm test'));
    finish(session, `Answer ${turn}. ${'The **total** is fixed, and the tests pass. '.repeat(10)}`);
  }
  await startDaemon(home, [], { keepFrames: false });
  const viewer = await openViewer(home);
  const pid = await programPid(viewer);
  const openMs = await timedMs(() => viewer.after('L', `Request ${LONG_TURNS}.`));
  report(`a conversation of ${LONG_TURNS} turns: L to its end on screen`, openMs, 'ms');
  await shownAfterMs(viewer, null, new RegExp(`turn ${LONG_TURNS}/`));
  const beforeMb = rssMb(pid);
  for (let page = 0; page < PAGES_UP; page++) await viewer.press('PageUp');
  const [, turn] = /turn (\d+)\//.exec(await viewer.screen());
  report(
    `  viewer RSS after scrolling through ${LONG_TURNS - turn} turns, over that before`,
    rssMb(pid) - beforeMb,
    'MB',
  );
}

export default async function ({ scratch, report }) {
  await measureHistory(scratch(), report);
  await measureConversation(scratch(), report);
}
