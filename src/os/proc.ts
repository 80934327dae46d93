import { readdirSync, readFileSync, readlinkSync, statSync, watch } from 'node:fs';
import { LookFailed, pidExists, type Process, type System, variablesIn } from './system.ts';

// Linux, which tells of its processes in /proc.

/** A young process may still become another program, as a launcher does, so it is read again at each look. */
const SETTLED_AFTER_MS = 10_000;
/** Linux reports times to programs in hundredths of a second, whatever its own clock ticks at. */
const TICK_MS = 10;
const CLOCK_JUMP_MS = 2000;
/** The major device number of every pseudo-terminal. */
const PTS_MAJOR = 136;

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

/** It is kept, so that a process's start stays the same from look to look, until the clock is set. */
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

function read(pid: number, bootedMs: number): Process | null {
  const stat = textOf(`/proc/${pid}/stat`);
  // The command's name, in brackets, may hold anything.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
  const [state, parent, , leader, device] = fields;
  const ticks = fields[19];
  if (!ticks || state === 'Z' || state === 'X') return null;
  const isOwn = orNull(() => statSync(`/proc/${pid}`).uid) === process.getuid?.();
  return {
    pid,
    parent: Number(parent),
    startedMs: Math.round(bootedMs + TICK_MS * Number(ticks)),
    startKey: ticks,
    tty: ttyOf(Number(device)),
    argv: isOwn ? textOf(`/proc/${pid}/cmdline`).replace(/\0+$/, '').split('\0') : [],
    isLeader: Number(leader) === pid,
    isStopped: state === 'T',
  };
}

/** Whether a pid runs, on any system. A container may have nobody to reap an orphan, whose pid then stays in use. */
export const isAlive = (pid: number): boolean =>
  pidExists(pid) && !/\) [ZX] [^)]*$/.test(textOf(`/proc/${pid}/stat`));

let known = new Map<number, Process>();

export const proc: System = {
  /** On a quiet machine, all but a fresh look cost one listing of /proc. */
  async list(maxAgeMs) {
    const names = orNull(() => readdirSync('/proc'));
    if (!names) throw new LookFailed('/proc cannot be listed');
    const bootedMs = bootTimeMs();
    const all = names.map(Number).flatMap((pid) => {
      const seen = known.get(pid);
      if (seen && maxAgeMs > 0 && Date.now() - seen.startedMs > SETTLED_AFTER_MS) return seen;
      return (pid > 0 && read(pid, bootedMs)) || [];
    });
    known = new Map(all.map((found) => [found.pid, found]));
    return all;
  },

  async one(pid) {
    const found = read(pid, bootTimeMs());
    if (!found && !textOf(`/proc/${pid}/stat`) && pidExists(pid)) throw new LookFailed('/proc hides it');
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

  variableOf: (pid, name) =>
    textOf(`/proc/${pid}/environ`)
      .split('\0')
      .find((entry) => entry.startsWith(`${name}=`))
      ?.slice(name.length + 1),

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
};
