import { once } from 'node:events';
import { mkdtempSync, statSync } from 'node:fs';
import { FakeSession } from '../../test/support/claude.js';
import { Database } from '../../test/support/opencode.js';
import { run } from '../../test/support/programs.js';
import { writeCodexHistory } from '../codex-history.js';
import { median, peakRssMb } from '../measure.js';
import { History, sessionId } from '../workload.js';

const ROUNDS = 3;
const SESSIONS = 5000;
/** One session in this many has the rare word, at its very end. */
const RARE = 100;
const RARE_PROMPT = 'Reindex the catalogue';

/** Every file is new, as after a restore, so that their times do not give the order away. */
export function writeClaude(home) {
  const history = new History();
  let bytes = 0;
  for (let n = 1; n <= SESSIONS; n++) {
    const session = new FakeSession(home, { id: sessionId(n), cwd: `/work/${n % 50}` });
    bytes += history.write(session, n * 200_000 - bytes);
    if (n % RARE === 0) session.append(session.prompt(RARE_PROMPT));
  }
  return bytes;
}

export function writeOpenCode(home) {
  const db = new Database(home);
  const output = 'ok 12 passed in src/cart/total.test.ts\n'.repeat(30);
  let ms = Date.now() - 100 * 86_400_000;
  db.exec('BEGIN');
  for (let n = 1; n <= SESSIONS; n++) {
    const session = db.session({ title: `Task ${n}`, directory: `/work/${n % 50}`, now: () => (ms += 1000) });
    for (let turn = 0; turn < 3; turn++) {
      session.prompt('Fix the total of the cart');
      for (let call = 0; call < 3; call++) session.command(`npm test -- ${call}`, { output });
      session.step().say('The total is fixed, and the tests pass.').end();
    }
    if (n % RARE === 0) session.prompt(RARE_PROMPT);
  }
  db.exec('COMMIT');
  db.close();
  return statSync(db.path).size;
}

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
  ['Claude Code', writeClaude, [['reindex'], ['the'], ['catalogue', 'test'], ['nowhere']]],
  ['Codex', (home) => writeCodexHistory(home, 500e6).bytes, [['the'], ['prices', 'cart'], ['nowhere']]],
  ['OpenCode', writeOpenCode, [['reindex'], ['the'], ['catalogue', 'test'], ['nowhere']]],
];

export default async ({ scratch, report }) => {
  for (const [product, write, queries] of HISTORIES) {
    const home = scratch();
    const bytes = write(home);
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
    report(
      '  peak RSS of a search',
      Math.max(
        ...runs
          .slice(1)
          .flat()
          .map(({ peakMb }) => peakMb),
      ),
      'MB',
    );
    await home.remove();
  }
};
