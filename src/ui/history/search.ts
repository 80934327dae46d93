import type { HistoryPage } from '../../model/schema/history.ts';
import type { SessionsRow } from '../../model/schema/sessions-report.ts';
import type { AppApi } from '../page.ts';

/** A search starts once the keys have paused for this long. */
const TYPING_PAUSE_MS = 120;

/** The rows that the daemon has found so far for what the user has typed. */
export class HistorySearch {
  /** Those of the last search stay until the first of this one have come, so that typing does not flash. */
  rows: SessionsRow[] = [];
  /** The query that `rows` answer. */
  answered: string | null = null;
  progress: number | null = null;
  end: HistoryPage['end'] = null;
  problem: string | null = null;
  private query = '';
  private generation = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly app: AppApi,
    /** The rows of a new search have taken the place of the last one's. */
    private readonly onReplaced: () => void,
  ) {
    app.replica.on('connect', this.retry);
    this.restart();
  }

  get isOutdated(): boolean {
    return this.answered !== this.query;
  }

  setQuery(text: string): void {
    if (text.trim() === this.query) return;
    this.query = text.trim();
    this.restart(TYPING_PAUSE_MS);
  }

  restart(delayMs = 0): void {
    const generation = ++this.generation;
    this.end = this.progress = this.problem = null;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.fetch(generation).catch((error: Error) => {
        if (generation !== this.generation) return;
        if (this.isOutdated) this.rows = [];
        this.problem = error.message;
        this.app.repaint();
      });
    }, delayMs);
  }

  close(): void {
    this.generation++;
    clearTimeout(this.timer);
    this.app.replica.off('connect', this.retry);
    this.app.replica.send({ op: 'history_stop' });
  }

  private readonly retry = (): void => {
    if (!this.end) this.restart();
  };

  private async fetch(generation: number): Promise<void> {
    const { connection } = this.app.replica;
    if (!connection) throw new Error('the daemon is away');
    const rows: SessionsRow[] = [];
    let page = await connection.request({ op: 'history', query: this.query });
    while (generation === this.generation) {
      rows.push(...page.rows);
      this.progress = page.progress;
      this.end = page.end;
      if (this.rows !== rows && (rows.length > 0 || page.end)) {
        const isNewQuery = this.isOutdated;
        this.rows = rows;
        this.answered = this.query;
        if (isNewQuery) this.onReplaced();
      }
      this.app.repaintSoon();
      if (page.end) return;
      page = await connection.request({ op: 'history_more' });
    }
  }
}
