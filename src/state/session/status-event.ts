import { makeEvent } from '../../model/events.ts';
import { sameJson } from '../../model/patch.ts';
import { withSeen } from '../../model/seen.ts';
import type { Event } from '../../model/schema/event.ts';
import type { Session } from '../../model/schema/session.ts';

type Status = Pick<Session, 'status' | 'attention' | 'project' | 'agents'>;

const OUTCOMES: Record<string, Event['outcome']> = { done: 'completed', failed: 'errored', died: 'errored' };

/** It goes after the events of the records of its millisecond. */
const LAST_OFFSET = Number.MAX_SAFE_INTEGER;

export function statusEvent(id: string, { status, attention, project, agents }: Status, ms: number): Event {
  const { kind = null, tool = null, target = null, agent_id = null, call_id = null } = attention ?? {};
  return makeEvent(ms, {
    id: `session_status:${id}:${kind ?? status}:${ms}`,
    type: 'session_status',
    session: id,
    project,
    agent: (agent_id && agents[agent_id]?.name) ?? null,
    subagent_id: agent_id,
    tool,
    outcome: kind ? (OUTCOMES[kind] ?? 'started') : null,
    payload: { status, attention: kind, tool, target, call_id },
    source: 'sessions',
    offset: LAST_OFFSET,
  });
}

/** The event that announces a change of status or attention. What changes only as history is read is none. */
export function statusChange(
  id: string,
  before: Session | undefined,
  after: Session,
  liveFromMs: number,
  nowMs: number,
): Event[] {
  const statusChanged = before !== undefined && before.status !== after.status;
  // Being read is nothing that happens in a session.
  const unseen = (session?: Session) => withSeen(session?.attention ?? null, undefined);
  if (!statusChanged && sameJson(unseen(before), unseen(after))) return [];
  const since = after.attention?.since ?? after.status_since;
  const isRecent = since !== null && Date.parse(since) >= liveFromMs;
  const wasRead = Boolean(before?.last_record_at);
  const isCleared = !after.attention && Date.parse(after.last_record_at ?? '') >= liveFromMs;
  if (!isRecent && !isCleared && !(statusChanged && wasRead)) return [];
  return [
    statusEvent(
      id,
      after,
      since !== null && (after.attention || (isRecent && statusChanged)) ? Date.parse(since) : nowMs,
    ),
  ];
}
