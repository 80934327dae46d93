// Picks the facts that a reader is shown, and joins each call with its result.
import type { Fact, ResultFact } from '../../model/facts.ts';
import { compareText } from '../../model/files.ts';
import type { Said } from '../../providers/said.ts';
import { cursorAt, offsetOf, rankOf, transcriptOf } from './cursor.ts';
import type { Transcript } from './transcript.ts';

/** A result is looked for this far past its call, and not past the second prompt after it. */
const MAX_RESULT_DISTANCE = 16 * 2 ** 20;
const MAX_PROMPTS_BEFORE_RESULT = 2;
/** A store may give a fact after others whose offsets are up to this much greater, as for a prompt that was typed ahead. */
const MAX_DISORDER = 20_000;

/** An entry that is not masked yet. Most of those that are read are never sent. */
export interface Draft extends Said {
  cursor: string;
  ms: number | null;
  result?: ResultFact;
  /** For a call without a result: its turn is over, or the result is out of reach. */
  isGivenUp?: boolean;
}

/** One of a conversation's transcripts. */
export interface Part {
  number: number;
  transcript: Transcript;
  /** Up to this time it repeats the transcript before it. */
  copiedUntilMs: number;
}

const isCompaction = (fact: Fact): boolean => fact.kind === 'event' && fact.type === 'compaction';
const isInterruption = (fact: Fact): boolean => fact.kind === 'turn' && fact.step === 'interrupted';

function isShown(fact: Fact): boolean {
  if (fact.kind === 'turn') return fact.step === 'reply' || fact.step === 'interrupted';
  if (fact.kind === 'event') return fact.type === 'compaction' || fact.type === 'error';
  if (fact.kind === 'prompt') return !fact.lacksText;
  return fact.kind === 'call' || fact.kind === 'rewind' || fact.kind === 'skipped';
}

class Drafts {
  /** The greatest offset that has been read. */
  reached = 0;
  /** Those in the range that have not been handed out. */
  waiting: Draft[] = [];
  private readonly unanswered = new Map<string, { draft: Draft; prompts: number }>();
  private readonly countByOffset = new Map<number, number>();
  private lastMs: number | null = null;
  /** Nothing is under way that could be interrupted. A new file may begin by saying so, and an Esc may be told twice. */
  private isAtRest: boolean;
  /** A compaction may write the records that it keeps again, with their old times. */
  private repeatsUntilMs = -Infinity;

  constructor(
    private readonly part: Part,
    private readonly from: string,
    private readonly to: string,
    startsAtTop: boolean,
  ) {
    this.isAtRest = startsAtTop;
  }

  add(said: Said): void {
    const { fact } = said;
    this.reached = Math.max(this.reached, fact.offset);
    if (fact.kind === 'result') return this.answer(fact);
    if (fact.kind === 'turn' && fact.step === 'ended') this.endTurn(false);
    if (!isShown(fact)) return;
    const ms = 'ms' in fact ? fact.ms : null;
    if (ms !== null && !this.isNews(fact, ms)) return;
    if (fact.kind === 'prompt' || isInterruption(fact)) this.endTurn(fact.kind === 'prompt');
    const nth = this.countByOffset.get(fact.offset) ?? 0;
    this.countByOffset.set(fact.offset, nth + 1);
    const draft: Draft = { ...said, cursor: cursorAt(this.part.number, fact.offset, rankOf(nth)), ms };
    if (draft.cursor < this.from || draft.cursor >= this.to) return;
    this.waiting.push(draft);
    if (fact.kind === 'call') this.unanswered.set(fact.id, { draft, prompts: 0 });
  }

  /** Hands out the oldest, as far as nothing that is still to be read can change them. */
  take(isAtEnd: boolean): Draft[] {
    for (const [id, { draft }] of this.unanswered) {
      if (this.reached - draft.fact.offset <= MAX_RESULT_DISTANCE) continue;
      draft.isGivenUp = true;
      this.unanswered.delete(id);
    }
    const settled = this.reached - MAX_DISORDER;
    for (const offset of this.countByOffset.keys()) if (offset < settled) this.countByOffset.delete(offset);
    this.waiting.sort((a, b) => compareText(a.cursor, b.cursor));
    const mayChange = ({ fact }: Draft): boolean =>
      fact.offset >= settled || (fact.kind === 'call' && this.unanswered.has(fact.id));
    const count = isAtEnd ? -1 : this.waiting.findIndex(mayChange);
    return this.waiting.splice(0, count < 0 ? Infinity : count);
  }

  private isNews(fact: Fact, ms: number): boolean {
    if (this.isAtRest && isInterruption(fact)) return false;
    if (ms <= Math.max(this.part.copiedUntilMs, this.repeatsUntilMs)) return false;
    this.repeatsUntilMs = isCompaction(fact) ? Math.min(ms - 1, this.lastMs ?? -Infinity) : -Infinity;
    this.lastMs = ms;
    this.isAtRest = isInterruption(fact);
    return true;
  }

  private answer(result: ResultFact): void {
    const open = this.unanswered.get(result.id);
    if (open) open.draft.result = result;
    this.unanswered.delete(result.id);
  }

  private endTurn(isPrompt: boolean): void {
    for (const [id, open] of this.unanswered) {
      open.draft.isGivenUp = true;
      if (isPrompt && ++open.prompts >= MAX_PROMPTS_BEFORE_RESULT) this.unanswered.delete(id);
    }
  }
}

/** A part's drafts in [from, to), in order and in batches. It reads past `to` for the results of their calls. */
export async function* draftsIn(part: Part, from: string, to: string): AsyncGenerator<Draft[]> {
  // Whether a fact is shown can depend on those just before it.
  const start = transcriptOf(from) === part.number ? Math.max(0, offsetOf(from) - MAX_DISORDER) : 0;
  const drafts = new Drafts(part, from, to, start === 0);
  const stop = transcriptOf(to) === part.number ? offsetOf(to) + MAX_DISORDER : Infinity;
  for await (const batch of part.transcript.read(start)) {
    for (const said of batch) drafts.add(said);
    yield drafts.take(false);
    if (drafts.reached > stop && drafts.waiting.length === 0) return;
  }
  yield drafts.take(true);
}
