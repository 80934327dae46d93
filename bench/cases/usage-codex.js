import { execa } from 'execa';
import { run } from '../../test/support/programs.js';
import { writeCodexHistory } from '../codex-history.js';
import { atBothSizes, median, timedMs } from '../measure.js';
import { installRival, RIVAL } from '../rival.js';

const ROUNDS = 3;

export default async ({ scratch, report: reportWhole }) => {
  const rival = await installRival(scratch());
  await atBothSizes(reportWhole, async (share, report) => {
    const home = scratch();
    const { bytes, files } = writeCodexHistory(home, 500e6 * share);
    const [oursMs, theirsMs] = [[], []];
    const options = { env: home.env, extendEnv: false, cwd: home.home };
    let ours, theirs;
    for (let round = 0; round < ROUNDS; round++) {
      oursMs.push(await timedMs(() => (ours = run(home, 'mishkan-watch', ['usage', '--json']))));
      theirsMs.push(
        await timedMs(() => (theirs = execa(rival, ['codex', 'daily', '--offline', '--json'], options))),
      );
    }
    const [a, b] = [JSON.parse((await ours).stdout).totals, JSON.parse((await theirs).stdout).totals];
    const differences = [
      a.tokens_in - b.inputTokens,
      a.tokens_out - b.outputTokens,
      a.cache_read - b.cacheReadTokens,
    ];
    report(`usage over ${Math.round(bytes / 1e6)} MB in ${files} rollouts`, median(oursMs), 'ms');
    report(`${RIVAL} codex --offline`, median(theirsMs), 'ms');
    report('our speed over theirs', median(theirsMs) / median(oursMs), '×');
    report(
      'tokens on which the two differ',
      differences.reduce((sum, n) => sum + Math.abs(n), 0),
      'tokens',
      { atMost: 0 },
    );
    await home.remove();
  });
};
