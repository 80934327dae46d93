import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';

/** Until then, V8 is still collecting what a program's start left behind, and compiling. */
export const SETTLE_MS = 40_000;
const IDLE_MS = 60_000;

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];

export const median = (values) => percentile(values, 0.5);

export const rssMb = (...pids) =>
  `${execFileSync('ps', ['-o', 'rss=', '-p', pids.join()])}`
    .match(/\d+/g)
    .reduce((sum, kb) => sum + kb / 1024, 0);

/** A process and the children that it has now. */
export const familyOf = (pid) => [
  pid,
  ...(`${spawnSync('pgrep', ['-P', `${pid}`]).stdout}`.match(/\d+/g) ?? []),
];

/** The CPU time that a process has used so far, in all its threads and the children that it has reaped. 0 if it is gone. */
export function cpuMs(pid) {
  if (process.platform === 'linux') {
    const stat = `${spawnSync('cat', [`/proc/${pid}/stat`]).stdout}`;
    return stat
      .split(') ')
      .at(-1)
      .split(' ')
      .slice(11, 15)
      .reduce((sum, ticks) => sum + ticks * 10, 0);
  }
  const [minutes, seconds = 0] = `${spawnSync('ps', ['-S', '-o', 'time=', '-p', `${pid}`]).stdout}`
    .split(':')
    .map(Number);
  return (minutes * 60 + seconds) * 1000;
}

/** The share of one core, in percent, that a process uses in the next minute with the programs that it runs. */
export async function idleCpuPercent(pid) {
  const usedMs = () => familyOf(pid).reduce((sum, each) => sum + cpuMs(each), 0);
  const before = usedMs();
  await pause(IDLE_MS);
  return (100 * (usedMs() - before)) / IDLE_MS;
}

/** The highest RSS that a process is seen to have until `done` settles. */
export async function peakRssMb(pid, done) {
  let peak = 0;
  const sample = () => {
    try {
      const highWater =
        process.platform === 'linux' && /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
      peak = Math.max(peak, highWater ? highWater[1] / 1024 : rssMb(pid));
    } catch {
      // It has just ended.
    }
  };
  const timer = setInterval(sample, 20);
  await done.finally(() => clearInterval(timer));
  sample();
  return peak;
}

export async function timedMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
