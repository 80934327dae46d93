import { MAX_QUERY_CHARS } from '../../formats/query.ts';
import { plainText } from '../../formats/text.ts';
import type { AgentRef } from '../../model/schema/polled.ts';
import { DiffPage } from '../diff/page.ts';
import { goToPane, type Jump } from '../jump.ts';
import { agentLabel, sessionName } from '../model/agents.ts';
import type { View } from '../model/view.ts';
import { type AppApi, type Binding, type Layout, type Page, presentParts, type Widget } from '../page.ts';
import { type Line, line, look, span, spread, tint, fit } from '../paint/line.ts';
import type { Size } from '../paint/painter.ts';
import { statusBar } from '../tabs/status-bar.ts';
import { sentences } from '../widgets/panel.ts';
import { edited, textField } from '../widgets/text-field.ts';
import { type Direction, Finder } from './finder.ts';
import { logKeys } from './keys.ts';
import { type Openable, Reader } from './reader.ts';
import { headingOf, LOG_LEGEND, nowWidget, type Subject, TurnPrompts } from './surroundings.ts';

/** A busy session changes many times a second, and its end is read again at most this often. */
const CHANGED_MS = 100;
/** A record need not change the state, so a session at work is also asked this often. */
const POLL_MS = 2000;
/** The top row is kept for the prompt that has scrolled away. */
const PROMPT_ROWS = 1;
const STATUS_BAR_FROM_ROWS = 24;

export interface LogOptions {
  demo: boolean;
  jump: Jump | undefined;
}

export function subjectOf(view: View, { session: id, agent_id }: AgentRef): Subject {
  const session = view.state.sessions[id];
  const agent = session?.agents[agent_id ?? ''];
  const names = [sessionName(view, id), ...(agent_id ? [agent ? agentLabel(agent) : agent_id] : [])];
  return { session: id, agent: agent_id, names, project: agent?.worktree ?? session?.project ?? null };
}

/** What `L` opens: the conversation of a session or of a subagent. A subagent's opens over its parent's. */
export class LogPage implements Page {
  readonly legend = LOG_LEGEND;
  readonly bindings: Binding[];
  readonly reader: Reader;
  private readonly finder: Finder;
  private readonly prompts: TurnPrompts;
  private readonly now: Widget;
  private readonly statusBar: Widget;
  /** The search that is being typed. */
  private draft: string | null = null;
  private markedKey: string | null = null;
  /** Then the search is History's, and Esc goes straight back there. */
  private wasOpenedAtMatch = false;
  private askedMs = Date.now();
  /** Opening the page and pressing a key are reading. A page that is merely left open is not. */
  private isBeingRead = true;

  private readonly text: Widget = {
    id: 'conversation',
    heading: (view) => headingOf(view, this.subject, this.reader, this.finder.isBusy),
    draw: (view, size) => this.draw(view, size),
    wheel: (_, rows) => {
      this.isBeingRead = true;
      this.reader.viewport.scroll(rows);
    },
    click: (_view, _x, y) => {
      const clicked = this.reader.openables.find((each) => each.y === y - PROMPT_ROWS);
      if (clicked) this.open(clicked);
    },
  };

  private readonly field: Widget = {
    id: 'search',
    draw: (_, { width }) => {
      const field = textField(this.draft ?? this.finder.query, this.isTyping, width >> 1);
      const note = this.isTyping
        ? look.dim('enter searches · esc cancels')
        : !this.wasOpenedAtMatch && look.dim('esc clears');
      return [line(' ', spread(field, note, width - 2))];
    },
  };

  /** It opens at the last match of the first of `queries` that has one, and otherwise at the end. */
  constructor(
    private readonly app: AppApi,
    private readonly options: LogOptions,
    private readonly subject: Subject,
    queries: string[] = [],
  ) {
    const target = { session: subject.session, agent: subject.agent };
    this.reader = new Reader(app, target, subject.project);
    this.finder = new Finder(this.reader);
    this.prompts = new TurnPrompts(app, target);
    this.now = nowWidget(subject);
    this.statusBar = statusBar(options.demo);
    this.bindings = logKeys(this);
    app.replica.on('change', this.noteChange);
    void this.start(queries);
  }

  get isTyping(): boolean {
    return this.draft !== null;
  }

  get hasQuery(): boolean {
    return this.finder.query !== '';
  }

  get openHint(): string | undefined {
    const { marked } = this;
    return marked && (marked.agent ? 'subagent' : this.reader.isOpen(marked.block) ? 'close' : 'open');
  }

  layout(view: View): Layout {
    const session = view.state.sessions[this.subject.session];
    return {
      column: presentParts(
        { widget: this.text },
        !!session && session.status !== 'ended' && { widget: this.now, size: 1 },
        (this.isTyping || this.hasQuery) && { widget: this.field, size: 1 },
        view.size.height >= STATUS_BAR_FROM_ROWS && { widget: this.statusBar, size: 1 },
      ),
    };
  }

  capture(key: string): boolean {
    this.isBeingRead = true;
    if (this.draft === null) return false;
    const { draft } = this;
    this.draft =
      key === 'enter' || key === 'esc' ? null : (edited(draft, key) ?? draft).slice(0, MAX_QUERY_CHARS);
    if (key === 'enter') void this.search(draft.trim());
    return true;
  }

  paste(text: string): boolean {
    if (this.draft === null) return false;
    this.draft = (this.draft + plainText(text).trim()).slice(0, MAX_QUERY_CHARS);
    return true;
  }

  close(): void {
    this.app.replica.off('change', this.noteChange);
    this.reader.pages.close();
  }

  isHeld(view: View): boolean {
    return this.subject.session in view.state.sessions;
  }

  /** Where it can scroll no further, the mark moves on. */
  scroll(rows: Direction): void {
    const { openables } = this.reader;
    const next = openables[openables.findIndex(({ key }) => key === this.marked?.key) + rows];
    if (!this.reader.viewport.scroll(rows) && next) this.markedKey = next.key;
  }

  moveMark(step: Direction): void {
    const { openables } = this.reader;
    const at = openables.findIndex(({ key }) => key === this.marked?.key);
    this.markedKey = openables.at((at + step) % openables.length)?.key ?? null;
  }

  open(chosen = this.marked): void {
    if (!chosen) return;
    const { key, block, agent } = chosen;
    this.markedKey = key;
    if (!agent) return this.reader.setOpen(block, !this.reader.isOpen(block));
    const names = [...this.subject.names, agent.description ?? agent.name ?? agent.id];
    this.app.push(new LogPage(this.app, this.options, { ...this.subject, agent: agent.id, names }));
  }

  editQuery(): void {
    this.draft = '';
  }

  async findNext(direction: Direction): Promise<void> {
    this.markedKey = null;
    if (this.finder.isBusy || (await this.finder.next(direction))) return;
    this.app.notify(direction === -1 ? 'No older match' : 'No newer match');
  }

  async goToUnread(): Promise<void> {
    if (!(await this.reader.goToUnread())) this.app.notify('Nothing is unread');
  }

  goToPane(view: View): void {
    goToPane(this.app, this.options.jump, view.state.sessions[this.subject.session]);
  }

  openDiff(): void {
    this.app.push(new DiffPage(this.app, this.subject.session));
  }

  back(): void {
    if (this.hasQuery && !this.wasOpenedAtMatch) this.finder.setQuery('');
    else this.leave();
  }

  leave(): void {
    this.app.back();
  }

  /** The one that the user has marked or has found while that is on screen, and otherwise the last. */
  private get marked(): Openable | undefined {
    const { openables } = this.reader;
    const foundIn = this.reader.shown[this.finder.y]?.block;
    return (
      openables.find(({ key }) => key === this.markedKey) ??
      openables.find(({ block }) => block === foundIn) ??
      openables.at(-1)
    );
  }

  private readonly noteChange = (paths: string[] | null): void => {
    const prefix = `/sessions/${this.subject.session}`;
    this.reader.pages.hasChanged ||= paths === null || paths.some((path) => path.startsWith(prefix));
  };

  private async start(queries: string[]): Promise<void> {
    // The end first: it comes at once, while a search may have to go through the whole.
    if (!(await this.reader.pages.jump({})) || queries.length === 0) return;
    for (const query of queries) {
      this.finder.setQuery(query);
      this.wasOpenedAtMatch = true;
      if (await this.finder.last()) return;
    }
    this.finder.setQuery('');
    this.app.notify('The match is not in what this conversation shows: it may be in a subagent');
  }

  private async search(query: string): Promise<void> {
    this.wasOpenedAtMatch = false;
    this.markedKey = null;
    this.finder.setQuery(query);
    if (this.reader.terms.length === 0) return this.finder.setQuery('');
    if (!(await this.finder.next(-1)) && !(await this.finder.next(1)))
      this.app.notify('No match in this conversation');
  }

  /** Reads the end again if it may have changed, and the first page again if it has failed. */
  private refresh(view: View): void {
    const { pages } = this.reader;
    const isBusy = view.state.sessions[this.subject.session]?.status === 'busy';
    const afterMs = pages.hasChanged ? CHANGED_MS : isBusy || pages.problem ? POLL_MS : Infinity;
    if (!pages.isReady || pages.about?.later || view.isBefore(this.askedMs + afterMs)) return;
    this.askedMs = view.nowMs;
    void (pages.about ? pages.loadLater() : pages.jump({}));
  }

  private markRead(view: View): void {
    const { session: id, agent } = this.subject;
    const session = view.state.sessions[id];
    if (!this.reader.pages.about) return;
    if (this.isBeingRead && session && !agent && this.reader.viewport.isFollowing)
      view.reading.mark({ id, session });
    this.isBeingRead = false;
  }

  private draw(view: View, { width, height }: Size): Line[] {
    const { reader } = this;
    const rows = reader.draw({ width: width - 2, height: height - PROMPT_ROWS });
    this.refresh(view);
    this.markRead(view);
    if (rows.length === 0) {
      const { about, problem } = reader.pages;
      const why = problem ?? (about?.earlier === null ? 'Nothing has been said in it yet.' : 'Reading…');
      return sentences([why], width - 2).map((row) => line(' ', row));
    }
    const markedY = this.marked?.y;
    const foundY = this.finder.y;
    const body = rows.map((row, y) => {
      const marked = line(
        y === markedY ? span('┃', { fg: 'focus' }) : y === foundY ? look.warn('▶') : ' ',
        row,
      );
      return y === foundY ? tint(fit(marked, width), 'selected') : marked;
    });
    const prompt = this.prompts.lineAbove(reader);
    return [prompt ? tint(fit([' ', prompt], width), 'surface') : [], ...body];
  }
}
