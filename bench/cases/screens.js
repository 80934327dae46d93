import { chmodSync, constants, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { openServer } from '../../test/support/panes.js';
import { startDaemon } from '../../test/support/programs.js';
import { until } from '../../test/support/until.js';
import { openViewer } from '../../test/ui/support.js';
import { idleCpuPercent, percentile } from '../measure.js';
import { control } from '../terminal.js';

const ROUNDS = 30;
const BUSY_PANES = 12;
const SPINNER_MS = 100;
const PROMPT = readFileSync(
  new URL('../../test/fixtures/screens/claude/sub-50.txt', import.meta.url),
  'utf8',
);

/** A prompt that no file tells of, and what it costs to read panes that never rest. */
export default async function ({ scratch, report }) {
  const home = scratch();
  const server = await openServer(home, { cols: 120, rows: 40 });
  chmodSync(
    home.write('.config/mishkan-watch/config.json', { agents: { bot: { waiting: 'Allow' } } }),
    0o600,
  );
  const ttys = [];
  const bot = ['-P', '-F', '#{pane_tty}', 'bash', '-c', 'exec -a bot cat'];
  while (ttys.length < BUSY_PANES) ttys.push(await server.tmux('new-window', '-d', '-t', 'work:', ...bot));
  const spinner = setInterval(() => {
    for (const tty of ttys)
      writeFileSync(tty, `\r${Date.now()}`, { flag: constants.O_WRONLY | constants.O_NOCTTY });
  }, SPINNER_MS);
  const asker = await server.agent({ status: 'waiting', waitingFor: 'permission prompt' });
  home.onCleanup(() => clearInterval(spinner));

  const { daemon, client } = await startDaemon(home, [], { keepFrames: false });
  const busy = () => Object.values(client.state.sessions).filter(({ status }) => status === 'busy').length;
  await until(() => busy() === BUSY_PANES);
  const cpu = await idleCpuPercent(daemon.pid);
  report(`${BUSY_PANES} busy panes that are read: the daemon and its programs, CPU`, cpu, '%');
  report('  shown as busy', busy(), '', { atLeast: BUSY_PANES });

  const { written } = await control(home, await openViewer(home, { cols: 160, rows: 50 }));
  const times = [];
  while (times.length < ROUNDS) {
    // An uneven pace, so that the prompts keep step with no timer.
    await pause((times.length * 137) % 700);
    const command = `deploy-${times.length}-now`;
    const shown = written(command);
    asker.output(`\x1b[2J\x1b[H${PROMPT.replace('rm -rf node_modules', command)}`);
    const start = performance.now();
    await shown;
    times.push(performance.now() - start);
  }
  report('beside them, a prompt that only its pane tells of, p95', percentile(times, 0.95), 'ms', {
    atMost: 1000,
  });
}
