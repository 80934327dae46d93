import { perView, type View } from '../model/view.ts';
import { type AppApi, type Layout, widgetsOf } from '../page.ts';
import { Filter } from '../widgets/filter.ts';
import { ListPanel } from '../widgets/list.ts';
import { Panel, type RowInfo } from '../widgets/panel.ts';
import { StreamPanel } from '../widgets/stream.ts';
import { TextPanel } from '../widgets/text-panel.ts';
import type { CreateTab, Tab } from './tab.ts';

/** A tab, with its filter and its focus. */
export class OpenTab {
  readonly filter = new Filter();
  readonly tab: Tab;
  hasNewFailure = false;
  readonly isEmpty = perView((view) => this.tab.empty?.when(view) ?? false);
  readonly layout = perView((view): Layout => {
    // Also of an empty tab: laying it out fetches the events of old sessions, which may fill it.
    const layout = this.tab.layout(view);
    return this.isEmpty(view) ? { widget: this.placeholder } : layout;
  });
  readonly panels = perView((view) =>
    widgetsOf(this.layout(view)).filter((widget) => widget instanceof Panel),
  );
  private readonly placeholder: Panel;
  private chosen: Panel | null = null;

  constructor(create: CreateTab, app: AppApi) {
    this.tab = create(this.filter, app);
    const { name, empty } = this.tab;
    this.placeholder = new TextPanel({ title: name.toUpperCase(), lines: () => [], empty: empty?.says });
  }

  streams(view: View): StreamPanel[] {
    return this.panels(view).filter((panel) => panel instanceof StreamPanel);
  }

  /** The panel that keys act on: the chosen one while it is there, or else the first with rows. */
  focus(view: View): Panel | undefined {
    const panels = this.panels(view);
    if (this.chosen && panels.includes(this.chosen)) return this.chosen;
    return panels.find((panel) => panel instanceof ListPanel && panel.focusable(view));
  }

  rowInfo(view: View): RowInfo | undefined {
    const panel = this.focus(view);
    return panel instanceof ListPanel ? panel.rowInfo(view) : undefined;
  }

  /** A stream follows again once the focus has left it. */
  choose(panel: Panel): void {
    if (this.chosen instanceof StreamPanel && this.chosen !== panel) this.chosen.reset();
    this.chosen = panel;
  }

  cycle(view: View, step: 1 | -1): void {
    const from = this.focus(view);
    const panels = this.panels(view).filter((panel) => panel === from || panel.focusable(view));
    const next = from && panels.at((panels.indexOf(from) + step) % panels.length);
    if (!next) return;
    this.choose(next);
    // Entering a stream pauses it, so that nothing moves under the reader's eyes.
    if (next instanceof StreamPanel) next.move(view, 0);
  }

  editFilter(): void {
    this.filter.editing = true;
    if (this.tab.filtered instanceof Panel) this.choose(this.tab.filtered);
  }

  clear(view: View): void {
    this.filter.text = '';
    this.tab.clear?.();
    for (const stream of this.streams(view)) stream.reset();
  }
}
