import pLimit from 'p-limit';
import { plainText } from '../../formats/text.ts';
import { entryOf } from '../../model/collections.ts';
import { stampOfDatabase, stampOfFile } from '../../sqlite/stamp.ts';
import { faultOf } from '../../tail/load.ts';
import { ask, type RowCount } from './queries.ts';

/** A client writes in bursts. And a commit shows a moment after its write, so a stamp this new is asked about again. */
const SETTLE_MS = 1000;

/** How many requests the database has of each session and agent, which tells whose to read again. */
export class RowCounts {
  problem: string | null = null;
  private bySession = new Map<string, Map<string | null, RowCount>>();
  private lastId = 0;
  private asked = { stamp: '', atMs: -Infinity, isSettled: true };
  private wholeStamp = '';
  private readonly inTurn = pLimit(1);

  constructor(private readonly path: string) {}

  of(session: string): RowCount[] {
    return [...(this.bySession.get(session)?.values() ?? [])];
  }

  /** Counts all rows anew, since some may have been deleted. */
  async recount(): Promise<void> {
    await this.inTurn(async () => {
      const stamp = this.stamp();
      if (stamp !== this.wholeStamp || !this.asked.isSettled || this.problem) await this.count(stamp, 0);
    });
  }

  /** Counts the rows that are new, and gives their sessions. Null if there was no reason to look. */
  async follow(): Promise<string[] | null> {
    if (performance.now() - this.asked.atMs < SETTLE_MS) return null;
    const stamp = this.stamp();
    if (stamp === this.asked.stamp && this.asked.isSettled) return null;
    this.asked.atMs = Infinity;
    return this.inTurn(() => this.count(stamp, stamp ? this.lastId : 0));
  }

  private stamp(): string {
    return stampOfFile(this.path) && stampOfDatabase(this.path);
  }

  /** What was counted before stands if the database cannot be read. */
  private async count(stamp: string, afterId: number): Promise<string[]> {
    const isSettled = stamp === this.asked.stamp;
    try {
      const counts = stamp ? await ask('rowCounts', this.path, afterId) : [];
      if (afterId === 0) {
        this.bySession = new Map();
        this.lastId = 0;
        this.wholeStamp = stamp;
      }
      for (const added of counts) {
        const agents = entryOf(this.bySession, added.session, () => new Map());
        agents.set(added.agent, { ...added, count: added.count + (agents.get(added.agent)?.count ?? 0) });
        this.lastId = Math.max(this.lastId, added.lastId);
      }
      this.problem = null;
      return counts.map(({ session }) => session);
    } catch (error) {
      this.problem = plainText(`${this.path}: ${faultOf(error)}`);
      return [];
    } finally {
      this.asked = { stamp, atMs: performance.now(), isSettled };
    }
  }
}
