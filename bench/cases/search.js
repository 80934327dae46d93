import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { run } from '../../test/support/programs.js';
import { claudeHistory, codexHistory, openCodeHistory } from '../histories.js';
import { median, peakRssMb } from '../measure.js';

const ROUNDS = 3;

/** Runs a command with an empty cache. */
async function cold(home, args) {
  home.env.XDG_CACHE_HOME = mkdtempSync(home.path('cache-'));
  const startMs = performance.now();
  const program = run(home, 'mishkan-watch', args);
  const first = once(program.stdout, 'data').then(() => performance.now() - startMs);
  const peakMb = await peakRssMb(program.pid, program);
  const wholeMs = performance.now() - startMs;
  const rows = (await program).stdout.match(/^\d{4}-/gm)?.length ?? 0;
  return { firstMs: rows > 0 ? await first : null, wholeMs, peakMb, rows };
}

const HISTORIES = [
  [
    'Claude Code',
    (home) => claudeHistory(home, 1e9),
    [['reindex'], ['the'], ['catalogue', 'test'], ['nowhere']],
  ],
  ['Codex', (home) => codexHistory(home, 500e6), [['the'], ['prices', 'cart'], ['nowhere']]],
  [
    'OpenCode',
    (home) => openCodeHistory(home, 5000),
    [['reindex'], ['the'], ['catalogue', 'test'], ['nowhere']],
  ],
];

export default async ({ scratch, report }) => {
  for (const [product, write, queries] of HISTORIES) {
    const home = scratch();
    const { bytes } = write(home);
    const commands = [['usage'], ...queries.map((words) => ['sessions', ...words])];
    const runs = commands.map(() => []);
    for (let round = 0; round < ROUNDS; round++)
      for (const [at, args] of commands.entries()) runs[at].push(await cold(home, args));
    const medianOf = (at, figure) => median(runs[at].map((each) => each[figure]));
    report(`${product}, ${Math.round(bytes / 1e6)} MB: a first run of usage`, medianOf(0, 'wholeMs'), 'ms');
    for (let at = 1; at < commands.length; at++) {
      const name = `  ${commands[at].join(' ')} (${medianOf(at, 'rows')} rows)`;
      if (medianOf(at, 'rows') > 0)
        report(`${name}: first hit`, medianOf(at, 'firstMs'), 'ms', { atMost: 1000 });
      report(`${name}: all, over usage`, medianOf(at, 'wholeMs') / medianOf(0, 'wholeMs'), '×', {
        atMost: 2,
      });
    }
    const peaksMb = runs.slice(1).flatMap((ofCommand) => ofCommand.map(({ peakMb }) => peakMb));
    report('  peak RSS of a search', Math.max(...peaksMb), 'MB');
    await home.remove();
  }
};
