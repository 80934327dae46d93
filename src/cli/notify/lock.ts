// A lock is a listening socket, which the system gives up however its process ends.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';
import type { Duplex } from 'node:stream';
import * as z from 'zod';
import { dialExactly } from '../../protocol/connection.ts';
import { SocketFile } from '../../protocol/socket-file.ts';
import { isInPrivateFolder, makePrivateFolder } from '../../protocol/spare-socket.ts';
import { MISSED, within } from '../../supervisor/deadline.ts';
import { KIND_NAMES } from '../../ui/notify/kinds.ts';
import { UserError } from '../errors.ts';
import type { Settings } from '../settings.ts';

const ANSWER_MS = 5000;
/** A cleaner of temporary files may delete a lock's name. */
const CHECK_NAME_MS = 10_000;

/** What the holder of a lock says to whoever connects. */
const Greeting = z.object({
  pid: z.int(),
  kinds: z.array(z.enum(KIND_NAMES)),
  /** Its build and its flags. */
  setup: z.string(),
});
export type Greeting = z.infer<typeof Greeting>;

/** The stream closes when the holder has ended. */
export type Holder = Greeting & { stream: Duplex };

const digest = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 12);

/** Beside tmux's own sockets, since a tmux server, a service and a shell may each have another $TMPDIR. */
function lockPrefix({ socket }: Settings): string {
  const { TMUX_TMPDIR = '' } = process.env;
  const folder = join(existsSync(TMUX_TMPDIR) ? TMUX_TMPDIR : '/tmp', `mishkan-watch-${process.getuid?.()}`);
  return join(folder, `notify-${digest(socket)}-`);
}

/** The lock on a way to tell the user: a command, or with null the terminal. */
export const lockPath = (settings: Settings, way: string | null, ...more: unknown[]): string =>
  `${lockPrefix(settings)}${digest([way, ...more])}.sock`;

export function lockPaths(settings: Settings): string[] {
  const prefix = lockPrefix(settings);
  const names = makePrivateFolder(prefix) ? readdirSync(dirname(prefix)) : [];
  return names.filter((name) => name.startsWith(basename(prefix))).map((name) => join(dirname(prefix), name));
}

async function greetingOn(stream: Duplex): Promise<Greeting | null> {
  const [chunk] = await Promise.race([once(stream, 'data'), once(stream, 'close')]).catch(() => []);
  return Buffer.isBuffer(chunk) ? Greeting.parse(JSON.parse(`${chunk}`)) : null;
}

/** Null if the lock is free. */
export async function holderOf(path: string): Promise<Holder | null> {
  const stream = isInPrivateFolder(path) && (await dialExactly(path));
  if (!stream) return null;
  stream.on('error', () => {});
  const greeting = await within(ANSWER_MS, () => greetingOn(stream));
  if (greeting !== MISSED) return greeting && { ...greeting, stream };
  stream.destroy();
  throw new UserError(`the notify on ${path} does not answer; it may be suspended`);
}

export async function ended({ stream }: Holder): Promise<void> {
  if (!stream.destroyed) await new Promise((resolve) => stream.on('close', resolve));
}

export function dismiss(holder: Holder): Promise<void> {
  holder.stream.write('stop\n');
  return ended(holder);
}

/** Takes a lock for the rest of this process's life, or gives its holder. `onLost`: it was dismissed. */
export async function takeLock(path: string, greeting: Greeting, onLost: () => void): Promise<Holder | null> {
  if (!makePrivateFolder(path)) throw new UserError(`${dirname(path)} cannot be made, or is not private`);
  const file = new SocketFile(path, true, (peer: Socket) => {
    peer.on('error', () => {});
    peer.on('data', onLost);
    peer.on('end', () => peer.destroy());
    peer.write(JSON.stringify(greeting));
  });
  while (!(await file.claim())) {
    file.release();
    const holder = await holderOf(path);
    if (holder) return holder;
  }
  process.on('exit', () => file.release());
  setInterval(async () => file.isOurs || (await file.claim().catch(() => true)) || onLost(), CHECK_NAME_MS);
  return null;
}
