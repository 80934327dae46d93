import { rmSync, statSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { execa } from 'execa';
import { run } from '../test/support/programs.js';
import { median, peakRssMb, timedMs } from './measure.js';
import { RIVAL } from './rival.js';

/** How many files, or sessions of a database, are written to before each later run. */
const CHANGED = 5;
/** A file that was written more lately than this is not cached. */
const CACHED_AFTER_MS = 2100;

async function measured(program) {
  let peakMb;
  const ms = await timedMs(async () => (peakMb = await peakRssMb(program.pid, program)));
  return { ms, peakMb, output: JSON.parse((await program).stdout) };
}

const tokensApart = (ours, theirs) =>
  [
    ours.tokens_in - theirs.inputTokens,
    ours.tokens_out - theirs.outputTokens,
    ours.cache_read - theirs.cacheReadTokens,
    ours.cache_write_5m + ours.cache_write_1h - (theirs.cacheCreationTokens ?? 0),
  ].reduce((sum, difference) => sum + Math.abs(difference), 0);

/** Each round is a first run of `usage`, some changes, a later run, `sessions`, and the rival on the same files. */
export async function besideRival({ home, rival, product, history, report, rounds = 5, targets = {} }) {
  const cache = home.path('.cache/mishkan-watch/outlines');
  const ours = (command) => measured(run(home, 'mishkan-watch', [command, '--json']));
  const options = { env: home.env, extendEnv: false, cwd: home.home };
  const runs = { first: [], later: [], sessions: [], theirs: [] };
  for (let round = 0; round < rounds; round++) {
    await pause(CACHED_AFTER_MS);
    rmSync(cache, { force: true });
    runs.first.push(await ours('usage'));
    for (let n = 0; n < CHANGED; n++) history.change();
    runs.later.push(await ours('usage'));
    runs.sessions.push(await ours('sessions'));
    runs.theirs.push(await measured(execa(rival, [product, 'daily', '--offline', '--json'], options)));
  }
  const timeOf = (name) => median(runs[name].map(({ ms }) => ms));
  const peakOf = (name) => Math.max(...runs[name].map(({ peakMb }) => peakMb));
  report(`${product}, ${Math.round(history.bytes / 1e6)} MB: ${RIVAL}`, timeOf('theirs'), 'ms');
  report('  its peak RSS', peakOf('theirs'), 'MB');
  for (const name of ['first', 'later']) {
    report(`  a ${name} run of usage`, timeOf(name), 'ms');
    report('    our speed over theirs', timeOf('theirs') / timeOf(name), '×', { atLeast: targets[name] });
    report('    peak RSS', peakOf(name), 'MB', { atMost: targets.peakMb });
  }
  report('  a later run of sessions', timeOf('sessions'), 'ms');
  report("  the cache, of the history's size", (100 * statSync(cache).size) / history.bytes, '%', {
    atMost: 3,
  });
  const apart = tokensApart(runs.later.at(-1).output.totals, runs.theirs.at(-1).output.totals);
  report('  tokens on which the two differ', apart, 'tokens', { atMost: 0 });
  await home.remove();
}
