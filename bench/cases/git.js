import { setTimeout as pause } from 'node:timers/promises';
import { liveIn, repository } from '../../test/git/support.js';
import { startDaemon } from '../../test/support/programs.js';
import { cpuMs, idleCpuPercent, median, percentile, SETTLE_MS, timedMs } from '../measure.js';

const FILES = Number(process.env.FILES ?? 100_000);
const ROUNDS = 20;
const BUSY_MS = 20_000;
const CALLS_PER_SECOND = 5;

/** Ten sessions in one large repository. */
export default async function ({ scratch, report }) {
  const home = scratch();
  const names = Array.from({ length: FILES }, (_, index) => `src/${index % 1000}/${index}.js`);
  const repo = repository(home, 'large', null);
  for (const name of names) repo.write({ [name]: 'export {};\n' });
  // Git reads every file that is as new as the index, and a real checkout has few of those.
  await pause(1100);
  repo.git('add', '-A');
  repo.git('commit', '-qm', 'first');
  const [session] = Array.from({ length: 10 }, () => liveIn(home, repo.path, 'idle'));
  let onFrame;
  const { daemon, client } = await startDaemon(home, [], { keepFrames: false, onFrame: () => onFrame?.() });
  const shown = (holds) =>
    new Promise((resolve) => (onFrame = () => holds(client.state.sessions[session.id]) && resolve())());

  await pause(SETTLE_MS);
  report(`${FILES} files, idle: the daemon and its programs, CPU`, await idleCpuPercent(daemon.pid), '%', {
    atMost: 0.6,
  });

  const statusMs = [];
  const dirtyMs = [];
  for (let round = 1; round <= ROUNDS; round++) {
    session.is('busy');
    await shown(({ status }) => status === 'busy');
    await pause(1000);
    repo.write({ [names[round]]: 'changed\n' });
    session.is('idle');
    const startedAt = performance.now();
    statusMs.push(await timedMs(() => shown(({ status }) => status === 'idle')));
    await shown(({ git }) => git.dirty === round);
    dirtyMs.push(performance.now() - startedAt);
  }
  report('the end of a turn to a client, p95', percentile(statusMs, 0.95), 'ms', { atMost: 50 });
  report('  to its count of dirty files, median', median(dirtyMs), 'ms');

  session.is('busy');
  const before = cpuMs(daemon.pid);
  const busy = setInterval(() => session.runs('true'), 1000 / CALLS_PER_SECOND);
  await pause(BUSY_MS);
  clearInterval(busy);
  report(`${CALLS_PER_SECOND} calls a second, CPU`, (100 * (cpuMs(daemon.pid) - before)) / BUSY_MS, '%');
  const diffMs = await timedMs(async () => {
    const { result } = await client.request({ op: 'diff', session: session.id });
    if (result.uncommitted.files.length !== ROUNDS) throw new Error('the diff lacks files');
  });
  report(`a diff of ${ROUNDS} files`, diffMs, 'ms');
}
