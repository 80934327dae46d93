import { availableParallelism } from 'node:os';
import type { Remote } from 'comlink';
import type { SessionFile } from '../../model/files.ts';
import { type Checkpoint, withRange } from '../../model/ranges.ts';
import type { Poll } from '../../tail/log-tail.ts';
import type { AggregatorApi } from '../aggregator/api.ts';
import { type Pool, poolOf } from '../pools.ts';
import { entryOf } from '../tree.ts';
import type { FollowedFile } from './followed-file.ts';

/** Small enough that applying one chunk never holds a live line up for long. */
const CHUNK_BYTES = 2 ** 20;
const THREADS = Math.max(1, Math.min(4, availableParallelism() - 1));
/** One chunk is parsed while the one before it is applied. This is also the bound on unacknowledged batches. */
const MAX_IN_FLIGHT = THREADS + 1;

/** A chunk takes milliseconds. One that misses this ends its reader, as a hang of the reader itself would. */
const CHUNK_DEADLINE_MS = 60_000;

export interface BacklogTask {
  file: SessionFile;
  checkpoint: Checkpoint;
  from: number;
  to: number;
}

/** Has history parsed in a pool: active sessions first, each file from its end, and the files in turn. */
export class Backlog {
  private readonly hot = new Set<FollowedFile>();
  private readonly cold = new Set<FollowedFile>();
  private pool: Promise<Pool<BacklogTask, Poll<string>>> | undefined;
  private inFlight = 0;

  constructor(
    private readonly aggregator: Remote<AggregatorApi>,
    /** A chunk's file was not as it had been, and needs another look. */
    private readonly onChanged: (followed: FollowedFile) => void,
  ) {}

  add(followed: FollowedFile): void {
    if (followed.gaps.length > 0 && !followed.parked)
      (followed.target.hot ? this.hot : this.cold).add(followed);
    while (this.inFlight < MAX_IN_FLIGHT) {
      const queue = this.hot.size > 0 ? this.hot : this.cold;
      const [next] = queue;
      if (!next) return;
      queue.delete(next);
      void this.readChunk(next, queue);
    }
  }

  private async readChunk(followed: FollowedFile, queue: Set<FollowedFile>): Promise<void> {
    const { latest, target, parked } = followed;
    const gap = latest && !parked && followed.gaps.pop();
    if (!gap) return;
    const [start, to] = gap;
    const from = Math.max(start, to - CHUNK_BYTES);
    followed.gaps = withRange(followed.gaps, start, from);
    if (followed.gaps.length > 0) queue.add(followed);
    this.inFlight++;
    followed.inFlight++;
    const pool = await (this.pool ??= poolOf(entryOf('backlog'), THREADS, CHUNK_DEADLINE_MS));
    const poll = await pool.run(
      { file: target.file, checkpoint: latest.checkpoint, from, to },
      target.file.path,
    );
    if (poll.status === 'read') await this.aggregator.apply([{ ...latest, from, to, facts: poll.value }]);
    else {
      followed.gaps = withRange(followed.gaps, from, to);
      followed.parked = true;
      this.onChanged(followed);
    }
    this.inFlight--;
    followed.finish();
    this.add(followed);
  }
}
