import { connect } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';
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
/** Enough for a whole run, and filled beforehand, as the first touch of a page is slow. */
const SLAB_BYTES = 3 * 2 ** 20;

/**
 * Hundreds of viewers that parse, or even allocate, would measure this process and not the daemon. So one
 * only notes when each piece arrives, and the pieces are looked at afterwards.
 */
function viewer(home) {
  const pieces = [];
  let room = Buffer.alloc(0);
  const socket = connect({
    path: home.socket,
    onread: {
      buffer: () => (room.length > 0 ? room : (room = Buffer.alloc(SLAB_BYTES, 1))),
      callback(length) {
        pieces.push({ atMs: performance.now(), slab: room, length });
        room = room.subarray(length);
      },
    },
  });
  home.onCleanup(() => socket.destroy());
  const bytesOf = ({ slab, length }) => slab.subarray(0, length);
  return {
    socket,
    pieces,
    async sync() {
      socket.resume().write('{"op":"sync","id":1}\n');
      const answered = () => pieces.slice(-3).map(bytesOf).join('').includes('{"type":"reply"');
      await until(answered, undefined, 120_000);
      socket.destroy();
    },
    delaysMs: (sentMs) =>
      pieces.flatMap((piece) =>
        [...bytesOf(piece).toString('latin1').matchAll(CALL_ADDED)].map(
          ([, id]) => piece.atMs - sentMs.get(id),
        ),
      ),
    state() {
      let copy;
      for (const line of Buffer.concat(pieces.map(bytesOf)).toString().trim().split('\n')) {
        const frame = JSON.parse(line);
        if (frame.type === 'snapshot') copy = frame.state;
        if (frame.type === 'delta') jsonPatch.applyOperation(copy, frame);
      }
      return copy;
    },
  };
}

export default ({ scratch, report: reportWhole }) =>
  atBothSizes(reportWhole, async (share, report) => {
    const home = scratch();
    const team = workers(home, 10);
    const { daemon, client } = await startDaemon(home, [], { keepFrames: false });
    client.socket.destroy();
    const sentMs = new Map();
    const stuck = Array.from({ length: 10 * share }, () => viewer(home));
    const reading = Array.from({ length: 490 * share }, () => viewer(home));
    for (const { socket } of stuck) socket.pause();
    await until(() => reading.every(({ pieces }) => pieces.length > 0));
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
    // Asking for RSS blocks this process, which would count against the last events.
    await pause(1000);
    const rssAfter = rssMb(daemon.pid);
    const all = [...reading, ...stuck];
    for (const one of all) await one.sync();
    const truth = await (await openClient(home, { keepFrames: false })).sync();
    const samplesMs = reading.flatMap((one) => one.delaysMs(sentMs));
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
