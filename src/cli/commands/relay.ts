import { once } from 'node:events';
import { lstatSync } from 'node:fs';
import { hostname } from 'node:os';
import type { Duplex } from 'node:stream';
import { pidNamespace } from '../../os/pid-namespace.ts';
import { BUILD } from '../../protocol/build.ts';
import { dial } from '../../protocol/connection.ts';
import { makePrivateFolder, sparesOf } from '../../protocol/spare-socket.ts';
import { connectToDaemon, matchesSettings } from '../daemon/connect.ts';
import { spawnDaemon } from '../daemon/dialer.ts';
import { UserError } from '../errors.ts';
import type { Command } from '../program.ts';
import type { Settings } from '../settings.ts';

const withSocket = (settings: Settings, socket: string): Settings => ({
  ...settings,
  socket,
  flags: { ...settings.flags, socket },
});

function isSocket(path: string): boolean {
  try {
    return lstatSync(path).isSocket();
  } catch {
    return false;
  }
}

/** Whether the usual socket has this machine's daemon, which is started if there is none. */
async function ensureUsualDaemon(settings: Settings): Promise<boolean> {
  const { socket, flags } = settings;
  const running = await connectToDaemon(socket);
  running?.connection.close();
  if (running) {
    const { about } = running;
    // A login without a terminal lacks variables that the user's daemon had, so only what flags name must match.
    const isAsAsked = matchesSettings(about, withSocket(settings, socket), true);
    return (
      flags.socket !== undefined ||
      (about.build === BUILD && about.pid_namespace === pidNamespace() && isAsAsked)
    );
  }
  // In a home that machines share, the socket of another one's daemon looks dead from here, and must stay.
  if (flags.socket === undefined && isSocket(socket)) return false;
  await spawnDaemon(settings, ['--for-relay']);
  return true;
}

/** No daemon is ever stopped for a relay. One that does not suit gets another beside it. */
async function dialDaemon(settings: Settings): Promise<Duplex | null> {
  const { socket, config } = settings;
  if (await ensureUsualDaemon(settings)) return dial(socket);
  const key = JSON.stringify([BUILD, hostname(), pidNamespace(), config.roots, config.paths, config.since]);
  const beside = sparesOf(socket, key).find(makePrivateFolder);
  if (!beside) return null;
  return (
    (await dial(beside)) ??
    spawnDaemon(withSocket(settings, beside), ['--marks-beside', socket]).then(() => dial(beside))
  );
}

async function relay(settings: Settings): Promise<void> {
  // A daemon may exit for want of clients just as we come.
  const stream = (await dialDaemon(settings)) ?? (await dialDaemon(settings));
  if (!stream) throw new UserError(`cannot start a daemon on ${settings.socket}`);
  process.stdin.pipe(stream).pipe(process.stdout);
  await once(stream, 'close').catch(() => {});
  process.stdin.destroy();
}

export function register(program: Command): void {
  program
    .command('relay')
    .description(
      "join stdin and stdout to this machine's daemon, starting one if need be; another machine runs this",
    )
    .examples('mishkan-watchd relay --since 7d', `echo '{"op":"summary"}' | ssh devbox mishkan-watchd relay`)
    .run(relay);
}
