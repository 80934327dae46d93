import pLimit from 'p-limit';
import { isUnread } from '../../model/counts.ts';
import { PsReport } from '../../model/schema/ps-report.ts';
import type { Connection } from '../../protocol/connection.ts';
import { replyLine } from '../../ui/detail/cache.ts';
import { listedSessions, mainOf } from '../../ui/model/agents.ts';
import { stateWord } from '../../ui/model/state-word.ts';
import { View } from '../../ui/model/view.ts';
import { lineText } from '../../ui/paint/line.ts';
import { columnsOf } from '../../ui/tabs/live/columns.ts';
import { nowText, type ReplyOf } from '../../ui/tabs/live/now.ts';
import { sorted, stateSince } from '../../ui/tabs/live/order.ts';
import { rowsOf } from '../../ui/tabs/live/rows.ts';
import { caughtUpState, withDaemon } from '../daemon/fetch-state.ts';
import { downLines } from '../daemon/hosts.ts';
import { type Command, printJson } from '../program.ts';

/** The width of the table where no terminal gives one. */
const PIPE_COLUMNS = 160;
const MAX_IN_FLIGHT = 4;

interface Table {
  view: View;
  replyOf: ReplyOf;
}

/** The state, with the labels and replies that a viewer would fetch as it draws. A row is worth showing without them. */
async function fetchTable(connection: Connection): Promise<Table> {
  const state = await caughtUpState(connection);
  const labels = new Map<string, string | null>();
  const replies = new Map<string, string | null>();
  const size = { width: process.stdout.columns || PIPE_COLUMNS, height: Infinity };
  const view = new View(state, [], size, null, undefined, undefined, undefined, (id, _, agentId) =>
    agentId === null ? (labels.get(id) ?? null) : null,
  );
  await pLimit(MAX_IN_FLIGHT).map(listedSessions(view), async ({ id, session }) => {
    if (session.stale) return;
    if (session.title === null) {
      const label = await connection.request({ op: 'label', session: id }).catch(() => null);
      labels.set(id, label?.text ?? null);
    }
    if (session.attention?.kind === 'done')
      replies.set(id, replyLine(await connection.request({ op: 'detail', session: id }).catch(() => null)));
  });
  return { view, replyOf: (_, { id }) => replies.get(id) ?? null };
}

function reportOf({ view, replyOf }: Table): PsReport {
  const sessions = sorted(listedSessions(view), 'STATE', view).map((entry) => {
    const { id, session } = entry;
    return {
      ...session,
      id,
      state: stateWord(session),
      since: stateSince(session),
      unread: isUnread(session),
      label: view.labelOf(id, session, null),
      now: lineText(nowText(mainOf(entry), view, replyOf)),
      cost_usd: session.usage.cost_usd,
    };
  });
  return PsReport.parse({ sessions });
}

function printTable({ view, replyOf }: Table): void {
  const rows = rowsOf(sorted(listedSessions(view), 'STATE', view), Infinity, view);
  if (rows.length === 0)
    return console.error('No session is running. `mishkan-watch sessions` lists the past ones.');
  const columns = columnsOf(view, view.size.width, replyOf, 'STATE');
  const lines = [columns.header(), ...rows.flatMap(columns.lines)];
  console.log('%s', lines.map((spans) => lineText(spans).trimEnd()).join('\n'));
}

export function register(program: Command): void {
  program
    .command('ps')
    .description("print the viewer's table of live sessions once, those that need you first")
    .option('--json', 'print JSON')
    .examples(
      'mishkan-watch ps',
      `mishkan-watch ps --json | jq -r '.sessions[] | select(.outcome.tests == "failed").id'`,
    )
    .run(async (settings, { json }: { json?: boolean }) => {
      const table = await withDaemon(settings, true, fetchTable);
      for (const text of downLines(table.view.state.hosts)) console.error('%s', text);
      return json ? printJson(reportOf(table)) : printTable(table);
    });
}
