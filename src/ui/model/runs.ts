import { entryOf } from '../../model/collections.ts';
import type { RunStatus, Workflow } from '../../model/schema/session.ts';
import { isRunning, type SubagentEntry, byRecency } from './agents.ts';
import { perView, type SessionEntry } from './view.ts';

export interface RunEntry extends SessionEntry {
  runId: string;
  workflow: Workflow;
}

export interface Phase {
  /** Null for agents that were started outside any phase. */
  title: string | null;
  /** `skipped`: it started no agent, and the run has gone past it. `failed`: all of its agents did. */
  status: RunStatus | 'pending' | 'skipped';
  subagents: SubagentEntry[];
  running: number;
  /** How many agents it will have. Null if the script does not say. */
  total: number | null;
}

export const runKey = ({ id, runId }: RunEntry): string => `${id}/${runId}`;

export const runName = ({ workflow, runId }: RunEntry): string => workflow.name ?? runId;

/** Running ones first, then newest first. */
const runsOf = (entries: SessionEntry[]): RunEntry[] =>
  entries
    .flatMap((entry) =>
      Object.entries(entry.session.workflows).map(([runId, workflow]) => ({ ...entry, runId, workflow })),
    )
    .sort((a, b) => byRecency(a.workflow, b.workflow));

export const allRuns = perView((view) => runsOf(view.sessions));

export const runningRuns = perView((view) =>
  runsOf(view.currentSessions).filter(({ workflow, session }) => isRunning(workflow) && !session.stale),
);

export const agentsOfRun = ({ id, session, workflow }: RunEntry): SubagentEntry[] =>
  workflow.agents.flatMap((agentId) => {
    const agent = session.agents[agentId];
    return agent ? { id, session, agentId, agent } : [];
  });

/** The planned phases in their order, then any other that an agent names. */
export function phasesOf(run: RunEntry): Phase[] {
  const { workflow } = run;
  const byTitle = new Map<string | null, SubagentEntry[]>(workflow.phases?.map((title) => [title, []]));
  for (const entry of agentsOfRun(run)) entryOf(byTitle, entry.agent.phase, () => []).push(entry);
  const reached = [...byTitle].findLastIndex(([title, subagents]) => title !== null && subagents.length > 0);
  return [...byTitle].map(([title, subagents], index) => {
    const planned = title === null ? undefined : workflow.planned_agents[title];
    const statuses = subagents.map(({ agent }) => agent.status);
    const unreached = isRunning(workflow) && index > reached ? 'pending' : 'skipped';
    const furthest = (['running', 'unfinished', 'completed', 'failed'] as const).find((status) =>
      statuses.includes(status),
    );
    return {
      title,
      subagents,
      total: planned === undefined ? null : Math.max(planned, subagents.length),
      status: furthest ?? unreached,
      running: statuses.filter((status) => status === 'running').length,
    };
  });
}

export interface Progress {
  /** The furthest phase that has started an agent, counted from 1. */
  reached: number;
  /** Null if the plan is not known. */
  planned: number | null;
  current: Phase | undefined;
  /** Shares of the planned phases: what has ended, and what is under way. */
  done: number;
  busy: number;
  inFlight: number;
}

export function progressOf(run: RunEntry): Progress {
  const all = phasesOf(run);
  const phases = all.filter(({ title }) => title !== null);
  const reached = phases.findLastIndex(({ subagents }) => subagents.length > 0) + 1;
  const planned = run.workflow.phases?.length ? phases.length : null;
  const shareOf = (count: (phase: Phase) => number): number =>
    phases.reduce(
      (sum, phase) => sum + (phase.running > 0 ? count(phase) / (phase.total ?? phase.subagents.length) : 0),
      0,
    );
  const busy = shareOf(({ running }) => running);
  const queued = shareOf(({ total, subagents }) => (total ?? subagents.length) - subagents.length);
  return {
    reached,
    planned,
    current: phases[reached - 1],
    done: run.workflow.status === 'completed' ? 1 : planned ? (reached - busy - queued) / planned : 0,
    busy: planned ? busy / planned : 0,
    inFlight: all.reduce((sum, phase) => sum + phase.running, 0),
  };
}
