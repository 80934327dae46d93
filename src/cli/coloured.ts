import chalk from 'chalk';
import type { Line, Span } from '../ui/paint/line.ts';

/** The terminal's own colours, as git uses them: its background is not known here. */
const COLOURS: Record<string, (text: string) => string> = {
  done: chalk.green,
  error: chalk.red,
  info: chalk.cyan,
  running: chalk.cyan,
  warn: chalk.yellow,
  workflow: chalk.magenta,
  bright: chalk.bold,
  faint: chalk.dim,
};
const ATTRIBUTES = ['bold', 'italic', 'underline', 'strikethrough'] as const;

const coloured = ({ text, style = {} }: Span): string =>
  ATTRIBUTES.reduce(
    (styled, name) => (style[name] && style.fg !== 'bright' ? chalk[name](styled) : styled),
    COLOURS[style.fg ?? '']?.(text) ?? text,
  );

/** A line for a command to print. It is plain unless the output takes colours. */
export const colouredText = (spans: Line): string => spans.map(coloured).join('');
