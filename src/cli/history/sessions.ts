import { modelFileOf } from '../../actors/config.ts';
import { readSessions } from '../../history/read-history.ts';
import { patternOf } from '../../history/search.ts';
import { plainText } from '../../formats/text.ts';
import { resumeCommand } from '../../providers/resume.ts';
import { entryOf } from '../../state/collections.ts';
import { compareText } from '../../state/files.ts';
import type { PastSession } from '../../history/history.ts';
import type { SessionsReport } from '../../state/schema/sessions-report.ts';
import { cutoffMs } from '../../state/since.ts';
import { Tally } from '../../state/tally.ts';
import { UserError } from '../errors.ts';
import { printJson } from '../program.ts';
import type { Settings } from '../settings.ts';
import { nothingFound, outputWidth, unpricedNote, printProblems, progressMeter } from './output.ts';
import { readPrices } from './prices.ts';

const MAX_TEXT_CHARS = 1000;
/** The newest come first, and would scroll out of a terminal. */
const TERMINAL_ROWS = 10;

export interface SessionsOptions {
  provider?: string;
  all?: boolean;
  json?: boolean;
}

export async function sessions(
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
  const [sinceMs, pattern] = [cutoffMs(since, Date.now()), text ? patternOf(text) : null];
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
  const rows = wanted.map((session): SessionsReport['rows'][number] => {
    const { id, title, project, branch, lastMs } = session;
    const { cost_usd, unpriced_models } = tallyOf(id).usage();
    return {
      id,
      provider: session.provider,
      title,
      project,
      branch,
      last_record_at: lastMs === null ? null : new Date(lastMs).toISOString(),
      cost_usd,
      unpriced_models,
      open: open.has(id),
      resume: resumeCommand(id, session),
    };
  });

  printProblems([...badPrices, ...problems]);
  if (json) return printJson({ rows });
  if (rows.length === 0)
    return console.error(
      nothingFound(text ? `sessions with "${plainText(text)}"` : 'sessions', settings, { provider }),
    );
  const shown = all || !process.stdout.isTTY ? rows : rows.slice(0, TERMINAL_ROWS);
  const { sessionsText } = await import('./sessions-text.ts');
  console.log('%s', sessionsText(shown, outputWidth()));
  if (shown.length < rows.length) console.log(`…and ${rows.length - shown.length} older. --all lists them.`);
  const unpriced = [...new Set(shown.flatMap((row) => row.unpriced_models))];
  if (unpriced.length > 0) console.log('\n%s', unpricedNote(unpriced, modelFileOf(config.roots)));
}
