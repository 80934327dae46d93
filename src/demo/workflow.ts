import type { Json } from '../formats/json.ts';
import type { DemoTranscript } from './transcript.ts';
import { newAgentId, notify, openAgent } from './subagents.ts';
import { modelOf, type Role } from './team.ts';
import { type Coroutine, hexId } from './simulation.ts';

export interface Step {
  label: string;
  role: Role;
  /** Ends with the agent's result, or with null if the API has failed it. */
  work(agent: DemoTranscript): Coroutine<string | Json | null>;
}

export interface WorkflowPlan {
  name: string;
  description: string;
  /** The steps of a phase run in parallel, and the next phase waits for all of them. */
  phases: { title: string; steps: Step[] }[];
  result: string;
}

const API_FAILURE = 'API Error: 400 The prompt is too long';

export function scriptOf({ name, description, phases }: WorkflowPlan): string {
  const meta = { name, description, phases: phases.map(({ title }) => ({ title })) };
  const call = ({ label, role }: Step): string =>
    `  () => agent('${label}', { label: '${label}', agentType: '${role}' }),\n`;
  const body = phases.map(
    ({ title, steps }) => `phase('${title}')\nawait parallel([\n${steps.map(call).join('')}])\n`,
  );
  return `export const meta = ${JSON.stringify(meta)}\n${body.join('')}`;
}

/** Runs a workflow from its launch to its summary, and returns its result. */
export function* runWorkflow(parent: DemoTranscript, plan: WorkflowPlan): Coroutine<string> {
  const { sim, home } = parent.context;
  const runId = `wf_${hexId(8)}-${hexId(3)}`;
  const taskId = `w${hexId(8)}`;
  const script = scriptOf(plan);
  const call = yield* parent.startCall('Workflow', { name: plan.name });
  const startTime = sim.nowMs;
  const scriptFile = `${home}/workflows/scripts/${plan.name}-${runId}.js`;
  const agents = `subagents/workflows/${runId}/`;
  sim.folder.write(scriptFile, script);
  const journal = sim.folder.log(`${home}/${agents}journal.jsonl`);
  journal({ type: 'launched' });
  const run = {
    runId,
    taskId,
    workflowName: plan.name,
    summary: plan.description,
    scriptPath: sim.folder.path(scriptFile),
  };
  parent.endCall(call, {
    text: 'Workflow launched.',
    record: { toolUseResult: { status: 'async_launched', ...run } },
  });

  const workflowProgress: Json[] = [];
  function* runStep(phase: string, { label, role, work }: Step): Coroutine {
    yield sim.between(0, 1500);
    const agentId = newAgentId();
    const key = `v2:${hexId(16)}`;
    const model = modelOf(role);
    const meta = { agentType: role, description: label, workflowPhase: phase, model, inWorkflowRun: true };
    journal({ type: 'started', key, agentId, label, phase });
    const { agent } = openAgent(parent, agents, agentId, meta);
    const result = yield* work(agent);
    if (result === null) agent.fail(400, API_FAILURE);
    else if (typeof result === 'string') yield* agent.say(result);
    else yield* agent.call('StructuredOutput', result, 20);
    journal(result === null ? { type: 'failed', key, agentId } : { type: 'result', key, agentId, result });
    const ending = result === null ? { state: 'error', error: API_FAILURE } : { state: 'done' };
    workflowProgress.push({ type: 'workflow_agent', label, phaseTitle: phase, agentId, model, ...ending });
  }
  for (const { title, steps } of plan.phases)
    yield* sim.together(...steps.map((step) => runStep(title, step)));

  sim.folder.write(`${home}/workflows/${runId}.json`, {
    ...run,
    status: 'completed',
    startTime,
    durationMs: sim.nowMs - startTime,
    phases: plan.phases.map(({ title }) => ({ title })),
    result: plan.result,
    agentCount: workflowProgress.length,
    workflowProgress,
  });
  notify(parent, taskId, call, plan.result);
  return plan.result;
}
