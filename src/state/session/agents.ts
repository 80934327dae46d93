import { isoOrNull } from '../events.ts';
import type { PriceList } from '../prices.ts';
import type { Agent, RunStatus } from '../schema/session.ts';
import { conversation, tallyOf } from './conversation.ts';
import type { Lane } from './lane.ts';
import type { Ledger } from './ledger.ts';
import {
  descriptionOf,
  isLaunch,
  lastMsOf,
  type Member,
  nameOf,
  parentOf,
  phaseOf,
  startMsOf,
  statusOfResult,
} from './members.ts';
import { Memo } from './memo.ts';
import type { Run } from './runs.ts';
import type { Scene } from './transcript-events.ts';

/** An agent that has been sent more work makes its next request later than this after its end. */
const RESUME_AFTER_MS = 1000;

interface Standing {
  status: RunStatus;
  endMs: number | null;
}

const inBackground = ({ meta, spawn }: Member): boolean =>
  Boolean(meta?.background || (spawn?.result && isLaunch(spawn.result, meta)));

/** An agent that was last heard of before `abandonedBeforeMs` has nobody left to tell of its end. */
function standingOf(ledger: Ledger, member: Member, abandonedBeforeMs: number): Standing {
  const { lane, meta, journal, spawn } = member;
  const lastMs = Number.isFinite(lastMsOf(member)) ? lastMsOf(member) : null;
  if (journal?.end && journal.end.offset > (journal.start?.offset ?? -1)) {
    return { status: journal.end.step === 'result' ? 'completed' : 'failed', endMs: lastMs };
  }
  const result = spawn?.result;
  const returned =
    result && !isLaunch(result, meta) ? { status: statusOfResult(result), ms: result.ms } : null;
  const notice = ledger.notices.lastOfTask(member.id);
  const end = notice && notice.ms >= (returned?.ms ?? -Infinity) ? notice : returned;
  const resumed = end && (lane?.lastRequest?.ms ?? -Infinity) > end.ms + RESUME_AFTER_MS;
  if (end && !resumed) return { status: end.status, endMs: end.ms };
  if (!member.run && lane?.fatalError()) return { status: 'failed', endMs: lastMs };
  const finished = meta?.finished && !resumed;
  // One that no Agent call started, as for a skill that forks, gets neither a result nor a notice.
  const awaited = !finished || spawn || meta?.toolUseId;
  if (awaited && (lastMs ?? Number.MAX_VALUE) >= abandonedBeforeMs) return { status: 'running', endMs: null };
  return { status: finished ? 'completed' : 'unfinished', endMs: lastMs };
}

function agentView(member: Member, { status, endMs }: Standing, prices: PriceList): Agent {
  const { lane, lanes, meta, spawn } = member;
  return {
    name: nameOf(member),
    description: descriptionOf(member),
    status,
    parent_id: parentOf(member),
    tool_use_id: meta?.toolUseId ?? spawn?.call.id ?? null,
    background: inBackground(member),
    run_id: member.run,
    phase: phaseOf(member),
    worktree: meta?.worktree ?? null,
    started_at: isoOrNull(startMsOf(member)),
    ended_at: isoOrNull(endMs),
    usage: tallyOf(lanes).usage(),
    ...conversation(lane, lanes, prices, status === 'running' ? -Infinity : Infinity),
  };
}

const views = new Memo<Lane, Agent>();

/** A session's agents. Of a workflow's hundreds, only those that have changed are made again. */
export function agentViews(
  { ledger, members }: Scene,
  runs: Map<string, Run>,
  abandonedBeforeMs: number,
): Record<string, Agent> {
  const promptedMs = ledger.mains.at(-1)?.lastPrompt?.ms ?? -Infinity;
  /** When whatever waited for an agent stopped waiting. */
  const givenUpMs = (member: Member): number => {
    const run = member.run && runs.get(member.run);
    if (run) return run.status === 'running' ? run.launchedMs : Infinity;
    // Without a meta file, only a successful result ties an agent to its call.
    if (!member.meta && !member.spawn) return promptedMs;
    const parent = !inBackground(member) && members.byId.get(parentOf(member) ?? '');
    return ((parent ? standing(parent).endMs : null) ?? -Infinity) + RESUME_AFTER_MS;
  };
  const standings = new Map<Member, Standing>();
  const standing = (member: Member): Standing => {
    let found = standings.get(member);
    if (found) return found;
    // This ends a chain of parents that leads in a circle.
    standings.set(member, { status: 'running', endMs: null });
    found = standingOf(ledger, member, Math.max(abandonedBeforeMs, givenUpMs(member)));
    standings.set(member, found);
    return found;
  };

  const agents: Record<string, Agent> = {};
  for (const member of members.byId.values()) {
    const { id, run, lane, lanes, meta, journal, spawn } = member;
    const now = standing(member);
    const make = (): Agent => agentView(member, now, ledger.credits.prices);
    const changes = lanes.reduce((sum, each) => sum + each.changes, 0);
    const inputs = [changes, now.status, now.endMs, run, meta, journal?.start, spawn?.call, spawn?.result];
    agents[id] = lane ? views.of(lane, inputs, make) : make();
  }
  return agents;
}
