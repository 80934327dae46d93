import { makeEvent } from '../events.ts';
import type { Event, Payload } from '../schema/event.ts';
import type { Agent, Workflow } from '../schema/session.ts';
import { allTokens } from '../tokens.ts';
import { type Member, phaseOf, startMsOf } from './members.ts';
import { Memo } from './memo.ts';
import { type Run, schemaChecksOf } from './runs.ts';
import { OUTCOMES } from './transcript-events.ts';

// A journal has no times, stages or end. Times come from the agents' transcripts, and stages from the script.

/** Events of one millisecond stand in this order. */
const STEPS = [
  'start',
  'phase',
  'stage',
  'agent_call',
  'error',
  'agent_result',
  'barrier_wait',
  'complete',
] as const;

/** Makes an event, unless its time is unknown. */
type Tell = (
  step: (typeof STEPS)[number],
  key: string,
  ms: number | null,
  payload: Payload,
  parts?: Partial<Event>,
) => Event[];

interface Stint {
  events: Event[];
  running: boolean;
  startMs: number;
  /** Infinity unless the agent has returned. */
  endMs: number;
}

function stintOf(run: Run, member: Member, agent: Agent, tell: Tell): Stint {
  const { id } = member;
  const { phase, description: label, model, status, usage, ended_at } = agent;
  const startMs = startMsOf(member);
  const endMs = ended_at === null || status === 'unfinished' ? Infinity : Date.parse(ended_at);
  const who = { agent: agent.name, subagent_id: id };
  const error = (key: string, ms: number, message: unknown, context: string): Event[] =>
    tell('error', key, ms, { phase, label, message, context }, { ...who, outcome: 'errored' });
  const failure = (): unknown =>
    run.summary?.agentErrors.find(([agentId]) => agentId === id)?.[1] ??
    member.lane?.fatalError()?.payload.message ??
    null;
  const checks = schemaChecksOf([member]);
  const schema_valid = checks.length > 0 ? checks.at(-1)?.outcome === 'ok' : null;
  const result = { phase, label, model, success: status === 'completed', schema_valid };
  const spent = { duration_ms: endMs - startMs, tokens_in: usage.tokens_in, tokens_out: usage.tokens_out };
  const events = [
    tell('agent_call', id, startMs, { phase, label, model }, { ...who, outcome: 'started' }),
    ...checks.map((check) =>
      check.outcome === 'ok' ? [] : error(check.id, check.ms, check.message, 'schema'),
    ),
    status === 'failed' ? error(id, endMs, failure(), 'agent') : [],
    tell('agent_result', id, endMs, result, { ...who, outcome: OUTCOMES[status], ...spent }),
  ].flat();
  return { events, running: status === 'running', startMs, endMs };
}

function phaseEvents(run: Run, workflow: Workflow, phase: string, stints: Stint[], tell: Tell): Event[] {
  const key = `${run.id}:${phase}`;
  const startMs = stints.reduce((ms, stint) => Math.min(ms, stint.startMs), Infinity);
  const begun = tell('phase', key, startMs, { phase }, { outcome: 'started' });
  const stage_index = run.script?.stages.findIndex((stage) => stage.phase === phase) ?? -1;
  if (stage_index < 0) return begun;
  const items_in_flight = stints.filter((stint) => stint.running).length;
  const stage = { phase, stage_index, items_count: workflow.planned_agents[phase] ?? null, items_in_flight };
  const firstEndMs = stints.reduce((ms, stint) => Math.min(ms, stint.endMs), Infinity);
  const agents_pending = stints.filter(
    (stint) => stint.startMs <= firstEndMs && stint.endMs > firstEndMs,
  ).length;
  const waits = agents_pending > 0 && workflow.barrier_phases.includes(phase);
  return [
    ...begun,
    ...tell('stage', key, startMs, stage, { outcome: items_in_flight > 0 ? 'started' : null }),
    ...(waits ? tell('barrier_wait', key, firstEndMs, { phase, agents_pending }) : []),
  ];
}

function ownEvents({ id, startMs, endMs, members }: Run, workflow: Workflow, tell: Tell): Event[] {
  const { name, phases, status, error, result, usage } = workflow;
  const failure = { phase: null, label: null, message: error, context: 'run' };
  const totals = {
    total_agents: members.length,
    total_tokens: allTokens(usage),
    total_cost_usd: usage.cost_usd,
  };
  const timed = startMs !== null && endMs !== null && status !== 'unfinished';
  const ending = { outcome: OUTCOMES[status], ...(timed ? { duration_ms: endMs - startMs } : {}) };
  return [
    ...tell('start', id, startMs, { name, phases }, { outcome: 'started' }),
    ...(status === 'failed' ? tell('error', id, endMs, failure, { outcome: 'errored' }) : []),
    ...tell('complete', id, endMs, { name, status, ...totals, result }, ending),
  ];
}

const stints = new Memo<Agent, Stint>();

export function runEvents(
  run: Run,
  workflow: Workflow,
  agents: Record<string, Agent>,
  where: Partial<Event>,
): Event[] {
  const tell: Tell = (step, key, ms, payload, parts) => {
    if (ms === null || !Number.isFinite(ms)) return [];
    const type = `workflow_${step}`;
    const place = { id: `${type}:${key}`, type, source: 'workflows', offset: STEPS.indexOf(step) };
    const ids = { workflow_id: run.id, run_id: run.id };
    return [makeEvent(ms, { ...where, ...place, payload: { ...ids, ...payload }, ...parts })];
  };
  const events = ownEvents(run, workflow, tell);
  const byPhase = new Map<string, Stint[]>();
  for (const member of run.members) {
    const agent = agents[member.id];
    if (!agent?.started_at) continue;
    const stint = stints.of(agent, [where.project, run.summary], () => stintOf(run, member, agent, tell));
    for (const event of stint.events) events.push(event);
    const phase = phaseOf(member);
    if (phase) (byPhase.get(phase) ?? byPhase.set(phase, []).get(phase))?.push(stint);
  }
  for (const [phase, all] of byPhase) events.push(...phaseEvents(run, workflow, phase, all, tell));
  return events;
}
