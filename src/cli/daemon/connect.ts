import type { Daemon } from '../../actors/daemon.ts';
import { Connection, dial } from '../../protocol/connection.ts';
import type { About } from '../../protocol/frames.ts';
import { sparesOf } from '../../protocol/spare-socket.ts';
import { sameJson } from '../../state/patch.ts';
import { calendarCutoffMs } from '../../state/since.ts';
import { MISSED, within } from '../../supervisor/deadline.ts';
import { UserError } from '../errors.ts';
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

/** Whether a daemon watches what a command asks for. With `--socket`, only what other flags name must match. */
export function matchesSettings(
  { roots, paths, since, since_ms = null }: About,
  { config, flags }: Settings,
  anySince: boolean,
): boolean {
  const named = flags.socket !== undefined;
  const accepts = (flag: string | undefined, same: boolean): boolean => same || (named && flag === undefined);
  // A daemon in another time zone means another time by the same date.
  const isSamePeriod = since === config.since && since_ms === calendarCutoffMs(since, Date.now());
  return (
    accepts(undefined, sameJson(paths, config.paths)) &&
    accepts(flags.projectsDir, roots.projects_dir === config.roots.projects_dir) &&
    accepts(flags.logDir, roots.log_dir === config.roots.log_dir) &&
    accepts(flags.since, isSamePeriod || (anySince && flags.since === undefined))
  );
}

/** A period that the user has started a daemon with holds for the status bar too. One that a viewer chose does not. */
export const suitsSummary = (about: About, settings: Settings): boolean =>
  matchesSettings(about, settings, !about.on_demand);

/** Where `summary` keeps a daemon for these very settings, while the usual one watches something else. */
export const sideSockets = ({ socket, config: { roots, paths, since } }: Settings): string[] =>
  sparesOf(socket, JSON.stringify([roots, paths, since, process.env.TZ]));

/** A daemon inside this process, which writes nothing and ends with it. */
export async function startEmbeddedDaemon({ config }: Settings): Promise<Daemon> {
  const { Daemon } = await import('../../actors/daemon.ts');
  const daemon = new Daemon(config);
  daemon.start();
  return daemon;
}
