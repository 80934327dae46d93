import { runInNewContext } from 'node:vm';
import { type Line, look, type Part } from '../paint/line.ts';
import { edited, textField } from './text-field.ts';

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
    const text = key === 'esc' ? '' : edited(this.text, key);
    if (text !== null) this.text = text;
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

export const filterField = (filter: Filter, width: number): Line =>
  textField(filter.text, filter.editing, width);

export const filterProblem = ({ problem }: Filter): Part =>
  problem && look.warn(`${problem} as a regex: matching plain text`);
