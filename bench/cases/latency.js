import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { execaNode } from 'execa';
import { startDaemon } from '../../test/support/programs.js';
import { until } from '../../test/support/until.js';
import { median, percentile } from '../measure.js';
import { Latencies, paced, Worker, workers } from '../workload.js';

const APPENDS = 1000;

/** The least that any such tool does: another process, woken by fs.watch, writes the new bytes to a socket. */
const BARE_TAIL = `
  const fs = require('node:fs');
  const [log, socket] = process.argv.slice(2);
  const fd = fs.openSync(log);
  const buffer = Buffer.alloc(1 << 20);
  require('node:net').createServer((client) => {
    fs.watch(log, () => client.write(buffer.toString('utf8', 0, fs.readSync(fd, buffer))));
    client.write('{}\\n');
  }).listen(socket, () => console.log('up'));`;

async function bareTail(home, latencies) {
  const worker = new Worker(home, 0);
  const tail = execaNode(home.write('tail.cjs', BARE_TAIL), [worker.session.path, home.path('tail.sock')], {
    env: home.env,
    reject: false,
  });
  home.onCleanup(() => tail.kill());
  await new Promise((resolve) => tail.stdout.once('data', resolve));
  const lines = createInterface({ input: connect(home.path('tail.sock')) });
  lines.on('line', (line) =>
    latencies.arrived(`tool_call:${JSON.parse(line).message?.content[0].tool_use_id}`),
  );
  await new Promise((resolve) => lines.once('line', resolve));
  return worker;
}

export default async ({ scratch, report }) => {
  const [ours, bare] = [new Latencies(), new Latencies()];
  const home = scratch();
  const team = workers(home, 10);
  for (const worker of team) worker.work(500);
  await startDaemon(home, [], { keepFrames: false, onFrame: ours.onFrame });
  const tailed = await bareTail(scratch(), bare);
  await paced(
    80,
    (done) => done < 2 * APPENDS,
    (done) => (done % 2 ? bare.time(() => tailed.work()) : ours.time(() => team[(done / 2) % 10].work())),
  );
  await until(() => ours.outstanding + bare.outstanding === 0);
  report('append to socket delta, 10 sessions, p50', median(ours.samplesMs), 'ms', { atMost: 5 });
  report('append to socket delta, 10 sessions, p99', percentile(ours.samplesMs, 0.99), 'ms', { atMost: 25 });
  report('bare fs.watch tail to a socket, p50', median(bare.samplesMs), 'ms');
  report('bare fs.watch tail to a socket, p99', percentile(bare.samplesMs, 0.99), 'ms');
};
