import type { CallInput, OpenCall, Output, Question } from '../../model/schema/detail.ts';
import { toolName } from '../event-text.ts';
import { relativeTo } from '../format.ts';
import { type Line, line, look, span } from '../paint/line.ts';
import type { Style } from '../paint/theme.ts';
import { hanging, indented, perWidth, problemLines } from './text.ts';

const DIFF_STYLES: Record<string, Style> = { '+': { fg: 'done' }, '-': { fg: 'error' } };
const SCOPE_NOTES = { once: '', everywhere: ' (every match)', whole_file: ' (the whole file)' };

function diffRow(row: string, width: number): Line[] {
  const sign = row.charAt(0);
  const style = DIFF_STYLES[sign] ?? { fg: 'dim' };
  if (!'+- '.includes(sign)) return indented(row, width, style);
  return hanging(span(`  ${sign} `, style), row.slice(1), width, style);
}

const questionLines = ({ question, multi_select, options }: Question, width: number): Line[] => [
  ...indented(multi_select ? `${question} (any number)` : question, width, { fg: 'bright' }),
  ...options.flatMap(({ label, description }, index) =>
    hanging(look.info(`  ${index + 1}. `), description ? `${label}: ${description}` : label, width),
  ),
];

const inputLines = perWidth((input: CallInput, width): Line[] => {
  switch (input.kind) {
    case 'command':
      return indented(input.command, width, { fg: 'bright' });
    case 'edit':
      return input.diff.split('\n').flatMap((row) => diffRow(row, width));
    case 'questions':
      return input.questions.flatMap((question) => questionLines(question, width));
    case 'plan':
      return indented(input.plan, width);
    case 'other':
      return input.fields.flatMap(({ name, value }) => hanging(look.dim(`  ${name}: `), value, width));
  }
});

/** A call on one line. */
export const callText = (
  { tool, target }: Pick<OpenCall, 'tool' | 'target'>,
  project: string | null,
): string => (target ? `${toolName(tool)} ${relativeTo(project, target)}` : toolName(tool));

/** What follows "Wants to run:" and the like. */
export function subjectOf({ input, tool }: OpenCall, project: string | null): string {
  if (input?.kind === 'command') return input.description ?? toolName(tool);
  if (input?.kind !== 'edit') return toolName(tool);
  return `${toolName(tool)} ${relativeTo(project, input.path)}${SCOPE_NOTES[input.scope]}`;
}

/** The last rows of a command's output. */
export function outputLines(output: Output | null, width: number, maxRows: number): Line[] {
  if (!output) return [];
  if (output.text === null) return problemLines(output.problem, width);
  if (output.text === '') return [line('  ', look.aside('no output yet'))];
  const rows = output.text.split('\n').slice(-maxRows).join('\n');
  return hanging('    ', rows, width)
    .slice(-maxRows)
    .map(([, ...rest]) => line(look.faint('  │ '), rest));
}

/** A call's input in full; failing that, its short form and why there is no more. */
export const callLines = ({ input, target, problem }: OpenCall, width: number): Line[] =>
  input
    ? inputLines(input, width)
    : [...(target ? indented(target, width, { fg: 'bright' }) : []), ...problemLines(problem, width)];
