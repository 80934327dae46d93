import { setTimeout as pause } from 'node:timers/promises';
import { openServer } from '../../test/support/panes.js';
import { startDaemon } from '../../test/support/programs.js';
import { openTerminal } from '../../test/support/tmux.js';
import { median, percentile } from '../measure.js';
import { control } from '../terminal.js';

const SIZE = { cols: 120, rows: 40 };
const SAMPLES = 200;

export default async function ({ scratch, report }) {
  const home = scratch();
  const server = await openServer(home, SIZE);
  const agent = await server.agent();
  agent.output('ready\n');
  await startDaemon(home, [], { keepFrames: false });
  const viewer = await openTerminal(home, { cols: SIZE.cols + 50, rows: SIZE.rows + 10 });
  await viewer.launch('mishkan-watch', ['dashboard']);
  await viewer.waitFor('ready');
  const { written } = await control(home, viewer);
  const delays = [];
  while (delays.length < SAMPLES) {
    const mark = `mark-${delays.length}-end`;
    const visible = written(mark);
    const start = performance.now();
    agent.output(`\x1b[32m✓\x1b[m ${mark} ${'test/queue.test.ts passed '.repeat(3)}\n`);
    await visible;
    delays.push(performance.now() - start);
    // Lines come at every phase of the follower's cycle.
    await pause((delays.length * 11) % 70);
  }
  report('output in a 120x40 pane to visible, p50', median(delays), 'ms');
  report('output in a 120x40 pane to visible, p95', percentile(delays, 0.95), 'ms', { atMost: 120 });
}
