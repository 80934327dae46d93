import { diffLines } from '../../ui/diff/lines.ts';
import { colouredText } from '../coloured.ts';
import { askAbout } from '../daemon/ask-about.ts';
import { type Command, printJson } from '../program.ts';
import type { Settings } from '../settings.ts';

async function diff(settings: Settings, wanted: string, json: boolean): Promise<void> {
  const answer = await askAbout(settings, wanted, async (connection, session, { host }) => {
    const answer = await connection.request({ op: 'diff', session });
    // A script must not take it for a folder of this machine.
    return host ? { ...answer, worktree: `${host}:${answer.worktree}` } : answer;
  });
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
