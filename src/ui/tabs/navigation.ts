import { copyCommand } from '../copy.ts';
import { RowDetailPanel } from '../detail/row-panel.ts';
import { DiffPage } from '../diff/page.ts';
import { HistoryPage } from '../history/page.ts';
import { LogPage, type LogOptions, subjectOf } from '../log/page.ts';
import { Dashboard, type DashboardOptions, terminalFor } from '../mirror/dashboard.ts';
import { goToPane } from '../jump.ts';
import { projectOf } from '../model/projects.ts';
import type { View } from '../model/view.ts';
import type { AppApi } from '../page.ts';
import { TAB_LIST } from './list.ts';
import { OpenTab } from './open-tab.ts';

export interface TabsOptions {
  /** The folder that the viewer was started in: `p` narrows to its project. */
  cwd?: string;
  demo?: boolean;
  dashboard?: DashboardOptions;
}

/** The innermost project that holds a folder. */
function projectAround({ state }: View, folder: string | undefined): string | undefined {
  const holds = (path: string | null): path is string => path !== null && `${folder}/`.startsWith(`${path}/`);
  return Object.values(state.sessions)
    .flatMap((session) =>
      session.host === null && (holds(session.project) || holds(session.repository))
        ? (projectOf(session) ?? [])
        : [],
    )
    .sort((a, b) => b.length - a.length)[0];
}

/** Where the user is among the tabs, and what the keys do to that. */
export class Navigation {
  readonly all: OpenTab[];
  current: OpenTab;
  project: string | null = null;
  detailOpen = false;
  zoomed = false;

  readonly detail: RowDetailPanel;

  constructor(
    protected readonly app: AppApi,
    protected readonly options: TabsOptions,
  ) {
    this.detail = new RowDetailPanel(app, (view) => this.current.rowInfo(view)?.detail(view));
    this.all = TAB_LIST.map((create) => new OpenTab(create, app));
    this.current = this.all[0] as OpenTab;
  }

  go(index: number): void {
    this.current.filter.editing = false;
    this.current = this.all.at(index % this.all.length) ?? this.current;
    this.detailOpen = this.zoomed = false;
  }

  toggleDetail(view: View): void {
    this.detailOpen = !this.detailOpen;
    this.detail.showsJson = false;
    this.zoomed = false;
    // The detail stays on its row while others arrive.
    if (this.detailOpen) this.current.focus(view)?.move(view, 0);
  }

  back(view: View): void {
    if (this.zoomed) this.zoomed = false;
    else if (this.detailOpen) this.detailOpen = false;
    else this.current.clear(view);
  }

  openDashboard(view: View): void {
    this.current.focus(view)?.markRead(view);
    const selected = terminalFor(view.state, this.current.rowInfo(view)?.agent ?? null);
    this.app.show(new Dashboard(this.app, this.options.dashboard ?? {}, { selected, fromTabs: true }));
  }

  openDiff(view: View): void {
    const session = this.current.rowInfo(view)?.agent?.session;
    if (!session) return this.app.notify('Select a row of a session first');
    this.current.focus(view)?.markRead(view);
    this.app.show(new DiffPage(this.app, session));
  }

  /** The page marks the session as read, once it has learnt where the unread part begins. */
  openLog(view: View): void {
    const ref = this.current.rowInfo(view)?.agent;
    if (!ref) return this.app.notify('Select a row of a session first');
    this.current.focus(view)?.move(view, 0);
    this.app.show(new LogPage(this.app, this.logOptions, subjectOf(view, ref)));
  }

  private get logOptions(): LogOptions {
    return { demo: this.options.demo ?? false, jump: this.options.dashboard?.jump };
  }

  openHistory(): void {
    this.app.show(new HistoryPage(this.app, this.logOptions));
  }

  goToPane(view: View): void {
    this.current.focus(view)?.markRead(view);
    const id = this.current.rowInfo(view)?.agent?.session;
    goToPane(this.app, this.options.dashboard?.jump, id ? view.state.sessions[id] : undefined);
  }

  /** The command that resumes the selected session, if that has ended. */
  resumeCommand(view: View): string | null {
    const id = this.current.rowInfo(view)?.agent?.session ?? '';
    return view.state.sessions[id]?.resume ?? null;
  }

  /** Asks the daemon afresh, since a worktree is often removed after its session has ended. */
  async copyResumeCommand(view: View): Promise<void> {
    const session = this.current.rowInfo(view)?.agent?.session ?? '';
    const recorded = this.resumeCommand(view);
    const detail = await this.app.replica.connection?.request({ op: 'detail', session }).catch(() => null);
    const command = detail?.resume ?? recorded;
    if (command) copyCommand(this.app, command);
  }

  toggleProject(view: View): void {
    const project = projectAround(view, this.options.cwd) ?? this.current.rowInfo(view)?.project;
    if (this.project === null && !project) return this.app.notify('Select a row of a project first');
    this.project = this.project === null ? (project ?? null) : null;
    for (const open of this.all) for (const stream of open.streams(view)) stream.reset();
  }
}
