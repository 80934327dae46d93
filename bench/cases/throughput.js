import { openClient, startDaemon } from '../../test/support/programs.js';
import { until } from '../../test/support/until.js';
import { atBothSizes, cpuPercent, rssMb, timedMs } from '../measure.js';
import { paced, workers } from '../workload.js';

const SECONDS = 15;
const TURNS_A_WRITE = 5;

export default ({ scratch, report: reportWhole }) =>
  atBothSizes(reportWhole, async (share, report) => {
    const home = scratch();
    const team = workers(home, 100 * share);
    const { daemon, client } = await startDaemon(home, [], { keepFrames: false });
    const writesASecond = (20_000 * share) / (2 * TURNS_A_WRITE);
    let writingMs;
    const cpu = await cpuPercent([daemon.pid], async () => {
      const write = (done) => team[done % team.length].work(TURNS_A_WRITE);
      writingMs = await timedMs(() => paced(writesASecond, (done) => done < writesASecond * SECONDS, write));
    });
    const lagMs = await timedMs(() => until(() => team.every((worker) => worker.isExactIn(client.state))));
    const fresh = await (await openClient(home, { keepFrames: false })).sync();
    report(
      `${team.length} live sessions, records written`,
      (20_000 * share * SECONDS * 1000) / writingMs,
      '/s',
      { atLeast: 19_800 },
    );
    report(`behind after ${SECONDS} s of that`, lagMs, 'ms', { atMost: 1000 });
    report(
      'sessions whose totals are not exact',
      team.filter((worker) => !worker.isExactIn(client.state) || !worker.isExactIn(fresh)).length,
      '',
      { atMost: 0 },
    );
    report('daemon CPU', cpu, '% of a core');
    report('daemon RSS', rssMb(daemon.pid), 'MB');
    await home.remove();
  });
