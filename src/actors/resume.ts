import { existsSync } from 'node:fs';
import { shellWord } from '../formats/shell.ts';
import { UNSAFE } from '../formats/text.ts';
import { PROVIDERS } from '../providers/index.ts';
import type { Paths, Provider } from '../providers/provider.ts';
import type { Resumable } from '../state/session/detail-index.ts';
import type { Config } from './config.ts';
import { repositoryRootOf } from '../git/repository.ts';

const octal = (character: string): string =>
  [...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');

/** A character that must not reach a terminal is left to printf, the one way that sh, zsh and fish share. */
function pathWord(path: string): string {
  if (!UNSAFE.test(path)) return shellWord(path);
  // A substitution drops a line break at its end.
  return `"$(printf '${path.replace(/\n$/, '\n/').replace(/[^\p{L}\p{N}_./ -]/gu, octal)}')"`;
}

/** The words that point a client to the root that holds a session. The usual root needs none. */
function environmentWords({ home, paths }: Config, provider: Provider, transcript: string | null): string[] {
  const located = paths[provider.id] as Paths;
  const roots = provider.eachRoot?.(located) ?? [located];
  const [own = located] = roots
    .filter(({ root }) => transcript?.startsWith(`${root}/`))
    .sort((a, b) => b.root.length - a.root.length);
  const variablesOf = provider.resumeVariables ?? (({ root }: Paths) => ({ [provider.variable]: root }));
  const usual = variablesOf(provider.locate(home, {}, {}), null);
  const words = Object.entries(variablesOf(own, transcript))
    .filter(([name, value]) => value !== usual[name])
    .map(([name, value]) => `${name}=${pathWord(value)}`);
  // A list of roots means nothing to the client. Naming the usual one instead would move Claude Code's settings.
  return words.length === 0 && roots.length > 1 ? ['env', '-u', provider.variable] : words;
}

function commandOf(config: Config, session: Resumable, isGone: (folder: string) => boolean): string | null {
  const { session: id, folder, transcript } = session;
  const provider: Provider | undefined = PROVIDERS.find((each) => each.id === session.provider);
  // An id is a file's name, and must not pass for an option.
  if (!provider || id.startsWith('-') || UNSAFE.test(id)) return null;
  const client = (args: string[]): string =>
    [...environmentWords(config, provider, transcript), ...args.map(shellWord)].join(' ');
  if (session.attachArgs) return client(session.attachArgs);
  const args = provider.resumeArgs(id);
  if (!folder?.startsWith('/')) return client(args);
  const inFolder = `cd ${pathWord(folder)} && ${client(args)}`;
  if (!isGone(folder)) return inFolder;
  const repository = repositoryRootOf(folder);
  // A bare repository has no files to work on.
  if (repository && existsSync(`${repository}/.git`) && provider.resumeElsewhereArgs)
    return `cd ${pathWord(repository)} && ${client(provider.resumeElsewhereArgs(id))}`;
  // Wherever the command is pasted may be another project, which the agent would take for its own.
  return `mkdir -p ${pathWord(folder)} && ${inFolder}`;
}

/** The command that resumes a session now, for a person to paste. Null if there is no safe one. */
export const resumeCommand = (config: Config, session: Resumable): string | null =>
  commandOf(config, session, (folder) => !existsSync(folder));

/** The same for the state, which is derived from records alone, and so takes the folder to be there. */
export const recordedResumeCommand = (config: Config, session: Resumable): string | null =>
  commandOf(config, session, () => false);
