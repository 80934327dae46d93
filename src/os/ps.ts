import { statSync } from 'node:fs';
import { run } from './run.ts';
import { LookFailed, pidExists, type Process, type System, variablesIn } from './system.ts';

// macOS, and any other system without /proc. Every question costs a run of ps or lsof, so answers are kept.

const DEADLINE_MS = 2000;
const TTY_CHECK_MS = 250;
const ENV = { PATH: '/bin:/usr/bin:/usr/sbin', LC_ALL: 'C', TZ: 'UTC' };
const COLUMNS = ['pid', 'ppid', 'uid', 'stat', 'tty', 'lstart', 'args'];
const ROW = /^ *(\d+) +(\d+) +(-?\d+) +(\S+) +(\S+) +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)/gm;

async function output(program: string, args: string[]): Promise<string> {
  const { status, code, stdout } = await run(program, args, {
    env: ENV,
    signal: AbortSignal.timeout(DEADLINE_MS),
  });
  // lsof exits with 1 when it finds nothing.
  if (status === 'ok' || (program === 'lsof' && code === 1)) return stdout;
  throw new LookFailed(`${program} ${status === 'failed' ? 'failed' : `is ${status}`}`);
}

/** ps joins the arguments, so one that holds a space is split. */
export function parsePs(rows: string, ownUid: number | undefined): Process[] {
  return [...rows.matchAll(ROW)]
    .filter(([, , , , state]) => !state?.startsWith('Z'))
    .map(([, pid, parent, uid, state = '', tty = '?', started = '', args = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      startedMs: Date.parse(`${started} UTC`),
      startKey: started.replace(/ +/g, ' '),
      tty: tty.startsWith('?') ? null : `/dev/${tty}`,
      argv: Number(uid) === ownUid ? args.split(' ') : [],
      isLeader: state.includes('s'),
      isStopped: state.startsWith('T'),
    }));
}

async function lsof(pid: number, ...filter: string[]): Promise<string[]> {
  const names = await output('lsof', ['-n', '-P', '-a', '-p', `${pid}`, ...filter, '-Fn']);
  return names.match(/(?<=^n)\/.*/gm) ?? [];
}

let table = { atMs: -Infinity, byPid: new Map<number, Process>() };
const folders = new Map<string, string | null>();

export const ps: System = {
  async list(maxAgeMs) {
    if (performance.now() - table.atMs >= maxAgeMs) {
      const rows = await output('ps', ['-Aww', ...COLUMNS.flatMap((name) => ['-o', `${name}=`])]);
      const all = parsePs(rows, process.getuid?.());
      table = { atMs: performance.now(), byPid: new Map(all.map((found) => [found.pid, found])) };
    }
    return [...table.byPid.values()];
  },

  async one(pid) {
    if (!pidExists(pid)) return null;
    if (!table.byPid.has(pid)) await ps.list(0);
    return table.byPid.get(pid) ?? null;
  },

  async folderOf({ pid, startKey }) {
    const key = `${pid} ${startKey}`;
    if (folders.size > 1000) folders.clear();
    if (!folders.has(key)) folders.set(key, (await lsof(pid, '-d', 'cwd'))[0] ?? null);
    return folders.get(key) ?? null;
  },

  openFilesOf: (pid) => lsof(pid),
  lockHolders: async () => [],
  variableOf: () => undefined,
  // With `e`, ps puts the variables after the arguments, all joined by spaces.
  async environmentOf(pid) {
    const line = await output('ps', ['eww', '-o', 'args=', '-p', `${pid}`]);
    const entries = line.trim().slice(table.byPid.get(pid)?.argv.join(' ').length);
    return { variables: variablesIn(entries.split(/ (?=[A-Za-z_]\w*=)/)), top: '' };
  },
  sharesPids: (domain) => domain.startsWith(process.platform),

  // A watch would open the terminal, which can make it this process's controlling one.
  onNextOutput(tty, wake) {
    const writtenMs = (): number | undefined => statSync(tty, { throwIfNoEntry: false })?.mtimeMs;
    const before = writtenMs();
    const timer = setInterval(() => {
      if (writtenMs() === before) return;
      clearInterval(timer);
      wake();
    }, TTY_CHECK_MS);
    return () => clearInterval(timer);
  },
  tellsOfOutputAtOnce: false,
};
