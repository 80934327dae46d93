import { spawn } from 'node:child_process';
import { fstatSync, writeSync } from 'node:fs';

const STDOUT = 1;

/** GNU tail polls its output, which Node cannot do, and dies of SIGPIPE once that has no reader. */
function watchLinuxPipe(everyMs: number, onGone: () => void): void {
  const args = ['-f', '/dev/null', `--pid=${process.pid}`, `--sleep-interval=${everyMs / 1000}`];
  const child = spawn('tail', args, { cwd: '/', stdio: ['ignore', STDOUT, 'ignore'] });
  child.on('exit', (_, signal) => signal === 'SIGPIPE' && onGone());
  // Without it, the next line that is written tells.
  child.on('error', () => {});
  child.unref();
  process.on('exit', () => child.kill());
}

/** Calls back when the reader of standard output has gone, although nothing is being written. */
export function whenReaderIsGone(everyMs: number, onGone: () => void): void {
  const stats = fstatSync(STDOUT);
  if (!stats.isFIFO() && !stats.isSocket()) return;
  // Writing no bytes fails like any other write, except to a pipe on Linux.
  if (stats.isFIFO() && process.platform === 'linux') return watchLinuxPipe(everyMs, onGone);
  const timer = setInterval(() => {
    try {
      writeSync(STDOUT, '');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EPIPE') return;
      clearInterval(timer);
      onGone();
    }
  }, everyMs).unref();
}
