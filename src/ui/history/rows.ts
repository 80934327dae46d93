import type { Ending } from '../../model/schema/history.ts';
import type { Session } from '../../model/schema/session.ts';
import type { Match, SessionsRow } from '../../model/schema/sessions-report.ts';
import { formatDate, formatDayAndTime, jumpCommandOf } from '../format.ts';
import { mainOf } from '../model/agents.ts';
import { projectOf, nameOfProject } from '../model/projects.ts';
import { costText } from '../model/usage.ts';
import type { View } from '../model/view.ts';
import { highlighted } from '../paint/highlight.ts';
import { blank, dotted, fit, type Line, line, look, type Part, type Span, span } from '../paint/line.ts';
import { stateCell } from '../tabs/live/columns.ts';
import { leftBehind, leftBehindCell } from '../tabs/live/left-behind.ts';
import { hanging } from '../detail/text.ts';
import { SYMBOL } from '../widgets/symbols.ts';
import { numberColumn, table } from '../widgets/table.ts';

/** A row of History, with what is known of it besides. */
export interface Listed {
  row: SessionsRow;
  /** If the daemon holds it. */
  session: Session | undefined;
  ending: Ending | null;
}

const STATE_CELLS = 13;
/** In a narrower table the state is its symbol alone. */
const STATE_WORD_FROM = 100;
const MAX_SNIPPETS = 2;

const STATES: Record<Ending['state'], [symbol: Span, word: (text: string) => Span, meaning: string]> = {
  done: [SYMBOL.done, look.dim, 'Its last turn was finished'],
  asks: [SYMBOL.asks, look.warn, 'Its last reply ends with a question'],
  interrupted: [SYMBOL.stopped, look.warn, 'You stopped its last turn'],
  unfinished: [SYMBOL.stopped, look.warn, 'No record ends its last turn'],
  failed: [SYMBOL.failed, look.error, 'Its last turn ended in an API error'],
  died: [SYMBOL.failed, look.error, 'Its process went in mid-turn'],
  idle: [SYMBOL.idle, look.dim, 'It had no prompt'],
};

const stateText = (state: Ending['state']): Line => line(STATES[state][0], ' ', STATES[state][1](state));

export const HISTORY_LEGEND: [Line, string][] = [
  ...Object.entries(STATES).map(([state, [, , meaning]]): [Line, string] => [
    stateText(state as Ending['state']),
    meaning,
  ]),
  [[SYMBOL.running], 'Open: its state is as in Live'],
  [[SYMBOL.unknown], 'Not read yet, or unreadable'],
  [[look.dim('+?')], 'Cost leaves out an unpriced model'],
];

export const isOpen = ({ row, session }: Pick<Listed, 'row' | 'session'>): boolean =>
  session ? session.status !== 'ended' : row.open;

function state(listed: Listed): Line {
  const { row, session, ending } = listed;
  // Only the daemon can have seen a process go.
  if (session && (isOpen(listed) || session.attention))
    return line(stateCell(mainOf({ id: row.id, session })));
  if (row.open && !session) return line(SYMBOL.running, look.dim(' open'));
  return ending ? stateText(ending.state) : [SYMBOL.unknown];
}

const leaverOf = ({ session, ending }: Listed) =>
  session ?? (ending && ({ outcome: ending.outcome, status: 'ended', git: null } as const));

export const titleOf = ({ id, title, label }: SessionsRow): string => title ?? label ?? id;

export const historyTable = table<Listed>([
  { title: '  STATE', width: STATE_CELLS, from: STATE_WORD_FROM, cell: state },
  { title: '', width: 1, below: STATE_WORD_FROM, cell: (listed) => state(listed)[0] },
  {
    title: 'LAST ACTIVE',
    width: 12,
    from: 56,
    cell: ({ row, session }, view) =>
      look.dim(formatDayAndTime(session?.last_record_at ?? row.last_record_at, view.nowMs)),
  },
  { title: 'AGENT', width: 8, from: 110, cell: ({ row }) => look.dim(row.provider ?? '?') },
  {
    title: 'PROJECT',
    grow: 0.5,
    least: 8,
    most: 18,
    cell: ({ row, session }) => nameOfProject(session ? projectOf(session) : row.project),
  },
  { title: 'SESSION', cell: ({ row }) => (row.title === null ? span : look.strong)(titleOf(row)) },
  { title: 'BRANCH', width: 22, from: 150, cell: ({ row }) => look.dim(row.branch ?? '') },
  ...[
    { width: 17, from: 76, below: 150 },
    { width: 30, from: 150 },
  ].map((size) => ({
    title: 'LEFT BEHIND',
    ...size,
    cell(listed: Listed, _: View, width: number): Part {
      const leaver = leaverOf(listed);
      return leaver ? leftBehindCell(leaver, width) : SYMBOL.unknown;
    },
  })),
  numberColumn('COST', 8, (listed) =>
    costText(isOpen(listed) && listed.session ? listed.session.usage : listed.row),
  ),
]);

const PLACE_CELLS = 8;

const snippetLine = ({ in: place, snippet, ranges }: Match, indent: number): Line =>
  line(
    blank(indent),
    fit(look.info(place === 'pull_request' ? 'PR' : place), PLACE_CELLS),
    highlighted([look.dim(snippet)], ranges),
  );

/** Why a row was found. */
export const snippetLines = ({ matches }: SessionsRow, width: number): Line[] =>
  matches
    .slice(0, MAX_SNIPPETS)
    .map((match) => snippetLine(match, width < STATE_WORD_FROM ? 2 : STATE_CELLS + 1));

/** What takes the user back to a session: the command that resumes it, or that goes to its pane while it is open. */
export const commandOf = (listed: Pick<Listed, 'row' | 'session'>): string | null =>
  isOpen(listed) ? jumpCommandOf(listed.row.id) : (listed.row.resume ?? listed.session?.resume ?? null);

/** What a row has no room for. */
export function selectionLines(listed: Listed, width: number): Line[] {
  const { row } = listed;
  const leaver = leaverOf(listed);
  const url = leaver?.outcome.pull_request?.url;
  const where = [formatDate(row.last_record_at), row.provider, row.project, row.branch];
  return [
    dotted(state(listed), ...(leaver ? leftBehind(leaver) : []), url && look.dim(url)),
    dotted(...where.map((text) => text && look.dim(text))),
    ...hanging(look.dim(isOpen(listed) ? 'Go there: ' : 'Resume: '), commandOf(listed) ?? '?', width),
  ];
}
