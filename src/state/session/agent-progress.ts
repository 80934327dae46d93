import type { RunStatus } from '../../model/schema/session.ts';
import type { Run } from './runs.ts';
import type { SessionFacts } from './session-facts.ts';
import { isLaunch, statusOfResult, type Subagent, type Subagents } from './subagents.ts';

/** An agent that has been sent more work makes its next request later than this after its end. */
const RESUME_AFTER_MS = 1000;
const MAX_NESTING = 8;

export interface AgentProgress {
  status: RunStatus;
  endMs: number | null;
}

export const inBackground = ({ meta, spawn }: Subagent): boolean =>
  Boolean(meta?.background || (spawn?.result && isLaunch(spawn.result, meta)));

/** A teammate rests after each turn, until it is sent more work. Null while it works. */
function restOf(
  facts: SessionFacts,
  { conversation, spawn, teammateId, lastMs, startMs }: Subagent,
): AgentProgress | null {
  const { phase } = conversation?.turn ?? {};
  if (phase === 'failed') return { status: 'failed', endMs: lastMs };
  if (phase === 'done' || phase === 'interrupted') return { status: 'completed', endMs: lastMs };
  const end = facts.taskEnds.lastOfTask(teammateId ?? '');
  // One in a pane of its own writes to another session's file, so only its lead's messages show that it was woken.
  const messagedMs = spawn?.by.history.messagedMs.get(spawn.result?.detail?.teammate ?? '');
  const wokenMs = (conversation ? conversation.turn.lastPrompt?.ms : messagedMs) ?? startMs;
  return end && end.ms >= Math.max(wokenMs, startMs) ? { status: end.status, endMs: end.ms } : null;
}

/** An agent whose last record is older than `abandonedBeforeMs` is unfinished: nothing is left to record its end. */
function progressOf(facts: SessionFacts, subagent: Subagent, abandonedBeforeMs: number): AgentProgress {
  const { conversation, meta, journal, spawn } = subagent;
  const lastMs = Number.isFinite(subagent.lastMs) ? subagent.lastMs : null;
  if (journal?.end && journal.end.offset > (journal.start?.offset ?? -1)) {
    return { status: journal.end.step === 'result' ? 'completed' : 'failed', endMs: lastMs };
  }
  const rest = (meta?.isTeammate || subagent.teammateId) && restOf(facts, subagent);
  if (rest) return rest;
  const result = spawn?.result;
  const returned =
    result && !isLaunch(result, meta) ? { status: statusOfResult(result), ms: result.ms } : null;
  const notified = facts.taskEnds.lastOfTask(subagent.id);
  const end = notified && notified.ms >= (returned?.ms ?? -Infinity) ? notified : returned;
  const resumed = end && (conversation?.lastRequest?.ms ?? -Infinity) > end.ms + RESUME_AFTER_MS;
  if (end && !resumed) return { status: end.status, endMs: end.ms };
  if (!subagent.run && conversation?.fatalError()) return { status: 'failed', endMs: lastMs };
  const finished = meta?.finished && !resumed;
  // One that no Agent call started, as for a skill that forks, gets neither a result nor a notification.
  const awaited = !finished || spawn || meta?.toolUseId;
  if (awaited && (lastMs ?? Number.MAX_VALUE) >= abandonedBeforeMs) return { status: 'running', endMs: null };
  return { status: finished ? 'completed' : 'unfinished', endMs: lastMs };
}

export function progressOfAll(
  facts: SessionFacts,
  subagents: Subagents,
  runs: Map<string, Run>,
  abandonedBeforeMs: number,
): Map<Subagent, AgentProgress> {
  const promptedMs = facts.mains.at(-1)?.turn.lastPrompt?.ms ?? -Infinity;
  /** When whatever waited for an agent stopped waiting. */
  const givenUpMs = (subagent: Subagent, depth: number): number => {
    const run = subagent.run && runs.get(subagent.run);
    if (run) return run.status === 'running' ? run.launchedMs : Infinity;
    // Without a meta file, only a successful result ties an agent to its call.
    if (!subagent.meta && !subagent.spawn) return promptedMs;
    const parent = !inBackground(subagent) && subagents.byId.get(subagent.parentId ?? '');
    return ((parent ? progress(parent, depth + 1).endMs : null) ?? -Infinity) + RESUME_AFTER_MS;
  };
  // A chain of parents may lead in a circle.
  const progress = (subagent: Subagent, depth = 0): AgentProgress =>
    progressOf(
      facts,
      subagent,
      Math.max(abandonedBeforeMs, depth < MAX_NESTING ? givenUpMs(subagent, depth) : -Infinity),
    );
  return new Map([...subagents.byId.values()].map((subagent) => [subagent, progress(subagent)]));
}
