import type { Fact, RecordFact } from '../model/facts.ts';
import { badRecordCause, type Json, parseObject } from './json.ts';

export type LineParser = (record: Json, offset: number) => Fact[];

const samePlace = (a: RecordFact, b: RecordFact): boolean =>
  a.cwd === b.cwd && a.branch === b.branch && a.isListed === b.isListed && a.ms <= b.ms;

/** Collects the facts of consecutive lines of one log. A bad line becomes a fact too. */
export class FactCollector {
  readonly facts: Fact[] = [];
  private runStart: RecordFact | undefined;
  private runEnd: RecordFact | undefined;

  constructor(private readonly parse: LineParser) {}

  line(text: string, offset: number): void {
    try {
      for (const fact of this.parse(parseObject(text), offset)) {
        if (fact.kind === 'record') this.see(fact);
        else this.facts.push(fact);
      }
    } catch (error) {
      this.skip(offset, badRecordCause(error));
    }
  }

  skip(offset: number, cause: string): void {
    this.facts.push({ kind: 'skipped', offset, cause });
  }

  /** Nearly every record says when and where. Of consecutive ones that differ only in time, the first and last are kept. */
  private see(fact: RecordFact): void {
    const last = this.runEnd ?? this.runStart;
    if (!last || !samePlace(last, fact)) {
      this.runStart = fact;
      this.runEnd = undefined;
    } else if (this.runEnd) return void Object.assign(this.runEnd, fact);
    else this.runEnd = fact;
    this.facts.push(fact);
  }
}
