import stripAnsi from 'strip-ansi';
import { maskCommand, maskSecrets } from './secrets.ts';

/** Text past a summary's length is still searched this far, so that a secret is not cut out of recognition. */
const LOOKAHEAD_CHARS = 400;
/** Control characters and direction overrides. */
export const UNSAFE = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/;
const UNSAFE_RUNS = new RegExp(` *${UNSAFE.source}(?:${UNSAFE.source}| )*`, 'g');
/** All that a terminal would act on or not show, but for tabs, newlines and the joiners within an emoji or a script. */
const INVISIBLE = /(?![\t\n]|(?<=[^\0-\x7f])[\u200c\u200d])[\p{Cc}\p{Cf}\u2028\u2029]/gu;
const CONTROL_PICTURES = 0x2400;
const INHERITED_KEYS = new Set(Object.getOwnPropertyNames(Object.prototype));
const LONGEST_KEY = Math.max(...[...INHERITED_KEYS].map((key) => key.length));

/** One line with no escape sequences, control characters or direction overrides. */
export const plainText = (text: string): string =>
  UNSAFE.test(text) ? stripAnsi(text).replace(UNSAFE_RUNS, ' ').trim() : text;

/** Draws each such character, as `␛` or `‹U+202E›`. Stripping an escape sequence would hide the text within it. */
export const visibleText = (text: string): string =>
  text.replace(INVISIBLE, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return code < 0x20
      ? String.fromCharCode(CONTROL_PICTURES + code)
      : `‹U+${code.toString(16).toUpperCase().padStart(4, '0')}›`;
  });

function cut(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, maxChars - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

function shortened(value: unknown, maxChars: number, clean: (text: string) => string): string | null {
  if (typeof value !== 'string') return null;
  const head = value.slice(0, maxChars + LOOKAHEAD_CHARS);
  const text = clean(head).trim();
  return cut(head.length < value.length ? `${text}…` : text, maxChars) || null;
}

/** What may leave a source of a free text: plain, short and with credentials masked. Null for anything else. */
export const summary = (value: unknown, maxChars = 200): string | null =>
  shortened(value, maxChars, (text) => plainText(maskSecrets(stripAnsi(text))));

/** As `summary`, for a command. Nothing but a secret is left out unmarked, and `⏎` parts its lines. */
export const commandSummary = (value: unknown, maxChars = 200): string | null =>
  shortened(value, maxChars, (text) =>
    visibleText(maskCommand(text))
      .split('\n')
      .map((line) => line.replaceAll('\t', ' ').trim())
      .filter(Boolean)
      .join(' ⏎ '),
  );

/** An id, a name or a path: plain and bounded, but otherwise as written. It is safe as an object's key. */
export function identifier(value: unknown, maxChars = 200): string | null {
  if (typeof value !== 'string') return null;
  const text = cut(plainText(value.length > maxChars ? value.slice(0, maxChars + 1) : value), maxChars);
  return text.length <= LONGEST_KEY && INHERITED_KEYS.has(text) ? `${text}_` : text || null;
}

export const pathText = (value: unknown): string | null => identifier(value, 1024);
