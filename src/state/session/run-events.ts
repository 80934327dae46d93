import { entryOf } from '../../model/collections.ts';
import { makeEvent } from '../../model/events.ts';
import type { Event, Payload } from '../../model/schema/event.ts';
import type { Agent, Workflow } from '../../model/schema/session.ts';
import { allTokens } from '../../model/usage/tokens.ts';
import { type Subagent } from './subagents.ts';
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
type MakeEvent = (
  step: (typeof STEPS)[number],
  key: string,
  ms: number | null,
  payload: Payload,
  parts?: Partial<Event>,
) => Event[];

interface AgentSpan {
  events: Event[];
  running: boolean;
  startMs: number;
  /** Infinity unless the agent has returned. */
  endMs: number;
}

function spanOf(run: Run, subagent: Subagent, agent: Agent, toEvent: MakeEvent): AgentSpan {
  const { id, startMs } = subagent;
  const { phase, description: label, model, status, usage, ended_at } = agent;
  const endMs = ended_at === null || status === 'unfinished' ? Infinity : Date.parse(ended_at);
  const who = { agent: agent.name, subagent_id: id };
  const error = (key: string, ms: number, message: unknown, context: string): Event[] =>
    toEvent('error', key, ms, { phase, label, message, context }, { ...who, outcome: 'errored' });
  const failure = (): unknown =>
    run.summary?.agentErrors.find(([agentId]) => agentId === id)?.[1] ??
    subagent.conversation?.fatalError()?.payload.message ??
    null;
  const checks = schemaChecksOf([subagent]);
  const schema_valid = checks.length > 0 ? checks.at(-1)?.outcome === 'ok' : null;
  const result = { phase, label, model, success: status === 'completed', schema_valid };
  const spent = { duration_ms: endMs - startMs, tokens_in: usage.tokens_in, tokens_out: usage.tokens_out };
  const events = [
    toEvent('agent_call', id, startMs, { phase, label, model }, { ...who, outcome: 'started' }),
    ...checks.map((check) =>
      check.outcome === 'ok' ? [] : error(check.id, check.ms, check.message, 'schema'),
    ),
    status === 'failed' ? error(id, endMs, failure(), 'agent') : [],
    toEvent('agent_result', id, endMs, result, { ...who, outcome: OUTCOMES[status], ...spent }),
  ].flat();
  return { events, running: status === 'running', startMs, endMs };
}

function phaseEvents(
  run: Run,
  workflow: Workflow,
  phase: string,
  spans: AgentSpan[],
  toEvent: MakeEvent,
): Event[] {
  const key = `${run.id}:${phase}`;
  const startMs = spans.reduce((ms, span) => Math.min(ms, span.startMs), Infinity);
  const begun = toEvent('phase', key, startMs, { phase }, { outcome: 'started' });
  const stage_index = run.script?.stages.findIndex((stage) => stage.phase === phase) ?? -1;
  if (stage_index < 0) return begun;
  const items_in_flight = spans.filter((span) => span.running).length;
  const stage = { phase, stage_index, items_count: workflow.planned_agents[phase] ?? null, items_in_flight };
  const firstEndMs = spans.reduce((ms, span) => Math.min(ms, span.endMs), Infinity);
  const agents_pending = spans.filter((span) => span.startMs <= firstEndMs && span.endMs > firstEndMs).length;
  const waits = agents_pending > 0 && workflow.barrier_phases.includes(phase);
  return [
    ...begun,
    ...toEvent('stage', key, startMs, stage, { outcome: items_in_flight > 0 ? 'started' : null }),
    ...(waits ? toEvent('barrier_wait', key, firstEndMs, { phase, agents_pending }) : []),
  ];
}

function ownEvents({ id, startMs, endMs, subagents }: Run, workflow: Workflow, toEvent: MakeEvent): Event[] {
  const { name, phases, status, error, result, usage } = workflow;
  const failure = { phase: null, label: null, message: error, context: 'run' };
  const totals = {
    total_agents: subagents.length,
    total_tokens: allTokens(usage),
    total_cost_usd: usage.cost_usd,
  };
  const timed = startMs !== null && endMs !== null && status !== 'unfinished';
  const ending = { outcome: OUTCOMES[status], ...(timed ? { duration_ms: endMs - startMs } : {}) };
  return [
    ...toEvent('start', id, startMs, { name, phases }, { outcome: 'started' }),
    ...(status === 'failed' ? toEvent('error', id, endMs, failure, { outcome: 'errored' }) : []),
    ...toEvent('complete', id, endMs, { name, status, ...totals, result }, ending),
  ];
}

const spans = new Memo<Agent, AgentSpan>();

export function runEvents(
  run: Run,
  workflow: Workflow,
  agents: Record<string, Agent>,
  where: Partial<Event>,
): Event[] {
  const toEvent: MakeEvent = (step, key, ms, payload, parts) => {
    if (ms === null || !Number.isFinite(ms)) return [];
    const type = `workflow_${step}`;
    const place = { id: `${type}:${key}`, type, source: 'workflows', offset: STEPS.indexOf(step) };
    const ids = { workflow_id: run.id, run_id: run.id };
    return [makeEvent(ms, { ...where, ...place, payload: { ...ids, ...payload }, ...parts })];
  };
  const events = ownEvents(run, workflow, toEvent);
  const byPhase = new Map<string, AgentSpan[]>();
  for (const subagent of run.subagents) {
    const agent = agents[subagent.id];
    if (!agent?.started_at) continue;
    const span = spans.of(agent, [where.project, run.summary], () => spanOf(run, subagent, agent, toEvent));
    for (const event of span.events) events.push(event);
    if (subagent.phase) entryOf(byPhase, subagent.phase, () => []).push(span);
  }
  for (const [phase, all] of byPhase) events.push(...phaseEvents(run, workflow, phase, all, toEvent));
  return events;
}
