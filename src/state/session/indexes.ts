import type { CallFact, CallStartFact, ResultFact } from '../../model/facts.ts';
import { Holders } from '../../model/usage/holders.ts';
import type { PriceList } from '../../prices/price-list.ts';
import { UsageIndex } from '../../model/usage/usage-index.ts';
import type { CallRecords } from './call-history.ts';
import type { Conversation } from './conversation.ts';
import { earlier } from './order.ts';
import { Summaries } from './summaries.ts';

/** Counts each tool call once across all conversations, in the way that `UsageIndex` counts requests. */
class CallIndex {
  private readonly holders = new Holders<Conversation>();

  add(conversation: Conversation, fact: CallFact | CallStartFact | ResultFact): void {
    const { call = null, start = null, result = null } = conversation.calls.get(fact.id) ?? {};
    const records: CallRecords = { call, start, result };
    if (fact.kind === 'call') records.call = earlier(call, fact);
    else if (fact.kind === 'result') records.result = earlier(result, fact);
    else records.start = earlier(start, fact);
    if (records.call === call && records.start === start && records.result === result) return;
    this.holders.first(fact.id)?.countCall(fact.id, -1);
    conversation.calls.set(fact.id, records);
    if (records.call && !call) this.holders.set(fact.id, conversation, true);
    this.holders.first(fact.id)?.countCall(fact.id, 1);
    if (records.call) conversation.mentions.noteCall(records.call, records.result);
  }

  release(conversation: Conversation): void {
    for (const id of conversation.calls.keys()) {
      this.holders.first(id)?.countCall(id, -1);
      this.holders.set(id, conversation, false);
      this.holders.first(id)?.countCall(id, 1);
    }
  }

  has(id: string): boolean {
    return this.holders.first(id) !== undefined;
  }

  creditedTo(conversation: Conversation, id: string): CallRecords | undefined {
    return this.holders.first(id) === conversation ? conversation.calls.get(id) : undefined;
  }
}

/** What all sessions share, since a fork or a sidechain can hold another's records. */
export class Indexes {
  readonly calls = new CallIndex();
  readonly summaries = new Summaries();
  readonly usage = new UsageIndex<Conversation>((conversation, request, sign) => {
    if (!request.copiedFrom) conversation.countRequest(request, this.prices, sign);
  });

  constructor(
    readonly prices: PriceList,
    readonly onRequest: (id: string) => void = () => {},
  ) {}

  release(conversation: Conversation): void {
    for (const index of [this.usage, this.calls, this.summaries]) index.release(conversation);
  }
}
