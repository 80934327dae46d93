import { rangesOf, type Term } from '../../formats/query.ts';
import type { LogAgent, LogEntry, LogTurn } from '../../model/schema/log.ts';
import { memo, memoEach } from '../model/memo.ts';
import type { AppApi } from '../page.ts';
import { highlighted } from '../paint/highlight.ts';
import { type Line, line, lineText, look, repeat } from '../paint/line.ts';
import type { Size } from '../paint/painter.ts';
import { agentsOf, type Block, blockLines, blocksOf, type LogCall } from './lines.ts';
import { LoadedPages, type LogTarget, MAX_SPARE_ENTRIES } from './pages.ts';
import { type ShownRow, Viewport } from './viewport.ts';

/** A page more must not lead to a trim, which would lead to that page again. */
const PREFETCH_BELOW_ENTRIES = MAX_SPARE_ENTRIES / 2;

const unreadRule = (width: number): Line =>
  line(repeat('─', 2, { fg: 'info' }), look.key(' unread '), repeat('─', width - 10, { fg: 'info' }));

const isRun = (block: Block): boolean => block.kind === 'calls' && agentsOf(block).length === 0;

/** What Enter opens: a run of calls, or else one of a block's subagents. `y` is its first row on screen. */
export interface Openable {
  key: string;
  y: number;
  block: Block;
  agent: LogAgent | null;
}

/** With the ends of only those turns that end among the entries, and with no key twice. */
function blocksAmong(entries: LogEntry[], turns: LogTurn[], later: string | null): Block[] {
  const first = entries[0]?.cursor ?? '~';
  const ending = turns.filter(({ to }) => (to === null ? later === null : to > first && to <= (later ?? to)));
  let before = '';
  return blocksOf(entries, entries.length > 0 ? ending : []).map((block) => {
    before = block.kind === 'turn' ? `${before}~` : (block.entries.at(-1)?.cursor ?? '');
    return block.kind === 'turn' ? { ...block, key: before } : block;
  });
}

/** A conversation as it is on screen: what is loaded of it, where the user is, and which runs of calls are open. */
export class Reader {
  readonly pages: LoadedPages;
  readonly viewport: Viewport<Block> = new Viewport(() => ({
    blocks: this.blocks,
    rowsOf: (block) => this.rowsOf(block),
    hasStart: this.pages.about?.earlier === null,
    hasEnd: this.pages.about?.later === null,
  }));
  /** As last drawn. */
  shown: ShownRow<Block>[] = [];
  /** The words to highlight. */
  terms: Term[] = [];
  private width = 80;
  private opensAll = false;
  /** The calls whose runs are the other way than `opensAll` says. A run's key may change as it is loaded. */
  private readonly toggled = new Set<string>();
  private readonly blocksIn = memo(blocksAmong);
  private readonly layouts = memoEach((block: Block) =>
    memo((width: number, isOpen: boolean, isFirstUnread: boolean): Line[] => [
      ...(isFirstUnread ? [unreadRule(width)] : []),
      ...blockLines(block, width, { isOpen, project: this.project }),
      [],
    ]),
  );
  private readonly firstUnreadIn = memo((blocks: Block[], after: string | null, hasStart: boolean) => {
    const isUnread = ({ ts }: LogEntry): boolean => after !== null && ts !== null && ts > after;
    const block = blocks.find(({ entries }) => entries.some(isUnread));
    // Of the first that is loaded, nothing says that it is the first to be unread.
    return block && !hasStart && block === blocks[0] && block.entries.every(isUnread) ? 'earlier' : block;
  });

  constructor(
    app: AppApi,
    target: LogTarget,
    private readonly project: string | null,
  ) {
    this.pages = new LoadedPages(app, target, () => void this.reload());
  }

  get blocks(): Block[] {
    return this.blocksIn(this.pages.entries, this.pages.turns, this.pages.about?.later ?? null);
  }

  /** Where the unread part begins: at a block, before all that is loaded, or nowhere. */
  get firstUnread(): Block | 'earlier' | undefined {
    return this.firstUnreadIn(this.blocks, this.pages.unreadAfter, this.pages.about?.earlier === null);
  }

  /** The turn of the top row. */
  get topTurn(): LogTurn | undefined {
    return this.turnOf(this.blocks[this.viewport.top().index]);
  }

  /** From the top of the screen down. */
  get openables(): Openable[] {
    return this.shown.flatMap(({ block, row, line }, y): Openable | [] => {
      const agents = agentsOf(block);
      // Subagents have a row each: the first of a turn's end, and the last of a call but for its blank row.
      const firstAgentRow = block.kind === 'turn' ? 0 : this.rowsOf(block).length - 1 - agents.length;
      const agent = agents[row - firstAgentRow];
      if (agent) return { key: `${block.key} ${agent.id}`, y, block, agent };
      const headRow = Number(block === this.firstUnread);
      const isHead = row === headRow || (y === 0 && row > headRow && line.length > 0);
      return isRun(block) && isHead ? { key: block.key, y, block, agent: null } : [];
    });
  }

  turnOf(block: Block | undefined): LogTurn | undefined {
    if (block?.kind === 'turn') return block.turn;
    return block && this.pages.turns.findLast(({ from }) => from <= block.key);
  }

  /** The block that has an entry, by its index. A rewind's key is a little past its cursor. */
  indexOf(cursor: string): number {
    return this.viewport.indexOf(`${cursor}+`);
  }

  /** The rows of an open run that are those of one call. Of any other entry, all of its block's. */
  rowRangeOf(block: Block, cursor: string): [from: number, to: number] {
    const { length } = this.rowsOf(block);
    if (block.kind !== 'calls' || block.entries.length === 1) return [0, length];
    const rowsFrom = (at: number): number =>
      block.entries.slice(at).reduce((sum, call) => sum + this.callRows(block, call), 0);
    const at = block.entries.findIndex((call) => call.cursor === cursor);
    return [length - 1 - rowsFrom(at), length - 1 - rowsFrom(at + 1)];
  }

  rowsOf(block: Block): Line[] {
    return this.layouts(block)(this.width, this.isOpen(block), block === this.firstUnread);
  }

  /** The rows on screen. It asks for the pages that a key could scroll to, and lets go of those that are far off. */
  draw({ width, height }: Size): Line[] {
    this.width = width;
    this.viewport.height = Math.max(1, height);
    this.shown = this.viewport.rows();
    this.prefetch();
    return this.shown.map(({ line }) => highlighted(line, this.matchesIn(line)));
  }

  matchesIn(row: Line): [number, number][] {
    return this.terms.length > 0 ? rangesOf(lineText(row), this.terms) : [];
  }

  isOpen(block: Block): boolean {
    return isRun(block) && this.opensAll !== block.entries.some(({ cursor }) => this.toggled.has(cursor));
  }

  /** The top row stays where it is, also at the end. */
  setOpen(block: Block, isOpen: boolean): void {
    const top = this.viewport.top();
    for (const { cursor } of block.entries) this.toggled.delete(cursor);
    if (isOpen !== this.opensAll && block.entries[0]) this.toggled.add(block.entries[0].cursor);
    this.viewport.show(this.blocks[top.index] === block ? { ...top, row: 0 } : top);
  }

  toggleAll(): void {
    this.opensAll = !this.opensAll;
    this.toggled.clear();
  }

  async goToEnd(): Promise<void> {
    if (this.pages.about?.later === null || (await this.pages.jump({}))) this.viewport.follow();
  }

  async goToStart(): Promise<void> {
    if (this.pages.about?.earlier === null || (await this.pages.jump({ turn: 1 }))) this.viewport.showKey('');
  }

  /** To the start of the next turn, or back to that of this one or the one before. */
  async goToTurn(step: 1 | -1): Promise<void> {
    const { index, row } = this.viewport.top();
    const turn = this.topTurn;
    if (!turn) return;
    const isLoaded = ({ from }: LogTurn): boolean => from >= (this.pages.about?.earlier ?? '');
    const isAtStart = row === 0 && isLoaded(turn) && this.turnOf(this.blocks[index - 1]) !== turn;
    const number = step === 1 ? turn.number + 1 : turn.number - Number(isAtStart);
    if (number < 1) return;
    if (number > (this.pages.about?.turn_count ?? 0)) return this.goToEnd();
    const known = this.pages.turns.find((each) => each.number === number);
    const first = known && isLoaded(known) && this.pages.entries.find(({ cursor }) => cursor >= known.from);
    const entry = first || (await this.pages.jump({ turn: number }))?.entries[0];
    if (entry) this.viewport.showKey(`${entry.cursor}+`);
  }

  /** False if nothing is unread. */
  async goToUnread(): Promise<boolean> {
    if (!this.firstUnread) await this.goToEnd();
    while (this.firstUnread === 'earlier') {
      const before = this.pages.about?.earlier;
      this.viewport.showKey(this.blocks[0]?.key ?? '');
      await this.pages.loadEarlier();
      if (this.pages.about?.earlier === before) return true;
    }
    if (this.firstUnread) this.viewport.showKey(this.firstUnread.key);
    return this.firstUnread !== undefined;
  }

  /** Within a run, a call is indented once more than by itself. */
  private callRows({ key }: Block, call: LogCall): number {
    const options = { isOpen: true, project: this.project };
    return blockLines({ kind: 'calls', key, entries: [call] }, this.width - 2, options).length;
  }

  /** The user stays where they are, unless the conversation no longer reaches that far. */
  private async reload(): Promise<void> {
    const [from] = this.shown.flatMap(({ block }) => block.entries[0]?.cursor ?? []);
    const page = await this.pages.jump(this.viewport.isFollowing ? {} : { from });
    if (page?.entries.length === 0 && page.later === null) this.viewport.follow();
  }

  private prefetch(): void {
    const { pages, shown, viewport } = this;
    const { about } = pages;
    if (!about) return;
    const top = shown[0]?.block.key ?? '';
    const bottom = shown.at(-1)?.block;
    const spareRows = viewport.spare();
    const entries = pages.trimAround(top, bottom?.entries.at(-1)?.cursor ?? bottom?.key ?? '');
    if (!pages.isReady) return;
    if (pages.isCountReady) return void this.reload();
    const wantsLater = viewport.isFollowing || (!spareRows.below && entries.below < PREFETCH_BELOW_ENTRIES);
    if (about.later !== null && wantsLater) void pages.loadLater();
    else if (about.earlier !== null && !spareRows.above && entries.above < PREFETCH_BELOW_ENTRIES)
      void pages.loadEarlier();
  }
}
