import { entryOf } from '../../model/collections.ts';
import type { RecordIdFact, SummaryFact } from '../../model/facts.ts';
import { compareOrigins } from '../../model/files.ts';
import { Holders } from '../../model/usage/holders.ts';
import type { Conversation } from './conversation.ts';

/** Titles that are written into one session's file, about a record that another session holds. */
export class Summaries {
  private readonly records = new Holders<Conversation>();
  private readonly offsets = new Map<Conversation, Map<string, number>>();
  private readonly texts = new Map<string, Map<Conversation, SummaryFact>>();

  add(conversation: Conversation, fact: RecordIdFact | SummaryFact): void {
    if (fact.kind === 'summary') entryOf(this.texts, fact.recordId, () => new Map()).set(conversation, fact);
    else {
      entryOf(this.offsets, conversation, () => new Map()).set(fact.recordId, fact.offset);
      this.records.set(fact.recordId, conversation, true);
    }
    this.records.first(fact.recordId)?.touch(false);
  }

  release(conversation: Conversation): void {
    for (const id of this.offsets.get(conversation)?.keys() ?? []) this.records.set(id, conversation, false);
    this.offsets.delete(conversation);
    for (const [id, byWriter] of this.texts) {
      if (byWriter.delete(conversation)) this.records.first(id)?.touch(false);
      if (byWriter.size === 0) this.texts.delete(id);
    }
  }

  /** Whether a conversation may give a title to another, or get one. */
  involves(conversation: Conversation): boolean {
    return (
      this.offsets.has(conversation) ||
      [...this.texts.values()].some((byWriter) => byWriter.has(conversation))
    );
  }

  /** The title that covers most of a conversation. */
  titleOf(conversation: Conversation): string | null {
    const offsets = this.offsets.get(conversation);
    if (!offsets) return null;
    const own = [...this.texts.keys()].filter((id) => this.records.first(id) === conversation);
    const [last] = own.sort((a, b) => (offsets.get(b) ?? 0) - (offsets.get(a) ?? 0));
    const writers = [...(this.texts.get(last ?? '') ?? [])].sort(([a], [b]) =>
      compareOrigins(b.file, a.file),
    );
    return writers[0]?.[1].text ?? null;
  }
}
