import type { Term } from '../formats/query.ts';
import { entryOf } from '../model/collections.ts';
import { PULL_REQUEST_HINT } from '../model/pull-request.ts';
import type { LineTest } from '../tail/marker.ts';
import type { Findings } from './findings.ts';
import { filterOf, type Spelling } from './spelling.ts';

/** A query as it crosses threads. Each term has the spelling of the same index. */
export interface Sought {
  terms: Term[];
  spellings: Spelling[];
}

/** A pull request's address counts only in the result of the call that opened it, so that call is read too. */
const OPENING_CALL: Spelling = { word: PULL_REQUEST_HINT, unusual: [], escapes: [] };

/** Tells which records are worth parsing: those that may have a term that a session still lacks. */
export class Sieve {
  private readonly filters = new Map<string, LineTest>();
  private last: { missing: Term[]; filter: LineTest } | undefined;

  constructor(private readonly sought: Sought) {}

  passes({ missing }: Findings, bytes: Buffer, start = 0, stop = bytes.length): boolean {
    if (this.last?.missing !== missing) {
      const { terms, spellings } = this.sought;
      const make = (): LineTest =>
        filterOf([...spellings.filter((_, at) => missing.includes(terms[at] as Term)), OPENING_CALL]);
      this.last = { missing, filter: entryOf(this.filters, missing.join('\n'), make) };
    }
    return this.last.filter(bytes, start, stop);
  }
}
