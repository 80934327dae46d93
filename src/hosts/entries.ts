import { identifier } from '../formats/text.ts';
import type { ConfigFile, Setting } from '../tail/config-file.ts';

export const MAX_HOSTS = 64;
const NAME = /^\w[\w.-]{0,62}$/;
/** No part begins with a dash, which ssh, or a ProxyCommand that it passes the part to, would read as an option. */
const DESTINATION = /^(?!.*[@/]-)[\w[][\w.@:%+/[\]-]{0,254}$/;
/** It goes through the far login shell, whichever that is, so it has nothing that shells quote differently. */
const PROGRAM_WORD = /^(?!-)[\p{L}\p{N}_@%+=:,./~ -]+$/u;

export const NOT_A_DESTINATION = 'expected an ssh destination, such as devbox or me@devbox';

/** How a host is reached: by ssh, which runs `program relay` there, or by a command that runs a relay. */
export type HostEntry =
  | { name: string; ssh: string; program: string[]; command: null }
  | { name: string; ssh: null; command: string[] };

const USUAL_PROGRAM = ['mishkan-watchd'];

/** Null if any word is faulty: the rest would be another command. */
function wordsOf(file: ConfigFile, setting: Setting, pattern: RegExp, fault: string): string[] | null {
  const count = setting.node.type === 'array' ? setting.node.children?.length : 1;
  if (count === 0) file.refuse(setting, 'expected a program');
  const words = file
    .texts(setting)
    .flatMap((item) => (pattern.test(item.text) ? item.text : file.refuse(item, fault)));
  return count && words.length === count ? words : null;
}

function entryOf(file: ConfigFile, setting: Setting): HostEntry | [] {
  const { key: name, node } = setting;
  if (!NAME.test(name)) return file.refuse(setting, 'a name is letters, digits, . and -');
  const members = file.members(setting, ['ssh', 'program', 'command']);
  if (node.type !== 'object') return [];
  const [ssh, program, command] = ['ssh', 'program', 'command'].map((key) =>
    members.findLast((each) => each.key === key),
  );
  if (command) {
    if (ssh || program) return file.refuse(setting, 'a command takes the place of ssh and program');
    if (command.node.type !== 'array')
      return file.refuse(command, 'expected a list of words, as no shell reads it');
    const words = wordsOf(file, command, /^[^\0]+$/, 'expected a text');
    return words ? { name, ssh: null, command: words } : [];
  }
  if (!ssh) return file.refuse(setting, 'expected ssh or command');
  const destination: unknown = ssh.node.value;
  if (typeof destination !== 'string' || !DESTINATION.test(destination))
    return file.refuse(ssh, NOT_A_DESTINATION);
  const words = program
    ? wordsOf(file, program, PROGRAM_WORD, 'expected a path, without quotes or variables')
    : USUAL_PROGRAM;
  return words ? { name, ssh: destination, program: words, command: null } : [];
}

/** The entries under `hosts`. Their faults go to the file's problems. */
export function hostsIn(file: ConfigFile): HostEntry[] {
  const entries = file
    .section('hosts')
    .flatMap((setting, at) =>
      at < MAX_HOSTS ? entryOf(file, setting) : file.refuse(setting, `only ${MAX_HOSTS} hosts are linked to`),
    );
  return [...new Map(entries.map((entry) => [entry.name, entry])).values()];
}

/** The entry that `--host` means: a known one, or a new one that is named after the destination's host. */
export function entryFor(wanted: string, known: HostEntry[]): HostEntry | null {
  const found = known.find(({ name }) => name === wanted) ?? known.find(({ ssh }) => ssh === wanted);
  if (found || !DESTINATION.test(wanted)) return found ?? null;
  const words = wanted
    .replace(/^ssh:\/\//, '')
    .replace(/^.*@/, '')
    .match(/[\w.]+/g) ?? ['host'];
  const base = identifier(words.join('-').slice(0, 60)) as string;
  let name = base;
  for (let copy = 2; known.some((entry) => entry.name === name); copy++) name = `${base}-${copy}`;
  return { name, ssh: wanted, program: USUAL_PROGRAM, command: null };
}
