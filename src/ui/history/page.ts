import { MAX_QUERY_CHARS } from '../../formats/query.ts';
import { plainText } from '../../formats/text.ts';
import type { SessionsRow } from '../../model/schema/sessions-report.ts';
import { copyCommand } from '../copy.ts';
import { formatCount, formatPercent, plural } from '../format.ts';
import { goToPane } from '../jump.ts';
import { type LogOptions, LogPage } from '../log/page.ts';
import type { View } from '../model/view.ts';
import { type AppApi, type Binding, type Layout, type Page, presentParts, type Widget } from '../page.ts';
import { dotted, type Line, line, look, type Part, spread } from '../paint/line.ts';
import { hasHosts } from '../widgets/hosts.ts';
import { ListPanel } from '../widgets/list.ts';
import { jsonInfo } from '../widgets/row-info.ts';
import { edited, textField } from '../widgets/text-field.ts';
import { Endings } from './endings.ts';
import { historyKeys } from './keys.ts';
import {
  commandOf,
  HISTORY_LEGEND,
  historyTable,
  isOpen,
  type Listed,
  selectionLines,
  snippetLines,
  titleOf,
} from './rows.ts';
import { HistorySearch } from './search.ts';

/** In a lower terminal the list has all the room. */
const SELECTION_FROM_ROWS = 20;
/** It grows for a longer command, as half of one would be another command. */
const SELECTION_ROWS = 4;
const SEARCH_HINT = 'words or "a phrase" in prompts, replies, commands, titles and files';

/** A session is found by words that may lie far apart, so one place with them all is only the first thing to look for. */
function queriesFor(query: string, { matches }: SessionsRow): string[] {
  const said = matches.filter((match) =>
    ['prompt', 'reply', 'command', 'file', 'pull_request'].includes(match.in),
  );
  const ofMatches = said.map(({ snippet, ranges }) =>
    ranges.map((range) => `"${snippet.slice(...range)}"`).join(' '),
  );
  return said.length > 0 ? [query, ...ofMatches] : [];
}

/** What `H` opens: every session on disk, under a field that searches them. The keys go to one of the two. */
export class HistoryPage implements Page {
  readonly legend = HISTORY_LEGEND;
  readonly bindings: Binding[] = historyKeys(this);
  private readonly search: HistorySearch;
  isTyping = true;
  private text = '';
  private readonly endings: Endings;

  readonly list: ListPanel<SessionsRow> = new ListPanel({
    title: 'HISTORY',
    badge: () => this.count(),
    note: (view) => dotted(this.problems(), hasHosts(view) && look.dim('this machine only')),
    items: () => this.search.rows,
    key: ({ id }) => id,
    header: (_, width) => [historyTable.header(width)],
    draw: (row, view, width) => [
      historyTable.row(this.listed(row, view), view, width),
      ...snippetLines(row, width),
    ],
    empty: () => this.whyEmpty(),
    rowInfo: (row) => jsonInfo(titleOf(row), row),
  });

  private readonly field: Widget = {
    id: 'search',
    draw: (_, { width }) => {
      const field = textField(this.text, this.isTyping, width - 2);
      const hint = this.text === '' && look.dim(this.isTyping ? ` Type ${SEARCH_HINT}` : 'Search');
      return [line(' ', spread([field, hint], null, width - 2))];
    },
    click: () => (this.isTyping = true),
  };

  private readonly selection: Widget = {
    id: 'selection',
    heading: (view) => {
      const row = this.list.selected(view);
      return { title: row ? titleOf(row) : '' };
    },
    draw: (view, { width }) => this.selectionLines(view, width),
  };

  constructor(
    private readonly app: AppApi,
    private readonly options: LogOptions,
  ) {
    this.endings = new Endings(app);
    this.search = new HistorySearch(app, () => {
      this.list.reset();
      this.endings.retryFailed();
    });
    this.list.focused = true;
    this.list.takeFocus = () => (this.isTyping = false);
  }

  layout(view: View): Layout {
    const { width, height } = view.size;
    const lines = height >= SELECTION_FROM_ROWS ? this.selectionLines(view, width).length : 0;
    return {
      column: presentParts(
        { widget: this.field, size: 1 },
        { widget: this.list },
        lines > 0 && { widget: this.selection, size: 1 + Math.max(SELECTION_ROWS, lines) },
      ),
    };
  }

  capture(key: string): boolean {
    const text = this.isTyping ? edited(this.text, key) : null;
    if (text !== null) this.setText(text);
    return text !== null;
  }

  paste(text: string): boolean {
    this.isTyping = true;
    this.setText(this.text + plainText(text).trim());
    return true;
  }

  close(): void {
    this.search.close();
  }

  /** Clears the search, or else leaves. */
  back(): void {
    if (this.text === '') return this.app.back();
    this.isTyping = true;
    this.setText('');
  }

  reload(): void {
    this.search.restart();
  }

  leave(): void {
    this.app.back();
  }

  read(view: View): void {
    const row = this.list.selected(view);
    if (!row) return this.app.notify('Select a session first');
    // The selection stays on it, whatever arrives meanwhile.
    this.list.move(view, 0);
    const subject = { session: row.id, agent: null, names: [titleOf(row)], project: row.project };
    this.app.push(new LogPage(this.app, this.options, subject, queriesFor(this.search.answered ?? '', row)));
  }

  goToPane(view: View): void {
    const listed = this.list.selected(view);
    const session = listed && view.state.sessions[listed.id];
    if (listed && !session) this.app.notify('It has ended: c copies the command that resumes it');
    else goToPane(this.app, this.options.jump, session);
  }

  copy(view: View): void {
    const row = this.list.selected(view);
    const command = row && commandOf(this.listed(row, view));
    if (command) copyCommand(this.app, command);
    else this.app.notify(row ? 'No command is known that resumes this session' : 'Select a session first');
  }

  private setText(text: string): void {
    if (text.length > MAX_QUERY_CHARS)
      return this.app.notify(`A search takes up to ${MAX_QUERY_CHARS} characters`);
    this.text = text;
    this.search.setQuery(text);
  }

  private listed(row: SessionsRow, view: View): Listed {
    const session = view.state.sessions[row.id];
    return { row, session, ending: isOpen({ row, session }) ? null : this.endings.of(row, view) };
  }

  private selectionLines(view: View, width: number): Line[] {
    const row = this.list.selected(view);
    return row ? selectionLines(this.listed(row, view), width - 2).map((each) => line(' ', each)) : [];
  }

  private count(): Part {
    const { rows, end, progress, problem, answered, isOutdated } = this.search;
    if (problem) return look.error(`${problem} · ctrl+r tries again`);
    const found = `${plural(end?.count ?? rows.length, 'session')}${answered ? ' found' : ''}`;
    if (end)
      return dotted(
        found,
        end.count > rows.length && look.warn(`the newest ${formatCount(rows.length)} are listed`),
      );
    const work = look.warn(
      `⟳ reading${progress === null || progress === 1 ? '' : ` ${formatPercent(progress)}`}`,
    );
    return dotted(!isOutdated && found, work);
  }

  private problems(): Part {
    return (
      !!this.search.end?.problems.length && look.warn('files not read whole: see mishkan-watch sessions')
    );
  }

  private whyEmpty(): string[] {
    const { end, answered } = this.search;
    if (!end) return [];
    return [answered ? 'No session has all of these words. Esc clears them.' : 'No session is on disk yet.'];
  }
}
