import { runInNewContext } from 'node:vm';
import { blank, type Line, line, look, type Part } from '../paint/line.ts';
import { label, widthOf } from '../text.ts';

const MAX_PATTERN_CHARS = 200;
const MATCH_DEADLINE_MS = 150;
const MAX_CACHED_RESULTS = 50_000;
const SPECIAL = /[\\^$.*+?()[\]{}|]/;

/** A regular expression cannot be interrupted from JavaScript, but V8 can stop a script that overruns. */
function finishesInTime(work: () => void): boolean {
  try {
    runInNewContext('work()', { work }, { timeout: MATCH_DEADLINE_MS });
    return true;
  } catch {
    return false;
  }
}

/** What the user has typed after `/`: a regular expression that ignores case, or else plain text. */
export class Filter {
  /** Why the pattern is taken as plain text although it looks like more. */
  problem: 'incomplete' | 'too slow' | null = null;
  editing = false;
  private typed = '';
  private pattern: RegExp | null = null;
  private readonly results = new Map<string, boolean>();

  readonly isActive = (): boolean => this.typed !== '';

  get text(): string {
    return this.typed;
  }

  set text(text: string) {
    this.typed = Array.from(text).slice(0, MAX_PATTERN_CHARS).join('');
    this.results.clear();
    this.pattern = this.problem = null;
    try {
      if (SPECIAL.test(this.typed)) this.pattern = new RegExp(this.typed, 'i');
    } catch {
      this.problem = 'incomplete';
    }
  }

  /** Applies a key that was pressed while editing. */
  edit(key: string): void {
    if (key === 'enter' || key === 'esc') this.editing = false;
    if (key === 'esc' || key === 'ctrl+u') this.text = '';
    else if (key === 'backspace') this.text = Array.from(this.text).slice(0, -1).join('');
    else if (key === 'ctrl+w') this.text = this.text.replace(/\S*\s*$/, '');
    else if (key === 'space') this.text += ' ';
    else if (Array.from(key).length === 1) this.text += key;
  }

  select<T>(items: T[], textOf: (item: T) => string): T[] {
    if (this.typed === '') return items;
    const texts = items.map(textOf);
    if (this.pattern) this.testAll(this.pattern, texts);
    const needle = this.typed.toLowerCase();
    const passes = (text: string): boolean =>
      this.pattern ? this.results.get(text) === true : text.toLowerCase().includes(needle);
    return items.filter((_, index) => passes(texts[index] ?? ''));
  }

  private testAll(pattern: RegExp, texts: string[]): void {
    if (this.results.size > MAX_CACHED_RESULTS) this.results.clear();
    const untested = texts.filter((text) => !this.results.has(text));
    if (untested.length === 0) return;
    if (finishesInTime(() => untested.forEach((text) => this.results.set(text, pattern.test(text))))) return;
    this.pattern = null;
    this.problem = 'too slow';
  }
}

/** `/ pattern`, with a cursor while it is edited. The end of a long pattern stays in view. */
export function filterField(filter: Filter, width: number): Line {
  const characters = Array.from(label(filter.text));
  while (characters.length > 0 && widthOf(characters.join('')) > width - 3) characters.shift();
  return line(
    look.key('/ '),
    look.strong(characters.join('')),
    filter.editing && blank(1, { inverse: true }),
  );
}

export const filterProblem = ({ problem }: Filter): Part =>
  problem && look.warn(`${problem} as a regex: matching plain text`);
