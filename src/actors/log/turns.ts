// What the ledger tells of one conversation: its turns with their costs, its rewinds and its subagents.
import { entryOf } from '../../model/collections.ts';
import { isoOrNull } from '../../model/events.ts';
import type { PromptFact, RequestFact } from '../../model/facts.ts';
import type { FileOrigin } from '../../model/files.ts';
import type { LogAgent, LogEntry, LogTurn } from '../../model/schema/log.ts';
import { Tally } from '../../model/usage/tally.ts';
import type { Conversation } from '../../state/session/conversation.ts';
import { type Subagent, subagentsOf } from '../../state/session/subagents.ts';
import { cursorAt, placeBefore, rankBefore, START } from './cursor.ts';
import type { Part } from './drafts.ts';
import type { Ledger } from './ledger.ts';

interface Start {
  cursor: string;
  prompt: PromptFact;
  conversation: Conversation;
  /** The prompt's time, or that of an earlier prompt if the clock was set back. */
  ms: number;
  /** How many turns it has taken the place of. */
  rewound: number;
}

interface Sums {
  tally: Tally;
  lastMs: number;
  own: number;
  copied: number;
}

export class Turns {
  private readonly starts: Start[] = [];
  private readonly children = new Map<string | null, Subagent[]>();

  constructor(
    private readonly ledger: Ledger,
    private readonly agent: string | null,
    parts: (Part & { file: FileOrigin })[],
  ) {
    const { byId } = subagentsOf(ledger.facts);
    for (const subagent of byId.values()) {
      const parent = byId.has(subagent.parentId ?? '') ? subagent.parentId : null;
      entryOf(this.children, parent, () => []).push(subagent);
    }
    for (const part of parts) {
      const isOfPart = ({ file }: Conversation): boolean =>
        file.path === part.file.path && file.agent === agent;
      const conversation = ledger.facts.conversations.find(isOfPart);
      if (conversation) this.addStarts(part, conversation);
    }
  }

  /** A conversation without a prompt is one turn. */
  get count(): number {
    return Math.max(1, this.starts.length);
  }

  get lastPromptMs(): number | null {
    return this.starts.at(-1)?.ms ?? null;
  }

  /** The first is 1 and the last -1. A number out of range gives the nearest. */
  startOf(number: number): string {
    const index = Math.min(this.count - 1, number < 0 ? this.count + number : number - 1);
    return index > 0 ? (this.starts[index] as Start).cursor : START;
  }

  /** False for a prompt that only repeats an earlier one, which a page that begins among such repeats cannot tell. */
  beginsWith(prompt: string): boolean {
    const place = placeBefore(prompt);
    return this.starts[this.indexWhere(({ cursor }) => cursor <= place)]?.cursor === place;
  }

  /** Those that a stretch of the conversation touches, with the one that ends just where it begins. */
  between(from: string, to: string): LogTurn[] {
    const first = this.indexWhere(({ cursor }) => cursor < from);
    const last = Math.max(
      first,
      this.indexWhere(({ cursor }) => cursor < to),
    );
    const sums = this.sumsOf(first, last);
    const unnamed = (this.children.get(this.agent) ?? []).filter((subagent) => !this.callOf(subagent));
    return sums.map(({ tally, lastMs, own, copied }, at): LogTurn => {
      const index = first + at;
      const start = this.starts[index];
      const startMs = start?.prompt.ms ?? NaN;
      const workMs = start ? Math.round(this.workMsOf(start, lastMs)) : null;
      const usage = tally.usage();
      const is_inherited = copied > 0 && own === 0;
      // Work without a request means that the client has not recorded one.
      const isUnknown = usage.requests === 0 && !is_inherited && Boolean(workMs);
      const agents = unnamed.filter(
        ({ startMs: began }) => this.indexWhere(({ ms }) => ms <= began) === index,
      );
      return {
        number: index + 1,
        from: this.startOf(index + 1),
        to: this.starts[index + 1]?.cursor ?? null,
        started_at: isoOrNull(startMs),
        duration_ms: workMs,
        usage: isUnknown ? { ...usage, cost_usd: null } : usage,
        is_inherited,
        agents: this.described(agents),
      };
    });
  }

  /** The rewinds that no record tells of: a prompt has followed the same record as an earlier one. */
  rewindsBetween(from: string, to: string): LogEntry[] {
    return this.starts
      .filter(({ cursor, rewound }) => rewound > 0 && from <= cursor && cursor < to)
      .map(({ cursor, prompt, rewound }) => ({
        kind: 'rewind',
        cursor,
        ts: isoOrNull(prompt.ms),
        turns: rewound,
      }));
  }

  agentsOf(call: string): LogAgent[] {
    const { byId, byCall } = subagentsOf(this.ledger.facts);
    const named = byCall.get(call);
    if (named) return this.described([named]);
    return this.described([...byId.values()].filter((subagent) => this.callOf(subagent) === call));
  }

  private callOf({ spawn, run }: Subagent): string | undefined {
    return spawn?.call.id ?? this.ledger.callOfRun.get(run ?? '');
  }

  private described(subagents: Subagent[]): LogAgent[] {
    return subagents
      .toSorted((a, b) => a.startMs - b.startMs)
      .map(({ id, name, description }) => {
        const usage = this.ledger.facts.usageOf(this.conversationsOf(id));
        return { id, name, description, usage: usage.requests > 0 ? usage : { ...usage, cost_usd: null } };
      });
  }

  /** Those of an agent and of all that descend from it. */
  private conversationsOf(agent: string | null): readonly Conversation[] {
    if (agent === null) return this.ledger.facts.conversations;
    const { byId } = subagentsOf(this.ledger.facts);
    const family = new Set([agent]);
    for (const id of family) for (const child of this.children.get(id) ?? []) family.add(child.id);
    return [...family].flatMap((id) => byId.get(id)?.conversations ?? []);
  }

  private addStarts({ number, copiedUntilMs }: Part, conversation: Conversation): void {
    const seen = new Set<string>();
    /** What each prompt of the current branch follows, oldest first. */
    const branch: string[] = [];
    const depths = new Map<string, number>();
    let last = { offset: -1, nth: 0 };
    for (const prompt of conversation.prompts.toSorted((a, b) => a.offset - b.offset)) {
      const { offset, ms, follows } = prompt;
      const identity = `${ms}:${follows ?? offset}`;
      if (ms <= copiedUntilMs || seen.has(identity)) continue;
      seen.add(identity);
      const before = this.starts.at(-1);
      // An older client tells of a turn's start, and then of its prompt.
      if (before?.prompt.lacksText && !prompt.lacksText && this.workMsOf(before, 0) === 0) this.starts.pop();
      last = { offset, nth: last.offset === offset ? last.nth + 1 : 0 };
      const depth = depths.get(follows ?? '\0') ?? branch.length;
      const rewound = branch.splice(depth).length;
      if (follows !== undefined) depths.set(follows, branch.push(follows) - 1);
      const cursor = cursorAt(number, offset, rankBefore(last.nth));
      this.starts.push({ cursor, prompt, conversation, rewound, ms: Math.max(ms, this.lastPromptMs ?? ms) });
    }
  }

  /** Of a subagent that has no file of its own, only the last record and the requests are known. */
  private workMsOf(start: Start, lastRequestMs: number): number {
    const { conversation, prompt } = start;
    if (!conversation.file.part) return this.ledger.workMs(conversation.file.path, prompt.ms) ?? 0;
    return Math.max(0, (start === this.starts.at(-1) ? conversation.lastMs : lastRequestMs) - prompt.ms);
  }

  /** The index of the last turn that `hasBegun`. What precedes the first belongs to it. */
  private indexWhere(hasBegun: (start: Start) => boolean): number {
    let low = 0;
    for (let high = this.starts.length - 1; low < high;) {
      const middle = Math.ceil((low + high) / 2);
      if (hasBegun(this.starts[middle] as Start)) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Each request goes to the one turn in whose time it was made, so the turns add up to the whole. */
  private sumsOf(first: number, last: number): Sums[] {
    const { usage, prices } = this.ledger.facts.indexes;
    const conversations = this.conversationsOf(this.agent);
    const sums = Array.from({ length: last - first + 1 }, () => ({
      tally: new Tally(),
      lastMs: 0,
      own: 0,
      copied: 0,
    }));
    const turnOf = (holder: Conversation, { ms, offset }: RequestFact): Sums | undefined => {
      const hasBegun = (start: Start): boolean =>
        start.ms < ms ||
        (start.ms === ms && (start.conversation !== holder || start.prompt.offset <= offset));
      return sums[this.indexWhere(hasBegun) - first];
    };
    for (const holder of conversations) {
      for (const [id, request] of holder.requests) {
        const turn = turnOf(holder, request);
        if (!turn) continue;
        const credited = usage.creditedTo(holder, id);
        const isPaid = credited && !credited.copiedFrom;
        if (isPaid) turn.tally.add(credited, prices);
        if (holder.file.agent !== this.agent || (request.aside && !this.agent)) continue;
        turn[isPaid ? 'own' : 'copied']++;
        turn.lastMs = Math.max(turn.lastMs, request.ms);
      }
    }
    return sums;
  }
}
