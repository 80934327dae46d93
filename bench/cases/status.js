import { setTimeout as pause } from 'node:timers/promises';
import { readFileSync } from 'node:fs';
import { run, startDaemon } from '../../test/support/programs.js';
import { liveSession, openViewer } from '../../test/ui/support.js';
import { percentile } from '../measure.js';
import { sessionsInPanes } from '../products.js';
import { control } from '../terminal.js';
import { team, work } from '../viewer-team.js';

const ROUNDS = 40;
const CALLS_PER_SECOND = 20;

/** The line that the hook writes when a call asks for permission. It is made beforehand, as `emit` times the hook. */
async function hookLine(home, session, command) {
  const payload = { session_id: session.id, hook_event_name: 'PermissionRequest', tool_name: 'Bash' };
  const input = JSON.stringify({ ...payload, tool_input: { command } });
  await run(home, 'mishkan-emit', ['hook'], { input });
  return JSON.parse(readFileSync(home.path(`.claude/mishkan/logs/${session.id}.jsonl`), 'utf8'));
}

/** From a write to its effect on the screen in tmux, while ten other sessions work. */
export default async function ({ scratch, report }) {
  const home = scratch();
  const writers = team(home);
  const sessions = await sessionsInPanes(home);
  const asker = liveSession(home, 'asker', { slot: 9000, status: 'idle' });
  const asked = await hookLine(scratch(), asker, 'COMMAND');
  await startDaemon(home, [], { keepFrames: false }).then(({ client }) => client.socket.destroy());
  const viewer = await openViewer(home, { cols: 160, rows: 50 });
  const { written } = await control(home, viewer);
  let calls = 0;
  const busy = setInterval(() => {
    const writer = writers[calls++ % writers.length];
    writer.append(...work(writer));
  }, 1000 / CALLS_PER_SECOND);
  home.onCleanup(() => clearInterval(busy));

  async function shownMs(text, change) {
    // An uneven pace, so that the changes keep step with no timer.
    await pause(60 + ((calls * 37) % 60));
    const shown = written(text);
    change();
    const start = performance.now();
    await shown;
    return performance.now() - start;
  }
  async function measure(label, round) {
    const times = [];
    while (times.length < ROUNDS) times.push(await round(times.length));
    report(`${label}, p95`, percentile(times, 0.95), 'ms', { atMost: 50 });
  }

  for (const { product, begin, end } of sessions) {
    await measure(`${product}: the start of a turn to the screen`, async () => {
      const ms = await shownMs('11 busy', begin);
      await shownMs('10 busy', end);
      return ms;
    });
  }
  const is = (status) =>
    asker.register({ slot: 9000, status, waitingFor: 'permission prompt', statusUpdatedAt: Date.now() });
  await measure('a hook: the call that asks to the screen', async (round) => {
    await shownMs('approve', () => is('waiting'));
    const command = `deploy-${round}-now`;
    const line = JSON.parse(JSON.stringify(asked).replaceAll('COMMAND', command));
    const ms = await shownMs(command, () =>
      home.append(`.claude/mishkan/logs/${asker.id}.jsonl`, { ...line, ts: new Date().toISOString() }),
    );
    await shownMs('11 busy', () => is('busy'));
    await shownMs('10 busy', () => is('idle'));
    return ms;
  });
}
