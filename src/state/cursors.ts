import type { Fact, SkippedFact } from '../model/facts.ts';
import type { SessionFile } from '../model/files.ts';
import { covers, type Checkpoint, type Range, withRange } from '../model/ranges.ts';

/** The facts of the lines that start in [from, to) of one generation of a file. */
export interface Batch {
  path: string;
  generation: number;
  from: number;
  to: number;
  /** How far the reader has followed the file. What it has not sent of that is its backlog. */
  checkpoint: Checkpoint;
  modifiedMs: number;
  facts: Fact[];
}

export const isRotated = ({ kind, path }: SessionFile): boolean => kind === 'bus' && !path.endsWith('.jsonl');

/** Which parts of one generation of a file have been applied. */
export class Cursor {
  checkpoint: Checkpoint | null = null;
  ranges: Range[] = [];
  skipped = 0;
  firstSkipped: SkippedFact | null = null;
  /** Why the file cannot be read at all. */
  failure: string | null = null;
  /** A file that is read as a whole has no checkpoint to tell that it has come. */
  hasDocument = false;
  /** How often its reader has been asked to look at it, and which of those requests it has last finished. */
  assigned = 0;
  settled = 0;
  /** What the file held when it was first seen. */
  private historyEnd: number | null = null;

  constructor(
    public file: SessionFile,
    readonly generation: number,
    /** Of what the file held when it was first seen, records from this time on are live events; all of them if null. */
    private readonly liveFromMs: number | null,
  ) {}

  get progress(): Pick<Cursor, 'file' | 'generation' | 'checkpoint' | 'ranges'> {
    return { file: this.file, generation: this.generation, checkpoint: this.checkpoint, ranges: this.ranges };
  }

  /** All that the file held when it was last found has been applied. */
  get isRead(): boolean {
    const [from, to = 0] = this.ranges[0] ?? [];
    return this.settled === this.assigned || (this.assigned === 1 && from === 0 && to >= this.file.size);
  }

  get hasAnswered(): boolean {
    return this.checkpoint !== null || this.hasDocument || this.failure !== null;
  }

  get problem(): string | null {
    const { path } = this.file;
    if (this.failure) return `${path}: ${this.failure}`;
    if (!this.firstSkipped) return null;
    return `${path}: ${this.skipped} skipped, the first at byte ${this.firstSkipped.offset}: ${this.firstSkipped.cause}`;
  }

  /** Records a batch, and returns those of its facts that were not applied before. */
  admit({ from, to, checkpoint, facts }: Batch): Fact[] {
    const overlaps = this.ranges.some(([start, end]) => start < to && end > from);
    const fresh = overlaps ? facts.filter((fact) => !covers(this.ranges, fact.offset)) : facts;
    this.ranges = withRange(this.ranges, from, to);
    // A rotated log may be found while it is still being copied, so what it gains is not news for that alone.
    if (!isRotated(this.file)) this.historyEnd ??= checkpoint.end;
    if (!this.checkpoint || checkpoint.end > this.checkpoint.end) this.checkpoint = checkpoint;
    this.failure = null;
    for (const fact of fresh) if (fact.kind === 'skipped') this.skip(fact);
    return fresh;
  }

  skip(fact: SkippedFact): void {
    this.skipped++;
    if (!this.firstSkipped || fact.offset < this.firstSkipped.offset) this.firstSkipped = fact;
  }

  isLive({ offset, ms }: { offset: number; ms: number }, nowMs: number): boolean {
    if (this.liveFromMs === null || offset >= (this.historyEnd ?? Infinity)) return true;
    return ms >= this.liveFromMs && ms <= nowMs;
  }
}
