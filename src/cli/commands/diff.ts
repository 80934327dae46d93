import chalk from 'chalk';
import { diffLines } from '../../ui/diff/lines.ts';
import type { Span } from '../../ui/paint/line.ts';
import { askAbout } from '../daemon/ask-about.ts';
import { type Command, printJson } from '../program.ts';
import type { Settings } from '../settings.ts';

/** The terminal's own colours, as git uses them: its background is not known here. */
const COLOURS: Record<string, (text: string) => string> = {
  done: chalk.green,
  error: chalk.red,
  info: chalk.cyan,
  warn: chalk.yellow,
  bright: chalk.bold,
};

const coloured = ({ text, style }: Span): string => COLOURS[style?.fg ?? '']?.(text) ?? text;

async function diff(settings: Settings, wanted: string, json: boolean): Promise<void> {
  const answer = await askAbout(settings, wanted, (connection, session) =>
    connection.request({ op: 'diff', session }),
  );
  if (json) return printJson(answer);
  const rows = diffLines(answer, Infinity).map((spans) => spans.map(coloured).join(''));
  console.log('%s', rows.join('\n'));
}

export function register(program: Command): void {
  program
    .command('diff')
    .description("print what is uncommitted in a session's worktree, and the commits that it made")
    .argument('<id>', "a session's id, a unique prefix of it, or its title")
    .option('--json', 'print JSON')
    .examples('mishkan-watch diff 3f2a', 'FORCE_COLOR=1 mishkan-watch diff 3f2a | less -R')
    .run((settings, id: string, { json = false }: { json?: boolean }) => diff(settings, id, json));
}
