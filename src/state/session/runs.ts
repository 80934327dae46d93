import { isoOrNull } from '../events.ts';
import type { ResultFact, RunScript, RunSummary } from '../facts.ts';
import { compareText } from '../files.ts';
import type { RunStatus, Workflow } from '../schema/session.ts';
import { tallyOf } from './conversation.ts';
import type { Ledger } from './ledger.ts';
import { lastMsOf, type Member, type Members, phaseOf, startMsOf } from './members.ts';
import type { Notices } from './notices.ts';

/** All that a session's files say about one workflow run. */
export interface Run {
  id: string;
  /** In the order of their start. */
  members: Member[];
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

function conclude(run: Run, notices: Notices, abandonedBeforeMs: number): void {
  const { launch, members } = run;
  const order = (member: Member): number => member.journal?.start?.offset ?? Number.MAX_SAFE_INTEGER;
  members.sort((a, b) => order(a) - order(b) || compareText(a.id, b.id));
  const lastMs = members.reduce((ms, member) => Math.max(ms, lastMsOf(member)), launch?.ms ?? -Infinity);
  const firstMs = members.reduce((ms, member) => Math.min(ms, startMsOf(member)), launch?.ms ?? Infinity);
  const { startMs = null, durationMs = null } = run.summary ?? {};
  const summaryEndMs = startMs !== null && durationMs !== null ? startMs + durationMs : null;
  // A run that is launched again under its id still has the summary of its last attempt.
  if (launch && summaryEndMs !== null && launch.ms > summaryEndMs + 1000) run.summary = undefined;
  const notice = launch && notices.lastOfCall(launch.id);

  run.startMs = run.summary?.startMs ?? finiteOrNull(firstMs);
  const abandoned = (finiteOrNull(lastMs) ?? Number.MAX_VALUE) < abandonedBeforeMs;
  run.status = run.summary?.status ?? notice?.status ?? (abandoned ? 'unfinished' : 'running');
  if (run.status !== 'running') run.endMs = (run.summary && summaryEndMs) ?? finiteOrNull(lastMs);
}

export function runsOf(ledger: Ledger, members: Members, abandonedBeforeMs: number): Map<string, Run> {
  const runs = new Map<string, Run>();
  const run = (id: string): Run => {
    const found = runs.get(id) ?? {
      id,
      members: [],
      launchedMs: -Infinity,
      status: 'running',
      startMs: null,
      endMs: null,
    };
    runs.set(id, found);
    return found;
  };
  for (const member of members.byId.values()) if (member.run) run(member.run).members.push(member);
  for (const { file, document } of ledger.documents) {
    if (file.run && document.kind === 'run_script') run(file.run).script = document;
    if (file.run && document.kind === 'run_summary') run(file.run).summary = document;
  }
  for (const lane of ledger.lanes) {
    for (const { call, result } of lane.notableCalls.values()) {
      if (call?.tool !== 'Workflow' || !result?.detail?.runId) continue;
      const found = run(result.detail.runId);
      if (call.ms > found.launchedMs) [found.launch, found.launchedMs] = [result, call.ms];
    }
  }
  for (const found of runs.values()) conclude(found, ledger.notices, abandonedBeforeMs);
  return runs;
}

const runName = (run: Run): string | null =>
  run.summary?.name ?? run.script?.name ?? run.launch?.detail?.workflowName ?? null;

/** The answers that agents gave against a schema, oldest first. */
export function schemaChecksOf(members: Member[]): ResultFact[] {
  const checks: ResultFact[] = [];
  for (const lane of members.flatMap((member) => member.lanes)) {
    for (const { call, result } of lane.notableCalls.values()) {
      const judged = result?.outcome === 'ok' || result?.outcome === 'error';
      if (judged && call?.tool === 'StructuredOutput') checks.push(result);
    }
  }
  return checks.sort((a, b) => a.ms - b.ms || a.offset - b.offset);
}

/** The number of agents of each phase that is one stage of a known size, unless more have turned up. */
function plannedAgentsOf({ script, members }: Run): Record<string, number> {
  const stages = script?.stages ?? [];
  return Object.fromEntries(
    stages.flatMap(({ phase, agents }) => {
      const alone = stages.filter((stage) => stage.phase === phase).length === 1;
      const started = members.filter((member) => phaseOf(member) === phase).length;
      return alone && agents !== null && started <= agents && !(phase in Object.prototype)
        ? [[phase, agents]]
        : [];
    }),
  );
}

export const workflowView = (run: Run): Workflow => ({
  name: runName(run),
  description: run.summary?.description ?? run.script?.description ?? null,
  status: run.status,
  started_at: isoOrNull(run.startMs),
  ended_at: isoOrNull(run.endMs),
  phases: run.summary?.phases ?? run.script?.phases ?? null,
  agents: run.members.map((member) => member.id),
  barrier_phases: [...new Set(run.script?.stages.flatMap(({ phase, barrier }) => (barrier ? phase : [])))],
  planned_agents: plannedAgentsOf(run),
  schema_checks: schemaChecksOf(run.members).map(({ outcome }) => outcome === 'ok'),
  usage: tallyOf(run.members.flatMap((member) => member.lanes)).usage(),
  result: run.summary?.result ?? null,
  error: run.summary?.error ?? null,
});
