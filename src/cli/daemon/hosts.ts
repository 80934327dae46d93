import type { Host } from '../../model/schema/host.ts';
import type { Connection } from '../../protocol/connection.ts';
import type { Replica } from '../../protocol/replica.ts';
import { downText } from '../../ui/host-text.ts';
import { THIS_MACHINE } from '../host-option.ts';
import type { Settings } from '../settings.ts';

/** Has the daemon link to each `--host` for as long as this connection lasts. Resolves to their names. */
export async function askForHosts(connection: Connection, { flags }: Settings): Promise<string[]> {
  const replies = await Promise.all(
    (flags.host ?? [])
      .filter((name) => name !== THIS_MACHINE)
      .map((name) => connection.request({ op: 'host', name })),
  );
  return [...new Set(replies.map(({ name }) => name))];
}

/** The same on each connection of a replica. */
export const keepHosts = (replica: Replica, settings: Settings): Replica =>
  replica.on('connect', (connection) => void askForHosts(connection, settings).catch(() => {}));

/** A line for each host that is down or has yet to answer, and one for its remedy. */
export const downLines = (hosts: Record<string, Host>): string[] =>
  Object.entries(hosts)
    .filter(([, { state }]) => state !== 'up')
    .flatMap(([name, host]) => [
      `${name}: ${downText(host)}`,
      ...(host.failure?.remedy ? [`  → ${host.failure.remedy}`] : []),
    ]);
