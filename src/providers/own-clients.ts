import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { orUnknown, system } from '../os/processes.ts';
import type { Environment, Process } from '../os/system.ts';
import { orElse } from '../tail/load.ts';
import type { Provider } from './provider.ts';

const MAX_REMEMBERED = 1000;

function inodeOf(path: string): string | null {
  const stats = orElse(null, () => statSync(path, { bigint: true }));
  return stats && `${stats.dev}:${stats.ino}`;
}

function mayUse(provider: Provider, root: string, { variables, top }: Environment): boolean {
  const moved = variables[provider.variable];
  // A relative path starts from a folder that the client may have left.
  if (!variables.HOME || (moved && !isAbsolute(moved))) return true;
  const paths = provider.locate(variables.HOME, variables, {});
  const inode = inodeOf(root);
  return (provider.eachRoot?.(paths) ?? [paths]).some(
    (theirs) => theirs.root === root || (inode !== null && inodeOf(top + theirs.root) === inode),
  );
}

/**
 * Tells the clients that keep their sessions in `root` from those with another home or data folder, which would
 * otherwise be paired with our sessions. One whose environment is closed to us counts as ours.
 */
export function clientsOfRoot(provider: Provider, root: string): (found: Process) => Promise<boolean> {
  const known = new Map<string, boolean>();
  return async ({ pid, startKey }) => {
    const key = `${pid} ${startKey}`;
    if (known.size > MAX_REMEMBERED) known.clear();
    const environment = known.has(key) ? null : await orUnknown(system.environmentOf(pid));
    if (environment) known.set(key, mayUse(provider, root, environment));
    return known.get(key) ?? true;
  };
}
