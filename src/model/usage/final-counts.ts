import { entryOf } from '../collections.ts';

interface Entry<H> {
  placeholders: [holder: H, requestId: string][];
  counts: [holder: H, output: number][];
}

/** Joins requests that hold a placeholder with the records that tell their real output, which may be in other files. */
export class FinalCounts<H> {
  private readonly byKey = new Map<string, Entry<H>>();

  addPlaceholder(key: string, holder: H, requestId: string): void {
    this.entry(key).placeholders.push([holder, requestId]);
  }

  addCount(key: string, holder: H, output: number): void {
    this.entry(key).counts.push([holder, output]);
  }

  release(key: string, holder: H): void {
    const entry = this.entry(key);
    entry.placeholders = entry.placeholders.filter(([other]) => other !== holder);
    entry.counts = entry.counts.filter(([other]) => other !== holder);
    if (entry.placeholders.length + entry.counts.length === 0) this.byKey.delete(key);
  }

  requestsOf(key: string): Set<string> {
    return new Set(this.byKey.get(key)?.placeholders.map(([, id]) => id));
  }

  /** 0 while no count is known, and where several requests fit the key, since it belongs to only one of them. */
  outputOf(key: string): number {
    const counts = this.byKey.get(key)?.counts ?? [];
    if (counts.length === 0 || this.requestsOf(key).size !== 1) return 0;
    return Math.max(...counts.map(([, output]) => output));
  }

  private entry(key: string): Entry<H> {
    return entryOf(this.byKey, key, () => ({ placeholders: [], counts: [] }));
  }
}
