// `usage` and `sessions` for a client on another machine, whose days may begin at other times.
import { repositoryRootOf } from '../../git/repository.ts';
import { findSessions } from '../../history/find-sessions.ts';
import { readRequests } from '../../history/read-history.ts';
import { usageRowsBySession } from '../../history/usage-report.ts';
import type {
  ReportQuestion,
  SessionsAnswer,
  UsageAnswer,
  UsageQuestion,
} from '../../model/schema/reports.ts';
import { calendarCutoffMs, cutoffMs, endMs } from '../../model/since.ts';
import { PriceList } from '../../prices/price-list.ts';
import type { Config } from '../config.ts';
import { readLabel } from '../detail/label.ts';
import { readModels } from '../model-file.ts';

const MAX_PROBLEMS = 10;

export type SessionsQuestion = ReportQuestion & { query?: string; limit: number };

/** `Date` has one zone for the whole process, which other clients share. So `work` must not wait for anything. */
function inZone<T>(zone: string | undefined, work: () => T): T {
  const own = process.env.TZ;
  if (zone === undefined) return work();
  process.env.TZ = zone;
  try {
    return work();
  } finally {
    if (own === undefined) delete process.env.TZ;
    else process.env.TZ = own;
  }
}

export async function answerUsage(
  config: Config,
  question: UsageQuestion,
  signal: AbortSignal,
): Promise<UsageAnswer> {
  const { by, since, until, provider, time_zone } = question;
  const sinceMs = inZone(time_zone, () => cutoffMs(since, Date.now()));
  const untilMs = inZone(time_zone, () => (until ? endMs(until, Date.now()) : Infinity));
  const { models, problems: badPrices } = await readModels(config.roots);
  const { history, problems } = await readRequests(config, sinceMs, { provider, signal, onProgress() {} });
  const prices = new PriceList(models);
  const rowsById = inZone(time_zone, () =>
    usageRowsBySession(history, { by, sinceMs, untilMs, prices, repositoryOf: repositoryRootOf }),
  );
  const known = by === 'session' ? history.sessions() : null;
  const sessions: UsageAnswer['sessions'] = [];
  for (const [id, rows] of rowsById) {
    const { title, project = null, transcripts = [] } = known?.get(id) ?? {};
    sessions.push({ id, title: title ?? (await readLabel(transcripts)), project, rows });
  }
  return { sessions, problems: [...badPrices, ...problems].slice(0, MAX_PROBLEMS) };
}

export async function answerSessions(
  config: Config,
  { query, since, provider, limit, time_zone }: SessionsQuestion,
  signal: AbortSignal,
): Promise<SessionsAnswer> {
  const dayMs = inZone(time_zone, () => calendarCutoffMs(since, Date.now()));
  const { models, problems: badPrices } = await readModels(config.roots);
  const rows: SessionsAnswer['rows'] = [];
  const { count, problems } = await findSessions(config, {
    query,
    since: dayMs === null ? since : new Date(dayMs).toISOString(),
    provider,
    prices: new PriceList(models),
    limit,
    signal,
    onProgress() {},
    onRows: (found) => void rows.push(...found.map(({ row }) => row)),
  });
  return { rows, count, problems: [...badPrices, ...problems].slice(0, MAX_PROBLEMS) };
}
