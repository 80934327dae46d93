import { isDeepStrictEqual } from 'node:util';
import { openClient, startDaemon } from '../../test/support/programs.js';
import { until } from '../../test/support/until.js';
import { median, percentile, rssMb, timedMs } from '../measure.js';
import { paced, seeded, workers } from '../workload.js';

const KILLS = Number(process.env.KILLS ?? 1000);
/** One kill in this many is a hang, which takes the watchdog many seconds to be sure of. */
const HANG_EVERY = 100;

/** Loaded into every thread: the one that was made for the actor that the trigger file names blocks for good. */
const hangHook = (trigger) => `
  const fs = require('node:fs');
  const { isMainThread, workerData } = require('node:worker_threads');
  if (!isMainThread) setInterval(() => {
    if (workerData?.name !== fs.readFileSync(${JSON.stringify(trigger)}, 'utf8')) return;
    fs.writeFileSync(${JSON.stringify(trigger)}, '');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  }, 200).unref();`;

export default async ({ scratch, report }) => {
  const home = scratch();
  const trigger = home.write('hang', '');
  const env = { NODE_OPTIONS: `--require ${home.write('hang.cjs', hangHook(trigger))}` };
  const team = workers(home, 10);
  const { daemon, client } = await startDaemon(home, [], { keepFrames: false, env });
  const viewers = [
    client,
    await openClient(home, { keepFrames: false }),
    await openClient(home, { keepFrames: false }),
  ];
  const names = (await client.request({ op: 'status' })).result.actors.map((actor) => actor.name);
  const random = seeded(11);
  const recoveriesMs = new Map(names.map((name) => [name, []]));
  const hangsMs = [];
  let killing = true;
  const load = paced(
    50,
    () => killing,
    (done) => team[done % team.length].work(),
  );

  for (let kill = 1; kill <= KILLS; kill++) {
    const name = names[random(names.length)];
    const { restarts } = await client.actor(name);
    // An actor has recovered once it has been started again and all that is on disk is in the viewer's state.
    const recovered = async () => {
      await until(
        async () => (await client.actor(name)).restarts > restarts,
        () => `${name} was not restarted`,
        60_000,
      );
      await client.sync();
    };
    if (kill % HANG_EVERY === 0) hangsMs.push(await timedMs(() => (home.write('hang', name), recovered())));
    else
      recoveriesMs
        .get(name)
        .push(await timedMs(() => client.request({ op: 'restart', actor: name }).then(recovered)));
  }
  killing = false;
  await load;

  const states = await Promise.all(viewers.map((viewer) => viewer.sync()));
  const [disconnected, rss] = [viewers.filter((viewer) => viewer.closed).length, rssMb(daemon.pid)];
  daemon.kill();
  await daemon;
  const cold = (await startDaemon(home, [], { keepFrames: false })).client.state;
  const all = [...recoveriesMs.values()].flat();
  report(`${KILLS} kills under 100 records/s: viewers disconnected`, disconnected, '', { atMost: 0 });
  report(
    'viewers whose state is not that of a cold read',
    states.filter((state) => !isDeepStrictEqual(state, cold)).length,
    '',
    { atMost: 0 },
  );
  report('sessions whose totals are not exact', team.filter((worker) => !worker.isExactIn(cold)).length, '', {
    atMost: 0,
  });
  report('recovery, median', median(all), 'ms');
  report('recovery, p99', percentile(all, 0.99), 'ms');
  report(
    'recovery of the aggregator, with every source, median',
    median(recoveriesMs.get('aggregator')),
    'ms',
  );
  report(`recovery from ${hangsMs.length} hangs, median`, median(hangsMs), 'ms');
  report('daemon RSS at the end', rss, 'MB');
};
