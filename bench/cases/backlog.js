import { renameSync } from 'node:fs';
import { FakeSession } from '../../test/support/claude.js';
import { startDaemon } from '../../test/support/programs.js';
import { until } from '../../test/support/until.js';
import { atBothSizes, median, peakRssMb, percentile, timedMs } from '../measure.js';
import { History, Latencies, paced, Worker } from '../workload.js';

export default ({ scratch, report: reportWhole }) =>
  atBothSizes(reportWhole, async (share, report) => {
    const home = scratch();
    const live = new Worker(home, 0);
    const latencies = new Latencies();
    const big = new FakeSession(home, { cwd: live.session.cwd });
    new History().write({ id: big.id, path: home.path('big') }, 700e6 * share);
    const { daemon, client } = await startDaemon(home, undefined, {
      keepFrames: false,
      onFrame: latencies.onFrame,
    });
    renameSync(home.path('big'), big.path);
    let [readMs, reading] = [0, true];
    const read = timedMs(() => client.sync()).then((ms) => ([readMs, reading] = [ms, false]));
    const peakMb = peakRssMb(daemon.pid, read);
    await paced(
      50,
      () => reading,
      () => latencies.time(() => live.work()),
    );
    await until(() => latencies.outstanding === 0);
    report(`reading a transcript of ${700 * share} MB`, readMs, 'ms');
    report('a live line meanwhile, p50', median(latencies.samplesMs), 'ms');
    report('a live line meanwhile, p99', percentile(latencies.samplesMs, 0.99), 'ms', { atMost: 50 });
    report(
      `peak RSS, holding its ${client.state.sessions[big.id].usage.requests} requests`,
      await peakMb,
      'MB',
    );
    await home.remove();
  });
