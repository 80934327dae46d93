import { groupOf, isInNeed, needOf, countStale } from '../../../model/counts.ts';
import { plural } from '../../format.ts';
import {
  agentKey,
  agentLabel,
  isRunning,
  listedCounts,
  listedSessions,
  mainOf,
  sessionTitle,
} from '../../model/agents.ts';
import { memo } from '../../model/memo.ts';
import { projectName } from '../../model/projects.ts';
import { stateWord } from '../../model/state-word.ts';
import type { SessionEntry, View } from '../../model/view.ts';
import { dotted, lineText, look, type Part } from '../../paint/line.ts';
import type { Tone } from '../../paint/theme.ts';
import type { Filter } from '../../widgets/filter.ts';
import { ListPanel } from '../../widgets/list.ts';
import type { Motion } from '../../widgets/panel.ts';
import { agentInfo } from '../../widgets/row-info.ts';
import { columnsOf, linesPerSession } from './columns.ts';
import { leftBehind } from './left-behind.ts';
import { noSessionsText } from './no-sessions.ts';
import { nowText, type ReplyOf } from './now.ts';
import { nextOrder, type Order, sorted } from './order.ts';
import { heldRows, type Row, rowsOf, subagentRowsOf } from './rows.ts';

/** For this long after the selection has moved, the rows keep their places. */
const HOLD_MS = 2000;
/** A row that the selection merely passes over is not read. */
const READ_AFTER_MS = 400;
const SPAWN_FLASH_MS = 800;

function tintOf({ session, agent }: Row, view: View): Tone | false {
  if (agent && isRunning(agent)) return view.within(agent.started_at, SPAWN_FLASH_MS) && 'runningTint';
  if (agent) return agent.status === 'completed' ? 'doneTint' : 'errorTint';
  const group = groupOf(session);
  return group === 'waiting' ? 'warnTint' : group === 'failed' && 'errorTint';
}

function countsText(view: View): Part {
  const { waiting, failed, done, busy, idle, subagents } = listedCounts(view);
  const stale = countStale(listedSessions(view).map(({ session }) => session));
  const asks = listedSessions(view).filter(({ session }) => needOf(session) === 'asks').length;
  return dotted(
    waiting > 0 && look.warn(`${waiting} waiting`),
    asks > 0 && look.warn(`${asks} asks`),
    failed > 0 && look.error(`${failed} failed`),
    done > asks && look.done(`${done - asks} done`),
    busy > 0 && look.running(`${busy} busy`),
    subagents > 0 && look.running(plural(subagents, 'subagent')),
    idle > 0 && look.dim(`${idle} idle`),
    stale > 0 && look.warn(`${stale} stale`),
  );
}

/** What a filter's pattern is tried on. */
function searchText(entry: SessionEntry, view: View, replyOf: ReplyOf): string {
  const { id, session } = entry;
  const subagents = subagentRowsOf(view).get(id) ?? [];
  const now = [mainOf(entry), ...subagents].map((row) => lineText(nowText(row, view, replyOf)));
  return [
    stateWord(session),
    groupOf(session),
    session.provider,
    projectName(session),
    sessionTitle(entry, view),
    session.branch,
    session.model,
    ...subagents.map(({ agent }) => agent && `${agent.name} ${agentLabel(agent)}`),
    ...now,
    ...leftBehind(session).map(lineText),
  ].join(' ');
}

export interface TableOptions {
  filter: Filter;
  replyOf: ReplyOf;
  /** How many rows it can have without scrolling. */
  room(view: View, zoomed: boolean): number;
}

/** A row for each session, with its running subagents under it. */
export class SessionTable extends ListPanel<Row> {
  private order: Order = 'STATE';
  private hold: { rows: Row[]; untilMs: number } | null = null;
  /** The session that the user has moved to, and when it counts as read. */
  private visit: { id: string; readAtMs: number } | null = null;
  private readonly columns = memo((view: View, width: number, order: Order) =>
    columnsOf(view, width, this.options.replyOf, order),
  );

  constructor(private readonly options: TableOptions) {
    super({
      title: 'ACTIVE',
      sources: ['sessions', 'transcripts'],
      isFiltered: options.filter.isActive,
      keepsSelection: true,
      badge: () => this.order !== 'STATE' && look.key(`by ${this.order.toLowerCase()}`),
      note: countsText,
      items: (view) => this.rows(view),
      key: agentKey,
      header: (view, width) => [this.columns(view, width, this.order).header()],
      draw: (row, view, width) => this.columns(view, width, this.order).lines(row),
      tint: tintOf,
      empty: noSessionsText,
      rowInfo: agentInfo,
    });
  }

  /** Ends a hold or a visit whose time is up. It comes before all else in a frame, as it can change the counts. */
  tick(view: View): void {
    if (this.visit && !view.isBefore(this.visit.readAtMs)) {
      const { id } = this.visit;
      const session = view.state.sessions[id];
      if (session) view.reading.mark({ id, session });
      this.visit = null;
    }
    if (this.hold && view.isBefore(this.hold.untilMs)) return;
    this.hold = null;
    view.reading.releaseAllBut(this.cursor.pinnedItem?.id);
  }

  override move(view: View, motion: Motion): void {
    super.move(view, motion);
    const row = this.selected(view);
    this.hold = { rows: this.items(view), untilMs: view.nowMs + HOLD_MS };
    this.visit = row ? { id: row.id, readAtMs: view.nowMs + READ_AFTER_MS } : null;
  }

  override reset(): void {
    super.reset();
    this.hold = this.visit = null;
  }

  override markRead(view: View): void {
    const row = this.selected(view);
    this.move(view, 0);
    if (row) view.reading.mark(row);
  }

  /** Selects the next session that is blocked or unread. False if there is none. */
  selectNextInNeed(view: View): boolean {
    this.selected(view);
    const { index } = this.cursor;
    const inNeed = this.items(view).flatMap((row, at) => (!row.agent && isInNeed(row.session) ? at : []));
    const next = inNeed.find((at) => at > index) ?? inNeed[0];
    if (next === undefined) return false;
    this.takeFocus();
    this.move(view, next - index);
    this.markRead(view);
    return true;
  }

  sortByNextColumn(): void {
    this.order = nextOrder(this.order);
    this.hold = null;
  }

  private rows(view: View): Row[] {
    const { filter, replyOf, room } = this.options;
    const matching = filter.select(listedSessions(view), (entry) => searchText(entry, view, replyOf));
    const sessions = sorted(matching, this.order, view);
    return this.hold
      ? heldRows(this.hold.rows, sessions, view)
      : rowsOf(sessions, room(view, this.zoomed) - sessions.length * (linesPerSession(view) - 1), view);
  }
}
