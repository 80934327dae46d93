import { modelFileOf } from '../../actors/config.ts';
import { resumeCommand } from '../../actors/resume.ts';
import { plainText } from '../../formats/text.ts';
import type { PastSession } from '../../history/history.ts';
import { readSessions } from '../../history/read-history.ts';
import { patternOf } from '../../history/search.ts';
import { entryOf } from '../../model/collections.ts';
import { compareText } from '../../model/files.ts';
import type { SessionsReport } from '../../model/schema/sessions-report.ts';
import { cutoffMs } from '../../model/since.ts';
import { Tally } from '../../model/usage/tally.ts';
import { UserError } from '../errors.ts';
import {
  labelsOf,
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
  const { history, problems, open } = await readSessions(config, since, {
    provider,
    text,
    onProgress: progressMeter(),
  });
  const sinceMs = cutoffMs(since, Date.now());
  const pattern = text ? patternOf(text) : null;
  const isWanted = ({ id, title, project, branch, lastMs, isMatch }: PastSession): boolean =>
    (open.has(id) || (lastMs !== null && lastMs >= sinceMs)) &&
    (!pattern ||
      isMatch ||
      id.startsWith(text ?? '') ||
      [title, project, branch].some((each) => each && pattern.test(each)));
  const wanted = [...history.sessions().values()]
    .filter(isWanted)
    .sort((a, b) => (b.lastMs ?? 0) - (a.lastMs ?? 0) || compareText(a.id, b.id));

  const tallies = new Map<string, Tally>();
  const tallyOf = (id: string): Tally => entryOf(tallies, id, () => new Tally());
  history.eachRequest((request, maker) => tallyOf(maker).add(request, prices));
  const shown = json || all || !process.stdout.isTTY ? wanted : wanted.slice(0, TERMINAL_ROWS);
  const labels = await labelsOf(shown);
  const rows = shown.map((session): SessionsReport['rows'][number] => {
    const { id, provider, title, project, folder, branch, lastMs } = session;
    const transcript = session.transcripts.at(-1)?.path ?? null;
    const { cost_usd, unpriced_models } = tallyOf(id).usage();
    return {
      id,
      provider,
      title,
      label: labels.get(id) ?? null,
      project,
      branch,
      last_record_at: lastMs === null ? null : new Date(lastMs).toISOString(),
      cost_usd,
      unpriced_models,
      open: open.has(id),
      resume: open.has(id) ? null : resumeCommand(config, { session: id, provider, folder, transcript }),
    };
  });

  printProblems([...badPrices, ...problems]);
  if (json) return printJson({ rows });
  if (rows.length === 0)
    return console.error(
      nothingFound(text ? `sessions with "${plainText(text)}"` : 'sessions', settings, { provider }),
    );
  const { sessionsText } = await import('../history/sessions-text.ts');
  console.log('%s', sessionsText(rows, outputWidth()));
  if (rows.length < wanted.length)
    console.log(`…and ${wanted.length - rows.length} older. --all lists them.`);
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
