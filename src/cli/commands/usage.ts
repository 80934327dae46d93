import { InvalidArgumentError, Option } from 'commander';
import { repositoryRootOf } from '../../git/repository.ts';
import type { PastSession } from '../../history/history.ts';
import { readRequests } from '../../history/read-history.ts';
import { usageReport } from '../../history/usage-report.ts';
import { cutoffMs, endMs } from '../../model/since.ts';
import { type Grouping, GROUPINGS } from '../../model/usage/groupings.ts';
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
  noteHosts,
} from '../history/common.ts';
import { type Command, printJson } from '../program.ts';
import type { Settings } from '../settings.ts';

function until(value: string): string {
  if (!Number.isNaN(endMs(value, Date.now()))) return value;
  throw new InvalidArgumentError('Give a date such as 2026-12-01, today, yesterday, or a span such as 7d.');
}

interface UsageOptions {
  by: Grouping;
  until?: string;
  provider?: string;
  json?: boolean;
}

async function usageElsewhere(settings: Settings, { json, ...options }: UsageOptions): Promise<void> {
  const { usageOnHosts } = await import('../history/on-hosts.ts');
  const { sessions, problems, ...report } = await usageOnHosts(settings, options);
  printProblems(problems);
  if (json) return printJson(report);
  if (report.rows.length === 0) return console.error(nothingFound('requests', settings, options));
  const { usageText } = await import('../history/usage-text.ts');
  const names = new Map(sessions.map((session) => [session.id, session]));
  console.log('%s', usageText(report, options.by, names, outputWidth()));
  const unpriced = report.totals.unpriced_models;
  if (unpriced.length > 0) console.log('\n%s', unpricedNote(unpriced, settings));
}

async function usage(settings: Settings, options: UsageOptions): Promise<void> {
  const { by, until, provider, json } = options;
  const { config, flags } = settings;
  const sinceMs = cutoffMs(flags.since ?? 'all', Date.now());
  const untilMs = until ? endMs(until, Date.now()) : Infinity;
  if (untilMs <= sinceMs) throw new UserError(`--until ${until} is not after --since ${flags.since}`, 2);
  if (flags.host) return usageElsewhere(settings, options);
  await noteHosts(settings, json);
  const { prices, problems: badPrices } = await readPrices(config.roots);
  const { history, problems } = await readRequests(config, sinceMs, {
    provider,
    onProgress: progressMeter(),
  });
  const report = usageReport(history, {
    by,
    sinceMs,
    untilMs,
    prices,
    repositoryOf: repositoryRootOf,
  });
  printProblems([...badPrices, ...problems]);
  if (json) return printJson(report);
  if (report.rows.length === 0) return console.error(nothingFound('requests', settings, { until, provider }));
  const { usageText } = await import('../history/usage-text.ts');
  const sessions = history.sessions();
  const listed = by === 'session' ? report.rows.flatMap(({ key }) => sessions.get(key) ?? []) : [];
  for (const [id, title] of await labelsOf(listed))
    sessions.set(id, { ...(sessions.get(id) as PastSession), title });
  console.log('%s', usageText(report, by, sessions, outputWidth()));
  const unpriced = report.totals.unpriced_models;
  if (unpriced.length > 0) console.log('\n%s', unpricedNote(unpriced, settings));
}

export function register(program: Command): void {
  program
    .command('usage')
    .description('report tokens and cost over all history; needs no daemon')
    .addOption(new Option('--by <what>', 'what a row stands for').choices(GROUPINGS).default('day'))
    .option('--until <when>', 'the last day to count, or a time; written as for --since', until)
    .addOption(providerOption())
    .option('--json', 'print JSON')
    .examples(
      'mishkan-watch usage --by session --since today',
      'mishkan-watch usage --by repository --since 2026-11-01 --until 2026-11-30 --json',
    )
    .run(usage);
}
