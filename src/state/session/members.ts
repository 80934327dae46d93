import type { AgentMeta, CallFact, ResultFact } from '../facts.ts';
import { compareOrigins } from '../files.ts';
import type { RunStatus } from '../schema/session.ts';
import type { Lane } from './lane.ts';
import type { JournalEntry, Ledger } from './ledger.ts';
import { Memo } from './memo.ts';

/** All that a session's files say about one subagent. Any part may be missing. */
export interface Member {
  id: string;
  run: string | null;
  /** Its transcript, and that with any copies left in another project's folder. */
  lane?: Lane;
  lanes: Lane[];
  meta?: AgentMeta;
  journal?: JournalEntry;
  spawn?: { by: Lane; call: CallFact; result: ResultFact | null };
}

export interface Members {
  byId: Map<string, Member>;
  byCall: Map<string, Member>;
}

function gather(ledger: Ledger): Members {
  const byId = new Map<string, Member>();
  const byCall = new Map<string, Member>();
  const member = (id: string, run: string | null): Member => {
    const found = byId.get(id) ?? { id, run, lanes: [] };
    found.run ??= run;
    byId.set(id, found);
    return found;
  };
  const { lanes } = ledger;
  for (const lane of lanes) {
    if (!lane.file.agent) continue;
    const found = member(lane.file.agent, lane.file.run);
    found.lanes.push(lane);
    if (!found.lane || compareOrigins(lane.file, found.lane.file) > 0) found.lane = lane;
  }
  for (const { file, document } of ledger.documents) {
    if (document.kind !== 'agent_meta' || !file.agent) continue;
    const found = Object.assign(member(file.agent, file.run), { meta: document });
    if (document.toolUseId) byCall.set(document.toolUseId, found);
  }
  for (const [id, entry] of ledger.journal) member(id, entry.run).journal = entry;
  for (const by of lanes) {
    for (const [id, { call, result }] of by.notableCalls) {
      if (call?.effect?.type !== 'agent_spawn') continue;
      const agentId = result?.detail?.agentId;
      const found = byCall.get(id) ?? (agentId ? member(agentId, null) : undefined);
      if (!found) continue;
      byCall.set(id, found);
      if (!found.spawn || call.ms > found.spawn.call.ms) found.spawn = { by, call, result };
    }
  }
  return { byId, byCall };
}

const gathered = new Memo<Ledger, Members>();

export const membersOf = (ledger: Ledger): Members =>
  gathered.of(ledger, [ledger.revision], () => gather(ledger));

export const parentOf = ({ meta, spawn }: Member): string | null =>
  meta?.parentId ?? spawn?.by.file.agent ?? null;

const spawnText = (member: Member, key: string): string | null =>
  (member.spawn?.call.effect?.payload[key] as string | null | undefined) ?? null;

export const nameOf = (member: Member): string | null =>
  member.meta?.type ?? spawnText(member, 'subagent_type');

export const descriptionOf = (member: Member): string | null =>
  member.meta?.description ?? member.journal?.start?.label ?? spawnText(member, 'description');

export const phaseOf = (member: Member): string | null =>
  member.journal?.start?.phase ?? member.meta?.phase ?? null;

export const startMsOf = (member: Member): number =>
  Math.min(member.spawn?.call.ms ?? Infinity, member.lane?.firstMs ?? Infinity);

export const lastMsOf = (member: Member): number =>
  Math.max(member.spawn?.call.ms ?? -Infinity, member.lane?.lastMs ?? -Infinity);

/** Whether a spawning call returned at launch, leaving the agent to run in the background. */
export const isLaunch = (result: ResultFact, meta: AgentMeta | undefined): boolean =>
  result.outcome === 'ok' && (result.detail?.launched ?? meta?.background ?? false);

export const statusOfResult = ({ outcome }: ResultFact): Exclude<RunStatus, 'running'> =>
  outcome === 'ok' ? 'completed' : outcome === 'error' ? 'failed' : 'unfinished';
