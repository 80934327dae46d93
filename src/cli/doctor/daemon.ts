import { version } from '../../../package.json';
import type { Config } from '../../actors/config.ts';
import { BUILD } from '../../protocol/build.ts';
import type { About } from '../../protocol/frames.ts';
import { plural } from '../../ui/format.ts';
import type { Observations } from './observations.ts';
import { fail, type Finding, info, ok, type Rule, warn } from './finding.ts';

const RESTART = 'Run mishkan-watchd stop; the next viewer, or your service manager, starts a new one';
const SAME_FOLDERS =
  'Commands in this shell read for themselves. To share a daemon, run mishkan-watchd stop, or install-service again';
const ELSEWHERE = 'or give another path with --socket';

function socket({ socket: { path, file, canCreate }, daemon }: Observations): Finding {
  if ('cause' in file) {
    if ('value' in canCreate) return ok(`${path} can be created`);
    return fail(`${path} cannot be created (${canCreate.cause})`, `Make its folder writable, ${ELSEWHERE}`);
  }
  const stats = file.value;
  if (!stats.isSocket() && !(stats.isFile() && stats.size === 0)) {
    return fail(`${path} is in the way, and is not a socket`, `Move it away, ${ELSEWHERE}`);
  }
  if ('value' in daemon && !daemon.value) {
    return info(
      `${path} is left over from a daemon that has gone`,
      'Nothing to do: the next daemon takes it over',
    );
  }
  return stats.mode & 0o077 ? warn(`${path} is open to other users`, `Run chmod 600 ${path}`) : ok(path);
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

function daemon({ daemon: found, settings }: Observations): Finding | Finding[] {
  if ('cause' in found)
    return fail(found.cause, `Resume or end the process that holds the socket, ${ELSEWHERE}`);
  const status = found.value;
  if (!status)
    return info('not running', 'A viewer starts one; to keep one running, mishkan-watchd install-service');
  if (status.build !== BUILD)
    return warn(
      `pid ${status.pid} is version ${status.version}, and another build than this program`,
      RESTART,
    );
  const others = otherPaths(status, settings.config);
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

export const DAEMON: Rule[] = [
  ['socket', socket],
  ['daemon', daemon],
];
