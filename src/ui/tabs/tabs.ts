import { plainText } from '../../formats/text.ts';
import type { View } from '../model/view.ts';
import { line, look, spread } from '../paint/line.ts';
import { type Binding, type Layout, type Widget, presentParts } from '../page.ts';
import type { MainPage } from '../app/app.ts';
import { pathOn } from '../format.ts';
import { LEGEND } from '../widgets/symbols.ts';
import { filterField, filterProblem } from '../widgets/filter.ts';
import { tabKeys } from './keys.ts';
import { Navigation } from './navigation.ts';
import { statusBar } from './status-bar.ts';
import { TabBar } from './tab-bar.ts';
import { FailureWatch } from './failure-watch.ts';

/** The share of the window's rows that the detail takes under a whole tab, and under one panel. */
const DETAIL_SHARE = { underTab: 0.3, underPanel: 0.6 };

/** The main page: a tab between the tab bar and the status bar. */
export class Tabs extends Navigation implements MainPage {
  readonly bindings: Binding[] = tabKeys(this);
  readonly legend = LEGEND;
  private readonly failures = new FailureWatch();
  private readonly statusBar = statusBar(this.options.demo ?? false);
  private readonly tabBar = new TabBar(this);

  private readonly filterLine: Widget = {
    id: 'filter',
    draw: (_, { width }) => {
      const { filter } = this.current;
      const note =
        filterProblem(filter) || look.dim(filter.editing ? 'enter keeps · esc clears' : 'esc clears');
      return [line(' ', spread(filterField(filter, width >> 1), note, width - 2))];
    },
  };

  layout(view: View): Layout {
    this.flagFailures(view);
    const { current, detailOpen, zoomed } = this;
    for (const panel of current.panels(view)) panel.zoomed = zoomed;
    const focus = current.focus(view);
    for (const panel of current.panels(view)) {
      panel.focused = panel === focus;
      panel.takeFocus = () => current.choose(panel);
    }
    const alone = zoomed
      ? detailOpen
        ? this.detail
        : focus
      : detailOpen && current.tab.explainsSelection && focus;
    const detailRows = Math.floor(
      view.size.height * (alone ? DETAIL_SHARE.underPanel : DETAIL_SHARE.underTab),
    );
    const filtering = current.filter.editing || current.filter.text !== '';
    return {
      column: presentParts(
        { widget: this.tabBar, size: 1 },
        alone ? { widget: alone } : current.layout(view),
        detailOpen && !zoomed && { widget: this.detail, size: Math.max(5, detailRows) },
        filtering &&
          (zoomed || !current.tab.showsFilter || current.isEmpty(view)) && {
            widget: this.filterLine,
            size: 1,
          },
        { widget: this.statusBar, size: 1 },
      ),
    };
  }

  capture(key: string): boolean {
    const { filter, tab } = this.current;
    if (!filter.editing) return false;
    // The arrows go on moving through what matches.
    if (['up', 'down', 'pageup', 'pagedown'].includes(key)) return false;
    const before = filter.text;
    filter.edit(key);
    if (filter.text !== before) tab.filtered.reset();
    return true;
  }

  paste(text: string): boolean {
    const { filter, tab } = this.current;
    if (!filter.editing) return false;
    const [first = '', ...others] = text.trim().split(/[\r\n]+/);
    filter.text += plainText(first).trim();
    tab.filtered.reset();
    if (others.length > 0) this.app.notify('The filter took only the first line of the paste');
    return true;
  }

  private flagFailures(view: View): void {
    const arrivals = this.failures
      .arrivals(view)
      .filter(
        ({ session, project }) =>
          project === null || view.shows(pathOn(view.state.sessions[session ?? '']?.host, project)),
      );
    for (const open of this.all) {
      open.hasNewFailure =
        open !== this.current && (open.hasNewFailure || arrivals.some((event) => open.tab.shows?.(event)));
    }
  }
}
