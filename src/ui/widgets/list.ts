import { perView, type View } from '../model/view.ts';
import { fit, type Line, line, look, type Part, shorten, span, tint } from '../paint/line.ts';
import type { Size } from '../paint/painter.ts';
import type { Tone } from '../paint/theme.ts';
import { Cursor } from './cursor.ts';
import { type Motion, moved, Panel, type PanelSpec, sentences, type RowInfo } from './panel.ts';

export interface ListSpec<T> extends PanelSpec {
  items(view: View): T[];
  key(item: T): string;
  /** Stays above the rows. */
  header?(view: View, width: number): Line[];
  draw(item: T, view: View, width: number, selected: boolean): Line[];
  /** Stands between an item and the one before it. */
  before?(item: T, width: number, view: View): Line | false;
  tint?(item: T, view: View): Tone | false;
  /** Shown while there are no items: says what would appear here. */
  empty(view: View): string[];
  rowInfo(item: T, view: View): RowInfo;
  /** Other panels show what is selected here, so the selection stays marked without the focus. */
  keepsSelection?: boolean;
}

/** A row's tint shows its state, so the selection deepens it and does not replace it. */
const SELECTED_TINTS: Partial<Record<Tone, Tone>> = { warnTint: 'warnSelected', errorTint: 'errorSelected' };
const NO_MATCH = 'Nothing matches the filter. Esc clears it.';
const SPACE = span(' ');
const FOCUS_MARK = span('┃', { fg: 'focus' });
const UNFOCUSED_MARK = look.dim('│');

/** A panel of rows, one of which is selected. */
export class ListPanel<T> extends Panel {
  protected readonly cursor: Cursor<T>;
  readonly items = perView((view) => this.collect(view));
  private headerRows = 0;

  constructor(protected readonly spec: ListSpec<T>) {
    super(spec);
    this.cursor = new Cursor(spec.key);
  }

  selected(view: View): T | undefined {
    return this.cursor.follow(this.items(view), this.defaultEnd());
  }

  rowInfo(view: View): RowInfo | undefined {
    const item = this.selected(view);
    return item === undefined ? undefined : this.spec.rowInfo(item, view);
  }

  /** Unpins the selection, which returns to its default end of the list. */
  reset(): void {
    this.cursor.release();
  }

  focusable(view: View): boolean {
    return this.items(view).length > 0;
  }

  move(view: View, motion: Motion): void {
    this.selected(view);
    this.cursor.pin(this.items(view), moved(this.cursor.index, motion, new Set(this.cursor.owners).size));
  }

  override click(view: View, x: number, y: number): void {
    super.click(view, x, y);
    const index = this.cursor.owners[y - this.headerRows];
    if (index === undefined) return;
    this.selected(view);
    this.move(view, index - this.cursor.index);
  }

  draw(view: View, size: Size): Line[] {
    const width = size.width - 2;
    const items = this.items(view);
    this.selected(view);
    const header = items.length > 0 && size.height > 2 ? (this.spec.header?.(view, width) ?? []) : [];
    this.headerRows = header.length;
    const rows = this.cursor.window(items.length, size.height - header.length, (index) =>
      this.drawItem(items[index] as T, index, view, width),
    );
    const whyEmpty = (): string[] => (this.spec.isFiltered?.() ? [NO_MATCH] : this.spec.empty(view));
    const above = items.length > 0 ? header : sentences(whyEmpty(), width);
    return [...above.map((row) => line(' ', shorten(row, width))), ...rows];
  }

  protected collect(view: View): T[] {
    return this.spec.items(view);
  }

  protected defaultEnd(): 'start' | 'end' {
    return 'start';
  }

  protected marksSelection(): boolean {
    return this.focused || this.spec.keepsSelection === true;
  }

  protected position(view: View): Part {
    const { owners, index } = this.cursor;
    const count = this.items(view).length;
    return new Set(owners).size < count && look.dim(`${index + 1}/${count}`);
  }

  private drawItem(item: T, index: number, view: View, width: number): Line[] {
    const selected = index === this.cursor.index && this.marksSelection();
    const mark = !selected ? SPACE : this.focused ? FOCUS_MARK : UNFOCUSED_MARK;
    const own = this.spec.tint?.(item, view);
    const bg = !selected ? own : own ? (SELECTED_TINTS[own] ?? own) : this.focused ? 'selected' : 'surface';
    const rows = this.spec.draw(item, view, width, selected).map((row) => [mark, ...fit(row, width), SPACE]);
    const before = index > 0 && this.spec.before?.(item, width, view);
    return [...(before ? [line(' ', before)] : []), ...(bg ? rows.map((row) => tint(row, bg)) : rows)];
  }
}
