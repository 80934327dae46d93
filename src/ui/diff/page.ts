import type { SessionDiff } from '../../model/schema/diff.ts';
import { perWidth, problemLines } from '../detail/text.ts';
import { plural } from '../format.ts';
import { sessionTitle } from '../model/agents.ts';
import type { View } from '../model/view.ts';
import type { AppApi, Binding, Layout, Page } from '../page.ts';
import { dotted, look } from '../paint/line.ts';
import type { Motion } from '../widgets/panel.ts';
import { TextPanel } from '../widgets/text-panel.ts';
import { CHANGE_LEGEND, diffLines } from './lines.ts';

const linesOf = perWidth(diffLines);

/** What `d` opens. It is read once, and again on `r`, so that it stands still while it is being read. */
export class DiffPage implements Page {
  readonly legend = CHANGE_LEGEND;
  readonly bindings: Binding[] = [
    this.scrolls({ j: 1, k: -1, down: 1, up: -1 }, { label: 'j/k ↓/↑', help: 'Scroll', hint: 'scroll' }),
    this.scrolls(
      { space: 'pagedown', pagedown: 'pagedown', pageup: 'pageup', 'ctrl+d': 'pagedown', 'ctrl+u': 'pageup' },
      { label: 'space PgDn/PgUp ctrl+d/u', help: 'A page down or up', hint: 'page' },
    ),
    this.scrolls({ g: 'home', G: 'end', home: 'home', end: 'end' }, { label: 'g/G', help: 'Top or end' }),
    { keys: ['r'], help: 'Read the diff again', hint: 'reload', run: () => void this.fetch() },
    { keys: ['esc', 'd', 'q'], help: 'Back', hint: 'back', run: () => this.app.back() },
  ];
  private diff: SessionDiff | null = null;
  private problem: string | null = null;
  private isFetching = false;

  private readonly panel = new TextPanel({
    title: 'DIFF',
    empty: 'Asking git…',
    badge: (view) => this.title(view),
    lines: (_, { width }) => (this.diff ? linesOf(this.diff, width) : problemLines(this.problem, width)),
  });

  constructor(
    private readonly app: AppApi,
    private readonly session: string,
  ) {
    void this.fetch();
  }

  layout(): Layout {
    return { widget: this.panel };
  }

  private title(view: View) {
    const session = view.state.sessions[this.session];
    const shared = session?.git?.shared;
    return dotted(
      session && sessionTitle({ id: this.session, session }, view),
      session?.host && look.info(`on ${session.host}`),
      !!shared && look.warn(`shares its worktree with ${plural(shared, 'other session')}`),
    );
  }

  private scrolls(motions: Record<string, Motion>, about: Pick<Binding, 'label' | 'help' | 'hint'>): Binding {
    return {
      keys: Object.keys(motions),
      ...about,
      run: (view, key) => this.panel.move(view, motions[key] ?? 0),
    };
  }

  private async fetch(): Promise<void> {
    if (this.isFetching) return;
    this.isFetching = true;
    try {
      this.diff = (await this.app.replica.connection?.request({ op: 'diff', session: this.session })) ?? null;
      this.problem = 'the daemon is away; r tries again';
    } catch (error) {
      this.diff = null;
      this.problem = (error as Error).message;
    }
    this.isFetching = false;
    this.app.repaint();
  }
}
