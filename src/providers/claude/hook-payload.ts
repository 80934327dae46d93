import type { Payload } from '../../model/schema/event.ts';
import { failureOf } from '../failure.ts';
import { effectOf, targetOf } from './tool-call.ts';
import { changedLines, HOOK_REFUSAL, REPORT_CHARS } from './tool-result.ts';
import { amount, type Json, list, object, string, textOf } from '../../formats/json.ts';
import { identifier, pathText, summary } from '../../formats/text.ts';
import { type BusEvent, isSessionId, type Origin, UNKNOWN_SESSION } from '../../formats/bus/event-line.ts';

type Parts = Partial<BusEvent> & Pick<BusEvent, 'type' | 'outcome' | 'payload'>;

export const originOf = (hook: Json): Origin => ({
  session: isSessionId(hook.session_id) ? hook.session_id : UNKNOWN_SESSION,
  project: pathText(hook.cwd),
  agent: hook.agent_id ? identifier(hook.agent_type) : null,
  subagent_id: identifier(hook.agent_id),
  tool: identifier(hook.tool_name),
});

/** An event about the call that a payload describes. */
function about(call: Json, type: string, outcome: Parts['outcome'], payload: Payload): Parts {
  const tool_use_id = identifier(call.tool_use_id);
  return { type, tool: identifier(call.tool_name), outcome, payload: { ...payload, tool_use_id } };
}

function toolCall(call: Json, outcome: Parts['outcome'], payload: Payload = {}): Parts {
  const input_excerpt = targetOf(object(call.tool_input));
  const duration_ms = amount(call.duration_ms) ?? undefined;
  return { ...about(call, 'tool_call', outcome, { input_excerpt, ...payload }), duration_ms };
}

/** The prompts that are not about a permission, although the same hook reports them. */
const PROMPTS = new Map<unknown, string>([
  ['AskUserQuestion', 'question'],
  ['ExitPlanMode', 'plan'],
]);

function permission(call: Json, decision: 'ask' | 'deny', reason?: string | null): Parts {
  const input_excerpt = targetOf(object(call.tool_input));
  const prompt = decision === 'ask' ? PROMPTS.get(call.tool_name) : undefined;
  const payload = { tool: identifier(call.tool_name), input_excerpt, decision, reason, prompt };
  return about(call, 'permission', decision === 'ask' ? 'started' : 'blocked', payload);
}

function callEffect(call: Json): ReturnType<typeof effectOf> {
  const lines = changedLines(object(call.tool_response));
  const counts = lines && { lines_added: lines.added, lines_removed: lines.removed };
  return effectOf(identifier(call.tool_name) ?? '', object(call.tool_input), counts);
}

/** What the response to a successful call adds to the payload of its effect. */
function learnt(type: string, payload: Payload, response: Json): Payload {
  switch (type) {
    case 'file_change':
      // `callEffect` has taken its counts from the response, and this event has no `success`.
      return {};
    case 'plan':
      return payload.phase === 'exit' ? { approved: true } : {};
    case 'cron_event':
      return { cron_id: identifier(response.id) ?? payload.cron_id };
    default:
      return { success: true };
  }
}

function succeeded(call: Json): Parts[] {
  const response = object(call.tool_response);
  const effect = callEffect(call);
  // The agent's own hooks tell when it starts and ends. Only this one ties it to the call that started it.
  if (effect?.type === 'agent_spawn')
    return [toolCall(call, 'completed', { agentId: identifier(response.agentId) })];
  const events = [toolCall(call, 'completed')];
  if (effect) {
    const payload = { ...effect.payload, ...learnt(effect.type, effect.payload, response) };
    events.push(about(call, effect.type, 'completed', payload));
  }
  const run_id = call.tool_name === 'Workflow' && identifier(response.runId);
  if (run_id) {
    const payload = { name: summary(response.workflowName), scriptPath: pathText(response.scriptPath) };
    events.push(about(call, 'workflow_start', 'started', { ...payload, run_id, workflow_id: run_id }));
  }
  return events;
}

/** Effects that are worth an event even if the call failed, since something outside was asked. */
const ATTEMPTS = new Set(['web_query', 'cognee_op', 'graphify_query']);

function failed(call: Json, message: string | null): Parts[] {
  if (call.is_interrupt === true) return [toolCall(call, 'blocked', { reason: 'interrupted' })];
  const effect = callEffect(call);
  const error = { message, severity: 'soft', context: identifier(call.tool_name) };
  const events = [toolCall(call, 'errored', { message }), about(call, 'error', 'errored', error)];
  if (effect && ATTEMPTS.has(effect.type))
    events.push(about(call, effect.type, 'errored', { ...effect.payload, success: false }));
  return events;
}

const denied = (call: Json, message: string | null): Parts[] => [
  toolCall(call, 'blocked', { reason: 'denied', message }),
  permission(call, 'deny', message),
];

/** Stricter than for a transcript: a batch does not say which of its results are errors. */
const DENIAL =
  /^(?:Permission to use .*has been denied|Claude requested permissions? to |The user doesn't want to proceed)/s;

/** A call that never ran gets no hook of its own afterwards. Its batch tells why, by the text alone. */
function neverRan(call: Json): Parts[] {
  const text = textOf(call.tool_response);
  if (HOOK_REFUSAL.test(text))
    return [toolCall(call, 'blocked', { reason: 'blocked', message: summary(text) })];
  if (DENIAL.test(text)) return denied(call, summary(text));
  if (!text.startsWith('<tool_use_error>')) return [];
  return failed(call, failureOf(text));
}

function agentEvent(hook: Json, type: string, outcome: Parts['outcome'], payload: Payload = {}): Parts[] {
  const { agent, subagent_id } = originOf(hook);
  // Compaction stops an agent that has no type and never started.
  if (!agent) return [];
  return [{ type, outcome, payload: { subagent_type: agent, agentId: subagent_id, ...payload } }];
}

function agentStopped(hook: Json): Parts[] {
  const report = summary(hook.last_assistant_message, REPORT_CHARS);
  return [
    ...agentEvent(hook, 'agent_complete', 'completed', { status: 'completed' }),
    ...(report ? agentEvent(hook, 'inter_agent', 'completed', { summary: report }) : []),
  ];
}

function turnFailed(hook: Json): Parts[] {
  const message = summary(hook.last_assistant_message) ?? summary(hook.error);
  return [
    { type: 'error', outcome: 'errored', payload: { message, severity: 'fatal', context: 'api' } },
    ...agentEvent(hook, 'agent_complete', 'errored', { status: 'failed' }),
  ];
}

const done = (type: string, payload: Payload): Parts[] => [{ type, outcome: 'completed', payload }];

/** The hooks that have a meaning on the bus. WorktreeCreate must never be one: a hook on it replaces the creation. */
const MEANINGS = new Map<string, (hook: Json) => Parts[]>([
  [
    'SessionStart',
    ({ source, transcript_path }) =>
      source === 'compact'
        ? []
        : done('session_start', { source: identifier(source), jsonl_path: pathText(transcript_path) }),
  ],
  ['SessionEnd', ({ reason }) => done('session_stop', { reason: identifier(reason) })],
  ['PreToolUse', (hook) => [toolCall(hook, 'started')]],
  ['PostToolUse', succeeded],
  ['PostToolUseFailure', (hook) => failed(hook, failureOf(string(hook.error) ?? ''))],
  ['PostToolBatch', (hook) => list(hook.tool_calls).map(object).flatMap(neverRan)],
  ['PermissionRequest', (hook) => [permission(hook, 'ask')]],
  ['PermissionDenied', (hook) => denied(hook, summary(hook.reason))],
  [
    'Interrupt',
    ({ reason }) => [{ type: 'interrupt', outcome: 'blocked', payload: { reason: identifier(reason) } }],
  ],
  ['SubagentStart', (hook) => agentEvent(hook, 'agent_spawn', 'started')],
  ['SubagentStop', agentStopped],
  ['StopFailure', turnFailed],
  [
    'UserPromptExpansion',
    ({ command_name, command_args }) =>
      done('skill_invoke', { skill: identifier(command_name), args: summary(command_args) }),
  ],
  [
    'PostCompact',
    ({ trigger }) =>
      done('compaction', { trigger: identifier(trigger), tokens_before: null, tokens_after: null }),
  ],
]);

export const hookNames = (): string[] => [...MEANINGS.keys()];

/** The bus events in the payload of one hook. Most payloads of other hooks hold none. */
export function eventsOfHook(hook: Json): BusEvent[] {
  const parts = MEANINGS.get(hook.hook_event_name as string)?.(hook) ?? [];
  return parts.map((event) => ({ ...originOf(hook), ...event }));
}
