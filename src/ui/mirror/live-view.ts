import { clamp, type Point, project, type Projection } from '../../terminals/projection.ts';
import { isActive, describeHomes, signalName } from '../../terminals/list.ts';
import type { Run } from '../../model/schema/screen.ts';
import { plural } from '../format.ts';
import type { View } from '../model/view.ts';
import type { Heading } from '../paint/borders.ts';
import { blank, dotted, type Line, lineWidth, look, type Part, type Span } from '../paint/line.ts';
import type { Size } from '../paint/painter.ts';
import type { Style } from '../paint/theme.ts';
import type { Widget } from '../page.ts';
import { banner, centred } from '../app/notices.ts';
import { clip } from '../text.ts';
import type { ScreenSubscription } from './subscription.ts';
import type { TerminalList } from './terminal-list.ts';
import { badgeOf } from './status.ts';

const COLLECTED = 'Event Log collected — session no longer available';
export const CLOSED = 'The pane has closed.';
const TOP_LEFT: Point = { row: 0, col: 0 };
const BAR_CELLS = 24;
/** Mirrored cells take the terminal's own colours, not the theme's. */
const UNSTYLED: Style = { fg: 'default', bg: 'default' };
const LETTERBOX: Style = { bg: 'surface' };

const spanOf = ({ text, width = text.length, ...style }: Run): Span => ({
  text,
  width,
  style: { ...UNSTYLED, ...(style as Style) },
});

/** The projection in the middle of the widget. */
export function letterboxed({ lines, size }: Projection, { width, height }: Size): Line[] {
  const left = (width - size.cols) >> 1;
  const top = (height - size.rows) >> 1;
  return Array.from({ length: height }, (_, y) => {
    const runs = lines[y - top];
    if (!runs) return [blank(width, LETTERBOX)];
    const spans = runs.map(spanOf);
    const rest = blank(size.cols - lineWidth(spans), UNSTYLED);
    return [blank(left, LETTERBOX), ...spans, rest, blank(width - left - size.cols, LETTERBOX)];
  });
}

export function clipIndicator({ hidden: { left, right, above, below } }: Projection): Part {
  const edges = Object.entries({ '←': left, '→': right, '↑': above, '↓': below }).filter(
    ([, cells]) => cells > 0,
  );
  return edges.length > 0 && look.warn(`clipped ${edges.map((edge) => edge.join('')).join(' ')}`);
}

function progressOf(share: number): string[] {
  const filled = Math.round(share * BAR_CELLS);
  return [
    `Replaying the log… ${Math.round(share * 100)}%`,
    '█'.repeat(filled) + '░'.repeat(BAR_CELLS - filled),
  ];
}

/** The Live View: the selected terminal's screen, and whatever is wrong with it. */
export class LiveView implements Widget {
  readonly id = 'live view';
  focused = false;
  overview = false;
  followCursor = false;
  private pan = TOP_LEFT;
  private shown: Projection | null = null;
  private width = 0;

  constructor(
    private readonly terminals: TerminalList,
    private readonly subscription: ScreenSubscription,
  ) {}

  panBy(cols: number, rows: number): void {
    if (!this.shown || this.overview) return;
    const { left, right, above, below } = this.shown.hidden;
    this.followCursor = false;
    this.pan = {
      col: clamp(this.pan.col + cols, 0, left + right),
      row: clamp(this.pan.row + rows, 0, above + below),
    };
  }

  pageBy(cols: number, rows: number): void {
    const page = this.shown?.size;
    if (page) this.panBy(cols * page.cols, rows * page.rows);
  }

  resetPan(): void {
    this.pan = TOP_LEFT;
  }

  wheel(_view: View, rows: number): void {
    this.panBy(0, rows);
  }

  heading(view: View): Heading {
    const { selected, isCollected } = this.terminals;
    const { screen, stale } = this.subscription;
    const { focused, shown } = this;
    if (!selected) return { title: 'LIVE VIEW', focused };
    const signal = selected.exit_signal && signalName(selected.exit_signal);
    const status = [badgeOf(selected, view), signal && look.dim(` ${signal}`)];
    return {
      title: clip(
        [selected.host, selected.name ?? selected.id].filter(Boolean).join(':'),
        Math.max(8, Math.floor(this.width / 3)),
      ),
      badge: isCollected ? look.warn('collected') : dotted(status, stale && look.warn('⟳ stale')),
      note:
        screen &&
        shown &&
        dotted(
          this.overview ? look.info('overview') : clipIndicator(shown),
          this.followCursor && !this.overview && look.info('cursor'),
          look.dim(`${screen.cols}x${screen.rows}`),
        ),
      focused,
    };
  }

  draw(view: View, size: Size): Line[] {
    const { selected, isCollected } = this.terminals;
    const { screen, log } = this.subscription;
    this.width = size.width;
    this.shown = null;
    if (!selected) return centred(this.whyEmpty(view), size);
    if (isCollected) return centred([COLLECTED], size);
    if (!screen) return centred(this.whyBlank(), size);
    const notices = this.notices().slice(0, Math.max(1, size.height >> 2));
    const height = Math.max(0, size.height - notices.length);
    const { overview, followCursor, pan } = this;
    const showCursor = isActive(selected.status) && log?.status !== 'ended';
    this.shown = project(
      screen,
      { cols: size.width, rows: height },
      { overview, followCursor, pan, showCursor },
    );
    if (!overview) this.pan = this.shown.pan;
    const picture = letterboxed(this.shown, { width: size.width, height });
    return [...picture, ...notices.map((text) => banner(text, size.width))];
  }

  private get isPane(): boolean {
    return this.terminals.selected?.kind === 'tmux';
  }

  private notices(): string[] {
    const { log, failure } = this.subscription;
    const cause = this.terminals.selected?.failure;
    const prefix = log?.status === 'unreadable' && !this.isPane ? 'cannot read the log: ' : '';
    return [
      failure,
      log?.status === 'replaying' && `⟳ ${progressOf(log.progress ?? 0)[0]}`,
      ...(log?.flaws ?? []).map((flaw) => `! ${prefix}${flaw}`),
      this.isPane && log?.status === 'ended' && `${CLOSED} This was its last screen.`,
      cause && `✗ ${cause}`,
    ].filter((text) => typeof text === 'string');
  }

  private whyBlank(): string[] {
    const { log, failure } = this.subscription;
    if (failure) return [failure];
    if (log?.status === 'unreadable')
      return [`Cannot read the ${this.isPane ? 'pane' : 'Event Log'}:`, ...log.flaws];
    if (log?.status === 'ended' && this.isPane) return [CLOSED];
    if (log?.status === 'pending') return ['No output yet: this terminal has no Event Log.'];
    return log?.progress ? progressOf(log.progress) : [];
  }

  private whyEmpty({ state }: View): string[] {
    const { all, ended, homes } = this.terminals;
    if (state.sources.terminals?.state === 'starting') return ['Looking for terminal sessions…'];
    return [
      `No ${all ? '' : 'active '}terminal sessions.`,
      ended > 0
        ? `Press a to see ${plural(ended, 'ended session')}.`
        : 'One appears when an agent starts in tmux, or runs: agent-tty create',
      `Looked in ${homes ? describeHomes(homes) : 'the default and the registered homes'}.`,
      ...(state.sources.terminals?.problems.slice(0, 3) ?? []),
    ];
  }
}
