import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import type { Pane } from '../../model/schema/session.ts';
import { clientsOf } from './attached.ts';
import { parseTmuxVariable } from './servers.ts';

export const isLookedAt = async ({ socket, id }: Pane): Promise<boolean> =>
  (await clientsOf(socket))?.some(({ shownPaneId }) => shownPaneId === id) ?? false;

/** tmux swallows a notification that a pane sends, so it is written to the terminal of the client that was used last. */
export async function writeToOuterTerminal(
  variable: string | undefined,
  sequenceFor: (term: string) => string,
): Promise<void> {
  const own = parseTmuxVariable(variable);
  const clients = (own && (await clientsOf(own.socket))) ?? [];
  const [client] = clients.filter(({ tty }) => tty !== '').sort((a, b) => b.touchedMs - a.touchedMs);
  if (!client) return;
  let fd: number | undefined;
  try {
    fd = openSync(client.tty, constants.O_WRONLY | constants.O_NOCTTY | constants.O_NONBLOCK);
    if (isatty(fd)) writeSync(fd, sequenceFor(client.term));
  } catch {
    // The client has just left, or its terminal is not ours to write to. The bell has rung all the same.
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
