import { diffLines } from '../../ui/diff/lines.ts';
import { colouredText } from '../coloured.ts';
import { askAbout } from '../daemon/ask-about.ts';
import { type Command, printJson } from '../program.ts';
import type { Settings } from '../settings.ts';

async function diff(settings: Settings, wanted: string, json: boolean): Promise<void> {
  const answer = await askAbout(settings, wanted, (connection, session) =>
    connection.request({ op: 'diff', session }),
  );
  if (json) return printJson(answer);
  const rows = diffLines(answer, Infinity).map(colouredText);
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
