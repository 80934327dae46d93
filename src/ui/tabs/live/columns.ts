import { isUnread, groupOf } from '../../../model/counts.ts';
import type { Session } from '../../../model/schema/session.ts';
import { formatAge, formatCount, formatElapsed, formatModel } from '../../format.ts';
import {
  type AgentEntry,
  displayName,
  drivesTerminal,
  listedSessions,
  roleOf,
  runTimeMs,
  sessionTitle,
  taskOf,
} from '../../model/agents.ts';
import { shortBranch, worktreeBranch, projectName } from '../../model/projects.ts';
import { stateWord } from '../../model/state-word.ts';
import { contextShare } from '../../../model/context-share.ts';
import { costText } from '../../model/usage.ts';
import type { View } from '../../model/view.ts';
import {
  blank,
  fit,
  joined,
  line,
  type Line,
  lineWidth,
  look,
  type Part,
  shorten,
  span,
  spread,
} from '../../paint/line.ts';
import type { Tone } from '../../paint/theme.ts';
import { widthOf } from '../../text.ts';
import { fullness, lineCounts } from '../../widgets/charts.ts';
import { agentSymbol, SYMBOL } from '../../widgets/symbols.ts';
import { leftBehind, leftBehindCell } from './left-behind.ts';
import { nowCell, nowText, type ReplyOf } from './now.ts';
import { type Order, stateSince } from './order.ts';
import type { Row } from './rows.ts';

/** In a narrower terminal a session has two lines: which one it is, and under that what it does. */
const ONE_LINE_FROM_COLUMNS = 70;
/** A column is left out if it would make NOW narrower than this, or for a main one, than the second. */
const NOW_CELLS = 40;
const LEAST_NOW_CELLS = 26;
/** A narrower PROJECT cell marks a worktree, but does not name it. */
const LEAST_BRANCHED_CELLS = 12;
/** What a call's clock may take at the end of NOW. */
const CLOCK_CELLS = 4;
/** LEFT BEHIND grows in steps, so that the columns do not shift with every edited file. */
const STEP_CELLS = 4;

export const linesPerSession = ({ size }: View): number => (size.width < ONE_LINE_FROM_COLUMNS ? 2 : 1);

interface Column {
  title: string;
  width: number;
  align?: 'right';
  cell(row: Row, view: View, width: number): Part;
}

const STATE_TONES: Record<string, Tone> = {
  waiting: 'warn',
  failed: 'error',
  busy: 'running',
  stale: 'warn',
};
const UNREAD_TONES: Record<string, Tone> = { asks: 'warn', interrupted: 'warn', pending: 'running' };

export function stateCell(row: AgentEntry): Part {
  const unread = isUnread(row.session);
  const group = groupOf(row.session);
  const word = stateWord(row.session);
  const fg = STATE_TONES[group] ?? (unread ? (UNREAD_TONES[word] ?? 'done') : 'dim');
  const bold = unread || group === 'waiting' || group === 'failed';
  return [agentSymbol(row), span(word, { fg, bold }), unread && [' ', SYMBOL.unread]];
}

/** Only a wait is shown to the second: a table full of ticking clocks draws the eye to none. */
function timeCell({ session }: Row, view: View): Part {
  const ms = view.msSince(stateSince(session));
  return groupOf(session) === 'waiting' ? look.warn(formatElapsed(ms)) : look.dim(formatAge(ms));
}

/** In a narrow cell, a branch loses a prefix such as `feature/`, and the name gives way too. */
function projectCell(session: Session, view: View, width: number): Line {
  const name = projectName(session, width);
  const whole = worktreeBranch(view, session);
  if (whole === null) return line(name);
  const fits = widthOf(name) + 2 + widthOf(whole) <= width;
  const branch = fits ? whole : shortBranch(whole);
  if (!fits && width < LEAST_BRANCHED_CELLS) return line(shorten(name, width - 1), SYMBOL.worktree);
  const nameCells = Math.max(width - 2 - widthOf(branch), width >> 1);
  return line(shorten(name, nameCells), ' ', SYMBOL.worktree, look.info(branch));
}

function titleCell(row: Row, view: View, width: number): Part {
  const { session, folded } = row;
  const resting = ['done', 'idle'].includes(groupOf(session)) && !isUnread(row.session);
  const title = (session.title === null ? look.dim : resting ? span : look.strong)(sessionTitle(row, view));
  const marks = [folded > 0 && look.running(`+${folded}`), drivesTerminal(view, row) && SYMBOL.terminal];
  return spread(title, marks, width);
}

/** A subagent has one cell in place of all those left of NOW. */
function subagentCell(row: Row, view: View, width: number): Line {
  const { agent, depth } = row;
  if (!agent) return [];
  const { name, task } = displayName(agent, taskOf(row, view));
  const role = roleOf(view, agent);
  const who = [name, role && look.info(` ${role}`), task && look.dim(` ${task}`)];
  const end = [
    look.dim(formatAge(runTimeMs(view, agent, row.session))),
    drivesTerminal(view, row) && [' ', SYMBOL.terminal],
  ];
  return spread([blank(2 * depth), look.faint('└ '), agentSymbol(row), who], end, width);
}

function changesCell({ session: { changes }, agent }: AgentEntry): Part {
  if (agent || changes.files === 0) return null;
  return [lineCounts(changes), look.dim(` in ${formatCount(changes.files)}`)];
}

/** A column to the right of NOW. It is there only while some session has something for it. */
interface Figure extends Column {
  isFilled(session: Session): boolean;
}

const TASKS: Figure = {
  title: 'TASKS',
  width: 5,
  align: 'right',
  isFilled: ({ tasks }) => tasks !== null,
  cell: ({ session: { tasks }, agent }) =>
    !agent && tasks && (tasks.done === tasks.total ? look.dim : span)(`${tasks.done}/${tasks.total}`),
};

const CONTEXT: Figure = {
  title: 'CONTEXT',
  width: 7,
  align: 'right',
  isFilled: ({ context }) => contextShare(context) !== null,
  cell: ({ session, agent }) => fullness(contextShare((agent ?? session).context)),
};

const costColumn = (view: View): Figure => ({
  title: 'COST',
  width: Math.max(6, ...listedSessions(view).map(({ session }) => costText(session.usage).length)),
  align: 'right',
  isFilled: () => true,
  // A teammate in a pane of its own has no requests here: its cost is in its own row.
  cell: ({ session, agent }) =>
    agent?.usage.requests !== 0 && (agent ? look.dim : span)(costText((agent ?? session).usage)),
});

const BRANCH: Figure = {
  title: ' BRANCH',
  width: 17,
  isFilled: ({ branch }) => branch !== null,
  cell: ({ session, agent }) => !agent && look.dim(` ${session.branch ?? ''}`),
};

const MODEL: Figure = {
  title: 'MODEL',
  width: 13,
  isFilled: ({ model }) => model !== null,
  cell: ({ session, agent }) => look.dim(formatModel((agent ?? session).model)),
};

const CHANGES: Figure = {
  title: 'CHANGES',
  width: 17,
  isFilled: ({ changes }) => changes.files > 0,
  cell: changesCell,
};

const cellsOf = (columns: Column[]): number => columns.reduce((sum, { width }) => sum + width + 1, 0);

/** As wide as the widest of its cells, up to `most`, and no narrower than its title. */
const widthFor = (title: string, most: number, widths: number[]): number =>
  Math.max(title.length, Math.min(Math.max(...widths), Math.round(most)));

function leftBehindColumn(view: View, width: number): Figure {
  const widths = listedSessions(view).map(({ session }) => lineWidth(leftBehindCell(session, Infinity)));
  const steps = widths.map((cells) => Math.ceil(cells / STEP_CELLS) * STEP_CELLS);
  return {
    title: ' LEFT BEHIND',
    width: 1 + widthFor('LEFT BEHIND', Math.max(19, width * 0.15), steps),
    isFilled: (session) => leftBehind(session).length > 0,
    cell: ({ session, agent }, _, cells) => !agent && [' ', leftBehindCell(session, cells - 1)],
  };
}

/** The columns that say which session it is. Those of names are as wide as the names, up to a share of the table. */
function leadingColumns(view: View, width: number): Column[] {
  const sessions = listedSessions(view);
  const providers = [...new Set(sessions.flatMap(({ session }) => session.provider ?? []))];
  const namesProvider = providers.length > 1 && !view.compact;
  // The names make room for the products, so that the cost stays in view at 120 columns.
  const scale = namesProvider ? width * 0.8 : width;
  // With room for the symbol, and for the mark of an unread turn, which an interrupted one does not get.
  const words = sessions.map(({ session }) => stateWord(session).length + (session.attention ? 4 : 2));
  const state: Column = { title: '  STATE', width: Math.max(11, ...words), cell: stateCell };
  const time: Column = { title: 'FOR', width: 6, align: 'right', cell: timeCell };
  const provider: Column = {
    title: 'AGENT',
    width: widthFor('AGENT', 8, providers.map(widthOf)),
    cell: ({ session }) => look.dim(session.provider ?? '?'),
  };
  const project: Column = {
    title: 'PROJECT',
    width: widthFor(
      'PROJECT',
      Math.max(Math.min(12, width * 0.22), scale * 0.135),
      sessions.map(({ session }) => lineWidth(projectCell(session, view, Infinity))),
    ),
    cell: ({ session }, _, cells) => projectCell(session, view, cells),
  };
  const before = [state, time, ...(namesProvider ? [provider] : []), project];
  // With room for the count of folded subagents.
  const titles = sessions.map((entry) => widthOf(sessionTitle(entry, view)) + 3);
  const titleCells =
    linesPerSession(view) > 1
      ? Math.max(0, width - cellsOf(before))
      : widthFor('SESSION', Math.max(16, scale * 0.175), titles);
  return [...before, { title: 'SESSION', width: titleCells, cell: titleCell }];
}

/** The figures that leave NOW enough of `room`. The one that the table is sorted by is the last to go. */
function figuresFor(view: View, left: Figure, room: number, order: Order): Figure[] {
  const cost = costColumn(view);
  const all = [left, TASKS, CONTEXT, cost, BRANCH, MODEL, CHANGES];
  const main = [...all.filter(({ title }) => title === order), left, cost];
  const sessions = listedSessions(view);
  const kept: Figure[] = [];
  for (const figure of new Set([...main, CONTEXT, ...all])) {
    if (!sessions.some(({ session }) => figure.isFilled(session))) continue;
    const fits = room - cellsOf([...kept, figure]) >= (main.includes(figure) ? LEAST_NOW_CELLS : NOW_CELLS);
    if (fits || figure.title === order) kept.push(figure);
    else if (!main.includes(figure)) break;
  }
  return all.filter((figure) => kept.includes(figure));
}

const rowOfCells = (columns: Column[], content: (column: Column) => Part): Line =>
  joined(
    columns.map((column) => fit(content(column), column.width, column.align)),
    ' ',
  );

/** The table's header and rows in one frame. */
export function columnsOf(view: View, width: number, replyOf: ReplyOf, order: Order) {
  const leading = leadingColumns(view, width);
  const room = width - cellsOf(leading);
  const left = leftBehindColumn(view, width);
  const hasTwoLines = linesPerSession(view) > 1;
  const figures = hasTwoLines ? [] : figuresFor(view, left, room, order);
  const nowCells = room - cellsOf(figures);
  /** Without a column of its own, the first of what a finished turn left behind stands at the end of NOW. */
  const now = (row: Row, cells: number): Line => {
    const isOver = !row.agent && ['idle', 'ended'].includes(row.session.status);
    const [note] = isOver && !figures.includes(left) ? leftBehind(row.session) : [];
    return nowCell(row, view, cells, replyOf, note);
  };
  const nowColumn = (cells: number): Column => ({
    title: 'NOW',
    width: cells,
    cell: (row) => now(row, cells),
  });
  const trailing = hasTwoLines ? [] : [nowColumn(nowCells), ...figures];
  const widened = [nowColumn(nowCells + cellsOf([left])), ...figures.slice(1)];
  /** A long NOW runs on over LEFT BEHIND if that is empty, or if it is what the user is asked. */
  const runsOn = (row: Row): boolean =>
    figures[0] === left &&
    (row.agent !== null || groupOf(row.session) === 'waiting' || !left.isFilled(row.session)) &&
    lineWidth(nowText(row, view, replyOf)) > nowCells - CLOCK_CELLS;
  return {
    header: (): Line =>
      rowOfCells([...leading, ...trailing], ({ title }) =>
        title === order ? look.key(title) : look.dim(title),
      ),
    lines(row: Row): Line[] {
      const cellOf = (column: Column): Part => column.cell(row, view, column.width);
      const who = row.agent ? subagentCell(row, view, cellsOf(leading) - 1) : rowOfCells(leading, cellOf);
      if (!hasTwoLines) return [line(who, ' ', rowOfCells(runsOn(row) ? widened : trailing, cellOf))];
      return row.agent ? [who] : [who, line('  ', now(row, width - 2))];
    },
  };
}
