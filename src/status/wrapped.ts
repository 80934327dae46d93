import { commandSecrets } from '../formats/secrets.ts';
import { commandSummary } from '../formats/text.ts';

// A pane breaks a long command into lines, at a space or in the middle of a word, and does not say which.

/** More than a row shows, so that a secret is not cut out of recognition. */
const MAX_CHARS = 800;
/** A frame and its indent take no more of a pane's width than this. */
const FRAME_COLUMNS = 12;
const WITHIN_FRAME = /[^ │┃\n](?:.*[^ │┃\n])?/g;

/** For each character of the lines, whether it is a secret's when the lines are joined by these texts. */
function secretIn(lines: string[], joints: string[]): boolean[] {
  const text = lines.map((line, at) => line + (joints[at] ?? '')).join('');
  const isSecret = Array<boolean>(text.length).fill(false);
  for (const [start, end] of commandSecrets(text)) isSecret.fill(true, start, end);
  let next = 0;
  return lines.flatMap((line, at) => {
    const start = next;
    next += line.length + (joints[at]?.length ?? 0);
    return isSecret.slice(start, start + line.length);
  });
}

/** The command that these lines of a pane show, in one line. What is a secret in any way of reading them is masked. */
export function unwrapped(shown: string | undefined, paneColumns: number): string | null {
  const lines = shown?.match(WITHIN_FRAME)?.join('\n').slice(0, MAX_CHARS).split('\n') ?? [];
  const longest = Math.max(...lines.map(({ length }) => length));
  const isFull = (line: string): boolean => line.length >= Math.max(longest - 1, paneColumns / 2);
  const glued = lines.map((line) => (isFull(line) || /\w[-/]$/.test(line) ? '' : ' '));
  const readings = [
    lines.map(() => ' '),
    glued,
    ...glued.flatMap((joint, at) => (joint ? [] : [glued.with(at, ' ')])),
  ].map((joints) => secretIn(lines, joints));

  const jointAfter = (line: string, next: string): string => {
    const [first = ''] = next.split(' ', 1);
    // The next word would have fitted, so the command has a line break of its own here.
    if (line.length + 1 + first.length <= Math.max(longest - 1, paneColumns - FRAME_COLUMNS)) return '\n';
    const isOneWord = line.length - line.lastIndexOf(' ') + first.length > longest;
    return isFull(line) && isOneWord ? '' : ' ';
  };
  let position = 0;
  const hidden = lines.map((line) =>
    line.replace(/[^]/g, (character) => {
      const at = position++;
      return readings.some((isSecret) => isSecret[at]) ? '\0' : character;
    }),
  );
  const joined = hidden.map(
    (line, at) => (at ? jointAfter(lines[at - 1] ?? '', lines[at] ?? '') : '') + line,
  );
  return commandSummary(joined.join('').replace(/\0(?:\s?\0)*/g, '***'));
}
