import { once } from 'node:events';
import { readdirSync, realpathSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { orElse } from '../../tail/load.ts';

/** Where tmux servers are looked for, from the environment. */
export interface TmuxConfig {
  /** `${TMUX_TMPDIR:-/tmp}/tmux-<uid>` */
  socketDir: string;
  /** $TMUX, if it is set. */
  variable: string | undefined;
}

/** A socket of the user's own, by its real path so that each server has one name. Null for anything else. */
function ownSocket(path: string): string | null {
  const stats = orElse(null, () => statSync(path));
  const isOwn = stats?.isSocket() && stats.uid === process.getuid?.();
  return isOwn ? orElse(null, () => realpathSync.native(path)) : null;
}

/** $TMUX is `socket,server pid,session number`, and the socket's path may hold commas. */
export function parseTmuxVariable(value: string | undefined): { socket: string; session: string } | null {
  const [, path, session] = /^(\/.*),\d+,(-?\d+)$/s.exec(value ?? '') ?? [];
  const socket = path && ownSocket(path);
  return socket ? { socket, session: `$${session}` } : null;
}

/** Socket files outlive their servers, by the thousand on some machines. Connecting is cheaper than running tmux. */
async function isListening(socket: string): Promise<boolean> {
  const stream = connect(socket);
  try {
    await once(stream, 'connect');
    return true;
  } catch (error) {
    // A hung server's queue of connections fills up.
    return (error as NodeJS.ErrnoException).code === 'EAGAIN';
  } finally {
    stream.destroy();
  }
}

/** The sockets of running servers: first those that values of $TMUX name, then those in the default folder. */
export async function findServers(socketDir: string, variables: (string | undefined)[]): Promise<string[]> {
  const named = [...new Set(variables)].flatMap((value) => parseTmuxVariable(value)?.socket ?? []);
  const names = orElse([], () => readdirSync(socketDir));
  const inFolder = names.flatMap((name) => ownSocket(join(socketDir, name)) ?? []);
  const running: string[] = [];
  for (const socket of new Set([...named, ...inFolder])) if (await isListening(socket)) running.push(socket);
  return running;
}
