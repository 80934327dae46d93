import { makeEvent } from '../events.ts';
import type { Event, Payload } from '../schema/event.ts';
import type { Agent, Workflow } from '../schema/session.ts';
import type { Usage } from '../schema/usage.ts';
import { type Run, schemaChecksOf } from './runs.ts';
import { OUTCOMES } from './transcript-events.ts';

type Timed = Agent & { id: string; startMs: number; endMs: number };

const allTokens = (usage: Usage): number =>
  usage.tokens_in + usage.tokens_out + usage.cache_read + usage.cache_write_5m + usage.cache_write_1h;

/** A journal has no times, stages or end. Times come from the agents' transcripts, and stages from the script. */
export function runEvents(
  run: Run,
  workflow: Workflow,
  agents: Record<string, Agent>,
  where: Partial<Event>,
): Event[] {
  const events: Event[] = [];
  const add = (
    type: string,
    key: string,
    ms: number | null,
    payload: Payload,
    parts: Partial<Event>,
  ): void => {
    if (ms === null || !Number.isFinite(ms)) return;
    const ids = { workflow_id: run.id, run_id: run.id };
    // Within one millisecond, they stand in the order in which they are made here.
    const order = { offset: events.length, source: 'workflows' };
    events.push(
      makeEvent(ms, {
        ...where,
        id: `${type}:${key}`,
        type,
        ...order,
        payload: { ...ids, ...payload },
        ...parts,
      }),
    );
  };
  const timed = run.members.flatMap(({ id }): Timed[] => {
    const agent = agents[id];
    if (!agent?.started_at) return [];
    const returned = agent.ended_at !== null && agent.status !== 'unfinished';
    return [
      {
        ...agent,
        id,
        startMs: Date.parse(agent.started_at),
        endMs: returned ? Date.parse(agent.ended_at ?? '') : Infinity,
      },
    ];
  });

  add(
    'workflow_start',
    run.id,
    run.startMs,
    { name: workflow.name, phases: workflow.phases },
    { outcome: 'started' },
  );
  for (const phase of new Set(timed.flatMap((agent) => agent.phase ?? []))) {
    const key = `${run.id}:${phase}`;
    const members = timed.filter((agent) => agent.phase === phase);
    const startMs = members.reduce((ms, agent) => Math.min(ms, agent.startMs), Infinity);
    add('workflow_phase', key, startMs, { phase }, { outcome: 'started' });
    const stage_index = run.script?.stages.findIndex((stage) => stage.phase === phase) ?? -1;
    if (stage_index < 0) continue;
    const items_in_flight = members.filter((agent) => agent.status === 'running').length;
    const stage = {
      phase,
      stage_index,
      items_count: workflow.planned_agents[phase] ?? null,
      items_in_flight,
    };
    add('workflow_stage', key, startMs, stage, { outcome: items_in_flight > 0 ? 'started' : null });
    const firstEndMs = members.reduce((ms, agent) => Math.min(ms, agent.endMs), Infinity);
    const agents_pending = members.filter(
      (agent) => agent.startMs <= firstEndMs && agent.endMs > firstEndMs,
    ).length;
    if (agents_pending > 0 && workflow.barrier_phases.includes(phase))
      add('workflow_barrier_wait', key, firstEndMs, { phase, agents_pending }, {});
  }

  const checks = schemaChecksOf(run);
  const errors = new Map(run.summary?.agentErrors);
  for (const agent of timed) {
    const { id, phase, description: label, model, startMs, endMs, status, usage } = agent;
    const who = { agent: agent.name, subagent_id: id };
    const own = checks.filter(({ member }) => member.id === id).map(({ result }) => result);
    add('workflow_agent_call', id, startMs, { phase, label, model }, { ...who, outcome: 'started' });
    for (const { id: callId, ms, message, outcome } of own) {
      if (outcome !== 'ok')
        add(
          'workflow_error',
          callId,
          ms,
          { phase, label, message, context: 'schema' },
          { ...who, outcome: 'errored' },
        );
    }
    if (status === 'failed') {
      const fatal = run.members.find((member) => member.id === id)?.lane?.fatalError();
      const message = errors.get(id) ?? fatal?.payload.message ?? null;
      add(
        'workflow_error',
        id,
        endMs,
        { phase, label, message, context: 'agent' },
        { ...who, outcome: 'errored' },
      );
    }
    const result = {
      phase,
      label,
      model,
      success: status === 'completed',
      schema_valid: own.length > 0 ? own.at(-1)?.outcome === 'ok' : null,
    };
    const spent = { duration_ms: endMs - startMs, tokens_in: usage.tokens_in, tokens_out: usage.tokens_out };
    add('workflow_agent_result', id, endMs, result, { ...who, outcome: OUTCOMES[status], ...spent });
  }

  const { name, status, error, result, usage } = workflow;
  if (status === 'failed')
    add(
      'workflow_error',
      run.id,
      run.endMs,
      { phase: null, label: null, message: error, context: 'run' },
      { outcome: 'errored' },
    );
  const totals = {
    total_agents: run.members.length,
    total_tokens: allTokens(usage),
    total_cost_usd: usage.cost_usd,
  };
  const duration =
    run.startMs !== null && run.endMs !== null && status !== 'unfinished'
      ? { duration_ms: run.endMs - run.startMs }
      : {};
  add(
    'workflow_complete',
    run.id,
    run.endMs,
    { name, status, ...totals, result },
    { outcome: OUTCOMES[status], ...duration },
  );
  return events;
}
