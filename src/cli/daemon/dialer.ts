import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Duplex } from 'node:stream';
import { dial } from '../../protocol/connection.ts';
import type { Dial } from '../../protocol/replica.ts';
import { UserError } from '../errors.ts';
import { daemonCommand } from '../installed.ts';
import type { Settings } from '../settings.ts';
import { leaveStartFolder, startFolder } from '../start-folder.ts';
import { LISTENING, startEmbeddedDaemon, connectToOwnBuild, matchesSettings } from './connect.ts';

/** How long a viewer waits for a service manager to restart a lost daemon, before it starts one itself. */
const RESPAWN_AFTER_MS = 3000;

/** Starts a shared daemon that outlives this process. Resolves once it listens, or has found that another does. */
export function spawnDaemon(
  { socket, config: { roots, since }, flags: given }: Settings,
  more: string[] = [],
): Promise<void> {
  const [program, ...args] = daemonCommand();
  const folders = ['--projects-dir', roots.projects_dir, '--log-dir', roots.log_dir];
  const place = given.socket === undefined ? [] : ['--socket', socket];
  const flags = [...place, ...folders, '--since', since, ...more];
  const child = spawn(program, [...args, 'start', '--on-demand', ...flags], {
    // A relative path in the environment means the same to it as to this process.
    cwd: startFolder && existsSync(startFolder) ? startFolder : '/',
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  child.unref();
  return new Promise((resolve, reject) => {
    let stderr = '';
    child.on('error', reject);
    child.stderr.on('data', (chunk) => (stderr += chunk).includes(LISTENING) && child.stderr.destroy());
    child.stderr.on('close', async () => {
      if (stderr.includes(LISTENING) || (await dial(socket).catch(() => null))?.destroy()) resolve();
      else reject(new UserError(`cannot start a daemon: ${stderr.trim().replace(/^mishkan-watchd: /, '')}`));
    });
  });
}

export interface Dialer {
  dial: Dial;
  close(): Promise<void>;
}

/**
 * For a command that stays open: the shared daemon, started on demand, or an embedded one if that one
 * watches something else or if `shared` is false. It rejects if there is no way to get either.
 * With `--no-autostart` it waits for a shared daemon instead of starting one.
 */
export async function openDialer(
  settings: Settings,
  { shared = true, whileStarting }: { shared?: boolean; whileStarting?(): Promise<unknown> } = {},
): Promise<Dialer> {
  const { autostart = true } = settings.flags;
  const embed = (): ReturnType<typeof startEmbeddedDaemon> => {
    // That folder may be deleted while the command is open.
    leaveStartFolder();
    return startEmbeddedDaemon(settings, shared);
  };
  let embedded = shared ? undefined : await embed();
  // Two viewers of different builds would otherwise replace each other's daemons for ever.
  let isStarting = true;
  const connect = async (mayStart: boolean): Promise<Duplex | null> => {
    if (embedded) return embedded.connect();
    const running = await connectToOwnBuild(settings, isStarting);
    running?.connection.close();
    if (!running && !(mayStart && autostart)) return null;
    if (!running) return Promise.all([spawnDaemon(settings), whileStarting?.()]).then(() => connect(false));
    if (matchesSettings(running.about, settings, true)) return dial(settings.socket);
    embedded = await embed();
    return embedded.connect();
  };
  let first = await connect(true);
  if (!first && autostart && !(first = await connect(true)))
    throw new UserError(`cannot start a daemon on ${settings.socket}`);
  isStarting = false;
  let triedMs = 0;
  return {
    async dial({ sinceMs }) {
      const ready = first;
      first = null;
      const mayStart = Math.abs(Date.now() - Math.max(sinceMs, triedMs)) >= RESPAWN_AFTER_MS;
      if (mayStart) triedMs = Date.now();
      return ready ?? connect(mayStart);
    },
    close: async () => embedded?.stop(),
  };
}
