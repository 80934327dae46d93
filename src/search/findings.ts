import { longCommand, longText } from '../formats/long-text.ts';
import { fold, type Term } from '../formats/query.ts';
import type { Match } from '../model/schema/sessions-report.ts';
import { type Snippet, snippetOf } from './snippet.ts';

export type Finding = Snippet & Pick<Match, 'in'>;

/** What a search has found in one session: for each term, the first place that has it. */
export class Findings {
  list: Finding[] = [];
  missing: Term[];

  constructor(readonly terms: Term[]) {
    this.missing = terms;
  }

  get isComplete(): boolean {
    return this.missing.length === 0;
  }

  /** A term counts only if the masked text has it, or a secret could be guessed letter by letter. */
  offer(place: Match['in'], text: string): void {
    if (this.isComplete) return;
    const folded = fold(text);
    if (!this.missing.some((term) => folded.includes(term))) return;
    const isCommand = place === 'command';
    const masked = isCommand ? longCommand(text, Infinity) : longText(text, Infinity);
    for (let isNews = true; isNews && !this.isComplete;) {
      const snippet = snippetOf(masked, this.missing, this.terms, isCommand ? ' ⏎ ' : ' ');
      isNews = snippet !== null && this.add({ in: place, ...snippet });
    }
  }

  /** An id is found only by its start. */
  offerId(id: string): void {
    for (const term of this.missing)
      if (fold(id).startsWith(term))
        this.add({ in: 'id', snippet: id, ranges: [[0, Math.min(id.length, term.length)]], terms: [term] });
  }

  /** Keeps a finding if it has a missing term, in place of those that show no more than it does. */
  add(finding: Finding): boolean {
    const has = (term: Term): boolean => finding.terms.includes(term);
    if (!this.missing.some(has)) return false;
    this.missing = this.missing.filter((term) => !has(term));
    this.list = [...this.list.filter(({ terms }) => !terms.every(has)), finding];
    return true;
  }
}
