import { entryOf } from '../../model/collections.ts';
import type { AgentMeta, CallFact, ResultFact } from '../../model/facts.ts';
import { compareOrigins } from '../../model/files.ts';
import type { RunStatus } from '../../model/schema/session.ts';
import type { Conversation } from './conversation.ts';
import { offsetOf } from './order.ts';
import type { JournalEntry, SessionFacts } from './session-facts.ts';
import { labelDigest } from '../../model/label-digest.ts';
import { Memo } from './memo.ts';

/** All that a session's files say about one subagent. Any part may be missing. */
export class Subagent {
  run: string | null = null;
  /** Its transcript, and that with any copies left in another project's folder. */
  conversation?: Conversation;
  readonly conversations: Conversation[] = [];
  meta?: AgentMeta;
  journal?: JournalEntry;
  spawn?: { by: Conversation; call: CallFact; result: ResultFact | null };

  constructor(readonly id: string) {}

  get parentId(): string | null {
    return this.meta?.parentId ?? this.spawn?.by.file.agent ?? null;
  }

  get name(): string | null {
    return (
      this.meta?.type ?? this.spawn?.result?.detail?.teammate ?? spawnText(this.spawn?.call, 'subagent_type')
    );
  }

  /** A workflow's agent without a label is described by the start of its prompt, which stays out of the state. */
  get description(): string | null {
    const text =
      this.meta?.description ?? this.journal?.start?.label ?? spawnText(this.spawn?.call, 'description');
    // One word is a name. Anything longer waits until there is a prompt to compare it with.
    if (this.run === null || !text?.includes(' ')) return text;
    const prompts = this.conversation?.prompts ?? [];
    const digest = labelDigest(text);
    return prompts.length === 0 || prompts.some((prompt) => prompt.labelDigest === digest) ? null : text;
  }

  /** The task id under which a teammate's ends are reported. */
  get teammateId(): string | null {
    const name = this.spawn?.result?.detail?.teammate;
    return name ? `teammate:${name}` : null;
  }

  get phase(): string | null {
    return this.journal?.start?.phase ?? this.meta?.phase ?? null;
  }

  get startMs(): number {
    return Math.min(this.spawn?.call.ms ?? Infinity, this.conversation?.firstMs ?? Infinity);
  }

  get lastMs(): number {
    return Math.max(this.spawn?.call.ms ?? -Infinity, this.conversation?.lastMs ?? -Infinity);
  }
}

export const spawnText = (call: CallFact | undefined, key: string): string | null =>
  (call?.effect?.payload[key] as string | null | undefined) ?? null;

export interface Subagents {
  byId: Map<string, Subagent>;
  byCall: Map<string, Subagent>;
  byTeammateId: Map<string, Subagent>;
}

type Spawn = NonNullable<Subagent['spawn']>;

const lookOf = ({ call, result }: Spawn): string =>
  `${spawnText(call, 'subagent_type')}:${result && statusOfResult(result)}`;

/** Ties each agent that nothing names to the call during which it began, unless calls that differ fit it alike. */
function tieByTime(agents: Subagent[], spawns: Spawn[], byCall: Subagents['byCall']): void {
  for (const found of agents.filter(({ spawn }) => !spawn)) {
    const { startMs } = found;
    const [first, ...others] = spawns.filter(
      ({ call, result }) => !byCall.has(call.id) && call.ms <= startMs && startMs <= (result?.ms ?? 0),
    );
    if (!first || others.some((other) => lookOf(other) !== lookOf(first))) continue;
    found.spawn = first;
    byCall.set(first.call.id, found);
  }
}

function gather(facts: SessionFacts): Subagents {
  const byId = new Map<string, Subagent>();
  const byCall = new Map<string, Subagent>();
  const subagent = (id: string, run: string | null): Subagent => {
    const found = entryOf(byId, id, () => new Subagent(id));
    found.run ??= run;
    return found;
  };
  for (const conversation of facts.conversations) {
    // A bus log may name an agent on a call and nowhere else, which says too little to list it.
    if (!conversation.file.agent || (!conversation.lastRecord && (facts.isFromBus || conversation.file.part)))
      continue;
    const found = subagent(conversation.file.agent, conversation.file.run);
    found.conversations.push(conversation);
    if (conversation.file.kind === 'side_requests') continue;
    if (!found.conversation || compareOrigins(conversation.file, found.conversation.file) > 0)
      found.conversation = conversation;
  }
  for (const { file, document } of facts.documents) {
    if (document.kind !== 'agent_meta' || !file.agent) continue;
    const found = Object.assign(subagent(file.agent, file.run), { meta: document });
    if (document.toolUseId) byCall.set(document.toolUseId, found);
  }
  for (const [id, entry] of facts.journal) subagent(id, entry.run).journal = entry;
  const byPrompt = new Map<number, Subagent[]>();
  const withoutMeta = [...byId.values()].filter(({ meta }) => !meta).sort((a, b) => a.startMs - b.startMs);
  const untied: Spawn[] = [];
  for (const found of withoutMeta) {
    const digest = found.conversation?.prompts.find((prompt) => prompt.digest)?.digest;
    if (digest) entryOf(byPrompt, digest, () => []).push(found);
  }
  for (const by of facts.conversations) {
    const spawns = [...by.history.notable.values()].sort((a, b) => offsetOf(a.call) - offsetOf(b.call));
    for (const { call, result } of spawns) {
      if (call?.toolKind !== 'agent') continue;
      const { id } = call;
      const agentId = result?.detail?.agentId;
      // Where no id ties an agent to its call, its first prompt does.
      const prompted = (): Subagent | undefined =>
        byPrompt.get(call.promptDigest ?? 0)?.find((each) => !each.spawn && each.startMs >= call.ms);
      const found = byCall.get(id) ?? (agentId ? subagent(agentId, null) : prompted());
      if (!found && result?.detail?.lacksAgentId) untied.push({ by, call, result });
      if (!found) continue;
      byCall.set(id, found);
      if (!found.spawn || call.ms > found.spawn.call.ms) found.spawn = { by, call, result };
    }
  }
  tieByTime(withoutMeta, untied, byCall);
  const byTeammateId = new Map<string, Subagent>();
  for (const found of [...byId.values()].sort((a, b) => a.startMs - b.startMs)) {
    const { conversation, meta, spawn, journal, teammateId } = found;
    if (teammateId) byTeammateId.set(teammateId, found);
    if (conversation?.isInternal && !meta && !spawn && !journal) byId.delete(found.id);
  }
  return { byId, byCall, byTeammateId };
}

const gathered = new Memo<SessionFacts, Subagents>();

export const subagentsOf = (facts: SessionFacts): Subagents =>
  gathered.of(facts, [facts.revision], () => gather(facts));

/** Whether a spawning call returned at launch, leaving the agent to run in the background. */
export const isLaunch = (result: ResultFact, meta: AgentMeta | undefined): boolean =>
  result.outcome === 'ok' && (result.detail?.launched ?? meta?.background ?? false);

export const statusOfResult = ({ outcome, detail }: ResultFact): Exclude<RunStatus, 'running'> =>
  detail?.agentStatus ?? (outcome === 'ok' ? 'completed' : outcome === 'error' ? 'failed' : 'unfinished');
