import { sameJson } from '../../model/patch.ts';
import type { LogEntry, LogPage, LogQuery, LogTurn } from '../../model/schema/log.ts';
import type { AppApi } from '../page.ts';

/** Of entries above the screen, and again of those below it. */
export const MAX_SPARE_ENTRIES = 600;
const RETRY_MS = 2000;

export type LogTarget = Pick<LogQuery, 'session' | 'agent'>;
export type Position = Pick<LogQuery, 'before' | 'from' | 'turn' | 'find'>;

/** The stretch of a conversation that the viewer has, with no gap in it. It grows and is trimmed at both ends. */
export class LoadedPages {
  /** Replaced when any of them changes, as is `turns`. */
  entries: LogEntry[] = [];
  turns: LogTurn[] = [];
  /** The newest answer, with the ends of the whole stretch. Null until the first has come. */
  about: Omit<LogPage, 'entries' | 'turns'> | null = null;
  /** As of the first answer, since reading the session moves it. */
  unreadAfter: string | null = null;
  problem: string | null = null;
  /** The conversation may have gone on since its end was read. */
  hasChanged = false;
  /** The daemon has now counted the turns that what is loaded lacks. */
  isCountReady = false;
  /** Rises when the answers that are under way are no longer wanted. */
  private epoch = 0;
  private inFlight = 0;
  private retryAtMs = 0;
  private isCounting = false;

  constructor(
    private readonly app: AppApi,
    private readonly target: LogTarget,
    /** What is loaded is out of date as a whole: it lacks its turns, or the conversation was rewritten. */
    private readonly onOutdated: () => void,
  ) {}

  /** Whether a page may be asked for that no key has asked for. */
  get isReady(): boolean {
    return this.inFlight === 0 && Date.now() >= this.retryAtMs;
  }

  /** Replaces all that is loaded, unless `find` finds nothing. Null if it has failed, or another jump has followed. */
  async jump(position: Position): Promise<LogPage | null> {
    this.cancel();
    const page = await this.ask(position);
    if (!page || (position.find !== undefined && page.found === null)) return page;
    this.unreadAfter = this.about ? this.unreadAfter : page.unread_after;
    this.turns = [];
    this.isCountReady = false;
    this.take(page, page.entries, page);
    if (!page.is_counted) void this.count();
    return page;
  }

  async loadEarlier(): Promise<void> {
    const before = this.about?.earlier;
    const page = before && (await this.ask({ before }));
    if (page && this.about?.earlier === before && this.fits(page))
      this.take(page, [...page.entries, ...this.entries], { ...this.about, earlier: page.earlier });
  }

  /** Gets the next page. At the end, that is what has been added, and what has changed of the newest entries. */
  async loadLater(): Promise<void> {
    if (!this.about) return;
    this.hasChanged = false;
    const { later, follow } = this.about;
    const first = this.entries[0]?.cursor ?? follow;
    const open = this.entries.find((entry) => entry.kind === 'call' && entry.outcome === 'open')?.cursor;
    const changing = open && open < follow ? open : follow;
    const from = later ?? (changing < first ? first : changing);
    const last = this.entries.at(-1)?.cursor ?? '';
    const fresh: LogEntry[] = [];
    let page: LogPage | null = null;
    // Until all that is replaced has come again, or the end of the screen would vanish for a moment.
    do {
      page = await this.ask({ from: page?.later ?? from });
      if (!page || !this.fits(page)) return;
      fresh.push(...page.entries);
      this.addTurns(page.turns);
    } while (page.later !== null && page.later <= last);
    const kept = this.entries.filter(({ cursor }) => cursor < from);
    const isSame = sameJson(this.entries.slice(kept.length), fresh);
    this.take(page, isSame ? this.entries : [...kept, ...fresh], { ...page, earlier: this.about.earlier });
  }

  /** How many entries lie before and after these two, of which it keeps only so many. */
  trimAround(top: string, bottom: string): { above: number; below: number } {
    const { entries, about } = this;
    const above = Math.max(
      0,
      entries.findIndex(({ cursor }) => cursor >= top),
    );
    const below = entries.length - 1 - entries.findLastIndex(({ cursor }) => cursor <= bottom);
    // An answer that is under way continues from the present ends.
    if (about && this.inFlight === 0 && Math.max(above, below) > MAX_SPARE_ENTRIES) {
      const from = Math.max(0, above - MAX_SPARE_ENTRIES);
      const to = entries.length - Math.max(0, below - MAX_SPARE_ENTRIES);
      const first = entries[from]?.cursor ?? '';
      const later = entries[to]?.cursor ?? about.later;
      this.entries = entries.slice(from, to);
      this.about = { ...about, earlier: from > 0 ? first : about.earlier, later };
      this.turns = this.turns.filter(
        (turn) => (turn.to === null || turn.to > first) && (later === null || turn.from < later),
      );
    }
    return { above, below };
  }

  /** Drops the answers that are under way. */
  cancel(): void {
    this.hasChanged ||= this.inFlight > 0;
    this.epoch++;
    this.inFlight = 0;
  }

  close(): void {
    this.cancel();
    this.about = null;
  }

  private take(
    page: LogPage,
    entries: LogEntry[],
    ends: Pick<LogPage, 'earlier' | 'later' | 'follow'>,
  ): void {
    const { entries: _entries, turns, ...about } = page;
    this.entries = entries;
    this.about = { ...about, earlier: ends.earlier, later: ends.later, follow: ends.follow };
    this.addTurns(turns);
  }

  private addTurns(turns: LogTurn[]): void {
    const byNumber = new Map([...this.turns, ...turns].map((turn) => [turn.number, turn]));
    const merged = [...byNumber.values()].sort((a, b) => a.number - b.number);
    if (!sameJson(merged, this.turns)) this.turns = merged;
  }

  /** Whether a page goes with what is loaded. If not, all is loaded anew. */
  private fits({ generation, is_counted }: LogPage): boolean {
    if (!this.about) return false;
    if (generation === this.about.generation && is_counted === this.about.is_counted) return true;
    this.onOutdated();
    return false;
  }

  /** The daemon first answers for a long session without its turns, which it takes seconds to count. */
  private async count(): Promise<void> {
    if (this.isCounting) return;
    this.isCounting = true;
    const request = this.app.replica.connection?.request({
      op: 'log',
      ...this.target,
      limit: 1,
      counted: true,
    });
    const page = await request?.catch(() => null);
    this.isCounting = false;
    this.isCountReady = !!page && this.about?.is_counted === false;
    this.app.repaint();
  }

  private async ask(position: Position): Promise<LogPage | null> {
    const { epoch } = this;
    this.inFlight++;
    try {
      const { connection } = this.app.replica;
      if (!connection) throw new Error('the daemon is away');
      const page = await connection.request({ op: 'log', ...this.target, ...position });
      this.problem = null;
      return epoch === this.epoch ? page : null;
    } catch (error) {
      if (epoch !== this.epoch) return null;
      this.problem = (error as Error).message;
      this.retryAtMs = Date.now() + RETRY_MS;
      return null;
    } finally {
      if (epoch === this.epoch) this.inFlight--;
      // After the caller has taken the page.
      setImmediate(() => this.app.repaint());
    }
  }
}
