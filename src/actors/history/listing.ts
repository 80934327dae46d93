import { EventEmitter, once } from 'node:events';
import { plainText } from '../../formats/text.ts';
import { findSessions } from '../../history/find-sessions.ts';
import { type HistoryPage, MAX_HISTORY_ROWS } from '../../model/schema/history.ts';
import type { SessionsRow } from '../../model/schema/sessions-report.ts';
import { PriceList } from '../../prices/price-list.ts';
import { within } from '../../supervisor/deadline.ts';
import type { Config } from '../config.ts';
import { readModels } from '../model-file.ts';

/** A page crosses the daemon's main thread, and must not hold a live line up there. */
const PAGE_ROWS = 200;
/** Without rows, a page still comes this often, to tell of the progress. */
const PROGRESS_MS = 250;
const MAX_PROBLEMS = 10;

/** One search of all history, whose rows a client takes page by page. It runs no more than a page ahead. */
export class Listing {
  private readonly events = new EventEmitter<{ added: []; taken: [] }>();
  private readonly rows: SessionsRow[] = [];
  private progress: number | null = null;
  private end: HistoryPage['end'] = null;
  private failure: unknown;

  constructor(
    config: Config,
    query: string,
    private readonly signal: AbortSignal,
  ) {
    void this.find(config, query)
      .catch((error) => (this.failure = error))
      .finally(() => this.events.emit('added'));
  }

  async nextPage(): Promise<HistoryPage> {
    if (this.rows.length === 0 && !this.end && !this.failure)
      await within(PROGRESS_MS, (signal) => once(this.events, 'added', { signal }));
    this.signal.throwIfAborted();
    if (this.failure) throw this.failure;
    const rows = this.rows.splice(0, PAGE_ROWS);
    this.events.emit('taken');
    return { rows, progress: this.progress, end: this.rows.length === 0 ? this.end : null };
  }

  private async find(config: Config, query: string): Promise<void> {
    const { signal } = this;
    const { models } = await readModels(config.roots);
    const { count, problems } = await findSessions(config, {
      query,
      since: 'all',
      prices: new PriceList(models),
      limit: MAX_HISTORY_ROWS,
      signal,
      onProgress: (bytes, total) => void (this.progress = total > 0 ? bytes / total : null),
      onRows: async (found) => {
        for (const { row } of found) this.rows.push(row);
        this.events.emit('added');
        while (this.rows.length >= PAGE_ROWS) await once(this.events, 'taken', { signal });
      },
    });
    this.end = { count, problems: problems.slice(0, MAX_PROBLEMS).map((problem) => plainText(problem)) };
  }
}
