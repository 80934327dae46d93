import { isDeepStrictEqual } from 'node:util';
import { type JSONPath, type ParseError, parse, printParseErrorCode, stripComments } from 'jsonc-parser';
import { hasComments, withoutValue, withValue } from './json-edit.ts';
import { BadRecord, isObject, type Json, list, object, string } from './json.ts';

const TIMEOUT_SECONDS = 10;
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/g;

/** The words of a shell command, with their quotes taken off. */
export const wordsOf = (command: string): string[] =>
  (command.match(WORD) ?? []).map((word) => word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, '$1$2$3'));

/** A command of ours without the script in front that finds its programs again after an upgrade. */
export const withoutFinder = (command: string): string =>
  command.replace(/^\/bin\/sh -c '[^']*; exec mishkan-emit "\$@"' /, '');

/** The programs of a hook that runs `mishkan-emit hook` and nothing else. Null for anyone else's hook. */
function ownPrograms(hook: unknown): string[] | null {
  const words = wordsOf(withoutFinder(string(object(hook).command) ?? ''));
  while (words.at(-2) === '--log-dir' || words.at(-2) === '--provider') words.length -= 2;
  const isHook = words.pop() === 'hook' && words.length <= 2;
  return isHook && /(?:^|\/)mishkan-emit(?:\.c?js)?$/.test(words.at(-1) ?? '') ? words : null;
}

/** A settings file, which is strict JSON but for any comments that its product allows. An empty file has no settings. */
export function parseSettings(text: string, allowsComments = false): Json {
  if (text.trim() === '') return {};
  const errors: ParseError[] = [];
  parse(text, errors, { disallowComments: !allowsComments });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split('\n').length;
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&');
    throw new BadRecord(`not valid JSON at line ${line} (${cause.toLowerCase()})`);
  }
  const settings: unknown = JSON.parse(stripComments(text));
  if (!isObject(settings)) throw new BadRecord('not a JSON object');
  if (!isObject(settings.hooks ?? {})) throw new BadRecord('"hooks" is not an object');
  return settings;
}

/** Our hooks in the settings: the event of each, and the programs that it runs. */
export const ownHooks = (settings: Json): { event: string; programs: string[] }[] =>
  Object.entries(object(settings.hooks)).flatMap(([event, groups]) =>
    list(groups)
      .flatMap((group) => list(object(group).hooks))
      .map(ownPrograms)
      .flatMap((programs) => (programs ? { event, programs } : [])),
  );

const asyncEntry = (command: string): Json => ({
  type: 'command',
  command,
  async: true,
  timeout: TIMEOUT_SECONDS,
});

/** Where our hooks are in one group: the group itself, if it has no others. */
function ownPaths(group: unknown, path: JSONPath): JSONPath[] {
  const hooks = list(object(group).hooks);
  const own = hooks.flatMap((hook, index) => (ownPrograms(hook) ? [[...path, 'hooks', index]] : []));
  return own.length > 0 && own.length === hooks.length ? [path] : own;
}

/** Removes a list or an object that we have emptied, unless the user has written in it. */
function withoutEmpty(text: string, path: string[]): string {
  const value = path.reduce((parent: unknown, key) => object(parent)[key], parseSettings(text, true));
  return Object.keys(value ?? {}).length > 0 || hasComments(text, path) ? text : withoutValue(text, path);
}

/** The text with `wanted` as our only group of an event's hooks, or with none for null. */
function editEvent(text: string, event: string, groups: unknown, wanted: Json | null): string {
  if (wanted && !Array.isArray(groups)) throw new BadRecord(`"hooks.${event}" is not a list`);
  const path = ['hooks', event];
  // One that is already right stays where the user has put it.
  const kept = wanted ? list(groups).findIndex((group) => isDeepStrictEqual(group, wanted)) : -1;
  const added = wanted && kept < 0 ? withValue(text, [...path, list(groups).length], wanted) : text;
  const stale = list(groups).flatMap((group, index) =>
    index === kept ? [] : ownPaths(group, [...path, index]),
  );
  // From the end, so that the other indexes hold.
  return stale.length > 0 ? withoutEmpty(stale.reduceRight(withoutValue, added), path) : added;
}

/** The text of the settings with our hooks set on `events` or, for a null command, removed. All other text is kept as it is. */
export function editSettings(
  text: string,
  command: string | null,
  events: string[],
  entry = asyncEntry,
  allowsComments = false,
): string {
  const before = object(parseSettings(text, allowsComments).hooks);
  let edited = text;
  for (const event of new Set([...Object.keys(before), ...events])) {
    const wanted = command !== null && events.includes(event) ? { hooks: [entry(command)] } : null;
    edited = editEvent(edited, event, before[event] ?? [], wanted);
  }
  return edited === text ? text : withoutEmpty(edited, ['hooks']);
}
