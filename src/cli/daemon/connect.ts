import { once } from 'node:events';
import type { Daemon } from '../../actors/daemon.ts';
import { pidNamespace } from '../../os/pid-namespace.ts';
import { BUILD } from '../../protocol/build.ts';
import { Connection, dial } from '../../protocol/connection.ts';
import type { About } from '../../protocol/frames.ts';
import { sparesOf } from '../../protocol/spare-socket.ts';
import { sameJson } from '../../model/patch.ts';
import { calendarCutoffMs } from '../../model/since.ts';
import { MISSED, within } from '../../supervisor/deadline.ts';
import { OtherBuildError, UserError } from '../errors.ts';
import type { Settings } from '../settings.ts';

const ANSWER_MS = 5000;

/** How a daemon's first message starts. A viewer that has started one waits for it. */
export const LISTENING = 'mishkan-watchd: listening';

interface RunningDaemon {
  /** Subscribed to nothing. */
  connection: Connection;
  about: About;
}

/** The daemon on a socket, or null if there is none. */
export async function connectToDaemon(socket: string): Promise<RunningDaemon | null> {
  const stream = await dial(socket);
  if (!stream) return null;
  const connection = new Connection(stream);
  connection.send({ op: 'subscribe', state: false });
  const about = await within(ANSWER_MS, () => connection.request({ op: 'about' }).catch(() => null));
  if (about && about !== MISSED) return { connection, about };
  connection.close();
  if (about === MISSED)
    throw new UserError(`the process on ${socket} does not answer; it may be suspended, or another program`);
  return null;
}

export async function requireDaemon(socket: string): Promise<RunningDaemon> {
  const running = await connectToDaemon(socket);
  if (!running) throw new UserError(`no daemon is running on ${socket}`);
  return running;
}

/** Resolves once the daemon has given up its socket. */
export async function stopDaemon({ connection }: RunningDaemon): Promise<void> {
  connection.send({ op: 'stop' });
  await once(connection, 'close');
}

/**
 * The daemon on the socket, or null if there is none. Another build's state may have another shape, so such a daemon
 * is stopped if a command had started it, and refused if not.
 */
export async function connectToOwnBuild(
  { socket, flags }: Settings,
  mayReplace = true,
): Promise<RunningDaemon | null> {
  const running = await connectToDaemon(socket);
  if (!running || running.about.build === BUILD) return running;
  const { pid, on_demand } = running.about;
  if (on_demand && mayReplace && flags.autostart !== false) return stopDaemon(running).then(() => null);
  running.connection.close();
  const remedy = mayReplace ? 'Run mishkan-watchd stop, or restart its service' : 'Start this program again';
  throw new OtherBuildError(`the daemon (pid ${pid}) is another build. ${remedy}`);
}

/** Whether a daemon watches what a command asks for. With `--socket`, only what other flags name must match. */
export function matchesSettings(
  { roots, paths, since, since_ms, for_relay, pid_namespace }: About,
  { config, flags }: Settings,
  anySince: boolean,
): boolean {
  const named = flags.socket !== undefined;
  const accepts = (flag: string | undefined, same: boolean): boolean => same || (named && flag === undefined);
  // A daemon in another time zone means another time by the same date.
  const isSamePeriod = since === config.since && since_ms === calendarCutoffMs(since, Date.now());
  // Our own link may have started it, in a container that shares this home and sees none of our processes.
  const isFar = for_relay && pid_namespace !== pidNamespace();
  return (
    accepts(undefined, !isFar) &&
    accepts(undefined, sameJson(paths, config.paths)) &&
    accepts(flags.projectsDir, roots.projects_dir === config.roots.projects_dir) &&
    accepts(flags.logDir, roots.log_dir === config.roots.log_dir) &&
    accepts(flags.since, isSamePeriod || (anySince && flags.since === undefined))
  );
}

/** `summary` accepts any `--since` of a daemon that the user started, but not of one that a viewer started. */
export const suitsSummary = (about: About, settings: Settings): boolean =>
  about.build === BUILD && matchesSettings(about, settings, !about.on_demand);

/** Where `summary` keeps a daemon for these very settings, while the usual one watches something else. */
export const sideSockets = ({ socket, config: { roots, paths, since } }: Settings): string[] =>
  sparesOf(socket, JSON.stringify([BUILD, roots, paths, since, process.env.TZ]));

/** A daemon inside this process, which ends with it. It writes nothing but the marks of what the user reads. */
export async function startEmbeddedDaemon({ config, socket }: Settings, keepsMarks = true): Promise<Daemon> {
  const { Daemon } = await import('../../actors/daemon.ts');
  const daemon = new Daemon(config, keepsMarks ? socket : null);
  daemon.start();
  return daemon;
}
