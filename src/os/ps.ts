import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { joinPaths } from './join-paths.ts';
import { decodePs, type OpenFiles, parseLsof, parsePs, PS_COLUMNS } from './ps-output.ts';
import { run } from './run.ts';
import { LookFailed, pidExists, type Process, programIndexOf, type System, variablesIn } from './system.ts';

// macOS, and any other system without /proc. Every question costs a run of ps or lsof, so one run answers for all the
// processes that are asked about, and its answers are kept until a fresh list is wanted.

const DEADLINE_MS = 5000;
const KEEP_MS = 30_000;
const RETRY_MS = { min: 1000, max: 10_000 };
const TTY_CHECK_MS = 250;
const PATH = '/bin:/usr/bin:/usr/sbin';
const ENV = { ps: { PATH, LC_CTYPE: 'C.UTF-8', TZ: 'UTC' }, lsof: { PATH, LC_ALL: 'C' } };

const failedAtMs = { ps: -Infinity, lsof: -Infinity };
/** A program that has failed is tried again no more often than one that works would be run. */
let retryMs = RETRY_MS.max;

async function output(program: 'ps' | 'lsof', args: string[]): Promise<string> {
  if (performance.now() - failedAtMs[program] < retryMs) throw new LookFailed(`${program} has just failed`);
  const signal = AbortSignal.timeout(DEADLINE_MS);
  const { status, code, stdout } = await run(program, args, { env: ENV[program], signal });
  // Both exit with 1 on an error, and may when a process has just gone. Every run asks about this process too, so
  // its presence tells the two apart.
  const hasExited = status === 'ok' || (status === 'failed' && code === 1);
  if (hasExited && new RegExp(`^[p ]*${process.pid}\\b`, 'm').test(stdout)) return stdout;
  failedAtMs[program] = performance.now();
  throw new LookFailed(`${program} ${status === 'late' || status === 'missing' ? `is ${status}` : 'failed'}`);
}

const withOwn = (pids: number[]): string => [process.pid, ...pids].join();

/** Without -n and -P, it would look up the names of every peer and port. */
const lsof = async (pids: number[], ...more: string[]): Promise<Map<number, OpenFiles>> =>
  parseLsof(await output('lsof', ['-n', '-P', '-w', '-F', 'pfn', '-p', withOwn(pids), ...more]));

/** Makes one question of all the pids that are asked about in one turn of the event loop. */
function batched<T>(ask: (pids: number[]) => Promise<T>): (pid: number) => Promise<T> {
  const pids: number[] = [];
  let answer: Promise<T>;
  return (pid) => {
    if (pids.push(pid) === 1) answer = nextTurn().then(() => ask(pids.splice(0)));
    return answer;
  };
}

let table = { atMs: -Infinity, byPid: new Map<number, Process | null>() };
let open = { atMs: -Infinity, byPid: new Map<number, OpenFiles | undefined>() };
let locks: { key: string; holders: number[] } | null = null;
/** Arguments with the program's path in one piece, by their words. The disk is asked about each only once. */
let argvByWords = new Map<string, string[]>();

async function readTable(): Promise<void> {
  table.atMs = -Infinity;
  const rows = await output('ps', ['-Aww', ...PS_COLUMNS.flatMap((name) => ['-o', `${name}=`])]);
  const byPid = parsePs(rows, process.getuid?.());
  const before = argvByWords;
  argvByWords = new Map();
  for (const found of byPid.values()) {
    if (!found) continue;
    const words = found.argv.join(' ');
    found.argv = before.get(words) ?? joinPaths(found.argv, (joined) => programIndexOf(joined) >= 0);
    argvByWords.set(words, found.argv);
  }
  table = { atMs: performance.now(), byPid };
}

const readOpenFiles = batched(async (asked) => {
  const pids = [...new Set([...asked, ...open.byPid.keys()])].filter(pidExists);
  const listed = await lsof(pids);
  open = { atMs: performance.now(), byPid: new Map(pids.map((pid) => [pid, listed.get(pid)])) };
});

async function openFilesOf(pid: number): Promise<OpenFiles | undefined> {
  if (!open.byPid.has(pid) || performance.now() - open.atMs > KEEP_MS) await readOpenFiles(pid);
  return open.byPid.get(pid);
}

// With `e`, ps puts the variables after the arguments, all joined by spaces.
const readEnvironments = batched((pids) =>
  output('ps', ['eww', '-o', 'pid=', '-o', 'args=', '-p', withOwn(pids)]),
);

export const ps: System = {
  async list(maxAgeMs) {
    retryMs = Math.min(RETRY_MS.max, Math.max(RETRY_MS.min, maxAgeMs));
    if (maxAgeMs === 0) {
      open.atMs = -Infinity;
      locks = null;
    }
    if (performance.now() - table.atMs >= maxAgeMs) await readTable();
    const mayRun = (found: Process): boolean => found.argv.length === 0 || pidExists(found.pid);
    return [...table.byPid.values()].flatMap((found) => (found && mayRun(found) ? found : []));
  },

  async one(pid) {
    if (!pidExists(pid)) {
      table.byPid.delete(pid);
      return null;
    }
    if (!table.byPid.has(pid)) await readTable();
    // A process that was listed and still exists is known to run, whether or not ps answers now.
    else if (performance.now() - table.atMs > KEEP_MS) await ps.list(KEEP_MS).catch(() => {});
    return table.byPid.get(pid) ?? null;
  },

  folderOf: async ({ pid }) => (await openFilesOf(pid))?.cwd ?? null,
  openFilesOf: async (pid) => (await openFilesOf(pid))?.paths ?? [],

  // lsof does not show a flock on macOS, so whoever has the file open counts. It searches every process for that.
  async lockHolders(paths) {
    const key = paths.join('\0');
    if (locks?.key !== key) {
      const names = new Set(paths.map((path) => basename(path)));
      const folders = [...new Set(paths.map((path) => dirname(path)))];
      const listed = await lsof([], ...folders.flatMap((folder) => ['+d', folder]));
      const holding = [...listed].filter(([, files]) =>
        files.paths.some((path) => names.has(basename(path))),
      );
      locks = { key, holders: holding.map(([pid]) => pid) };
    }
    return locks.holders;
  },

  async environmentOf(pid) {
    const line = new RegExp(`^ *${pid} +([^\\n]*)`, 'm').exec(await readEnvironments(pid))?.[1] ?? '';
    const entries = decodePs(line).slice(table.byPid.get(pid)?.argv.join(' ').length);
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
  splitsArguments: true,
};
