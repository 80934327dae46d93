import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { ago, FakeSession } from '../../test/support/claude.js';
import { startDaemon, stopDaemon } from '../../test/support/programs.js';
import { openTerminal } from '../../test/support/tmux.js';
import { median, rssMb, timedMs } from '../measure.js';
import { sessionId, workers } from '../workload.js';

const ROUNDS = 7;
const MONTH_AGO = ago(20 * 86_400_000);

function homeWith(scratch, transcripts) {
  const home = scratch();
  for (let n = 0; n < transcripts; n++) {
    const old = new FakeSession(home, { id: sessionId(100 + n), cwd: `/old/${n % (transcripts * 0.3)}` });
    old.append(old.prompt('Go', { timestamp: MONTH_AGO }), old.reply({ timestamp: MONTH_AGO }));
    utimesSync(old.path, new Date(MONTH_AGO), new Date(MONTH_AGO));
  }
  for (const worker of workers(home, 10)) worker.work(50);
  return home;
}

/** From the command to a screen with the sessions' calls on it, with no daemon running. */
async function firstScreenMs(home, terminal) {
  const ms = await timedMs(() =>
    terminal.launch('mishkan-watch').then(() => terminal.waitFor('npm test --')),
  );
  await terminal.press('q');
  await stopDaemon(home);
  await pause(500);
  return ms;
}

const watchesOf = (pid) =>
  readdirSync(`/proc/${pid}/fdinfo`).flatMap(
    (fd) => readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'utf8').match(/^inotify/gm) ?? [],
  ).length;

export default async ({ scratch, report }) => {
  const cases = [];
  for (const transcripts of [0, 1000, 10_000]) {
    const home = homeWith(scratch, transcripts);
    cases.push({ transcripts, home, terminal: await openTerminal(home), timesMs: [] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { home, terminal, timesMs } of cases) timesMs.push(await firstScreenMs(home, terminal));
  }
  for (const { transcripts, home, timesMs } of cases) {
    report(`10 live sessions on screen, beside ${transcripts} old transcripts`, median(timesMs), 'ms');
    if (transcripts === 10_000)
      report('  over the time with none', median(timesMs) / median(cases[0].timesMs), '×', { atMost: 1.3 });
    const { daemon } = await startDaemon(home, []);
    await pause(1000);
    if (process.platform === 'linux') report('  watches', watchesOf(daemon.pid), '');
    report('  daemon RSS', rssMb(daemon.pid), 'MB');
    await home.remove();
  }
};
