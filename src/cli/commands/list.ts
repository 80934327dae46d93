import chalk from 'chalk';
import { shortenerOf } from '../../model/short-ids.ts';
import { plainText } from '../../formats/text.ts';
import { farKey } from '../../model/far.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import {
  allTerminals,
  badge,
  describeHomes,
  driverName,
  inHomes,
  isActive,
  newestFirst,
} from '../../terminals/list.ts';
import { formatElapsed, plural } from '../../ui/format.ts';
import { fetchState } from '../daemon/fetch-state.ts';
import { type Command, printJson } from '../program.ts';
import type { Settings } from '../settings.ts';
import { table } from '../table.ts';
import { homeOption, homeScope } from '../terminals.ts';

interface ListOptions {
  all?: boolean;
  panes?: boolean;
  json?: boolean;
  home?: string;
}

function listText(terminals: Terminal[], { sessions, hosts }: HarnessState): string {
  const shortId = shortenerOf(Object.keys(sessions));
  const [header = '', ...rows] = table('llrllll', [
    ['id', 'status', 'age', 'name', 'driver', 'folder', 'command'],
    ...terminals.map((terminal) => [
      terminal.host ? farKey(terminal.id, terminal.host) : terminal.id,
      terminal.host && hosts[terminal.host]?.state !== 'up' ? 'host down' : badge(terminal),
      formatElapsed(Date.now() - Date.parse(terminal.created_at ?? '')),
      terminal.name ?? '-',
      terminal.driver ? `${driverName(terminal)} in ${shortId(terminal.driver.session)}` : '-',
      terminal.cwd ?? '?',
      terminal.command ?? '?',
    ]),
  ]);
  return [chalk.dim(header), ...rows].join('\n');
}

async function printList(settings: Settings, { all, panes, json, home }: ListOptions): Promise<void> {
  const homes = homeScope(settings.config, home);
  // The files alone are not enough: a terminal's `driver` comes from the agents' transcripts.
  const state = await fetchState(settings, { anySince: true, terminalHome: homes.home });
  const known = (panes ? allTerminals(state) : Object.values(state.terminals)).filter((terminal) =>
    inHomes(terminal, homes),
  );
  const terminals = known.filter(({ status }) => all || isActive(status)).sort(newestFirst);
  for (const problem of state.sources.terminals?.problems ?? []) console.error(plainText(problem));
  if (json) return printJson({ terminals });
  if (terminals.length > 0) return console.log(listText(terminals, state));
  const hint = known.length > 0 ? ` --all shows ${plural(known.length, 'ended session')}.` : '';
  console.error(`No ${all ? '' : 'active '}terminal sessions in ${describeHomes(homes)}.${hint}`);
  console.error('For the sessions of your agents, run: mishkan-watch ps');
}

export function register(program: Command): void {
  program
    .command('list')
    .description('list the active agent-tty terminals, newest first')
    .option('--all', 'also those that have exited, failed or been destroyed')
    .option('--panes', 'also the tmux panes that agents run in')
    .addOption(homeOption())
    .option('--json', 'print JSON')
    .examples('mishkan-watch list --all', "mishkan-watch list --json | jq -r '.terminals[].id'")
    .run(printList);
}
