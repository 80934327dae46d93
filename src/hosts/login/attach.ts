import { shellWord } from '../../formats/shell.ts';
import { UNSAFE } from '../../formats/text.ts';
import type { Pane } from '../../model/schema/session.ts';
import { entranceOf, withTerminal } from './container-exec.ts';
import { type Route, sshAddressOf } from './logins.ts';

const shellLine = (words: string[]): string => words.map(shellWord).join(' ');

/** What the user can paste here to run a program on a host, in a terminal. Null if only they know the way in. */
export function commandOn(route: Route, words: string[]): string | null {
  const address = sshAddressOf(route)?.filter((word) => word !== '--');
  // ssh hands one line to the far shell, so that line is quoted once more for ours.
  if (address) return shellLine(['ssh', '-t', ...address, shellLine(words)]);
  const entrance = route.command && entranceOf(route.command);
  return entrance && shellLine([...withTerminal(entrance), ...words]);
}

/** How to see a far pane, as a clause. Its host has named it, so nothing is made of a name that no pane has. */
export function attachAdvice(name: string, route: Route, { socket, id }: Pane): string | null {
  if (!/^%\d+$/.test(id) || !socket.startsWith('/') || UNSAFE.test(socket)) return null;
  const words = ['tmux', '-S', socket, 'attach', '-t', id];
  const command = commandOn(route, words);
  return command ? `run: ${command}` : `on ${name}, run: ${shellLine(words)}`;
}
