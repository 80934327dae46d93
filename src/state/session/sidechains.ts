import { entryOf } from '../../model/collections.ts';
import type { Fact, SidechainFact } from '../../model/facts.ts';

/** Sorts the records of subagents that lie in a main transcript, tied together only by their parents. */
export class Sidechains {
  private readonly records = new Map<string, SidechainFact>();
  private sizes = new Map<string, number>();
  private isDue = false;

  add(record: SidechainFact): void {
    this.records.set(record.id, record);
    this.isDue = true;
  }

  /** The facts of each chain that has changed since the last call, by its first record. One that is gone has none. */
  takeChanged(): [root: string, facts: Fact[]][] {
    if (!this.isDue) return [];
    this.isDue = false;
    const roots = new Map<string, string>();
    const chains = new Map<string, Fact[]>();
    // A parent is always written before its child.
    for (const { id, parentId, facts } of [...this.records.values()].sort((a, b) => a.offset - b.offset)) {
      const root = roots.get(parentId ?? '') ?? id;
      roots.set(id, root);
      entryOf(chains, root, () => []).push(...facts);
    }
    const before = this.sizes;
    this.sizes = new Map([...chains].map(([root, facts]) => [root, facts.length]));
    const all = new Set([...before.keys(), ...chains.keys()]);
    return [...all]
      .filter((root) => before.get(root) !== this.sizes.get(root))
      .map((root) => [root, chains.get(root) ?? []]);
  }
}
