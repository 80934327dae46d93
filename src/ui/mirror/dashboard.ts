import { DEFAULT_RENDERER, type RendererName } from '../../terminals/renderers/renderer.ts';
import { isActive, type HomeScope, newestFirst, paneTerminalOf } from '../../terminals/list.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import type { AgentRef } from '../../model/schema/polled.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import { goToPane, type Jump } from '../jump.ts';
import { titleOrLabel } from '../model/agents.ts';
import type { View } from '../model/view.ts';
import { dotted, line, look, shorten } from '../paint/line.ts';
import { type Binding, type AppApi, type Layout, type Widget, presentParts, type Page } from '../page.ts';
import { statusBar } from '../tabs/status-bar.ts';
import { ScreenSubscription } from './subscription.ts';
import { type Controls, mirrorKeys } from './keys.ts';
import { TerminalListWidget } from './list-widget.ts';
import { LiveView } from './live-view.ts';
import { TerminalList } from './terminal-list.ts';
import { LEGEND } from './status.ts';

/** The list stands beside the view only where that leaves room for a terminal of the usual width. */
const USUAL_COLUMNS = 80;
const LIST_COLUMNS = { least: 34, most: 44 };
const STATUS_BAR_FROM_ROWS = 30;

export interface DashboardOptions {
  /** Without it, every home that the daemon lists. */
  homes?: HomeScope;
  demo?: boolean;
  all?: boolean;
  renderer?: RendererName;
  jump?: Jump;
}

/** The terminal that an agent drives, an active one first. A session also stands for its subagents. */
export function drivenBy(state: HarnessState | null, agent: AgentRef | null): Terminal | null {
  const isOwn = ({ driver }: Terminal): boolean => driver?.agent_id === agent?.agent_id;
  const rank = (terminal: Terminal): number =>
    2 * Number(isActive(terminal.status)) + Number(isOwn(terminal));
  const [best = null] = Object.values(state?.terminals ?? {})
    .filter(({ driver }) => agent && driver?.session === agent.session)
    .filter((terminal) => isOwn(terminal) || agent?.agent_id === null)
    .sort((a, b) => rank(b) - rank(a) || newestFirst(a, b));
  return best;
}

/** What `s` opens: a session's own pane before a terminal that it drives, and for a subagent the other way round. */
export function terminalFor(state: HarnessState, agent: AgentRef | null): Terminal | null {
  const pane = (agent && paneTerminalOf(state, state.sessions[agent.session])) ?? null;
  return agent?.agent_id === null ? (pane ?? drivenBy(state, agent)) : (drivenBy(state, agent) ?? pane);
}

/** The Session Dashboard: a list of terminals, and a Live View of the selected one. */
export class Dashboard implements Page, Controls {
  readonly legend = LEGEND;
  readonly bindings: Binding[];
  readonly terminals: TerminalList;
  readonly live: LiveView;
  maximised = false;
  private readonly list: TerminalListWidget;
  private readonly subscription: ScreenSubscription;
  private readonly statusBar: Widget;

  private readonly details: Widget = {
    id: 'terminal details',
    draw: (view, { width }) => {
      const { id, command, driver } = this.terminals.selected ?? {};
      const title = driver && titleOrLabel(view, driver.session);
      const parts = [id, command, title && `» ${title}`].map((text) => text && look.dim(text));
      return [shorten(line(' ', dotted(...parts)), width)];
    },
  };

  constructor(
    private readonly app: AppApi,
    private readonly options: DashboardOptions,
    private readonly opening: { selected: Terminal | null; fromTabs: boolean },
  ) {
    const { homes, demo = false, all = false, renderer = DEFAULT_RENDERER } = options;
    this.terminals = new TerminalList(all, homes, opening.selected);
    this.subscription = new ScreenSubscription(app.replica, renderer, () => app.repaint());
    this.list = new TerminalListWidget(this.terminals);
    this.live = new LiveView(this.terminals, this.subscription);
    this.statusBar = statusBar(demo);
    this.bindings = mirrorKeys(this);
    app.replica.on('connect', this.askForHome);
    this.askForHome();
  }

  get panning(): boolean {
    return this.maximised || this.live.focused;
  }

  back(): void {
    if (this.panning) this.maximised = this.live.focused = false;
    else if (this.opening.fromTabs) this.leave();
  }

  leave(): void {
    this.app.show(null);
  }

  goToPane(): void {
    const id = this.terminals.selected?.driver?.session;
    goToPane(this.app, this.options.jump, id ? this.app.replica.state?.sessions[id] : undefined);
  }

  close(): void {
    this.subscription.close();
    this.app.replica.off('connect', this.askForHome);
  }

  refreshList({ state, nowMs }: View): void {
    this.terminals.refresh(state, this.subscription.logOf(this.terminals.selected), nowMs);
  }

  layout(view: View): Layout {
    this.refreshList(view);
    // Once a frame, so that however many keys came at once, one terminal is asked for.
    if (this.subscription.follow(this.terminals.selected)) this.live.resetPan();
    if (this.maximised) return { widget: this.live };
    const hasBar = this.opening.fromTabs || view.size.height >= STATUS_BAR_FROM_ROWS;
    return { column: presentParts(this.widgets(view), hasBar && { widget: this.statusBar, size: 1 }) };
  }

  /** A shared daemon may have been started with another default home. */
  private readonly askForHome = (): void => {
    const { homes } = this.terminals;
    if (homes) this.app.replica.send({ op: 'terminal_homes', homes: [homes.home] });
  };

  private widgets({ size: { width, height } }: View): Layout {
    const live = { widget: this.live };
    const spare = width - USUAL_COLUMNS - 1;
    this.list.asCards = spare >= LIST_COLUMNS.least;
    this.list.focused = !this.panning;
    if (this.list.asCards) {
      const list = { widget: this.list, size: Math.min(spare, LIST_COLUMNS.most) };
      return { row: [list, { column: [live, { widget: this.details, size: 1 }] }] };
    }
    const rows = Math.max(1, Math.min(this.terminals.rows.length, Math.floor(height / 4)));
    return { column: [{ widget: this.list, size: rows + 1 }, live] };
  }
}
