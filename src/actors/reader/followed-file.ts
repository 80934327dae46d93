import { crc32 } from 'node:zlib';
import { FactCollector, type LineParser } from '../../formats/logs.ts';
import type { DocumentStore, LogStore, Store } from '../../providers/provider.ts';
import type { Document } from '../../model/facts.ts';
import { gapsIn, type Range, withRange } from '../../model/ranges.ts';
import type { OpenFile } from '../../tail/file.ts';
import { type LineRange, LINE_TOO_LONG, readLines } from '../../tail/lines.ts';
import { faultOf } from '../../tail/load.ts';
import { LogTail, type Poll } from '../../tail/log-tail.ts';
import type { PackedBatch, AssignedFile } from '../aggregator/api.ts';

/** History up to this size, and growth up to that, is parsed on the spot. Of more, only the end is. */
const INLINE_HISTORY_BYTES = 2 ** 20;
const INLINE_GROWTH_BYTES = 4 * 2 ** 20;
const END_BYTES = 256 * 1024;

export function packedFactsIn(file: OpenFile, range: LineRange, parse: LineParser): string {
  const collector = new FactCollector(parse);
  readLines(file, range, (line, offset) => {
    if (line) collector.line(line.toString(), offset);
    else collector.skip(offset, LINE_TOO_LONG);
  });
  return JSON.stringify(collector.facts);
}

/** One generation of one file, and how much of it has yet to be sent. */
export class FollowedFile {
  /** What is left to the backlog, oldest first. */
  gaps: Range[];
  /** Reads that have been started and not passed on. */
  inFlight = 0;
  /** The file cannot be read now, so its gaps have to wait. */
  parked = false;
  /** A log that is read from its start has more than the last poll took. */
  isBehind = false;
  /** The newest batch, whose checkpoint says which file the gaps are in. */
  latest: Omit<PackedBatch, 'facts'> | null = null;
  /** When a watch last told of a write, by `performance.now`. */
  reportedMs = -Infinity;
  private readonly tail: LogTail;
  private checksum: number | null = null;
  private parse: LineParser | undefined;
  private follow: ReturnType<NonNullable<DocumentStore['follower']>> | undefined;
  /** The callers of `whenSent`: those that wait for a look to begin, and those whose look is under way. */
  private asked: (() => void)[] = [];
  private looked: (() => void)[] = [];

  constructor(
    public target: AssignedFile,
    readonly store: Store,
  ) {
    this.tail = new LogTail(target.file.path, target.checkpoint);
    this.gaps = 'needsStart' in store ? [] : gapsIn(target.ranges, target.checkpoint?.end ?? 0);
  }

  /** Resolves once the file has been looked at again, and all that it then held has been sent. */
  whenSent(): Promise<void> {
    return new Promise((resolve) => this.asked.push(resolve));
  }

  begin(): void {
    this.inFlight++;
    this.looked.push(...this.asked.splice(0));
  }

  finish(): void {
    if (--this.inFlight > 0 || this.isBehind || (this.gaps.length > 0 && !this.parked)) return;
    for (const resolve of this.looked.splice(0)) resolve();
  }

  abandon(): void {
    this.gaps = [];
    this.isBehind = false;
    for (const resolve of [...this.asked.splice(0), ...this.looked.splice(0)]) resolve();
  }

  /** The log's new lines; null if the aggregator has nothing to learn. */
  pollLog(store: LogStore): Poll<PackedBatch | null> {
    const { file: role, generation } = this.target;
    const parse = (this.parse ??= store.parser(role));
    const poll = this.tail.poll((file, previousEnd, checkpoint) => {
      const { end } = checkpoint;
      if (end === previousEnd && this.latest && !this.parked && !this.isBehind) return null;
      const inline = end - previousEnd <= (this.latest ? INLINE_GROWTH_BYTES : INLINE_HISTORY_BYTES);
      const from = store.needsStart ? (this.latest?.to ?? 0) : inline ? previousEnd : end - END_BYTES;
      const to = store.needsStart ? Math.min(end, from + INLINE_HISTORY_BYTES) : end;
      const facts = packedFactsIn(file, { from, to, end }, parse);
      if (!store.needsStart) this.gaps = withRange(this.gaps, previousEnd, from);
      this.latest = { path: role.path, generation, from, to, checkpoint, modifiedMs: file.stats.mtimeMs };
      return { ...this.latest, facts };
    });
    this.parked = poll.status !== 'read';
    this.isBehind = !this.parked && this.latest?.to !== this.latest?.checkpoint.end;
    return poll;
  }

  /** The document, if it is there and has changed. */
  async readDocument(store: DocumentStore): Promise<Document | null> {
    try {
      if (store.follower) return await (this.follow ??= store.follower())(this.target.file);
      const document = await store.read(this.target.file);
      const before = this.checksum;
      this.checksum = crc32(JSON.stringify(document));
      return this.checksum === before ? null : document;
    } catch (error) {
      this.checksum = null;
      return { kind: 'broken', cause: faultOf(error) };
    }
  }
}
