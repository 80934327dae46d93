import { utimesSync } from 'node:fs';
import { execa } from 'execa';
import { FakeSession } from '../../test/support/claude.js';
import { run } from '../../test/support/programs.js';
import { atBothSizes, median, peakRssMb, timedMs } from '../measure.js';
import { installRival, RIVAL } from '../rival.js';
import { History, sessionId } from '../workload.js';

const ROUNDS = 3;
const DAY_MS = 86_400_000;
/** One session in this many is of the last week. */
const WEEKS = 10;

export default async ({ scratch, report: reportWhole }) => {
  const rival = await installRival(scratch());
  await atBothSizes(reportWhole, async (share, report) => {
    const home = scratch();
    const history = new History();
    let bytes = 0;
    for (let n = 1; n <= 5000 * share; n++) {
      const session = new FakeSession(home, { id: sessionId(n), cwd: `/work/${n % 50}` });
      bytes += history.write(session, n * 200_000 - bytes);
      const old = new Date(Date.now() - 30 * DAY_MS);
      if (n % WEEKS === 0) session.append(session.prompt('Reindex the catalogue'));
      else utimesSync(session.path, old, old);
    }
    const [oursMs, theirsMs, peaksMb] = [[], [], []];
    let ours, theirs;
    const listings = [[], ['reindex'], ['--since', '7d']].map((args) => ({ args, timesMs: [], rows: 0 }));
    for (let round = 0; round < ROUNDS; round++) {
      ours = run(home, 'mishkan-watch', ['usage', '--json']);
      oursMs.push(await timedMs(async () => peaksMb.push(await peakRssMb(ours.pid, ours))));
      theirs = execa(rival, ['claude', 'daily', '--offline', '--json'], {
        env: home.env,
        extendEnv: false,
        cwd: home.home,
      });
      theirsMs.push(await timedMs(() => theirs));
      for (const listing of listings) {
        const program = run(home, 'mishkan-watch', ['sessions', '--json', ...listing.args]);
        listing.timesMs.push(await timedMs(async () => peaksMb.push(await peakRssMb(program.pid, program))));
        listing.rows = JSON.parse((await program).stdout).rows.length;
      }
    }
    const [a, b] = [JSON.parse((await ours).stdout).totals, JSON.parse((await theirs).stdout).totals];
    const differences = [
      a.tokens_in - b.inputTokens,
      a.tokens_out - b.outputTokens,
      a.cache_read - b.cacheReadTokens,
      a.cache_write_5m + a.cache_write_1h - b.cacheCreationTokens,
    ];
    report(`usage over ${Math.round(bytes / 1e6)} MB in ${5000 * share} files`, median(oursMs), 'ms');
    report(`${RIVAL} --offline`, median(theirsMs), 'ms');
    report('our speed over theirs', median(theirsMs) / median(oursMs), '×');
    for (const { args, timesMs, rows } of listings) {
      const name = `${['sessions', ...args].join(' ')} (${rows} rows)`;
      report(`${name}, its time over that of usage`, median(timesMs) / median(oursMs), '×');
    }
    report(
      'tokens on which the two differ',
      differences.reduce((sum, n) => sum + Math.abs(n), 0),
      'tokens',
      { atMost: 0 },
    );
    report('peak RSS', Math.max(...peaksMb), 'MB');
    await home.remove();
  });
};
