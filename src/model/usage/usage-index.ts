import { entryOf } from '../collections.ts';
import type { FinalCountFact, RequestFact } from '../facts.ts';
import { FinalCounts } from './final-counts.ts';
import { type Holder, Holders } from './holders.ts';

export interface RequestHolder extends Holder {
  readonly requests: Map<string, RequestFact>;
}

/** Of two lines of one request, the one with the final count. Early lines may hold a placeholder. */
export const fuller = (a: RequestFact, b: RequestFact): RequestFact =>
  (a.output - b.output || b.offset - a.offset) >= 0 ? a : b;

/**
 * Counts each request once across all files, for the file that made it. The daemon and `usage` both count with
 * this. Every change takes the old credit back and gives the new one, so the order of reading cannot matter.
 */
export class UsageIndex<H extends RequestHolder> {
  private readonly holders = new Holders<H>((holder, id) => Boolean(holder.requests.get(id)?.copiedFrom));
  private readonly finals = new FinalCounts<H>();
  private readonly finalKeys = new Map<H, Set<string>>();

  constructor(private readonly onCredit?: (holder: H, request: RequestFact, sign: 1 | -1) => void) {}

  add(holder: H, request: RequestFact): void {
    const known = holder.requests.get(request.id);
    if (known && fuller(known, request) === known) return;
    this.credit(request.id, -1);
    holder.requests.set(request.id, request);
    this.holders.set(request.id, holder, true);
    this.credit(request.id, 1);
    const { id, finalKey: key } = request;
    if (key) this.changeFinals(holder, key, () => this.finals.addPlaceholder(key, holder, id), id);
  }

  addFinalCount(holder: H, { key, output }: FinalCountFact): void {
    this.changeFinals(holder, key, () => this.finals.addCount(key, holder, output));
  }

  /** Forgets a file. What it shared with others passes to them. */
  release(holder: H): void {
    for (const key of this.finalKeys.get(holder) ?? [])
      this.changeFinals(holder, key, () => this.finals.release(key, holder));
    this.finalKeys.delete(holder);
    for (const id of holder.requests.keys()) {
      this.credit(id, -1);
      this.holders.set(id, holder, false);
      this.credit(id, 1);
    }
  }

  /** The files that hold the same requests as this one. */
  sharersOf(holder: H): H[] {
    return [...holder.requests.keys()].flatMap((id) =>
      this.holders.of(id).filter((other) => other !== holder),
    );
  }

  /** A request with the final counts of any of its copies, if this file is the one credited with it. */
  creditedTo(holder: H, id: string): RequestFact | undefined {
    let request = this.holders.first(id) === holder ? holder.requests.get(id) : undefined;
    for (const other of request ? this.holders.of(id) : []) {
      const copy = other.requests.get(id);
      if (request && copy && copy.output > request.output)
        request = { ...copy, ms: request.ms, copiedFrom: request.copiedFrom };
    }
    const output = request?.finalKey ? this.finals.outputOf(request.finalKey) : 0;
    return request && output > request.output ? { ...request, output } : request;
  }

  /** Credits the requests that wait for a key anew. `joining` is one that the change adds to them. */
  private changeFinals(holder: H, key: string, change: () => void, joining?: string): void {
    entryOf(this.finalKeys, holder, () => new Set()).add(key);
    const ids = this.finals.requestsOf(key);
    if (joining) ids.add(joining);
    const before = this.finals.outputOf(key);
    for (const id of ids) this.credit(id, -1);
    change();
    for (const id of ids) this.credit(id, 1);
    if (this.finals.outputOf(key) !== before)
      for (const id of ids) this.holders.first(id)?.sharingChanged?.();
  }

  private credit(id: string, sign: 1 | -1): void {
    const holder = this.onCredit && this.holders.first(id);
    const request = holder && this.creditedTo(holder, id);
    if (request) this.onCredit?.(holder, request, sign);
  }
}
