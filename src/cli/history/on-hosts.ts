// `usage` and `sessions` with `--host`. Each host reads its own files, and answers through its link.
import { groupBy } from '../../model/collections.ts';
import { farKey } from '../../model/far.ts';
import { compareText } from '../../model/files.ts';
import { MAX_HISTORY_ROWS } from '../../model/schema/history.ts';
import type {
  ReportQuestion,
  SessionsAnswer,
  UsageAnswer,
  UsageQuestion,
} from '../../model/schema/reports.ts';
import type { Usage, UsageReport } from '../../model/schema/usage.ts';
import { byGrouping } from '../../model/usage/groupings.ts';
import type { Connection } from '../../protocol/connection.ts';
import { pathOn } from '../../ui/format.ts';
import { sumUsage } from '../../ui/model/usage.ts';
import { caughtUpState, withDaemon } from '../daemon/fetch-state.ts';
import { askForHosts, downLines } from '../daemon/hosts.ts';
import { UserError } from '../errors.ts';
import { THIS_MACHINE } from '../host-option.ts';
import type { Settings } from '../settings.ts';

/** With the host that gave it; none for this machine. */
type Answered<T> = T & { host: string | undefined };

/** It fails unless every host answers: a sum without one would pass for the whole. */
function askEach<T extends { problems: string[] }>(
  settings: Settings,
  provider: string | undefined,
  ask: (connection: Connection, question: ReportQuestion) => Promise<T>,
): Promise<Answered<T>[]> {
  const { config, flags } = settings;
  const since = flags.since ?? 'all';
  // TZ may be a rule that has no name, or a file that only this machine has.
  const time_zone = /^[\w<]/.test(process.env.TZ ?? '')
    ? process.env.TZ
    : Intl.DateTimeFormat().resolvedOptions().timeZone;
  // The daemon only passes the question on, so any will do, and one in this process need read nothing.
  const relaying = { ...settings, config: { ...config, since: '1s' }, flags: { ...flags, since: undefined } };
  return withDaemon(relaying, true, async (connection) => {
    const names = await askForHosts(connection, settings);
    const { hosts } = await caughtUpState(connection);
    const down = downLines(
      Object.fromEntries(Object.entries(hosts).filter(([name]) => names.includes(name))),
    );
    if (down.length > 0) throw new UserError(down.join('\n'));
    const asked = [...(flags.host?.includes(THIS_MACHINE) ? [undefined] : []), ...names];
    return Promise.all(
      asked.map(async (host) => {
        const answer = await ask(connection, { host, since, provider, time_zone });
        return {
          ...answer,
          host,
          problems: answer.problems.map((text) => (host ? `${host}: ${text}` : text)),
        };
      }),
    );
  });
}

const keyOn = (host: string | undefined, id: string): string => (host ? farKey(id, host) : id);

type UsageRow = UsageReport['rows'][number];

/** To the billionth of a dollar, in which costs are counted. */
function sumOf(rows: UsageRow[]): Usage {
  const sum = sumUsage(rows);
  return { ...sum, cost_usd: sum.cost_usd && Math.round(sum.cost_usd * 1e9) / 1e9 };
}

export async function usageOnHosts(
  settings: Settings,
  { by, until, provider }: Pick<UsageQuestion, 'by' | 'until' | 'provider'>,
): Promise<UsageReport & UsageAnswer> {
  const answers = await askEach(settings, provider, (connection, question) =>
    connection.request({ op: 'usage', ...question, by, until }),
  );
  const all = answers.flatMap(({ host, sessions }) => sessions.map((session) => ({ ...session, host })));
  // Machines that share a home, or a part of one, tell of the same sessions. A synced copy may lag behind.
  const sessions = [...groupBy(all, ({ id }) => id).values()].map((copies) =>
    copies.reduce((a, b) => (sumUsage(b.rows).requests > sumUsage(a.rows).requests ? b : a)),
  );
  const keyOf = (host: string | undefined, key: string): string => {
    if (by === 'session') return keyOn(host, key);
    return (by === 'project' || by === 'repository') && host ? `${host}:${key}` : key;
  };
  const keyed = sessions.flatMap(({ host, rows }) =>
    rows.map((row) => ({ ...row, key: keyOf(host, row.key) })),
  );
  return {
    rows: [...groupBy(keyed, ({ key }) => key)]
      .map(([key, rows]) => ({ key, ...sumOf(rows) }))
      .sort(byGrouping(by)),
    totals: sumOf(keyed),
    sessions: sessions.map(({ host, id, title, project, rows }) => ({
      id: keyOn(host, id),
      title,
      project: pathOn(host, project),
      rows,
    })),
    problems: answers.flatMap(({ problems }) => problems),
  };
}

export async function sessionsOnHosts(
  settings: Settings,
  { query, provider, limit = Infinity }: { query?: string; provider?: string; limit?: number },
): Promise<SessionsAnswer> {
  const most = Math.min(limit, MAX_HISTORY_ROWS);
  const answers = await askEach(settings, provider, (connection, question) =>
    connection.request({ op: 'sessions', ...question, query, limit: most }),
  );
  const all = answers.flatMap(({ host, rows }) => rows.map((row) => ({ ...row, host })));
  // Of machines that share a home, only the one that runs a session knows that it is open.
  const rows = [...groupBy(all, ({ id }) => id).values()]
    .flatMap((copies) => copies.find(({ open }) => open) ?? copies.slice(0, 1))
    .map((row) => ({ ...row, id: keyOn(row.host, row.id) }))
    .sort((a, b) => compareText(b.last_record_at ?? '', a.last_record_at ?? ''));
  const problems = answers.flatMap((answer) => answer.problems);
  const count = answers.reduce((sum, answer) => sum + answer.count, 0) - (all.length - rows.length);
  if (limit > most && count > rows.length)
    problems.push(`only the newest ${most} sessions of a host are listed`);
  return { rows: rows.slice(0, limit), count, problems };
}
