import { setTimeout as pause } from 'node:timers/promises';
import { FakeTerminal } from '../../test/support/agent-tty.js';
import { startDaemon } from '../../test/support/programs.js';
import { openTerminal } from '../../test/support/tmux.js';
import { median, percentile } from '../measure.js';
import { control } from '../terminal.js';

const PERIOD_MS = 50;
const WARM_UP = 40;
const SAMPLES = 200;

const logLine = (mark) => `\x1b[32m✓\x1b[m ${mark} ${'test/queue.test.ts passed '.repeat(2)}\r\n`;

/** An editor's whole screen, scrolled by a line, with a colour for each word. The mark is in its last row. */
function editorFrame(mark, step) {
  const word = (n) => `\x1b[38;5;${1 + ((n * 37) % 230)}m${(n * 7919).toString(36).padEnd(10)}`;
  const row = (n) =>
    `\x1b[33m${String(n).padStart(5)} ${Array.from({ length: 11 }, (_, at) => word(n * 11 + at)).join('')}\x1b[K`;
  const rows = Array.from({ length: 39 }, (_, at) => row(step + at));
  return `\x1b[H${rows.join('\r\n')}\r\n\x1b[0;7m${mark.padEnd(119)}\x1b[m`;
}

async function measure(scratch, size, draw) {
  const terminal = new FakeTerminal(scratch, size).output('ready');
  await startDaemon(scratch, [], { keepFrames: false });
  const viewer = await openTerminal(scratch, { cols: size.cols + 40, rows: size.rows + 16 });
  await viewer.launch('mishkan-watch', ['dashboard']);
  await viewer.waitFor('ready');
  const { written } = await control(scratch, viewer);
  let step = 0;
  async function append(count) {
    const delays = [];
    while (delays.length < count) {
      const mark = `mark-${++step}-end`;
      const [data, visible, start] = [draw(mark, step), written(mark), performance.now()];
      // A pty hands over at most 4 KB at a time.
      for (let at = 0; at < data.length; at += 4096) terminal.output(data.slice(at, at + 4096));
      await visible;
      delays.push(performance.now() - start);
      await pause(PERIOD_MS - delays.at(-1));
    }
    return delays;
  }
  await append(WARM_UP);
  const delays = await append(SAMPLES);
  await scratch.remove();
  return delays;
}

export default async function ({ scratch, report }) {
  const lines = await measure(scratch(), { cols: 80, rows: 24 }, logLine);
  report('append to visible in tmux, p50', median(lines), 'ms');
  report('append to visible in tmux, p95', percentile(lines, 0.95), 'ms', { atMost: 20 });
  const editor = await measure(scratch(), { cols: 120, rows: 40 }, editorFrame);
  report('full-screen 120x40 editor, p50', median(editor), 'ms');
  report('full-screen 120x40 editor, p95', percentile(editor, 0.95), 'ms');
}
