import { connect } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import jsonPatch from 'fast-json-patch';
import { openClient, startDaemon } from '../../test/support/programs.js';
import { until } from '../../test/support/until.js';
import { atBothSizes, cpuPercent, percentile, rssMb } from '../measure.js';
import { paced, workers } from '../workload.js';

const SECONDS = 20;
/** A turn is two events: a request and a call. */
const TURNS_A_SECOND = 50;
const CALL_ADDED = /"op":"add","path":"[^"]*\/(tool_call:[^"]+)"/g;

/**
 * Hundreds of viewers that parse would measure this process, not the daemon. So one only notes when each
 * call arrives, and its frames are applied afterwards.
 */
function viewer(home, sentMs, samplesMs) {
  const socket = connect(home.socket);
  const chunks = [];
  home.onCleanup(() => socket.destroy());
  socket.on('data', (chunk) => {
    chunks.push(chunk);
    const nowMs = performance.now();
    for (const [, id] of chunk.toString('latin1').matchAll(CALL_ADDED))
      samplesMs.push(nowMs - sentMs.get(id));
  });
  const sync = async () => {
    socket.resume().write('{"op":"sync","id":1}\n');
    await until(() => chunks.slice(-3).join('').includes('{"type":"reply"'), undefined, 120_000);
    socket.destroy();
  };
  const state = () => {
    let copy;
    for (const line of Buffer.concat(chunks.splice(0)).toString().trim().split('\n')) {
      const frame = JSON.parse(line);
      if (frame.type === 'snapshot') copy = frame.state;
      if (frame.type === 'delta') jsonPatch.applyOperation(copy, frame);
    }
    return copy;
  };
  return { socket, chunks, sync, state };
}

export default ({ scratch, report: reportWhole }) =>
  atBothSizes(reportWhole, async (share, report) => {
    const home = scratch();
    const team = workers(home, 10);
    const { daemon, client } = await startDaemon(home, [], { keepFrames: false });
    client.socket.destroy();
    const [sentMs, samplesMs] = [new Map(), []];
    const stuck = Array.from({ length: 10 * share }, () => viewer(home, sentMs, []));
    const reading = Array.from({ length: 490 * share }, () => viewer(home, sentMs, samplesMs));
    for (const { socket } of stuck) socket.pause();
    await until(() => reading.every(({ chunks }) => chunks.length > 0));
    const rssBefore = rssMb(daemon.pid);
    const cpu = await cpuPercent([daemon.pid], () =>
      paced(
        TURNS_A_SECOND,
        (done) => done < TURNS_A_SECOND * SECONDS,
        (done) => {
          const startMs = performance.now();
          sentMs.set(team[done % team.length].work(), startMs);
        },
      ),
    );
    const rssAfter = rssMb(daemon.pid);
    const all = [...reading, ...stuck];
    for (const one of all) await one.sync();
    const truth = await (await openClient(home, { keepFrames: false })).sync();
    report(
      `${all.length} viewers at 100 events/s, p99 of those that read`,
      percentile(samplesMs, 0.99),
      'ms',
      { atMost: 100 },
    );
    report(
      'viewers that end in another state',
      all.filter((one) => !isDeepStrictEqual(one.state(), truth)).length,
      '',
      { atMost: 0 },
    );
    report('daemon CPU', cpu, '% of a core');
    report(`daemon RSS, from ${Math.round(rssBefore)} MB`, rssAfter, 'MB');
    await home.remove();
  });
