// Ink's own reader is not used: it throws on keys such as Ctrl+F1, and takes a paste for keys.

export type Input =
  | { kind: 'key'; key: string }
  | { kind: 'wheel'; x: number; y: number; rows: number }
  | { kind: 'click'; x: number; y: number }
  /** Several lines that came at once, unmarked, may also be fast typing. `orKeys` is that other reading. */
  | { kind: 'paste'; text: string; orKeys?: Input[] };

const WHEEL_ROWS = 3;
const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';
/** No more than this is kept of a paste, or of a sequence that does not end. */
const MAX_HELD_CHARS = 4096;
/** How long to wait after an Esc, which may be the key or the start of a sequence. */
const ESCAPE_MS = 20;
/** How long to wait for the rest of what is surely a sequence or a paste. */
const REST_MS = 1000;

/** An old-style mouse report, a control sequence, a keypad or function key, a terminal's reply, or one character. */
const TOKEN = /\x1b(?:\[M[^\x1b]{3}|\[\[?[0-?]*[ -/]*[@-~]|O\d*[@-~]|[\]P_][^\x07\x1b]*(?:\x07|\x1b\\))|./suy;
const UNFINISHED = /\x1b(?:\[M[^\x1b]{0,2}|\[\[?[0-?]*[ -/]*|O\d*)?$/uy;
const MOUSE_REPORT = /^\x1b\[<(\d+);(\d+);(\d+)([Mm])$/;
const SPECIAL_KEY = /^\x1b(?:\[\[?|O)(\d*)(?:;(\d+))?([A-Z~])$/;
const PLAIN_TEXT = /^[^\0-\x08\x0b\x0c\x0e-\x1f\x7f]*$/;

/** By a sequence's last letter, or by its number if it ends in `~`. */
const SPECIAL_KEYS: Record<string, string> = {
  A: 'up',
  B: 'down',
  C: 'right',
  D: 'left',
  F: 'end',
  H: 'home',
  M: 'enter',
  Z: 'shift+tab',
  1: 'home',
  3: 'backspace',
  4: 'end',
  5: 'pageup',
  6: 'pagedown',
  7: 'home',
  8: 'end',
};

const CHARACTERS: Record<string, string> = {
  '\r': 'enter',
  '\n': 'enter',
  '\t': 'tab',
  ' ': 'space',
  '\b': 'backspace',
  '\x7f': 'backspace',
  // Alt with a key arrives as Esc and that key. Nothing here uses Alt.
  '\x1b': 'esc',
};

function characterName(character: string): string | undefined {
  if (character in CHARACTERS) return CHARACTERS[character];
  if (character < ' ') return `ctrl+${String.fromCharCode(character.charCodeAt(0) + 96)}`;
  return /\p{Cc}/u.test(character) ? undefined : character;
}

function sequenceName(sequence: string): string | undefined {
  const [, number = '', modifiers = '1', last = ''] = SPECIAL_KEY.exec(sequence) ?? [];
  // The Linux console sends F1 to F5 as `[[A` to `[[E`.
  if (sequence.includes('[[') && last !== '~') return undefined;
  const name = SPECIAL_KEYS[last === '~' ? number : last];
  const hasShift = (Number(modifiers) - 1) % 2 === 1;
  return name && hasShift && last !== 'Z' ? `shift+${name}` : name;
}

function mouseInputs([, code, column, row, action]: RegExpExecArray): Input[] {
  const place = { x: Number(column) - 1, y: Number(row) - 1 };
  if (code === '64' || code === '65')
    return [{ kind: 'wheel', ...place, rows: code === '64' ? -WHEEL_ROWS : WHEEL_ROWS }];
  return code === '0' && action === 'M' ? [{ kind: 'click', ...place }] : [];
}

/** A sequence that has no name here gives nothing. */
function inputsOf(token: string): Input[] {
  const mouse = MOUSE_REPORT.exec(token);
  if (mouse) return mouseInputs(mouse);
  const key = token.length > 1 && token.startsWith('\x1b') ? sequenceName(token) : characterName(token);
  return key ? [{ kind: 'key', key }] : [];
}

function matchAt(pattern: RegExp, text: string, index: number): string | undefined {
  pattern.lastIndex = index;
  return pattern.exec(text)?.[0];
}

/** Turns what a terminal sends into keys, mouse events and pastes, however it is cut into chunks. */
export class InputDecoder {
  /** The end of the last chunk, where more has to follow. */
  private held = '';
  private pasted: string | null = null;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly onInput: (input: Input) => void) {}

  push(chunk: string): void {
    clearTimeout(this.timer);
    let text = this.held + chunk;
    this.held = '';
    if (this.pasted === null && PLAIN_TEXT.test(text) && /[\r\n]/.test(text.trim()))
      return this.onInput({ kind: 'paste', text, orKeys: Array.from(text).flatMap(inputsOf) });
    while (text !== '') text = this.pasted === null ? this.takeKeys(text) : this.takePaste(text);
    if (this.held === '' && this.pasted === null) return;
    this.timer = setTimeout(() => this.giveUp(), this.mayBeKeys ? ESCAPE_MS : REST_MS).unref();
  }

  /** Esc, or Esc and one more key, look like the start of a sequence. */
  private get mayBeKeys(): boolean {
    return this.pasted === null && this.held.length <= 2;
  }

  /** Returns what follows the start of a paste. */
  private takeKeys(text: string): string {
    for (let index = 0; index < text.length;) {
      const unfinished = matchAt(UNFINISHED, text, index);
      if (unfinished) {
        this.held = unfinished.slice(0, MAX_HELD_CHARS);
        break;
      }
      const token = matchAt(TOKEN, text, index) as string;
      index += token.length;
      if (token === PASTE_START) {
        this.pasted = '';
        return text.slice(index);
      }
      for (const input of inputsOf(token)) this.onInput(input);
    }
    return '';
  }

  /** Returns what follows the end of the paste. */
  private takePaste(text: string): string {
    const end = text.indexOf(PASTE_END);
    // The closing mark itself may be cut in two.
    const taken = end >= 0 ? end : Math.max(0, text.length - PASTE_END.length);
    this.pasted = (this.pasted + text.slice(0, taken)).slice(0, MAX_HELD_CHARS);
    if (end >= 0) this.endPaste();
    else this.held = text.slice(taken);
    return end >= 0 ? text.slice(end + PASTE_END.length) : '';
  }

  private endPaste(rest = ''): void {
    const text = this.pasted + rest;
    this.pasted = null;
    this.onInput({ kind: 'paste', text });
  }

  /** Nothing more has come. A paste that lost its end must not swallow the keyboard. */
  private giveUp(): void {
    const { held, mayBeKeys } = this;
    this.held = '';
    if (this.pasted !== null) this.endPaste(held);
    else if (mayBeKeys) for (const input of Array.from(held).flatMap(inputsOf)) this.onInput(input);
  }
}
