import type { ConfigFile, Setting } from '../../tail/config-file.ts';
import type { PanePattern } from '../../status/evidence.ts';
import { PROVIDERS } from '../../providers/index.ts';
import { type AgentEntry, SHIPPED } from './shipped.ts';

const MAX_PATTERNS = 32;
const PATTERN_KEYS = ['waiting', 'busy', 'idle'] as const;

function patternsOf(file: ConfigFile, setting: Setting, shows: PanePattern['shows']): PanePattern[] {
  return file.texts(setting).flatMap((item, at) => {
    if (at >= MAX_PATTERNS) return file.refuse(item, `only ${MAX_PATTERNS} patterns are tried`);
    try {
      if (new RegExp(item.text).test('')) return file.refuse(item, 'it matches every screen');
    } catch (error) {
      return file.refuse(item, `not a pattern: ${(error as Error).message.split(': ').at(-1)}`);
    }
    return { shows, source: item.text, place: file.placeOf(item) };
  });
}

const isRead = (name: string): boolean => PROVIDERS.some(({ id }) => id === name);

/** What an entry leaves out is as in the shipped one of its name. */
function entryOf(file: ConfigFile, setting: Setting): AgentEntry | [] {
  const { key: name, node } = setting;
  if (node.value === false) return { name, programs: [], patterns: [] };
  if (!/^\w[\w.-]{0,39}$/.test(name))
    return file.refuse(setting, 'a name is up to 40 letters, digits, . and -');
  if (isRead(name)) return file.refuse(setting, 'its own files are read, so it needs no entry');
  const given = new Map(file.members(setting, ['process', ...PATTERN_KEYS]).map((each) => [each.key, each]));
  if (node.type !== 'object') return [];
  const named = given.get('process');
  const programs =
    named &&
    file.texts(named).flatMap((item) => {
      if (isRead(item.text)) return file.refuse(item, 'its own files are read, so it needs no entry');
      return /[\s/]/.test(item.text) ? file.refuse(item, "expected a program's name alone") : item.text;
    });
  const shipped = SHIPPED.find((entry) => entry.name === name)?.patterns ?? [];
  const patterns = PATTERN_KEYS.flatMap((shows) => {
    const own = given.get(shows);
    return own ? patternsOf(file, own, shows) : shipped.filter((pattern) => pattern.shows === shows);
  });
  return { name, programs: programs ?? [name], patterns };
}

/** The shipped entries and the user's, by the name of their program. */
export function entriesIn(file: ConfigFile): Map<string, AgentEntry> {
  const own = file.section('agents').flatMap((setting) => entryOf(file, setting));
  const shipped = SHIPPED.filter(({ name }) => !own.some((entry) => entry.name === name));
  return new Map([...shipped, ...own].flatMap((entry) => entry.programs.map((program) => [program, entry])));
}
