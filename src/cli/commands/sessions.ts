import { modelFileOf } from '../../actors/config.ts';
import { plainText } from '../../formats/text.ts';
import { findSessions } from '../../history/find-sessions.ts';
import type { SessionsRow } from '../../model/schema/sessions-report.ts';
import { UserError } from '../errors.ts';
import {
  nothingFound,
  outputWidth,
  printProblems,
  progressMeter,
  providerOption,
  readPrices,
  unpricedNote,
} from '../history/common.ts';
import { type Command, printJson } from '../program.ts';
import type { Settings } from '../settings.ts';

const MAX_TEXT_CHARS = 1000;
/** The newest come first, and would scroll out of a terminal. */
const TERMINAL_ROWS = 10;

interface SessionsOptions {
  provider?: string;
  all?: boolean;
  json?: boolean;
}

async function sessions(
  settings: Settings,
  text: string | undefined,
  { provider, all, json }: SessionsOptions,
): Promise<void> {
  if (text && text.length > MAX_TEXT_CHARS)
    throw new UserError(`the text is over the limit of ${MAX_TEXT_CHARS} characters`, 2);
  const { config, flags } = settings;
  const since = flags.since ?? 'all';
  const { prices, problems: badPrices } = await readPrices(config.roots);
  const rows: SessionsRow[] = [];
  const { count, problems } = await findSessions(config, {
    query: text,
    since,
    provider,
    prices,
    limit: json || all || !process.stdout.isTTY ? Infinity : TERMINAL_ROWS,
    onProgress: progressMeter(),
    onRows: (found) => void rows.push(...found.map(({ row }) => row)),
  });

  printProblems([...badPrices, ...problems]);
  if (json) return printJson({ rows });
  if (rows.length === 0)
    return console.error(
      nothingFound(text ? `sessions with "${plainText(text)}"` : 'sessions', settings, { provider }),
    );
  const { sessionsText } = await import('../history/sessions-text.ts');
  console.log('%s', sessionsText(rows, outputWidth()));
  if (rows.length < count) console.log(`…and ${count - rows.length} older. --all lists them.`);
  const unpriced = [...new Set(rows.flatMap((row) => row.unpriced_models))];
  if (unpriced.length > 0) console.log('\n%s', unpricedNote(unpriced, modelFileOf(config.roots)));
}

export function register(program: Command): void {
  program
    .command('sessions')
    .description('find past and present sessions, with the command that resumes each; needs no daemon')
    .argument('[text...]', 'only those with this in their title, project, branch, changed files or prompts')
    .addOption(providerOption())
    .option('--all', 'list them all in a terminal too, and not just the newest')
    .option('--json', 'print JSON')
    .examples('mishkan-watch sessions --since yesterday', 'mishkan-watch sessions src/cart.js')
    .run((settings, words: string[], options: SessionsOptions) =>
      sessions(settings, words.join(' ').trim() || undefined, options),
    );
}
