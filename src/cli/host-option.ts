import { InvalidArgumentError, Option } from 'commander';
import { entryFor, MAX_HOSTS } from '../hosts/entries.ts';

/** As a `--host`, it keeps this machine among those that `usage` and `sessions` ask. */
export const THIS_MACHINE = '.';

/** Any name that config.json can have is a valid destination too. */
function addHost(name: string, earlier: string[] = []): string[] {
  if (name !== THIS_MACHINE && !entryFor(name, []))
    throw new InvalidArgumentError('Give a name from config.json, or an ssh destination such as me@devbox.');
  if (earlier.length >= MAX_HOSTS) throw new InvalidArgumentError(`Give at most ${MAX_HOSTS} hosts.`);
  return [...earlier, name];
}

export const hostOption = (description: string): Option =>
  new Option('--host <name>', description).argParser(addHost);
