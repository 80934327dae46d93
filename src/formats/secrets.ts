// Masks what is plainly a credential: by its name, by its place in a URL or a command, or by its prefix.
// The patterns say where a value begins. This file says where it ends, which is before anything that could run.
import { matchAt, privateKeySpans, type Span } from './private-keys.ts';
import { type Quotes, quotesOf, QUOTING } from './quotes.ts';
import { COOKIES, DELIMITED, HINT, leadsFor, PREFIXED } from './secret-patterns.ts';

const MASK = '***';
/** `⏎` and `…` are our marks of a line's end and of a cut, in a text that is masked a second time. */
const SHELL_WORD = /(?:[^\s"'`;&|<>()\\$⏎…]|\$(?![\w({['"@*…])|\$(?=\d))+/y;
const TEXT_WORD = /(?:[^\s"'`;&|\\$⏎…]|\$(?![({])|\\(?![nr"'\s]))+/y;
const OPENING_QUOTE = /\\?["'`]/y;
/** Our own mask, or what a cut has left of it. */
const MASKED = /\*\*\*(?![\w*])|\*+…/y;
const SUBSTITUTION = /\$[({[]|`|[<>]\(/;
const OPERATOR = /[;&|<>]|\\[nr]/;
/** What stands for a value and is none: a variable, a type or keyword, a call, the start of a block. */
const NO_VALUE =
  /\$(?:[A-Z_]+|[a-z_]+|\d)(?![\w$])|(?:string|str|String|number|bool|boolean|true|false|null|undefined|None|await|new)(?=[\s,;)]|$)|[A-Za-z_][\w.:]{0,80}[([](?:[\\"')\]$]|[a-z_][\w.]{0,40}[),\]])|[{[(>]+[+-]?(?=[\s"']|$)/y;
/** A key in base64 may begin with a slash too, but is long and has no dot or dash. */
const PATH = /(?:~|\.\.?)?\/(?![A-Za-z\d+/]{30})|[*~.]+(?=\s|$)|[\w./-]{0,200}\/\.\.\//y;
/** The value of such a name is a program to run or a file to read. */
const NAMES_NO_VALUE = /(?:command|cmd|helper|process|file|path|dir|stdin)["']?[\s=]+$/i;
/** `TOKEN= rm x` sets an empty variable, and runs `rm`. */
const EMPTY_ASSIGNMENT = /\w=(?:\\\n)*[ \t][\s\\]*$/;
/** In `sudo -p Password: rm x`, the name is all of an option's value. */
const OPTION_VALUE = /(?<!echo) -[\w-]+ [\w.-]+: +$/;
const VARIABLE_AS_COMMAND =
  /(?:^|[;&|({`\n⏎]|\b(?:eval|exec|sudo|env|then|do|else)|\s-l?c)[ \t]{0,20}["']?\$\{?(\w+)\b(?! ?[=:]|\[|->)/g;
/** A colour code may split a name. For the search it is moved before the name, which shifts nothing else. */
const COLOUR_IN_NAME = /\b(\w{1,40})(\x1b\[\d{0,3}m)(?=\w{0,40}[=:])/g;

class Search {
  private readonly text: string;
  private readonly isCommand: boolean;
  private readonly quotes: Quotes;
  private readonly runVariables: Set<string | undefined>;

  constructor(text: string, isCommand: boolean) {
    this.text = text;
    this.isCommand = isCommand;
    this.quotes = quotesOf(text, isCommand);
    this.runVariables = new Set(isCommand ? Array.from(text.matchAll(VARIABLE_AS_COMMAND), (m) => m[1]) : []);
  }

  *spans(): Generator<Span> {
    const { text } = this;
    for (const pattern of leadsFor(text, this.isCommand)) {
      let covered = 0;
      for (const { 0: lead, index } of text.matchAll(pattern)) {
        const at = index + lead.length;
        if (at < covered || (this.isCommand && this.leadsToCommand(lead, at))) continue;
        const span = this.valueAt(at);
        covered = span[1];
        yield span;
      }
    }
    for (const pattern of DELIMITED)
      for (const { 0: match, 1: lead = '', index } of text.matchAll(pattern)) {
        const start = index + lead.length;
        const end = index + match.length;
        const isWhole = this.isInert(start, end, false) && !matchAt(MASKED, text, start);
        yield isWhole ? [start, end] : this.wordAt(start, end);
      }
    for (const { 0: pairs, index } of text.matchAll(COOKIES))
      for (const pair of pairs.matchAll(/=[^;]*/g)) yield this.wordAt(index + pair.index + 1);
    for (const { 0: token, index } of text.matchAll(PREFIXED)) yield [index, index + token.length];
  }

  private leadsToCommand(lead: string, at: number): boolean {
    const before = this.text.slice(Math.max(0, at - 80), at);
    const variable = /\b(\w+)=$/.exec(before)?.[1];
    if (variable && this.runVariables.has(variable)) return true;
    if (NAMES_NO_VALUE.test(lead) || EMPTY_ASSIGNMENT.test(lead) || OPTION_VALUE.test(before)) return true;
    return matchAt(PATH, this.text, at) !== undefined;
  }

  private valueAt(at: number): Span {
    const { text } = this;
    const quote = matchAt(OPENING_QUOTE, text, at);
    if (!quote) return matchAt(NO_VALUE, text, at) ? [at, at] : this.wordAt(at);
    if (quote === '`' && this.isCommand) return [at, at];
    // Python's triple quotes read as an empty string, the value, and another empty string.
    const open = text.startsWith(quote.repeat(3), at) ? at + 2 * quote.length : at;
    const start = open + quote.length;
    const close = this.quotes.closers.get(open);
    if (close === start || matchAt(MASKED, text, start)) return [at, at];
    if (close !== undefined && this.isInert(start, close, true)) return [open, close + quote.length];
    const [, end] = this.wordAt(start);
    const isLeftOpen = end > start && text[end] === '\n';
    return [isLeftOpen ? open : start, end];
  }

  private wordAt(start: number, limit = Infinity): Span {
    if (matchAt(MASKED, this.text, start)) return [start, start];
    const word = matchAt(this.isCommand ? SHELL_WORD : TEXT_WORD, this.text.slice(0, limit), start) ?? '';
    // What ends a list or a call is not the value's.
    return [start, start + word.length - (/[,)}]{1,4}$/.exec(word)?.[0].length ?? 0)];
  }

  /** A password may have spaces, or characters such as `;`. What has both reads as a command line. */
  private isInert(start: number, end: number, isString: boolean): boolean {
    const value = this.text.slice(start, end);
    if (SUBSTITUTION.test(value)) return false;
    if (!this.isCommand) return !/&& | \|\|? |; \S+ /.test(value);
    if (this.quotes.quoting[start] !== QUOTING.literal && /\$[A-Za-z_]/.test(value)) return false;
    if (this.quotes.quoting[start] !== QUOTING.unknown) return !(OPERATOR.test(value) && /\s/.test(value));
    return !OPERATOR.test(value) && (isString || !/[\s()]/.test(value));
  }
}

function secretsIn(text: string, isCommand: boolean): Span[] {
  const searched = text.includes('\x1b') ? text.replace(COLOUR_IN_NAME, '$2$1') : text;
  const named = HINT.test(searched) ? new Search(searched, isCommand).spans() : [];
  return [...privateKeySpans(text), ...named].filter(([start, end]) => end > start);
}

/** Where `maskCommand` would mask. */
export const commandSecrets = (command: string): Span[] => secretsIn(command, true);

function mask(text: string, isCommand: boolean): string {
  const spans = secretsIn(text, isCommand);
  let masked = '';
  let copied = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start > copied || !masked) masked += text.slice(copied, start) + MASK;
    copied = Math.max(copied, end);
  }
  return masked + text.slice(copied);
}

/** For prose, code, configuration and output. It keeps every line. */
export const maskSecrets = (text: string): string => mask(text, false);

/** For what a shell may run. Where a value's end is in doubt, only its first word is masked. */
export const maskCommand = (command: string): string => mask(command, true);
