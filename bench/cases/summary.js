import { spawnSync } from 'node:child_process';
import { FakeSession } from '../../test/support/claude.js';
import { bin, startDaemon } from '../../test/support/programs.js';
import { median } from '../measure.js';
import { sessionId, workers } from '../workload.js';

const ROUNDS = 40;
const PAST_SESSIONS = 1000;
const CALLS = 10;

export default async function ({ scratch, report }) {
  const home = scratch();
  for (let n = 0; n < PAST_SESSIONS; n++) {
    const past = new FakeSession(home, { id: sessionId(100 + n), cwd: `/old/${n % 30}` });
    const calls = Array.from({ length: CALLS }, (_, call) => `toolu_${n}_${call}`);
    past.append(
      past.prompt(),
      ...calls.flatMap((id) => [past.call(id, 'Bash', { command: 'make' }), past.result(id)]),
    );
  }
  for (const worker of workers(home, 10)) worker.work(50);
  const { client } = await startDaemon(home, undefined, { keepFrames: false });
  client.socket.destroy();
  const timeMs = (args, expected) => {
    const start = performance.now();
    const { stdout } = spawnSync(process.execPath, args, { env: home.env, encoding: 'utf8' });
    const ms = performance.now() - start;
    if (!stdout.includes(expected)) throw new Error(`${args.join(' ')} printed: ${stdout}`);
    return ms;
  };
  const rounds = Array.from({ length: ROUNDS }, () => [
    timeMs(['-e', '0'], ''),
    timeMs([bin('mishkan-watch'), 'summary', '--format', 'tmux'], '● 10 $'),
  ]);
  const [bareMs, summaryMs] = [0, 1].map((column) => median(rounds.map((round) => round[column])));
  report('node -e 0, median', bareMs, 'ms');
  report(`summary with ${PAST_SESSIONS} past sessions held, median`, summaryMs, 'ms');
  report('summary against node -e 0', summaryMs / bareMs, '×', { atMost: 2 });
}
