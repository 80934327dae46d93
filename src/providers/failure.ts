import { crc32 } from 'node:zlib';
import { longText } from '../formats/long-text.ts';
import { summary } from '../formats/text.ts';

const EXCERPT_CHARS = 200;
const FIRST_LINE_CHARS = 40;
/** The cause of a failure is looked for this far from the end of its output. */
const TAIL_CHARS = 8000;
const CAUSE =
  /\b[A-Z]\w*(?:Error|Exception)\b|^\W*(?:error|fatal|panic|assert\w*)\b|: (?:fatal )?error\b|^E {2,}\S|panicked at/;
/** What differs between two runs that failed in the same way: durations, times, addresses, pids and temporary names. */
const NOISE =
  /\b\d+(?:\.\d+)? ?(?:[nµm]?s|secs?|seconds?|m|min)\b|\d{4}-\d\d-\d\d|\b\d\d?:\d\d:\d\d(?:[.,]\d+)?|\b0x[\da-f]+|\b(?:pid|seed|duration_ms)\W+[\d.]+|\/tmp\/\S+/gi;

/** What a call that did not succeed says of it. A long output gives its first line and its cause, which is near the end. */
export function failureOf(output: string): string | null {
  const untagged = (text: string): string => text.replace(/<\/?tool_use_error>/g, '');
  const tail = untagged(output.slice(-TAIL_CHARS)).trimEnd();
  const head = summary(untagged(output.slice(0, 1000)), EXCERPT_CHARS);
  // The middle of a key could not be told from other text.
  if (!head?.endsWith('…') || !tail.includes('\n') || tail.includes('PRIVATE KEY-----')) return head;
  const lines = longText(tail, Infinity)
    .split('\n')
    .slice(1)
    .map((line) => line.slice(0, 1000).trim());
  const first = summary(untagged(output.slice(0, 1000)).split('\n', 1)[0], FIRST_LINE_CHARS) ?? '';
  const room = EXCERPT_CHARS - first.length - 3;
  const cause = lines.findLastIndex((line) => CAUSE.test(line));
  const rest = summary(lines.slice(Math.max(0, cause)).filter(Boolean).join(' '), TAIL_CHARS) ?? '';
  return `${first} … ${cause < 0 ? rest.slice(-room).replace(/^[\udc00-\udfff]/, '') : summary(rest, room)}`.trim();
}

/** The same for two outputs that differ only in noise. */
export const failureDigest = (output: string): number =>
  crc32(
    output
      .slice(-TAIL_CHARS)
      .replace(NOISE, '')
      .slice(-TAIL_CHARS / 2),
  );
