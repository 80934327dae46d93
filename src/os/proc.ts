import {
  closeSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  statSync,
  watch,
} from 'node:fs';
import { LookFailed, pidExists, type Process, type System, variablesIn } from './system.ts';

// Linux, which tells of its processes in /proc.

/** A young process may still become another program, as a launcher does, so it is read again at each look. */
const SETTLED_AFTER_MS = 10_000;
/** An older one may too, as after `exec`. All are checked for that this often: for a fresh look, and otherwise. */
const CHECK_ALL_MS = { fresh: 1000, routine: 10_000 };
/** Linux reports times to programs in hundredths of a second, whatever its own clock ticks at. */
const TICK_MS = 10;
const CLOCK_JUMP_MS = 2000;
/** The major device number of every pseudo-terminal. */
const PTS_MAJOR = 136;
/** The flag of a process that was forked and has not called exec. */
const FORKED = 0x40;

/** A process may go at any moment, and another user's is closed to us. */
function orNull<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

const textOf = (path: string): string => orNull(() => readFileSync(path, 'utf8')) ?? '';

let bootMs = -Infinity;

/** It is kept, so that processes stay in the order of their starts, until the clock is set. */
function bootTimeMs(): number {
  const measuredMs = Date.now() - 1000 * parseFloat(textOf('/proc/uptime')) - TICK_MS;
  if (Math.abs(measuredMs - bootMs) > CLOCK_JUMP_MS) bootMs = measuredMs;
  return bootMs;
}

function ttyOf(device: number): string | null {
  const major = (device >> 8) & 0xfff;
  const minor = (device & 0xff) | ((device >>> 20) << 8);
  return major === PTS_MAJOR ? `/dev/pts/${minor}` : null;
}

const statBuffer = Buffer.alloc(2048);

/** Several times cheaper than `readFileSync`, which takes a new 64 kB buffer for each file of /proc. */
function statOf(pid: number): string {
  const fd = orNull(() => openSync(`/proc/${pid}/stat`, 'r'));
  if (fd === null) return '';
  const length = orNull(() => readSync(fd, statBuffer)) ?? 0;
  closeSync(fd);
  return statBuffer.toString('latin1', 0, length);
}

/** A process, with what tells whether it is still the same program: its name, and where its arguments lie in memory. */
interface Known {
  found: Process;
  image: string;
}

const known = new Map<number, Known>();
let checkedAllMs = -Infinity;

const isSettled = ({ found }: Known): boolean => Date.now() - found.startedMs > SETTLED_AFTER_MS;

/**
 * WSL2 leaves the time for which the laptop slept out of the uptime, so a process from before a sleep seems younger
 * than it is. Its folder in /proc is stamped when it is first looked at, which cannot have been before its start.
 */
function startOf(ticks: string, firstSeenMs = Infinity): number {
  const startedMs = bootTimeMs() + TICK_MS * Number(ticks);
  return Math.round(startedMs - firstSeenMs > CLOCK_JUMP_MS ? firstSeenMs - CLOCK_JUMP_MS : startedMs);
}

function read(pid: number): Known | null {
  const stat = statOf(pid);
  // The command's name, in brackets, may hold anything.
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ', 46);
  const [state, parent, , leader, device, , flags] = fields;
  const ticks = fields[19];
  if (!ticks || state === 'Z' || state === 'X') return null;
  const image = `${stat.slice(0, nameEnd)} ${fields[45]}`;
  const before = known.get(pid)?.found.startKey === ticks ? known.get(pid) : undefined;
  const changing = {
    parent: Number(parent),
    tty: ttyOf(Number(device)),
    isLeader: Number(leader) === pid,
    isStopped: state === 'T',
    isFork: (Number(flags) & FORKED) !== 0,
  };
  if (before?.image === image && isSettled(before)) return { image, found: { ...before.found, ...changing } };
  const folder = orNull(() => statSync(`/proc/${pid}`));
  const isOwn = folder?.uid === process.getuid?.();
  const argv = isOwn ? textOf(`/proc/${pid}/cmdline`).replace(/\0+$/, '').split('\0') : [];
  const startedMs = before?.found.startedMs ?? startOf(ticks, folder?.ctimeMs);
  return { image, found: { pid, startedMs, startKey: ticks, argv, ...changing } };
}

/** Whether a pid runs, on any system. A container may have nobody to reap an orphan, whose pid then stays in use. */
export const isAlive = (pid: number): boolean => pidExists(pid) && !/\) [ZX] [^)]*$/.test(statOf(pid));

export const proc: System = {
  /** On a quiet machine, most looks cost one listing of /proc. */
  async list(maxAgeMs) {
    const names = orNull(() => readdirSync('/proc'));
    if (!names) throw new LookFailed('/proc cannot be listed');
    const checksAll = performance.now() - checkedAllMs > CHECK_ALL_MS[maxAgeMs === 0 ? 'fresh' : 'routine'];
    if (checksAll) checkedAllMs = performance.now();
    const all: Process[] = [];
    const pids = names.map(Number).filter((pid) => pid > 0);
    for (const pid of pids) {
      const seen = known.get(pid);
      const now = seen && !checksAll && isSettled(seen) ? seen : read(pid);
      if (now) all.push(now.found);
      if (!now) known.delete(pid);
      else if (now !== seen) known.set(pid, now);
    }
    if (known.size > all.length) {
      const listed = new Set(pids);
      for (const pid of known.keys()) if (!listed.has(pid)) known.delete(pid);
    }
    return all;
  },

  async one(pid) {
    const found = read(pid)?.found ?? null;
    if (!found && !statOf(pid) && pidExists(pid)) throw new LookFailed('/proc hides it');
    return found;
  },

  folderOf: async ({ pid }) => orNull(() => readlinkSync(`/proc/${pid}/cwd`)),

  openFilesOf: async (pid) =>
    (orNull(() => readdirSync(`/proc/${pid}/fd`)) ?? []).flatMap(
      (fd) => orNull(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? [],
    ),

  async lockHolders(paths) {
    const inodes = new Set(paths.map((path) => orNull(() => `${statSync(path, { bigint: true }).ino}`)));
    const locks = textOf('/proc/locks').matchAll(/^\d+: FLOCK +\w+ +\w+ +(\d+) \w+:\w+:(\d+)/gm);
    return [...locks].flatMap(([, pid, inode = '']) => (inodes.has(inode) ? Number(pid) : []));
  },

  environmentOf: async (pid) => ({
    variables: variablesIn(textOf(`/proc/${pid}/environ`).split('\0')),
    top: `/proc/${pid}/root`,
  }),

  sharesPids(domain) {
    const [, theirMachine, theirNamespace] = /^linux:([^:]*):(.*)$/.exec(domain) ?? [];
    const machine = textOf('/etc/machine-id').trim();
    const namespace = orNull(() => readlinkSync('/proc/self/ns/pid'));
    return theirNamespace === namespace && (!machine || theirMachine === machine);
  },

  onNextOutput(tty, wake) {
    const once = (): void => {
      watcher?.close();
      wake();
    };
    const watcher = orNull(() => watch(tty, once).on('error', once));
    return () => watcher?.close();
  },
  tellsOfOutputAtOnce: true,
  splitsArguments: false,
};
