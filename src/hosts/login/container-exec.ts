import { basename } from 'node:path';

// A host that is reached by a command can be any program's. Only these say plainly where they run something.

const PROGRAM = /^(?:docker|podman|nerdctl|kubectl|oc)$/;
const STDIN_OR_TTY = /^(?:-[itT]+|--interactive|--stdin|--tty|--no-TTY)(?:=true)?$/;
const TTY = /^(?:-i*ti*|--tty(?:=true)?)$/;

/** The words of a host's command that enter its container, such as `docker exec box`. Null if that cannot be told. */
export function entranceOf(command: string[]): string[] | null {
  const relayAt = command.findIndex((word) => basename(word) === 'mishkan-watchd');
  const words = command.slice(0, Math.max(0, relayAt)).filter((word) => !STDIN_OR_TTY.test(word));
  return PROGRAM.test(basename(words[0] ?? '')) && words.includes('exec') ? words : null;
}

/** The same with a terminal, to be followed by a program. */
export const withTerminal = (entrance: string[]): string[] =>
  entrance.toSpliced(entrance.indexOf('exec') + 1, 0, '-it');

/** Whether a process has entered in just that way, and with a terminal. */
export function hasEntered(entrance: string[], argv: string[]): boolean {
  const compared = ([program = '', ...args]: string[]): string[] => [
    basename(program),
    ...args.filter((word) => word !== '--' && !STDIN_OR_TTY.test(word)),
  ];
  const theirs = compared(argv);
  return argv.some((word) => TTY.test(word)) && compared(entrance).every((word, at) => word === theirs[at]);
}
