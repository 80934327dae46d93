import { MAX_QUERY_CHARS, parseQuery } from '../../formats/query.ts';
import { plainText } from '../../formats/text.ts';
import { findSessions, type FindOptions } from '../../history/find-sessions.ts';
import type { SessionsAnswer } from '../../model/schema/reports.ts';
import { compareText } from '../../model/files.ts';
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
  noteHosts,
} from '../history/common.ts';
import { type Command, printJson } from '../program.ts';
import type { Settings } from '../settings.ts';

/** The newest come first, and would scroll out of a terminal. */
const TERMINAL_ROWS = 10;

interface SessionsOptions {
  provider?: string;
  all?: boolean;
  json?: boolean;
}

/** The shell has taken the quotes off `"dark mode"`. An argument that still has some is a query as it stands. */
const queryOf = (words: string[]): string =>
  words.map((word) => (/\S\s+\S/.test(word) && !/["“”]/.test(word) ? `"${word}"` : word)).join(' ');

function reportNothing(query: string, settings: Settings, provider: string | undefined): void {
  const terms = parseQuery(query);
  const quoted = plainText(query.includes('"') ? query : `"${query}"`);
  console.error(
    nothingFound(terms.length > 0 ? `sessions with ${quoted}` : 'sessions', settings, { provider }),
  );
  if (terms.some((term) => term.includes(' ')))
    console.error('Words in quotes are a phrase. Without quotes, they may be anywhere in a session.');
}

/** With `hitsText`, it prints the rows as they are found. */
async function sessionsHere(
  { config, flags }: Settings,
  question: Pick<FindOptions, 'query' | 'provider' | 'limit'>,
  hitsText: ((rows: SessionsRow[], width: number, isFirst: boolean) => string) | null,
): Promise<SessionsAnswer> {
  const { prices, problems: badPrices } = await readPrices(config.roots);
  const showProgress = progressMeter();
  const rows: SessionsRow[] = [];
  const { count, problems } = await findSessions(config, {
    ...question,
    since: flags.since ?? 'all',
    prices,
    onProgress: showProgress,
    onRows(found) {
      const added = found.map(({ row }) => row);
      if (hitsText) {
        // This takes the meter off the line that the rows are about to use.
        showProgress(0, 0);
        console.log('%s', hitsText(added, outputWidth(), rows.length === 0));
      }
      rows.push(...added);
    },
  });
  // A search goes by the times of files, and a record may be dated later than its file.
  rows.sort((a, b) => compareText(b.last_record_at ?? '', a.last_record_at ?? ''));
  return { rows, count, problems: [...badPrices, ...problems] };
}

async function sessions(
  settings: Settings,
  words: string[],
  { provider, all, json }: SessionsOptions,
): Promise<void> {
  if (words.join(' ').length > MAX_QUERY_CHARS)
    throw new UserError(`the text is over the limit of ${MAX_QUERY_CHARS} characters`, 2);
  const { flags } = settings;
  const query = queryOf(words);
  const text = json ? null : await import('../history/sessions-text.ts');
  // Hits are printed as they come. A plain list is there at once, and its columns can be fitted to it.
  const streams = parseQuery(query).length > 0 && !flags.host;
  const question = {
    query,
    provider,
    limit: json || all || !process.stdout.isTTY ? Infinity : TERMINAL_ROWS,
  };
  if (!flags.host) await noteHosts(settings, json);
  const { rows, count, problems } = flags.host
    ? await (await import('../history/on-hosts.ts')).sessionsOnHosts(settings, question)
    : await sessionsHere(settings, question, text && streams ? text.hitsText : null);

  printProblems(problems);
  if (!text) return printJson({ rows });
  if (rows.length === 0) return reportNothing(query, settings, provider);
  if (!streams) console.log('%s', text.sessionsText(rows, outputWidth()));
  if (rows.length < count) console.log(`…and ${count - rows.length} older. --all lists them.`);
  const unpriced = [...new Set(rows.flatMap((row) => row.unpriced_models))];
  if (unpriced.length > 0) console.log('\n%s', unpricedNote(unpriced, settings));
}

export function register(program: Command): void {
  program
    .command('sessions')
    .description('find past and present sessions, with the command that resumes each; needs no daemon')
    .argument(
      '[text...]',
      'only those with all these words, or "this phrase", in their prompts, replies, commands, title, changed files, pull requests, project or branch',
    )
    .addOption(providerOption())
    .option('--all', 'list them all in a terminal too, and not just the newest')
    .option('--json', 'print JSON')
    .examples(
      'mishkan-watch sessions --since yesterday',
      'mishkan-watch sessions toggle "dark mode"',
      'mishkan-watch sessions src/cart.js',
    )
    .run((settings, words: string[], options: SessionsOptions) => sessions(settings, words, options));
}
