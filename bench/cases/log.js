import { statSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { FakeSession } from '../../test/support/claude.js';
import { FakeThread, script, shell } from '../../test/support/codex.js';
import { startDaemon } from '../../test/support/programs.js';
import { cpuMs, median, peakRssMb, percentile, rssMb, timedMs } from '../measure.js';

const BYTES = Number(process.env.MB ?? 500) * 1e6;
const CALLS_A_TURN = 20;
const OUTPUT = 'src/cart.js:12: const total = items.reduce((sum, { price }) => sum + price, 0);\n'.repeat(
  100,
);
const REPLY = 'The **total** now sums `price`.\n\n- Tests pass.\n- Nothing else changed.\n'.repeat(8);
const LONG_AGO_MS = Date.now() - 30 * 86_400_000;

/** Each gives a session, and a function that adds a turn to it. */
const PRODUCTS = {
  'Claude Code'(home) {
    const session = new FakeSession(home);
    let ms = LONG_AGO_MS;
    const at = () => ({ timestamp: new Date((ms += 100)).toISOString() });
    const addTurn = (turn) => {
      session.append(session.prompt(`Fix cart ${turn}`, at()));
      for (let n = 0; n < CALLS_A_TURN; n++) {
        const id = `toolu_${turn}_${n}`;
        const call = session.call(id, 'Bash', { command: `grep -n price src/${n}.js` }, at());
        session.append(call, session.result(id, { text: OUTPUT, ...at() }));
      }
      session.append(session.reply({ content: [{ type: 'text', text: REPLY }], ...at() }));
    };
    return { session, addTurn };
  },
  Codex(home) {
    const session = Object.assign(new FakeThread(home), { ms: LONG_AGO_MS });
    const addTurn = (turn) => {
      session.prompt(`Fix cart ${turn}`);
      for (let n = 0; n < CALLS_A_TURN; n++) {
        const [id, command] = [`call_${turn}_${n}`, `grep -n price src/${n}.js`];
        session
          .exec(id, script(shell(command)))
          .request()
          .ran(command);
        session.output(id, `Script completed\nWall time 0.1 seconds\nOutput:\n${OUTPUT}`);
      }
      session.request().finish(REPLY);
    };
    return { session, addTurn };
  },
};

/** One long session that the daemon does not hold, read beside a live one. */
export default async function ({ scratch, report }) {
  for (const [name, begin] of Object.entries(PRODUCTS)) {
    const home = scratch();
    const { session, addTurn } = begin(home);
    let turns = 0;
    do addTurn(++turns);
    while (statSync(session.path).size < BYTES);
    const live = new FakeSession(home, { cwd: '/work/live' }).register();
    live.append(live.prompt());
    let onFrame;
    const { daemon, client } = await startDaemon(home, [], { keepFrames: false, onFrame: () => onFrame?.() });
    await pause(2000);
    let page;
    const ask = async (query) => {
      page = (await client.request({ op: 'log', session: session.id, ...query })).result;
    };
    const restingMb = rssMb(daemon.pid);
    const cpuBefore = cpuMs(daemon.pid);

    report(`${name}, ${BYTES / 1e6} MB: the newest page, from cold`, await timedMs(ask), 'ms', {
      atMost: 200,
    });
    if (page.entries.length < 50) throw new Error('the page is too short');
    report('    CPU', cpuMs(daemon.pid) - cpuBefore, 'ms');
    let countMs;
    const counting = timedMs(() => ask({ counted: true })).then((ms) => (countMs = ms));
    const peak = peakRssMb(daemon.pid, counting);
    const liveMs = [];
    for (let requests = 1; countMs === undefined; requests++) {
      const shown = new Promise((resolve) => {
        onFrame = () => client.state.sessions[live.id].usage.requests === requests && resolve();
      });
      liveMs.push(await timedMs(() => (live.append(live.reply()), shown)));
      await pause(100);
    }
    if (page.turn_count !== turns) throw new Error(`${page.turn_count} of ${turns} turns were counted`);
    report(`  counting its ${turns} turns`, countMs, 'ms');
    report('    CPU, with that page', cpuMs(daemon.pid) - cpuBefore, 'ms');
    report('    the growth of the daemon at its peak', (await peak) - restingMb, 'MB');
    report('    a live line to a client meanwhile, p95', percentile(liveMs, 0.95), 'ms', { atMost: 50 });

    const medianMs = async (queryOf) => {
      const times = [];
      for (let round = 0; round < 9; round++) times.push(await timedMs(() => ask(queryOf())));
      return median(times);
    };
    report('  following it, median', await medianMs(() => ({ from: page.follow })), 'ms');
    report('  the page before, median', await medianMs(() => ({ before: page.earlier })), 'ms', {
      atMost: 200,
    });
    report('  searching all of it', await timedMs(() => ask({ find: 'nowhere' })), 'ms');
    await home.remove();
  }
}
