import stripAnsi from 'strip-ansi';
import { maskCommand, maskSecrets } from './secrets.ts';
import { UNSAFE, visibleText } from './text.ts';

/** Text past the limit is still searched this far, so that a secret is not cut out of recognition. */
const LOOKAHEAD_CHARS = 1000;
const UNSAFE_BUT_LAYOUT = new RegExp(`(?![\n\t])${UNSAFE.source}`, 'g');

/** If the text is cut, a last line says by how much. */
function bounded(text: string, maxChars: number, clean: (text: string) => string): string {
  const head = text.slice(0, maxChars + LOOKAHEAD_CHARS);
  const masked = clean(head).replaceAll('\t', '    ').trimEnd();
  const unread = text.length - head.length;
  if (unread === 0 && masked.length <= maxChars) return masked;
  // Masking shortens a text, which must not bring the end of the lookahead into view.
  const end = Math.max(0, Math.min(maxChars, masked.length - (unread > 0 ? LOOKAHEAD_CHARS : 0)));
  const kept = masked.slice(0, end).replace(/[\ud800-\udbff]$/, '');
  return `${kept}\n… ${masked.length - kept.length + unread} more characters`;
}

/** As `summary`, for a text that keeps its lines. */
export const longText = (text: string, maxChars: number): string =>
  bounded(text, maxChars, (head) =>
    maskSecrets(stripAnsi(head).replaceAll('\r\n', '\n').replace(UNSAFE_BUT_LAYOUT, ' ')),
  );

/** For a diff, a plan or a question that waits for an answer: control characters are drawn, not stripped. */
export const proposedText = (text: string, maxChars: number): string =>
  bounded(text, maxChars, (head) => visibleText(maskSecrets(head.replaceAll('\r\n', '\n'))));

/** As `commandSummary`, for a command that keeps its lines. */
export const longCommand = (command: string, maxChars: number): string =>
  bounded(command, maxChars, (head) => visibleText(maskCommand(head)));

/** The last lines of a command's output, each as a terminal would have left it after carriage returns. */
export function lastLines(output: string, maxLines: number, maxLineChars: number): string {
  const lines = output
    .split('\n')
    .map(
      (line) =>
        line
          .replace(/(?<!\r)\r+$/, '')
          .split('\r')
          .at(-1) ?? '',
    )
    .join('\n');
  return longText(lines, Infinity)
    .split('\n')
    .slice(-maxLines)
    .map((line) => (line.length > maxLineChars ? `${line.slice(0, maxLineChars - 1)}…` : line))
    .join('\n');
}
