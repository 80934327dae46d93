import type { Fact } from '../../model/facts.ts';

/**
 * How long each turn of one transcript was at work. A turn that has ended may be woken hours later, as by a background
 * command, and the rest in between does not count.
 */
export class WorkTimes {
  private readonly byPromptMs = new Map<number, number>();
  private turn: { promptMs: number; lastMs: number; isAtRest: boolean } | undefined;

  of(promptMs: number): number | undefined {
    return this.byPromptMs.get(promptMs);
  }

  hasAllOf(other: WorkTimes): boolean {
    return other === this || [...other.byPromptMs.keys()].every((ms) => this.byPromptMs.has(ms));
  }

  /** Takes facts in the order of their records. */
  add(facts: Fact[]): void {
    for (const fact of facts) {
      if (fact.kind === 'prompt') this.begin(fact.ms);
      else if (fact.kind === 'call' || fact.kind === 'result') this.work(fact.ms);
      else if (fact.kind === 'event' && fact.type === 'error') this.work(fact.ms);
      else if (fact.kind !== 'turn') continue;
      else if (fact.step === 'reply') this.work(fact.ms);
      else if (fact.step === 'woken' || fact.step === 'attempt') this.wake(fact.ms);
      else if (fact.step === 'ended' || fact.step === 'interrupted') this.end(fact.ms);
    }
  }

  private begin(ms: number): void {
    // A prompt that is written again, as by a compaction, starts no turn.
    if (this.byPromptMs.has(ms)) return;
    this.byPromptMs.set(ms, 0);
    this.turn = { promptMs: ms, lastMs: ms, isAtRest: false };
  }

  private work(ms: number): void {
    const { turn } = this;
    if (!turn || ms <= turn.lastMs) return;
    this.byPromptMs.set(turn.promptMs, (this.of(turn.promptMs) ?? 0) + ms - turn.lastMs);
    this.turn = { ...turn, lastMs: ms, isAtRest: false };
  }

  private wake(ms: number): void {
    if (this.turn?.isAtRest)
      this.turn = { ...this.turn, lastMs: Math.max(ms, this.turn.lastMs), isAtRest: false };
  }

  private end(ms: number): void {
    if (!this.turn?.isAtRest) this.work(ms);
    if (this.turn) this.turn.isAtRest = true;
  }
}
