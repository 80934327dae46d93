import { basename } from 'node:path';
import { parseArgs } from 'node:util';

/** The options of OpenSSH's client that take a value. */
const WITH_VALUE = 'BbcDEeFIiJLlmOoPpQRSWw';
/** Those that bear on which account of which machine is meant. */
const ADDRESSING = 'FJlop';
/** With one of these, nobody types into the far machine: a tunnel, a jump, a query, or no terminal. */
const NO_TERMINAL = 'fGNnOQsTVW';
/** The options of mosh that take a value. */
const MOSH_WITH_VALUE = ['client', 'server', 'predict', 'port', 'p', 'family', 'bind-server', 'ssh'];

export interface SshCall {
  /** The words that say where it goes, ending in the destination. `ssh -G` takes them. */
  address: string[];
  /** Its options of one letter. */
  letters: string[];
  /** What it runs there; empty for a shell. */
  command: string[];
}

const taking = (names: Iterable<string>) =>
  Object.fromEntries([...names].map((name) => [name, { type: 'string' as const }]));

/** ssh takes options before and after its destination. The next word that is none begins the command. */
export function parseSsh(args: string[]): SshCall | null {
  const { tokens } = parseArgs({ args, options: taking(WITH_VALUE), strict: false, tokens: true });
  const [destination, first] = tokens.filter((token) => token.kind === 'positional');
  if (!destination) return null;
  const end = first?.index ?? args.length;
  const options = tokens.flatMap((token) => (token.kind === 'option' && token.index < end ? token : []));
  const addressing = options.flatMap(({ name, value }) =>
    value !== undefined && ADDRESSING.includes(name) ? [`-${name}`, value] : [],
  );
  return {
    address: [...addressing, '--', destination.value],
    letters: options.map(({ name }) => name),
    command: args.slice(end),
  };
}

/**
 * mosh becomes `mosh-client "-# ITS ARGUMENTS |" IP PORT`. They are joined with spaces, so the words of
 * `--ssh="ssh -p 2222"` cannot be told from mosh's own: from there on, all is read as arguments of ssh.
 */
function parseMosh(clientArgs: string[]): SshCall | null {
  const words = /^-# (.*) \|/s.exec(clientArgs.join(' '))?.[1]?.split(' ') ?? [];
  for (let at = 0; at < words.length; at++) {
    const [, name, value] = /^--?([\w-]*)(=.*)?$/s.exec(words[at] ?? '') ?? [];
    if (name === undefined) return parseSsh(words.slice(at, at + 1));
    if (value === undefined && MOSH_WITH_VALUE.includes(name)) at++;
    if (name === 'ssh') return parseSsh(words.slice(at + 1).filter((word) => !/^--./.test(word)));
  }
  return null;
}

export interface SshLogin {
  address: string[];
  /** It runs a command without `-t`, and so has a terminal only if the user's config asks for one. */
  needsRequestTty: boolean;
}

/** Where a process is logged in, if it is an ssh or a mosh that someone can type into. */
export function sshLoginOf([program = '', ...args]: string[]): SshLogin | null {
  const name = basename(program);
  const call = name === 'ssh' ? parseSsh(args) : name === 'mosh-client' ? parseMosh(args) : null;
  if (!call || call.letters.some((letter) => NO_TERMINAL.includes(letter))) return null;
  const needsRequestTty = name === 'ssh' && call.command.length > 0 && !call.letters.includes('t');
  return { address: call.address, needsRequestTty };
}
