import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Duplex } from 'node:stream';
import { fileURLToPath } from 'node:url';
import type { Daemon } from '../actors/daemon.ts';
import { Connection, dial } from '../protocol/connection.ts';
import type { About } from '../protocol/frames.ts';
import type { Dial } from '../protocol/replica.ts';
import type { HarnessState } from '../state/schema/harness.ts';
import { MISSED, within } from '../supervisor/deadline.ts';
import { UserError } from './errors.ts';
import type { Settings } from './settings.ts';

const LISTENING = 'mishkan-watchd: listening';
const ANSWER_MS = 5000;
/** A viewer leaves a lost daemon this long to come back, as a service's does, before it starts one itself. */
const RESPAWN_AFTER_MS = 3000;

export interface Reached {
  connection: Connection;
  about: About;
}

/** The daemon on a socket, or null if there is none. */
export async function reach(socket: string): Promise<Reached | null> {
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

export async function reachOrFail(socket: string): Promise<Reached> {
  const reached = await reach(socket);
  if (!reached) throw new UserError(`no daemon is running on ${socket}`);
  return reached;
}

/** Whether a daemon watches what a command asks for. Naming its socket accepts all that is not asked for by a flag. */
function suits({ roots, since }: About, { config, flags }: Settings, anySince: boolean): boolean {
  const named = flags.socket !== undefined;
  const accepts = (flag: string | undefined, same: boolean): boolean => same || (named && flag === undefined);
  return (
    accepts(undefined, roots.claude_dir === config.roots.claude_dir) &&
    accepts(flags.projectsDir, roots.projects_dir === config.roots.projects_dir) &&
    accepts(flags.logDir, roots.log_dir === config.roots.log_dir) &&
    accepts(flags.since, since === config.since || (anySince && flags.since === undefined))
  );
}

/** A tree inside this process, which writes nothing and ends with it. */
async function ownTree({ config }: Settings): Promise<Daemon> {
  const { Daemon } = await import('../actors/daemon.ts');
  const daemon = new Daemon(config);
  daemon.start();
  return daemon;
}

export interface Attachment {
  /** Subscribed to nothing. */
  connection: Connection;
  close(): Promise<void>;
}

/** For a one-shot command: the running daemon if it suits, else a temporary tree. */
export async function attach(settings: Settings, { anySince = false } = {}): Promise<Attachment> {
  const reached = await reach(settings.socket);
  if (reached && suits(reached.about, settings, anySince)) {
    return { connection: reached.connection, close: async () => reached.connection.close() };
  }
  reached?.connection.close();
  const daemon = await ownTree(settings);
  const connection = new Connection(daemon.connect());
  connection.send({ op: 'subscribe', state: false });
  return { connection, close: () => daemon.stop() };
}

/** The state once all that is on disk has been read. It leaves the connection subscribed. */
export async function caughtUpState(connection: Connection): Promise<HarnessState> {
  for (;;) {
    let state: HarnessState | undefined;
    await connection.request({ op: 'sync' });
    connection.on('frames', (frames) => {
      for (const frame of frames) if (frame.type === 'snapshot') state = frame.state;
    });
    await connection.request({ op: 'subscribe' });
    // Unless the aggregator was restarted between the two requests.
    if (state && !state.catching_up) return state;
  }
}

/** Starts a shared daemon that outlives this process. Resolves once it listens, or has lost to another. */
function spawnDaemon({ socket, config: { roots, since } }: Settings): Promise<void> {
  const program = join(dirname(fileURLToPath(import.meta.url)), 'mishkan-watchd.js');
  const flags = [
    '--socket',
    socket,
    '--projects-dir',
    roots.projects_dir,
    '--log-dir',
    roots.log_dir,
    '--since',
    since,
  ];
  const child = spawn(process.execPath, [program, 'start', '--on-demand', ...flags], {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  child.unref();
  return new Promise((resolve, reject) => {
    let said = '';
    child.on('error', reject);
    child.stderr.on('data', (chunk) => (said += chunk).includes(LISTENING) && child.stderr.destroy());
    child.stderr.on('close', () => {
      if (said.includes(LISTENING) || existsSync(socket)) resolve();
      else reject(new UserError(`cannot start a daemon: ${said.trim().replace(/^mishkan-watchd: /, '')}`));
    });
  });
}

export interface Line {
  dial: Dial;
  close(): Promise<void>;
}

/**
 * For a command that stays open: the shared daemon, started on demand, or a tree of its own if that one
 * watches something else or if `shared` is false. It rejects if there is no way to get either.
 */
export async function openLine(settings: Settings, { shared = true } = {}): Promise<Line> {
  let own = shared ? undefined : await ownTree(settings);
  const connect = async (mayStart: boolean): Promise<Duplex | null> => {
    if (own) return own.connect();
    const reached = await reach(settings.socket);
    reached?.connection.close();
    if (!reached && !mayStart) return null;
    if (!reached) return spawnDaemon(settings).then(() => connect(false));
    if (suits(reached.about, settings, true)) return dial(settings.socket);
    own = await ownTree(settings);
    return own.connect();
  };
  let first = await connect(true);
  if (!first && !(first = await connect(true)))
    throw new UserError(`cannot start a daemon on ${settings.socket}`);
  let triedMs = 0;
  return {
    async dial({ sinceMs }) {
      const ready = first;
      first = null;
      const mayStart = Math.abs(Date.now() - Math.max(sinceMs, triedMs)) >= RESPAWN_AFTER_MS;
      if (mayStart) triedMs = Date.now();
      return ready ?? connect(mayStart);
    },
    close: async () => own?.stop(),
  };
}
