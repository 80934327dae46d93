import type { Event } from '../../model/schema/event.ts';
import type { View } from '../model/view.ts';
import type { Binding, AppApi, Layout, Widget } from '../page.ts';
import type { Filter } from '../widgets/filter.ts';

export interface Tab {
  name: string;
  /** The first of its panels that has rows gets the focus. */
  layout(view: View): Layout;
  /** The panel that `/` narrows. */
  filtered: Widget & { reset(): void };
  /** When it has nothing to show, and the one line that then says what would fill it. `when` is asked in every frame. */
  empty?: { when(view: View): boolean; says: string };
  /** Set if the tab has a place for the filter's text itself. */
  showsFilter?: boolean;
  /** Set if the tab has a short detail of its own. Enter then keeps only the focused panel, above the whole detail. */
  explainsSelection?: boolean;
  /** Keys that work on this tab only. */
  bindings?: Binding[];
  /** Drops the tab's own filters, on Esc. */
  clear?(): void;
  /** Whether a failure shows on this tab, which then gets a `!`. */
  shows?(failure: Event): boolean;
}

export type CreateTab = (filter: Filter, app: AppApi) => Tab;

/** A panel as high as its rule and rows, up to `most` rows. */
export const fitToRows = (widget: Widget, rows: number, most: number): Layout => ({
  widget,
  size: 1 + Math.max(1, Math.min(rows, most)),
});

/** Side by side, or stacked in a narrow terminal. */
export const rowOrColumn = (view: View, parts: Layout[]): Layout =>
  view.compact ? { column: parts } : { row: parts };
