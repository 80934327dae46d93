import { entryOf } from '../../model/collections.ts';
import { isoOrNull } from '../../model/events.ts';
import type { ResultFact, RunScript, RunSummary } from '../../model/facts.ts';
import { compareText } from '../../model/files.ts';
import type { RunStatus, Workflow } from '../../model/schema/session.ts';
import type { SessionFacts } from './session-facts.ts';
import { type Subagent, type Subagents } from './subagents.ts';
import type { TaskEnds } from './task-ends.ts';

/** All that a session's files say about one workflow run. */
export interface Run {
  id: string;
  /** In the order of their start. */
  subagents: Subagent[];
  script?: RunScript;
  summary?: RunSummary;
  launch?: ResultFact;
  /** When its last attempt was asked for. */
  launchedMs: number;
  status: RunStatus;
  startMs: number | null;
  endMs: number | null;
}

const finiteOrNull = (ms: number): number | null => (Number.isFinite(ms) ? ms : null);

function conclude(run: Run, taskEnds: TaskEnds, abandonedBeforeMs: number): void {
  const { launch, subagents } = run;
  const order = (subagent: Subagent): number => subagent.journal?.start?.offset ?? Number.MAX_SAFE_INTEGER;
  subagents.sort((a, b) => order(a) - order(b) || compareText(a.id, b.id));
  const launchMs = launch?.ms ?? run.script?.launchedMs;
  const lastMs = subagents.reduce((ms, subagent) => Math.max(ms, subagent.lastMs), launchMs ?? -Infinity);
  const firstMs = subagents.reduce((ms, subagent) => Math.min(ms, subagent.startMs), launchMs ?? Infinity);
  const { startMs = null, durationMs = null } = run.summary ?? {};
  const summaryEndMs = startMs !== null && durationMs !== null ? startMs + durationMs : null;
  // A run that is launched again under its id still has the summary of its last attempt.
  if (launch && summaryEndMs !== null && launch.ms > summaryEndMs + 1000) run.summary = undefined;
  const end = launch && taskEnds.lastOfCall(launch.id);

  run.startMs = run.summary?.startMs ?? finiteOrNull(firstMs);
  const abandoned = (finiteOrNull(lastMs) ?? Number.MAX_VALUE) < abandonedBeforeMs;
  run.status = run.summary?.status ?? end?.status ?? (abandoned ? 'unfinished' : 'running');
  if (run.status !== 'running') run.endMs = (run.summary && summaryEndMs) ?? finiteOrNull(lastMs);
}

export function runsOf(
  facts: SessionFacts,
  subagents: Subagents,
  abandonedBeforeMs: number,
): Map<string, Run> {
  const runs = new Map<string, Run>();
  const blank = { launchedMs: -Infinity, status: 'running', startMs: null, endMs: null } as const;
  const run = (id: string): Run => entryOf(runs, id, () => ({ id, subagents: [], ...blank }));
  for (const subagent of subagents.byId.values())
    if (subagent.run) run(subagent.run).subagents.push(subagent);
  for (const { file, document } of facts.documents) {
    if (file.run && document.kind === 'run_script') run(file.run).script = document;
    if (file.run && document.kind === 'run_summary') run(file.run).summary = document;
  }
  for (const conversation of facts.conversations) {
    for (const { call, result } of conversation.history.notable.values()) {
      if (call?.toolKind !== 'workflow' || !result?.detail?.runId) continue;
      const found = run(result.detail.runId);
      if (call.ms > found.launchedMs) [found.launch, found.launchedMs] = [result, call.ms];
    }
  }
  for (const found of runs.values()) conclude(found, facts.taskEnds, abandonedBeforeMs);
  return runs;
}

const runName = (run: Run): string | null =>
  run.summary?.name ?? run.script?.name ?? run.launch?.detail?.workflowName ?? null;

/** The answers that agents gave against a schema, oldest first. */
export function schemaChecksOf(subagents: Subagent[]): ResultFact[] {
  const checks: ResultFact[] = [];
  for (const conversation of subagents.flatMap((subagent) => subagent.conversations)) {
    for (const { call, result } of conversation.history.notable.values()) {
      const judged = result?.outcome === 'ok' || result?.outcome === 'error';
      if (judged && call?.toolKind === 'answer') checks.push(result);
    }
  }
  return checks.sort((a, b) => a.ms - b.ms || a.offset - b.offset);
}

/** The number of agents of each phase that is one stage of a known size, unless more have turned up. */
function plannedAgentsOf({ script, subagents }: Run): Record<string, number> {
  const stages = script?.stages ?? [];
  return Object.fromEntries(
    stages.flatMap(({ phase, agents }) => {
      const alone = stages.filter((stage) => stage.phase === phase).length === 1;
      const started = subagents.filter((subagent) => subagent.phase === phase).length;
      return alone && agents !== null && started <= agents && !(phase in Object.prototype)
        ? [[phase, agents]]
        : [];
    }),
  );
}

export const workflowView = (run: Run, facts: SessionFacts): Workflow => ({
  name: runName(run),
  description: run.summary?.description ?? run.script?.description ?? null,
  status: run.status,
  started_at: isoOrNull(run.startMs),
  ended_at: isoOrNull(run.endMs),
  phases: run.summary?.phases ?? run.script?.phases ?? null,
  agents: run.subagents.map((subagent) => subagent.id),
  barrier_phases: [...new Set(run.script?.stages.flatMap(({ phase, barrier }) => (barrier ? phase : [])))],
  planned_agents: plannedAgentsOf(run),
  schema_checks: schemaChecksOf(run.subagents).map(({ outcome }) => outcome === 'ok'),
  usage: facts.usageOf(run.subagents.flatMap((subagent) => subagent.conversations)),
  result: run.summary?.result ?? null,
  error: run.summary?.error ?? null,
});
