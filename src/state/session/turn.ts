import { insertBounded } from '../../model/collections.ts';
import type { EventFact, Fact, InLog, RewindFact, TurnFact } from '../../model/facts.ts';
import { later, offsetOf } from './order.ts';

const MAX_ATTEMPTS = 100;
const PROGRESS = new Set<Fact['kind']>(['prompt', 'call_start', 'call_step', 'result']);

/** `answered`: the last record is a reply that does not say whether more follows. */
export type TurnPhase = 'none' | 'open' | 'answered' | 'done' | 'failed' | 'interrupted';

/** Where a conversation's latest turn stands, from its records alone. */
export class Turn {
  lastPrompt: InLog | null = null;
  /** The last line with a reply's text. */
  lastReply: TurnFact | null = null;
  lastFatal: EventFact | null = null;
  /** When a call last began or ended, or the turn did. Any prompt from before that has been answered. */
  progressMs = -Infinity;
  private lastRetry: EventFact | null = null;
  /** The last prompt, wake-up, call or result: whatever calls for another reply. */
  private lastInput: InLog | null = null;
  /** The last call or result. */
  private lastStep: InLog | null = null;
  private lastPause: TurnFact | null = null;
  private lastDeferral: TurnFact | null = null;
  private lastAnswer: InLog | null = null;
  private lastPlan: InLog | null = null;
  private lastQuestion: TurnFact | null = null;
  private lastEnd: InLog | null = null;
  private lastWithdrawal: InLog | null = null;
  private lastInterrupt: InLog | null = null;
  private lastRewind: RewindFact | null = null;
  private readonly attempts: TurnFact[] = [];

  add(fact: Fact): void {
    const endsTurn = fact.kind === 'turn' && (fact.step === 'ended' || fact.step === 'interrupted');
    if (fact.kind === 'opened') return;
    if ('ms' in fact && (endsTurn || PROGRESS.has(fact.kind)))
      this.progressMs = Math.max(this.progressMs, fact.ms);
    if (fact.kind === 'prompt') this.lastPrompt = later(this.lastPrompt, fact);
    if (fact.kind === 'call' || fact.kind === 'result') this.lastStep = later(this.lastStep, fact);
    if (fact.kind === 'prompt' || fact.kind === 'call' || fact.kind === 'result')
      this.lastInput = later(this.lastInput, fact);
    else if (fact.kind === 'rewind') this.lastRewind = later(this.lastRewind, fact);
    else if (fact.kind === 'request') this.lastAnswer = later(this.lastAnswer, fact);
    else if (fact.kind === 'event' && fact.payload.context === 'api') {
      if (fact.payload.severity === 'fatal') this.lastFatal = later(this.lastFatal, fact);
      else this.lastRetry = later(this.lastRetry, fact);
    } else if (fact.kind === 'turn') {
      if (fact.step === 'woken') this.lastInput = later(this.lastInput, fact);
      else if (fact.step === 'reply') this.lastReply = later(this.lastReply, fact);
      else if (fact.step === 'paused') this.lastPause = later(this.lastPause, fact);
      else if (fact.step === 'deferred' || fact.step === 'given up')
        this.lastDeferral = later(this.lastDeferral, fact);
      else if (fact.step === 'planned') this.lastPlan = later(this.lastPlan, fact);
      else if (fact.step === 'asked') this.lastQuestion = later(this.lastQuestion, fact);
      else if (fact.step === 'ended') this.lastEnd = later(this.lastEnd, fact);
      else if (fact.step === 'interrupted') this.lastInterrupt = later(this.lastInterrupt, fact);
      else if (fact.step === 'withdrawn') this.lastWithdrawal = later(this.lastWithdrawal, fact);
      else insertBounded(this.attempts, fact, (a, b) => a.offset - b.offset, MAX_ATTEMPTS);
    }
  }

  get phase(): TurnPhase {
    const { openOffset } = this;
    if (offsetOf(this.lastFatal) > Math.max(openOffset, offsetOf(this.lastAnswer))) return 'failed';
    if (offsetOf(this.lastInterrupt) > openOffset) return 'interrupted';
    if (this.lastEnd && this.lastEnd.offset >= openOffset) return 'done';
    if (offsetOf(this.lastAnswer) > openOffset) return 'answered';
    return openOffset < 0 ? 'none' : 'open';
  }

  /** Whether the turn's last word is a question. */
  get endsAsking(): boolean {
    const { lastReply, phase } = this;
    const isLast = offsetOf(lastReply) > Math.max(offsetOf(this.lastPrompt), offsetOf(this.lastStep));
    return isLast && lastReply?.endsAsking === true && phase !== 'interrupted' && phase !== 'failed';
  }

  /** The pause at which an unfinished turn stands, if it does. */
  get pause(): TurnFact | null {
    const goneOn = Math.max(...[this.lastPrompt, this.lastStep, this.attempts.at(-1)].map(offsetOf));
    // A client may tell only in its next record that it will try again.
    const mayRetry = this.phase === 'failed' && offsetOf(this.lastPause) >= offsetOf(this.lastFatal);
    const isUnfinished = this.phase === 'open' || this.phase === 'answered' || mayRetry;
    return isUnfinished && offsetOf(this.lastPause) > goneOn ? this.lastPause : null;
  }

  /** The error after which its client has said that it will go on by itself. */
  get deferredBy(): EventFact | null {
    const { lastDeferral, lastFatal } = this;
    const isDeferred = lastDeferral?.step === 'deferred' && lastDeferral.offset >= offsetOf(lastFatal);
    return isDeferred && this.phase === 'failed' ? lastFatal : null;
  }

  /** The offset of the last record that kept the turn going. */
  get openOffset(): number {
    return Math.max(offsetOf(this.lastInput), offsetOf(this.attempts.at(-1)));
  }

  /** The time of that record. */
  get openMs(): number {
    return Math.max(this.lastInput?.ms ?? -Infinity, this.attempts.at(-1)?.ms ?? -Infinity);
  }

  /** A call from before this offset will never get a result. */
  get startOffset(): number {
    return Math.max(offsetOf(this.lastPrompt), offsetOf(this.lastInterrupt));
  }

  get answeredMs(): number | null {
    return (this.lastAnswer ?? this.lastReply ?? this.lastEnd)?.ms ?? null;
  }

  /** The plan with which the latest turn ended, for a client that asks about one only after the turn. */
  get proposedPlan(): InLog | null {
    const began = Math.max(offsetOf(this.lastPrompt), offsetOf(this.attempts.at(-1)));
    return this.phase === 'done' && offsetOf(this.lastPlan) > began ? this.lastPlan : null;
  }

  /** A question that did not stop the turn, until the user has said something. */
  get openQuestion(): TurnFact | null {
    return offsetOf(this.lastQuestion) > this.startOffset ? this.lastQuestion : null;
  }

  /** The rewind that has taken the latest turn back, until another begins. */
  get rewind(): RewindFact | null {
    return offsetOf(this.lastRewind) > this.openOffset ? this.lastRewind : null;
  }

  /** Whether the prompt of an open turn was taken back. */
  get isWithdrawn(): boolean {
    return this.phase === 'open' && offsetOf(this.lastWithdrawal) > this.openOffset;
  }

  /** Whether its client records each request as it is sent. */
  get recordsAttempts(): boolean {
    return this.attempts.length > 0;
  }

  /** The times at which the request that is now unanswered was sent, oldest first. */
  get pendingAttempts(): TurnFact[] {
    if (this.phase !== 'open') return [];
    const after = Math.max(offsetOf(this.lastAnswer), offsetOf(this.lastInput));
    const key = this.attempts.at(-1)?.key;
    return this.attempts.filter((attempt) => attempt.offset > after && attempt.key === key);
  }

  /** The error that the client has said it will retry, while no reply has come since. */
  get pendingRetry(): EventFact | null {
    const after = Math.max(offsetOf(this.lastAnswer), offsetOf(this.lastInput));
    return this.phase === 'open' && offsetOf(this.lastRetry) > after ? this.lastRetry : null;
  }
}
