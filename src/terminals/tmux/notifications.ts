import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import type { Pane } from '../../model/schema/session.ts';
import { formatOf, parseRows, tmux } from './command.ts';
import { parseTmuxVariable } from './servers.ts';

const VARIABLES = [
  'pane_id',
  'client_flags',
  'focus-events',
  'client_activity',
  'client_tty',
  'client_termname',
] as const;

async function clientsOf(socket: string): Promise<Record<(typeof VARIABLES)[number], string>[]> {
  const result = await tmux(socket, ['list-clients', '-F', formatOf(VARIABLES)]);
  return result.status === 'ok' ? parseRows(VARIABLES, result.output) : [];
}

/** Whether a client has this pane active. Only with `focus-events` does tmux know that its window is in the back. */
export const isLookedAt = async ({ socket, id }: Pane): Promise<boolean> =>
  (await clientsOf(socket)).some(
    (client) =>
      client.pane_id === id &&
      (client['focus-events'] !== '1' || client.client_flags.split(',').includes('focused')),
  );

/** tmux swallows a notification that a pane sends, so it is written to the terminal of the client that was used last. */
export async function writeToOuterTerminal(
  variable: string | undefined,
  sequenceFor: (term: string) => string,
): Promise<void> {
  const own = parseTmuxVariable(variable);
  const clients = own ? await clientsOf(own.socket) : [];
  const [client] = clients
    .filter(({ client_tty }) => client_tty !== '')
    .sort((a, b) => Number(b.client_activity) - Number(a.client_activity));
  if (!client) return;
  let fd: number | undefined;
  try {
    fd = openSync(client.client_tty, constants.O_WRONLY | constants.O_NOCTTY | constants.O_NONBLOCK);
    if (isatty(fd)) writeSync(fd, sequenceFor(client.client_termname));
  } catch {
    // The client has just left, or its terminal is not ours to write to. The bell has rung all the same.
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
