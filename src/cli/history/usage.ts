import { modelFileOf } from '../../actors/config.ts';
import { readRequests } from '../../history/read-history.ts';
import { repositoryRootOf } from '../../actors/worktrees/repository.ts';
import type { PastSession } from '../../history/history.ts';
import { cutoffMs, endMs } from '../../state/since.ts';
import { type Grouping, usageReport } from '../../history/usage-report.ts';
import { UserError } from '../errors.ts';
import { printJson } from '../program.ts';
import type { Settings } from '../settings.ts';
import { nothingFound, outputWidth, unpricedNote, printProblems, progressMeter } from './output.ts';
import { readPrices } from './prices.ts';

export interface UsageOptions {
  by: Grouping;
  until?: string;
  provider?: string;
  json?: boolean;
}

export async function usage(settings: Settings, { by, until, provider, json }: UsageOptions): Promise<void> {
  const { config, flags } = settings;
  const sinceMs = cutoffMs(flags.since ?? 'all', Date.now());
  const untilMs = until ? endMs(until, Date.now()) : Infinity;
  if (untilMs <= sinceMs) throw new UserError(`--until ${until} is not after --since ${flags.since}`, 2);
  const { prices, problems: badPrices } = await readPrices(config.roots);
  const { history, problems } = await readRequests(config, sinceMs, {
    provider,
    onProgress: progressMeter(),
  });
  const sessions = history.sessions();
  const report = usageReport(history, sessions, {
    by,
    sinceMs,
    untilMs,
    prices,
    repositoryOf: repositoryRootOf,
  });
  printProblems([...badPrices, ...problems]);
  if (json) return printJson(report);
  if (report.rows.length === 0) return console.error(nothingFound('requests', settings, { until, provider }));
  const { usageText } = await import('./usage-text.ts');
  const { labelsOf } = await import('./labels.ts');
  const listed = by === 'session' ? report.rows.flatMap(({ key }) => sessions.get(key) ?? []) : [];
  for (const [id, title] of await labelsOf(listed))
    sessions.set(id, { ...(sessions.get(id) as PastSession), title });
  console.log('%s', usageText(report, by, sessions, outputWidth()));
  const unpriced = report.totals.unpriced_models;
  if (unpriced.length > 0) console.log('\n%s', unpricedNote(unpriced, modelFileOf(config.roots)));
}
