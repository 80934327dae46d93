import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { version } from '../../../package.json';
import type { Config } from '../../actors/config.ts';
import { BUILD } from '../../protocol/build.ts';
import type { About, Status } from '../../protocol/frames.ts';
import { isInPrivateFolder, sparesOf } from '../../protocol/spare-socket.ts';
import { FileError } from '../../tail/file.ts';
import { orElse } from '../../tail/load.ts';
import { plural } from '../../ui/format.ts';
import { connectToDaemon } from '../daemon/connect.ts';
import type { Settings } from '../settings.ts';
import { fail, type Finding, info, ok, refusalOf, warn } from './finding.ts';

const RESTART = 'Run mishkan-watchd stop; the next viewer, or your service manager, starts a new one';
const SAME_FOLDERS =
  'Commands in this shell read for themselves. To share a daemon, run mishkan-watchd stop, or install-service again';
const ELSEWHERE = 'or give another path with --socket';

/** The daemon's status, null if none runs, or why it cannot be told. */
type Answer = Status | null | Error;

export async function askDaemon(socket: string): Promise<Answer> {
  try {
    const connection = (await connectToDaemon(socket))?.connection;
    return (await connection?.request({ op: 'status' }).finally(() => connection.close())) ?? null;
  } catch (error) {
    return error as Error;
  }
}

const statsOf = (path: string): fs.Stats | null => orElse(null, () => fs.lstatSync(path));

const nearestExisting = (path: string): string =>
  fs.existsSync(path) ? path : nearestExisting(dirname(path));

const requireWritable = (path: string): void =>
  fs.accessSync(`${nearestExisting(dirname(path))}/`, fs.constants.W_OK);

/** Only a trial tells whether a folder can be made, as the modes say yes on /proc or a full disk. */
function trySpare(path: string): void {
  const folder = dirname(path);
  if (fs.lstatSync(folder, { throwIfNoEntry: false }) && !isInPrivateFolder(path))
    throw new FileError(`${folder} is not a private folder of yours`);
  fs.rmdirSync(fs.mkdtempSync(isInPrivateFolder(path) ? `${folder}/` : folder));
}

export function absentSocket(path: string, trial: (path: string) => void): Finding {
  const refusal = refusalOf(() => trial(path));
  if (!refusal) return ok(`${path} can be created`);
  return fail(`${path} cannot be created (${refusal})`, `Make its folder writable, ${ELSEWHERE}`);
}

function presentSocket(path: string, stats: fs.Stats, answer: Answer): Finding {
  if (!stats.isSocket() && !(stats.isFile() && stats.size === 0)) {
    return fail(`${path} is in the way, and is not a socket`, `Move it away, ${ELSEWHERE}`);
  }
  if (answer === null) {
    return info(
      `${path} is left over from a daemon that has gone`,
      'Nothing to do: the next daemon takes it over',
    );
  }
  return stats.mode & 0o077 ? warn(`${path} is open to other users`, `Run chmod 600 ${path}`) : ok(path);
}

/** Where the socket is, or where a daemon would put it. */
export function checkSocket({ socket, config, flags }: Settings, answer: Answer): Finding {
  // A daemon does not step around a file that is where a folder should be.
  const isBlocked = !statsOf(socket) && !fs.statSync(nearestExisting(dirname(socket))).isDirectory();
  const isFixed = flags.socket !== undefined || isBlocked;
  const usual = isFixed || fs.existsSync(config.roots.claude_dir) ? [socket] : [];
  const places = isFixed ? usual : [...usual, ...sparesOf(socket)];
  for (const path of places) {
    const stats = statsOf(path);
    if (stats && (path === socket || isInPrivateFolder(path))) return presentSocket(path, stats, answer);
  }
  const findings = places.map((path) => absentSocket(path, path === socket ? requireWritable : trySpare));
  return findings.find(({ status }) => status === 'ok') ?? (findings[0] as Finding);
}

/** Each path that a daemon has in place of this shell's. */
function otherPaths(theirs: About, ours: Config): string[] {
  const differing = (label: string, a: string | undefined, b: string): string[] =>
    a === b ? [] : [`${label} is ${a || 'unset'}, not ${b || 'unset'}`];
  const ofProducts = Object.entries(ours.paths).flatMap(([id, paths]) =>
    Object.entries(paths).flatMap(([key, path]) => differing(`${id} ${key}`, theirs.paths[id]?.[key], path)),
  );
  return [...ofProducts, ...differing('log_dir', theirs.roots.log_dir, ours.roots.log_dir)];
}

export function checkDaemon(config: Config, status: Answer): Finding | Finding[] {
  if (status instanceof Error)
    return fail(status.message, `Resume or end the process that holds the socket, ${ELSEWHERE}`);
  if (!status)
    return info('not running', 'A viewer starts one; to keep one running, mishkan-watchd install-service');
  if (status.build !== BUILD)
    return warn(
      `pid ${status.pid} is version ${status.version}, and another build than this program`,
      RESTART,
    );
  const others = otherPaths(status, config);
  const unhealthy = status.actors.filter(({ state }) => state === 'degraded' || state === 'stale');
  return [
    others.length === 0
      ? ok(`pid ${status.pid}, version ${version}, ${plural(status.viewers, 'viewer')}`)
      : warn(`pid ${status.pid} watches other folders: ${others.join('; ')}`, SAME_FOLDERS),
    ...unhealthy.map(({ name, state, last_error }) =>
      (state === 'degraded' ? fail : warn)(
        `${name} is ${state}: ${last_error ?? 'no cause was given'}`,
        `Mend the cause, then run mishkan-watchd restart ${name}`,
      ),
    ),
  ];
}
