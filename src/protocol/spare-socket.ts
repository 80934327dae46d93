// The socket's usual place is in the Claude folder. Where that is absent or cannot be written, a spare place stands in.
import { lstatSync, mkdirSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';

/** Below the Claude folder. */
export const USUAL_SOCKET = 'mishkan/run/watch.sock';

/** The Claude folder of a socket in its usual place; null for any other path. */
export const rootOfSocket = (path: string): string | null =>
  path.endsWith(`/${USUAL_SOCKET}`) ? path.slice(0, -USUAL_SOCKET.length) : null;

/** The spare places of a socket, best first. Only a socket in its usual place has any. Each `key` gives other names. */
export function sparesOf(path: string, key = path): string[] {
  if (rootOfSocket(path) === null) return [];
  const { XDG_RUNTIME_DIR, TMPDIR } = process.env;
  // Loaded here, since `summary` and the hooks seldom get this far.
  const digest = process.getBuiltinModule('node:crypto').createHash('sha256').update(key).digest('hex');
  const name = `mishkan-watch-${process.getuid?.()}/${digest.slice(0, 16)}.sock`;
  const folders = [XDG_RUNTIME_DIR ?? '', TMPDIR || '/tmp'].filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, name));
}

/** Anyone can make a folder of that name in /tmp, and could then pose as the daemon. */
export function isInPrivateFolder(spare: string): boolean {
  try {
    const stats = lstatSync(dirname(spare));
    return stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
  } catch {
    return false;
  }
}

/** False if the folder cannot be made, or is there and not private. */
export function makePrivateFolder(spare: string): boolean {
  try {
    mkdirSync(dirname(spare), { mode: 0o700 });
  } catch {
    // It may be there already, which is judged next.
  }
  return isInPrivateFolder(spare);
}
