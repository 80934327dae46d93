import { FOOTER_FROM_ROWS } from '../../app/keys.ts';
import { listedSessions } from '../../model/agents.ts';
import { runningRuns } from '../../model/runs.ts';
import { linkedWorktrees } from '../../model/services.ts';
import { perView, type View } from '../../model/view.ts';
import { type Layout, presentParts, type Widget } from '../../page.ts';
import { hostLines } from '../../widgets/hosts.ts';
import { fitToRows } from '../tab.ts';
import { linesPerSession } from './columns.ts';
import { subagentRowsOf } from './rows.ts';
import { knowledgeLines } from './side-panels.ts';

/** The table's rule and its column titles. */
const TABLE_HEAD_ROWS = 2;
/** The table grows by this many rows at a time, so that the panels under it do not shift with every subagent. */
const STEP_ROWS = 4;
/** What the selection and the feed keep, however many sessions there are. */
const LEAST_LOWER_ROWS = 8;
/** The side panels show only while they leave the selection and the feed this much. */
const AMPLE_LOWER_ROWS = 10;
/** In a lower tab than this, the table is alone. */
const LOWER_FROM_ROWS = 14;
/** A pane is as wide as a terminal, so in a narrower one its preview takes the feed's place too. */
const PREVIEW_WITH_FEED_FROM_COLUMNS = 190;

export type LivePanels = Record<
  'table' | 'selection' | 'preview' | 'hosts' | 'feed' | 'runs' | 'worktrees' | 'knowledge',
  Widget
>;

/** The panel of the hosts that are down, with its rule. */
const hostRows = perView((view): number => {
  const rows = Math.min(hostLines(view).length, view.size.height >> 2);
  return rows > 0 ? rows + 1 : 0;
});

/** The rows between the tab bar and the status bar, less those. */
const tabRows = (view: View): number =>
  view.size.height - (view.size.height >= FOOTER_FROM_ROWS ? 3 : 2) - hostRows(view);

/** So narrow that a row of the feed would say nothing: the table and the selection are all. */
const isSidePane = (view: View): boolean => linesPerSession(view) > 1;

/** How many rows the table can have without scrolling. */
export function tableRoom(view: View, zoomed: boolean): number {
  const rows = tabRows(view);
  const share = isSidePane(view) ? 0 : Math.floor(rows * 0.3);
  const lower = zoomed || rows < LOWER_FROM_ROWS ? 0 : Math.max(LEAST_LOWER_ROWS, share);
  return rows - lower - TABLE_HEAD_ROWS;
}

/** The table on top, the selection and the feed under it, and the side panels in the rows that are left. */
export class LiveLayout {
  /** Whether the selected session's tmux pane stands in place of its detail. */
  showsPreview = false;
  private tableRows = 0;

  constructor(private readonly panels: LivePanels) {}

  of(view: View): Layout {
    const size = hostRows(view);
    return size > 0
      ? { column: [this.sessions(view), { widget: this.panels.hosts, size }] }
      : this.sessions(view);
  }

  private sessions(view: View): Layout {
    const { table, knowledge } = this.panels;
    if (view.currentSessions.length + view.pastSessions.length === 0) {
      const rows = knowledgeLines(view).length;
      return { column: presentParts({ widget: table }, rows > 0 && fitToRows(knowledge, rows, 3)) };
    }
    if (tabRows(view) < LOWER_FROM_ROWS) return { widget: table };
    const size = TABLE_HEAD_ROWS + this.fitTable(view);
    const lowerRows = tabRows(view) - size;
    const side = isSidePane(view) ? [] : this.sidePanels(view, lowerRows - AMPLE_LOWER_ROWS);
    const sideRows = side.reduce((sum, part) => sum + (part.size ?? 0), 0);
    return { column: [{ widget: table, size }, this.lower(view, lowerRows - sideRows), ...side] };
  }

  private fitTable(view: View): number {
    const subagents = [...subagentRowsOf(view).values()].reduce((sum, rows) => sum + rows.length, 0);
    // An empty table says where sessions were looked for.
    const wanted = listedSessions(view).length * linesPerSession(view) + subagents || 2 * STEP_ROWS + 1;
    if (wanted > this.tableRows || wanted < this.tableRows - 1.5 * STEP_ROWS) {
      this.tableRows = Math.ceil(wanted / STEP_ROWS) * STEP_ROWS;
    }
    return Math.min(this.tableRows, tableRoom(view, false));
  }

  private lower(view: View, rows: number): Layout {
    const { selection, preview, feed } = this.panels;
    if (listedSessions(view).length === 0) return { widget: isSidePane(view) ? selection : feed };
    if (this.showsPreview) {
      const hasFeed = view.size.width >= PREVIEW_WITH_FEED_FROM_COLUMNS;
      return hasFeed ? { row: [{ widget: preview, grow: 2.5 }, { widget: feed }] } : { widget: preview };
    }
    if (isSidePane(view)) return { widget: selection };
    if (!view.compact) return { row: [{ widget: selection, grow: 0.8 }, { widget: feed }] };
    return { column: [{ widget: selection, size: Math.max(5, rows >> 1) }, { widget: feed }] };
  }

  /** Side by side in a wide terminal. In a narrow one, knowledge has a row under the others. */
  private sidePanels(view: View, spareRows: number): Layout[] {
    const { runs, worktrees, knowledge } = this.panels;
    const most = view.compact ? 2 : Math.min(spareRows - 1, view.size.height >= 48 ? 6 : 3);
    const strip = (...parts: [widget: Widget, rows: number, grow: number][]): Layout[] => {
      const shown = parts.filter(([, rows]) => rows > 0);
      const size = 1 + Math.min(most, Math.max(...shown.map(([, rows]) => rows)));
      if (size < 2 || size > spareRows) return [];
      spareRows -= size;
      return [{ row: shown.map(([widget, , grow]) => ({ widget, grow })), size }];
    };
    const ofRuns: [Widget, number, number] = [runs, runningRuns(view).length * (view.compact ? 2 : 3), 1];
    const ofWorktrees: typeof ofRuns = [worktrees, linkedWorktrees(view).length, 1];
    const ofKnowledge: typeof ofRuns = [knowledge, knowledgeLines(view).length, 1.6];
    return view.compact
      ? [...strip(ofRuns, ofWorktrees), ...strip(ofKnowledge)]
      : strip(ofRuns, ofWorktrees, ofKnowledge);
  }
}
