import { agent, started } from '../../test/away/support.js';
import { startDaemon } from '../../test/support/programs.js';
import { median } from '../measure.js';
import { workers } from '../workload.js';

const ROUNDS = 15;

export default async function ({ scratch, report }) {
  const home = scratch();
  for (const worker of workers(home, 9)) worker.work(50);
  const session = agent(home, 'Awaited');
  const { client } = await startDaemon(home, undefined, { keepFrames: false });
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    session.work();
    await client.sync();
    const { ended } = await started(home, ['wait', 'Awaited'], 'Waiting for');
    const start = performance.now();
    session.finish();
    const { exitCode, stderr } = await ended;
    times.push(performance.now() - start);
    if (exitCode !== 0) throw new Error(`wait exited with ${exitCode}: ${stderr}`);
  }
  report("from a turn's end to the exit of wait, median", median(times), 'ms');
}
