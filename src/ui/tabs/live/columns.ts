import { isUnread, groupOf } from '../../../model/counts.ts';
import type { Session } from '../../../model/schema/session.ts';
import { baseName, formatAge, formatCount, formatElapsed, formatModel } from '../../format.ts';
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
import { projectOf, worktreeBranch } from '../../model/projects.ts';
import { contextShare, costText } from '../../model/usage.ts';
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
import { nowCell, type ReplyOf } from './now.ts';
import { type Order, stateSince } from './order.ts';
import type { Row } from './rows.ts';

/** A column to the right of NOW is left out if it would make NOW narrower than this. */
const NOW_CELLS = 36;
/** In a very narrow table, the columns to its left give way to leave it this much. */
const LEAST_NOW_CELLS = 16;

interface Column {
  title: string;
  width: number;
  align?: 'right';
  cell(row: Row, view: View, width: number): Part;
}

/** The word in the STATE column. */
export function stateWord(session: Session): string {
  const kind = session.attention?.kind;
  return kind === 'permission' ? 'approve' : (kind ?? groupOf(session));
}

const STATE_TONES: Record<string, Tone> = { waiting: 'warn', failed: 'error', busy: 'running' };

function stateCell(row: Row): Part {
  const unread = isUnread(row.session);
  const group = groupOf(row.session);
  const fg = STATE_TONES[group] ?? (unread ? 'done' : 'dim');
  const bold = unread || group === 'waiting' || group === 'failed';
  return [agentSymbol(row), span(stateWord(row.session), { fg, bold }), unread && [' ', SYMBOL.unread]];
}

/** Only a wait is shown to the second: a table full of ticking clocks draws the eye to none. */
function timeCell({ session }: Row, view: View): Part {
  const ms = view.msSince(stateSince(session));
  return groupOf(session) === 'waiting' ? look.warn(formatElapsed(ms)) : look.dim(formatAge(ms));
}

/** In a narrow cell, a branch loses a prefix such as `feature/`, and the name gives way too. */
function projectCell(session: Session, view: View, width: number): Line {
  const name = baseName(projectOf(session));
  const whole = worktreeBranch(view, session);
  if (whole === null) return line(name);
  const fits = widthOf(name) + 2 + widthOf(whole) <= width;
  const branch = fits ? whole : whole.replace(/^worktree-|^.*\//, '');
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
    look.dim(formatAge(runTimeMs(view, agent))),
    drivesTerminal(view, row) && [' ', SYMBOL.terminal],
  ];
  return spread([blank(2 * depth), look.faint('└ '), agentSymbol(row), who], end, width);
}

function changesCell({ session: { changes }, agent }: AgentEntry): Part {
  if (agent || changes.files === 0) return null;
  return [lineCounts(changes), look.dim(` in ${formatCount(changes.files)}`)];
}

/** The columns to the right of NOW. */
const FIGURES: Column[] = [
  {
    title: 'TASKS',
    width: 5,
    align: 'right',
    cell: ({ session: { tasks }, agent }) =>
      !agent && tasks && (tasks.done === tasks.total ? look.dim : span)(`${tasks.done}/${tasks.total}`),
  },
  {
    title: 'CONTEXT',
    width: 7,
    align: 'right',
    cell: ({ session, agent }) => fullness(contextShare((agent ?? session).context)),
  },
  {
    title: 'COST',
    width: 8,
    align: 'right',
    // A teammate in a pane of its own has no requests here: its cost is in its own row.
    cell: ({ session, agent }) =>
      agent?.usage.requests !== 0 && (agent ? look.dim : span)(costText((agent ?? session).usage)),
  },
  {
    title: ' BRANCH',
    width: 17,
    cell: ({ session, agent }) => !agent && look.dim(` ${session.branch ?? ''}`),
  },
  {
    title: 'MODEL',
    width: 13,
    cell: ({ session, agent }) => look.dim(formatModel((agent ?? session).model)),
  },
  { title: 'CHANGES', width: 17, cell: changesCell },
];

const cellsOf = (columns: Column[]): number => columns.reduce((sum, { width }) => sum + width + 1, 0);

/** The columns that say which session it is. Those of names are as wide as the names, up to a share of the table. */
function leadingColumns(view: View, width: number): Column[] {
  const sessions = listedSessions(view);
  const wide = (title: string, most: number, widths: number[]): number =>
    Math.max(title.length, Math.min(Math.max(...widths), Math.round(most)));
  const providers = [...new Set(sessions.flatMap(({ session }) => session.provider ?? []))];
  // The names make room for the products, so that the cost stays in view at 120 columns.
  const scale = providers.length > 1 ? width * 0.8 : width;
  const state: Column = { title: '  STATE', width: 10, cell: stateCell };
  const time: Column = { title: 'FOR', width: 6, align: 'right', cell: timeCell };
  const provider: Column = {
    title: 'AGENT',
    width: wide('AGENT', 8, providers.map(widthOf)),
    cell: ({ session }) => look.dim(session.provider ?? '?'),
  };
  const project: Column = {
    title: 'PROJECT',
    width: wide(
      'PROJECT',
      Math.max(12, scale * 0.135),
      sessions.map(({ session }) => lineWidth(projectCell(session, view, Infinity))),
    ),
    cell: ({ session }, _, cells) => projectCell(session, view, cells),
  };
  const title: Column = {
    title: 'SESSION',
    // With room for the count of folded subagents.
    width: wide(
      'SESSION',
      Math.max(Math.min(16, width * 0.3), scale * 0.175),
      sessions.map((entry) => widthOf(sessionTitle(entry, view)) + 3),
    ),
    cell: titleCell,
  };
  let columns = [state, time, ...(providers.length > 1 ? [provider] : []), project, title];
  for (const spare of [provider, time, project]) {
    if (width - cellsOf(columns) < LEAST_NOW_CELLS) columns = columns.filter((column) => column !== spare);
  }
  return columns;
}

const rowOfCells = (columns: Column[], content: (column: Column) => Part): Line =>
  joined(
    columns.map((column) => fit(content(column), column.width, column.align)),
    ' ',
  );

/** The table's header and rows in one frame. */
export function columnsOf(view: View, width: number, replyOf: ReplyOf) {
  const leading = leadingColumns(view, width);
  const room = width - cellsOf(leading);
  const figures = [...FIGURES];
  while (figures.length > 0 && room - cellsOf(figures) < NOW_CELLS) figures.pop();
  const cell: Column['cell'] = (row, _, nowCells) => nowCell(row, view, nowCells, replyOf);
  const trailing = [{ title: 'NOW', width: room - cellsOf(figures), cell }, ...figures];
  return {
    header: (order: Order): Line =>
      rowOfCells([...leading, ...trailing], ({ title }) =>
        title === order ? look.key(title) : look.dim(title),
      ),
    row(row: Row): Line {
      const cellOf = (column: Column): Part => column.cell(row, view, column.width);
      const who = row.agent ? subagentCell(row, view, cellsOf(leading) - 1) : rowOfCells(leading, cellOf);
      return line(who, ' ', rowOfCells(trailing, cellOf));
    },
  };
}
