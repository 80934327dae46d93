import type { Ending } from '../../model/schema/history.ts';
import type { SessionsRow } from '../../model/schema/sessions-report.ts';
import type { View } from '../model/view.ts';
import type { AppApi } from '../page.ts';

/** Several, so that one long transcript does not hold up the rows below it. */
const MAX_IN_FLIGHT = 4;
const RETRY_MS = 3000;

/** An ending takes a whole transcript to tell, so only those of the rows that are drawn are asked for. */
export class Endings {
  private readonly known = new Map<string, { ending: Ending | null; retryAtMs: number }>();
  private inFlight = 0;

  constructor(private readonly app: AppApi) {}

  /** Null until it has come, and if it cannot be read. */
  of(row: SessionsRow, view: View): Ending | null {
    const key = `${row.id} ${row.last_record_at}`;
    const known = this.known.get(key);
    if (!known || known.retryAtMs <= view.nowMs) void this.fetch(key, row.id);
    return known?.ending ?? null;
  }

  /** A new search cancels what was under way, which is no reason to wait. */
  retryFailed(): void {
    for (const [key, { retryAtMs }] of this.known) if (retryAtMs < Infinity) this.known.delete(key);
  }

  private async fetch(key: string, session: string): Promise<void> {
    const { connection } = this.app.replica;
    if (!connection || this.inFlight >= MAX_IN_FLIGHT) return;
    this.known.set(key, { ending: null, retryAtMs: Infinity });
    this.inFlight++;
    const ending = await connection.request({ op: 'ending', session }).catch(() => null);
    this.inFlight--;
    this.known.set(key, { ending, retryAtMs: ending ? Infinity : Date.now() + RETRY_MS });
    // The next frame asks for the next rows.
    this.app.repaint();
  }
}
