import type { Event } from '../../model/schema/event.ts';

// One thing that happened can be several events. These rules keep the one that says most, for lists that are read.

/** Each of these repeats its tool call and adds to it, so it stands for the call unless that failed. */
const REPLACE_THEIR_CALL = new Set([
  'file_change',
  'agent_spawn',
  'skill_invoke',
  'web_query',
  'permission',
  'plan',
  'cognee_op',
  'cron_event',
]);

/** Null for an event that belongs to no call. */
export const callKey = ({ session, payload }: Event): string | null =>
  typeof payload.tool_use_id === 'string' ? `${session}/${payload.tool_use_id}` : null;

export const standsForCall = (event: Event): boolean =>
  callKey(event) !== null && (event.type === 'tool_call' || REPLACE_THEIR_CALL.has(event.type));

const agentKey = ({ session, subagent_id }: Event): string => `${session}/${subagent_id}`;

/** A hook's request for permission has no call id, so it is matched by what it asks. */
const askKey = ({ session, tool, payload }: Event): string =>
  `${session}/${tool}/${String(payload.input_excerpt)}`;

const isAsk = ({ type, payload }: Event): boolean => type === 'permission' && payload.decision === 'ask';
const isAllow = ({ type, payload }: Event): boolean => type === 'permission' && payload.decision === 'allow';

/** The events that report the end of a failed subagent, from the one that says least. */
const AGENT_FAILURES = ['agent_complete', 'workflow_agent_result', 'workflow_error', 'error'];

const endsAgent = ({ type, outcome, subagent_id, payload }: Event): boolean =>
  outcome === 'errored' &&
  subagent_id !== null &&
  AGENT_FAILURES.includes(type) &&
  (type !== 'error' || payload.severity === 'fatal') &&
  (type !== 'workflow_error' || payload.context === 'agent');

class Relations {
  readonly calls = new Map<string | null, Event>();
  readonly errors = new Map<string | null, Event>();
  readonly replaced = new Set<string | null>();
  readonly agentFailures = new Map<string, Event>();
  /** The calls that started a subagent whose own error is listed. */
  readonly explained = new Set<string | null>();
  readonly waitingSessions = new Set<string | null>();
  readonly asked = new Set<string>();

  constructor(events: Event[]) {
    for (const event of events) {
      const { type, payload } = event;
      const key = callKey(event);
      if (type === 'tool_call' && payload.state === 'waiting') this.waitingSessions.add(event.session);
      if (endsAgent(event)) this.addAgentFailure(event);
      if (key === null) continue;
      if (type === 'tool_call') this.asked.add(askKey(event));
      if (type === 'tool_call') this.calls.set(key, event);
      else if (type === 'error') this.errors.set(key, event);
      else if (REPLACE_THEIR_CALL.has(type) && !isAllow(event) && !isAsk(event)) this.replaced.add(key);
    }
  }

  private addAgentFailure(event: Event): void {
    const other = this.agentFailures.get(agentKey(event));
    const saysMore = !other || AGENT_FAILURES.indexOf(event.type) >= AGENT_FAILURES.indexOf(other.type);
    if (saysMore) this.agentFailures.set(agentKey(event), event);
    if (event.type === 'agent_complete' && other?.type === 'error') this.explained.add(callKey(event));
  }
}

/** A failed call is listed at the time of its error: by then, the row of a long call has scrolled away. */
function failedCall(call: Event, { ts, offset, payload }: Event): Event {
  return { ...call, ts, offset, payload: { message: payload.message, ...call.payload } };
}

/** A change of status is listed only where no call or error shows it. */
function isListedStatus({ session, payload }: Event, { waitingSessions }: Relations): boolean {
  if (payload.status === 'waiting') return !waitingSessions.has(session);
  return payload.attention === 'done' || payload.attention === 'died';
}

/** The event as it is listed, or null if another stands for it. */
function listed(event: Event, all: Relations): Event | null {
  const { type } = event;
  const key = callKey(event);
  const call = all.calls.get(key);
  const failed = call?.outcome === 'errored';
  const keptIf = (kept: boolean): Event | null => (kept ? event : null);
  if (type === 'session_status') return keptIf(isListedStatus(event, all));
  if (endsAgent(event)) return keptIf(all.agentFailures.get(agentKey(event)) === event && !failed);
  if (isAsk(event)) return keptIf(!all.asked.has(askKey(event)));
  if (!call) return event;
  if (type === 'tool_call') {
    if (failed) return keptIf(!all.errors.has(key));
    return keptIf(call.payload.state !== undefined || !all.replaced.has(key));
  }
  if (type === 'error' && failed) return all.explained.has(key) ? null : failedCall(call, event);
  // A launch is written with its call, and has not happened while that waits or is queued.
  if (isAllow(event) || call.payload.state !== undefined) return null;
  return keptIf(!failed || type === 'agent_spawn' || !REPLACE_THEIR_CALL.has(type));
}

/** One event for each call, edit, failure and prompt. */
export function mergeEvents(events: Event[]): Event[] {
  const relations = new Relations(events);
  return events.flatMap((event) => listed(event, relations) ?? []);
}
