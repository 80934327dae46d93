import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import type { Pane } from '../../model/schema/session.ts';
import { type AttachedClient, clientsOf } from './attached.ts';
import { tmux } from './command.ts';

/** The clients that have a pane in view. None of ours has one of another machine. */
export async function clientsShowing(pane: Pane | null): Promise<AttachedClient[]> {
  const clients = pane && pane.host === undefined ? await clientsOf(pane.socket) : null;
  return clients?.filter(({ shownPaneId }) => shownPaneId === pane?.id) ?? [];
}

/** Of the clients of these servers, the one that was used last. */
async function lastUsedClient(sockets: string[]): Promise<(AttachedClient & { socket: string }) | undefined> {
  const lists = await Promise.all(
    sockets.map(async (socket) => (await clientsOf(socket))?.map((client) => ({ ...client, socket })) ?? []),
  );
  return lists
    .flat()
    .filter(({ tty }) => tty !== '')
    .sort((a, b) => b.touchedMs - a.touchedMs)[0];
}

/** tmux swallows a notification that a pane sends, so it is written to the terminal of the client that was used last. */
export async function writeToOuterTerminal(
  sockets: string[],
  sequenceFor: (term: string) => string,
): Promise<void> {
  const client = await lastUsedClient(sockets);
  if (!client) return;
  let fd: number | undefined;
  try {
    fd = openSync(client.tty, constants.O_WRONLY | constants.O_NOCTTY | constants.O_NONBLOCK);
    if (isatty(fd)) writeSync(fd, sequenceFor(client.term));
  } catch {
    // The client has just left, or its terminal is not ours to write to.
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** Shows a text in the status line of the client that was used last, until a key is pressed. False if none is attached. */
export async function showMessage(socket: string, text: string): Promise<boolean> {
  const client = await lastUsedClient([socket]);
  if (!client) return false;
  // tmux reads the text as a format, and a semicolon at its end as the end of the command.
  const inert = text.replace(/[#%;]/g, ' ');
  return (await tmux(socket, ['display-message', '-d', '0', '-c', client.tty, '--', inert])).status === 'ok';
}
