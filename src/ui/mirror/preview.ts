import type { Screen } from '../../model/schema/screen.ts';
import type { Session } from '../../model/schema/session.ts';
import { paneTerminalOf } from '../../terminals/list.ts';
import { project, withoutGaps } from '../../terminals/projection.ts';
import { DEFAULT_RENDERER } from '../../terminals/renderers/renderer.ts';
import { banner } from '../app/notices.ts';
import type { View } from '../model/view.ts';
import type { AppApi, Widget } from '../page.ts';
import type { Heading } from '../paint/borders.ts';
import { dotted, type Line, look } from '../paint/line.ts';
import type { Size } from '../paint/painter.ts';
import { sentences } from '../widgets/panel.ts';
import { CLOSED, clipIndicator, letterboxed } from './live-view.ts';
import { ScreenSubscription } from './subscription.ts';

const BOTTOM_LEFT = { row: Infinity, col: 0 };

/** The bottom of a session's pane, where an agent asks its questions. It is followed only while this is on screen. */
export class PanePreview implements Widget {
  readonly id = 'pane preview';
  private subscription: ScreenSubscription | null = null;
  private shown: { session: string; note: Heading['note'] } | null = null;

  constructor(
    private readonly app: AppApi,
    private readonly selected: (view: View) => { id: string; session: Session } | undefined,
  ) {}

  draw(view: View, size: Size): Line[] {
    const { id = '', session } = this.selected(view) ?? {};
    const pane = paneTerminalOf(view.state, session) ?? null;
    this.subscription ??= new ScreenSubscription(this.app.replica, DEFAULT_RENDERER, () =>
      this.app.repaint(),
    );
    // A pane leaves the state with its session's process. Its last screen stays while that row is selected.
    if (pane || id !== this.shown?.session) this.subscription.follow(pane);
    this.shown = { session: id, note: null };
    const { screen, log, failure } = this.subscription;
    const notice = failure ?? (log?.status === 'ended' ? CLOSED : log?.flaws[0]);
    if (!screen) return sentences([notice ?? (pane ? '' : 'This session is in no tmux pane.')], size.width);
    const picture = this.picture(screen, { ...size, height: size.height - (notice ? 1 : 0) }, !notice);
    return notice ? [...picture, banner(notice, size.width)] : picture;
  }

  heading(view: View): Heading {
    const { title, pane } = this.selected(view)?.session ?? {};
    return {
      title: 'PANE',
      badge: dotted(pane?.host, pane?.name, title, this.subscription?.stale && look.warn('⟳ stale')),
      note: this.shown?.note,
      focused: false,
    };
  }

  hidden(): void {
    this.subscription?.close();
    this.subscription = this.shown = null;
  }

  private picture(screen: Screen, size: Size, showCursor: boolean): Line[] {
    const fitted = screen.rows > size.height ? withoutGaps(screen) : screen;
    const options = { overview: false, followCursor: false, pan: BOTTOM_LEFT, showCursor };
    const projection = project(fitted, { cols: size.width, rows: size.height }, options);
    if (this.shown) this.shown.note = clipIndicator(projection);
    return letterboxed(projection, size);
  }
}
