import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const installed = (file: string): string => fileURLToPath(new URL(`../../dist/bin/${file}`, import.meta.url));

/** Where a package manager keeps one Node, under a name that outlasts its upgrades. */
const LASTING = /^\/usr(\/local)?\/bin\/|\/opt\/node(@\d+)?\/bin\//;

/** Homebrew deletes a version's folder in its Cellar, and points a link in `opt` to the next one. */
function nodePath(): string {
  const linked = process.execPath.replace(/\/Cellar\/(node[^/]*)\/[^/]+\//, '/opt/$1/');
  return existsSync(linked) ? linked : process.execPath;
}

/**
 * A script that runs Node `$0` on the program `$1`. If either has gone, it looks in the versions from 20 up that lie
 * beside the old one, as with nvm, and then on the PATH.
 */
const finderScript = (name: string): string =>
  [
    '[ -x "$0" ] && [ -f "$1" ] && exec "$0" "$@"',
    'r=${0%/*/bin/*}',
    'for d in "$r"/v[2-9][0-9].*/bin "$r"/[2-9][0-9].*/bin; do PATH=$d:${PATH:-/usr/bin}; done',
    '[ -f "$1" ] && exec node "$@"',
    'shift',
    `exec ${name} "$@"`,
  ].join('; ');

/** Hooks and services may run without the user's PATH, so they name Node and the program in full. */
function lastingCommand(name: string, extension: string): [string, ...string[]] {
  const node = nodePath();
  const program = installed(name + extension);
  return LASTING.test(node) ? [node, program] : ['/bin/sh', '-c', finderScript(name), node, program];
}

export const emitCommand = (): string[] => lastingCommand('mishkan-emit', '.cjs');
export const daemonCommand = (): [string, ...string[]] => lastingCommand('mishkan-watchd', '.js');

/** What to tell someone who registers a command from a copy that will not last. */
export const transientWarning = (): string | null =>
  import.meta.url.includes('/_npx/')
    ? 'This copy lies in the cache of npx, which npm may clear. Install the package with npm install -g, and run this again.'
    : null;

/** For a hook stored in a client's settings. Unlike `shellWord` it suits `sh` alone, and installed hooks are compared in this form. */
export const storedShWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
