import type { AgentRef } from '../../model/schema/polled.ts';
import type { DetailCache } from '../detail/cache.ts';
import type { View } from '../model/view.ts';
import type { Heading } from '../paint/borders.ts';
import { dotted, type Line, line, look, paragraph, type Part } from '../paint/line.ts';
import type { Rect } from '../paint/painter.ts';
import type { Widget } from '../page.ts';

/** A number of rows, a page either way, or an end. */
export type Motion = number | 'pageup' | 'pagedown' | 'home' | 'end';

/** What `enter` shows of a row. */
export interface Detail {
  title: string;
  /** The file that it was read from. */
  source?: [label: string, path: string | null];
  /** For a person. Without it, the fields of `json` are listed. */
  lines?(view: View, width: number, details: DetailCache): Line[];
  json: unknown;
}

/** What a row is about, for the keys that act on the selection. */
export interface RowInfo {
  agent?: AgentRef | null;
  project?: string | null;
  detail(view: View): Detail;
}

export interface PanelSpec {
  title: string;
  badge?(view: View): Part;
  note?(view: View): Part;
  /** Whether a filter hides some of its rows now. */
  isFiltered?(): boolean;
  /** The actors whose data it shows. */
  sources?: string[];
}

/** The actors among these that are not running as they should. */
export function unhealthySources({ state }: View, names = Object.keys(state.sources)): string[] {
  return names.flatMap((name) => {
    const status = state.sources[name]?.state;
    return !status || status === 'running' || status === 'starting' ? [] : `${name} ${status}`;
  });
}

export const sentences = (texts: string[], width: number): Line[] =>
  texts.flatMap((text) => paragraph(text, width, { fg: 'dim' }));

/** A titled widget of a tab. */
export abstract class Panel implements Widget {
  readonly id: string;
  focused = false;
  /** Whether the panel with the focus has the whole tab. */
  zoomed = false;
  /** Set by the tab that shows it. */
  takeFocus = (): void => {};

  constructor(private readonly about: PanelSpec) {
    this.id = about.title;
  }

  abstract draw(view: View, body: Rect): Line[];

  /** Whether the Tab key should stop here. */
  abstract focusable(view: View): boolean;

  abstract move(view: View, motion: Motion): void;

  /** The scroll position, for the heading. */
  protected abstract position(view: View): Part;

  heading(view: View): Heading {
    const { title, badge, note, isFiltered, sources = [] } = this.about;
    const ownBadge = isFiltered?.() ? look.warn('[filtered]') : badge?.(view);
    const unhealthy = unhealthySources(view, sources).join(', ');
    return {
      title,
      // Beside the title, where a narrow panel still has room for it.
      badge: unhealthy ? look.warn(`⟳ ${unhealthy}`) : line(ownBadge),
      note: dotted(note?.(view), this.position(view)),
      focused: this.focused,
    };
  }

  /** Called when a key shows the selected row elsewhere, such as in its terminal. */
  markRead(_view: View): void {}

  wheel(view: View, rows: number): void {
    this.click(view, 0, -1);
    this.move(view, rows);
  }

  click(view: View, _x: number, _y: number): void {
    if (this.focusable(view)) this.takeFocus();
  }
}

/** Where a motion leads from `at`, with `pageRows` rows in view. */
export function moved(at: number, motion: Motion, pageRows: number): number {
  if (typeof motion === 'number') return at + motion;
  const step = Math.max(1, pageRows - 1);
  return { pageup: at - step, pagedown: at + step, home: 0, end: Infinity }[motion];
}
