import type { Fact } from '../../model/facts.ts';

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
const wordsOf = (text: string): string[] => text.trim().split(/\s+/);

/** Finds the words of `text` in a row, in either case and with any white space between them. */
export const patternOf = (text: string): RegExp => new RegExp(wordsOf(text).map(escaped).join('\\s+'), 'iu');

/** A character as a line of JSON may have it: as its bytes in either case, or escaped. */
function inJson(character: string): string {
  if (/^[\w.-]$/.test(character)) return escaped(character);
  const cases = new Set([character, character.toLowerCase(), character.toUpperCase()]);
  const spellings = [...cases].map((each) => escaped(Buffer.from(each).toString('latin1')));
  return `(?:${spellings.join('|')}|\\\\["\\\\/b]|(?:\\\\u....){${character.length}})`;
}

/** Found in the bytes of every line of JSON that has a string with `text`: its longest word. */
export function bytePatternOf(text: string): RegExp {
  const [longest = ''] = wordsOf(text).sort((a, b) => b.length - a.length);
  return new RegExp([...longest].map(inJson).join(''), 'i');
}

/** Looks for a text in the paths that a conversation has changed. An edit that failed or was refused changed nothing. */
export class ChangeSearch {
  isFound = false;
  /** The ids of the edits that match and have no result yet. */
  readonly open = new Set<string>();

  constructor(private readonly pattern: RegExp) {}

  add(fact: Fact): void {
    if (fact.kind === 'sidechain') for (const inner of fact.facts) this.add(inner);
    else if (fact.kind === 'result') this.isFound ||= this.open.delete(fact.id) && fact.outcome === 'ok';
    else if (fact.kind === 'call' || fact.kind === 'event') {
      const effect = fact.kind === 'call' ? fact.effect : fact;
      const path = effect?.type === 'file_change' && effect.payload.path;
      if (typeof path !== 'string' || !this.pattern.test(path)) return;
      if (fact.kind === 'call') this.open.add(fact.id);
      else this.isFound = true;
    }
  }

  /** An edit whose result was not read may well have been made. */
  get isMatch(): boolean {
    return this.isFound || this.open.size > 0;
  }
}
