import { chmodSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Daemon } from '../../actors/daemon.ts';
import { SocketFile } from '../../protocol/socket-file.ts';
import { within } from '../../supervisor/deadline.ts';
import { GC_EVERY_MS, periodicGc } from '../../supervisor/periodic-gc.ts';
import { LISTENING, connectToDaemon } from './connect.ts';
import { UserError } from '../errors.ts';
import type { Settings } from '../settings.ts';
import { leaveStartFolder } from '../start-folder.ts';

const DRAIN_MS = 1500;
/** A daemon that is exiting accepts a connection and gives no answer, so a claim is tried again. */
const CLAIM_ATTEMPTS = 5;
const CHECK_SOCKET_MS = 2000;
/** How long a daemon that was started on demand waits for its next viewer, and for its first. */
const LINGER_MS = 3000;
const FIRST_VIEWER_MS = 10_000;

/** EX_TEMPFAIL. It is a failure, so that a service manager starts the new version. */
const REPLACED_EXIT_CODE = 75;

/** Changes when the package is upgraded or removed. Workers that start after that would be another version's, or missing. */
function installation(): string | undefined {
  const stats = statSync(process.argv[1] as string, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.mtimeMs} ${stats.size}`;
}

/** A daemon that a viewer started gives way to one that the user starts. No other does. */
async function claim(file: SocketFile, onDemand: boolean): Promise<void> {
  for (let attempt = 1; !(await file.claim()); attempt++) {
    const other = await connectToDaemon(file.path);
    if (!other && attempt === CLAIM_ATTEMPTS)
      throw new UserError(`another program is listening on ${file.path}`);
    if (!other) continue;
    if (onDemand || !other.about.on_demand) {
      other.connection.close();
      throw new UserError(`a daemon is already running on ${file.path} (pid ${other.about.pid})`);
    }
    await file.claim({ replace: true });
    await other.connection.request({ op: 'stop' }).catch(() => {});
    return other.connection.close();
  }
}

export interface ServeOptions {
  onDemand?: boolean;
  forRelay?: boolean;
  /** In milliseconds. */
  idleTimeout?: number;
  /** The socket whose daemon's marks this one shares. */
  marksBeside?: string;
}

/** Runs the daemon in this process until it is told to stop. */
export async function serve(
  { config, socket, flags }: Settings,
  { onDemand = false, forRelay, idleTimeout, marksBeside }: ServeOptions,
): Promise<never> {
  const installed = installation();
  const daemon = new Daemon(config, marksBeside ?? socket, onDemand, forRelay);
  const file = new SocketFile(socket, flags.socket !== undefined, (stream) => daemon.server.accept(stream));
  let linger: NodeJS.Timeout | undefined;
  let stopping = false;
  const stop = async (exitCode = 0): Promise<void> => {
    if (stopping) return;
    stopping = true;
    file.release();
    await within(DRAIN_MS, () => daemon.stop());
    process.exit(exitCode);
  };
  const stopIfUnwatched = (afterMs: number): void => {
    clearTimeout(linger);
    if (!onDemand && idleTimeout === undefined) return;
    const stopOrWait = (): void => {
      const peers = [...daemon.server.peers];
      if (peers.length === 0) return void stop();
      if (peers.every(({ filter }) => filter.local)) daemon.hosts.rest();
      linger?.refresh();
    };
    linger = setTimeout(stopOrWait, idleTimeout ?? afterMs);
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => void stop());
  daemon.on('stop', () => void stop());
  daemon.on('left', (peer) => peer.wasServed && stopIfUnwatched(LINGER_MS));
  try {
    await claim(file, onDemand);
    // Only the default folder is made private: one that the user chose may be shared, as /tmp is.
    if (flags.socket === undefined) chmodSync(dirname(file.place), 0o700);
  } catch (error) {
    file.release();
    await daemon.stop();
    throw error;
  }
  console.error(`${LISTENING} on ${file.place} (pid ${process.pid})`);
  // It would keep that folder busy, and could restart no worker once the folder was deleted.
  leaveStartFolder();
  daemon.start();
  if (!onDemand) daemon.hosts.wake();
  setInterval(periodicGc(), GC_EVERY_MS);
  stopIfUnwatched(FIRST_VIEWER_MS);

  // Takes the socket's name back if its file is deleted, and leaves if its own files are replaced.
  const check = setTimeout(async () => {
    if (stopping) return;
    if (installation() !== installed) {
      console.error('mishkan-watchd: the program has been upgraded or removed, so this daemon makes way');
      return stop(REPLACED_EXIT_CODE);
    }
    const unwanted = onDemand && daemon.server.peers.size === 0;
    // While the folder cannot be made, the clients that are connected are still served.
    if (file.isOurs || (!unwanted && (await file.claim().catch(() => true)))) return void check.refresh();
    if (!unwanted) console.error(`mishkan-watchd: another daemon has taken ${socket}`);
    await stop(unwanted ? 0 : 1);
  }, CHECK_SOCKET_MS);
  return new Promise(() => {});
}
