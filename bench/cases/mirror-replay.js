import { appendFileSync, createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import xterm from '@xterm/headless';
import { FakeTerminal } from '../../test/support/agent-tty.js';
import { openClient, startDaemon } from '../../test/support/programs.js';
import { median, rssMb } from '../measure.js';

const ROUNDS = 3;
/** V8 hands back what a start has left behind about 8 s later. Before that, RSS is no baseline. */
const SETTLE_MS = 12_000;
const LAST = 'the last line';

/** A build's coloured output, in events of about 1 KB. */
function writeLog(scratch, megabytes) {
  const terminal = new FakeTerminal(scratch);
  const line = (n) =>
    `\x1b[${31 + (n % 6)}m[${n}]\x1b[m compiling src/module-${(n * 7919) % 1000}/index.ts ✓ ${n % 97} ms\r\n`;
  const event = () => {
    const data = Array.from({ length: 14 }, (_, at) => line(terminal.seq * 14 + at)).join('');
    return `${JSON.stringify(terminal.record('output', { data }))}\n`;
  };
  for (let bytes = 0; bytes < megabytes * 1e6;) {
    const chunk = Buffer.from(Array.from({ length: 200 }, event).join(''));
    appendFileSync(terminal.log, chunk);
    bytes += chunk.length;
  }
  return terminal.output(LAST);
}

/** The least that any replay has to do: parse each line, and feed it to the same emulator. */
async function bareMs({ log }) {
  const start = performance.now();
  const emulator = new xterm.Terminal({ cols: 80, rows: 24, allowProposedApi: true, logLevel: 'off' });
  emulator.loadAddon(new Unicode11Addon());
  emulator.unicode.activeVersion = '11';
  await new Promise((resolve) =>
    createInterface({ input: createReadStream(log) })
      .on('line', (line) => emulator._core.writeSync(JSON.parse(line).payload.data))
      .on('close', resolve),
  );
  return performance.now() - start;
}

/** From the request to the last screen, on a daemon of its own, with the start of the follower included. */
async function follow(scratch, { home, id }, settleMs = 1000) {
  const { daemon } = await startDaemon(scratch, [], { keepFrames: false });
  await pause(settleMs);
  const before = rssMb(daemon.pid);
  let [progress, finish] = [new Set(), () => {}];
  const client = await openClient(scratch, {
    keepFrames: false,
    onFrame({ log, patch }) {
      if (log?.progress) progress.add(log.progress);
      if (JSON.stringify(patch)?.includes(LAST)) finish();
    },
  });
  const start = performance.now();
  client.send({ op: 'follow', home, terminal: id });
  await new Promise((resolve) => (finish = resolve));
  const result = { ms: performance.now() - start, progress: progress.size, mb: rssMb(daemon.pid) - before };
  daemon.kill();
  await daemon;
  return result;
}

export default async function ({ scratch, report }) {
  const home = scratch();
  const terminal = writeLog(home, 45);
  const rounds = [];
  while (rounds.length < ROUNDS)
    rounds.push({ bare: await bareMs(terminal), ...(await follow(home, terminal)) });
  const [bare, ms, progress] = ['bare', 'ms', 'progress'].map((key) =>
    median(rounds.map((round) => round[key])),
  );
  report('45 MB log, bare parse and feed', bare, 'ms');
  report('45 MB log, follow request to last screen', ms, 'ms');
  report('  as a multiple of the bare loop', ms / bare, 'x', { atMost: 1.3 });
  report('  steps of progress shown', progress, '', { atLeast: 3 });
  const small = await follow(home, writeLog(home, 5), SETTLE_MS);
  const large = await follow(home, writeLog(home, 500), SETTLE_MS);
  report("follower's memory after 5 MB of log", small.mb, 'MB', { atMost: 25 });
  report("follower's memory after 500 MB of log", large.mb, 'MB', { atMost: Math.ceil(small.mb + 5) });
}
