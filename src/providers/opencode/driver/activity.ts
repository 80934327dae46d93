import { object, string, time } from '../../../formats/json.ts';
import type { ToolKind } from '../../../state/facts.ts';
import type { Sql } from '../../../sqlite/sql.ts';
import { endingOf } from '../message.ts';
import { hasStarted, kindOf } from '../tool-call.ts';
import { lastReplyBy, partsOf } from './rows.ts';
import { compactionBefore } from './transcript.ts';

/** Enough of a command to know its process by. */
const COMMAND_CHARS = 200;

export interface RunningCall {
  id: string;
  toolKind: ToolKind;
  ms: number;
  hasStarted: boolean;
  /** It is compared with the process table, and never shown. */
  command: string | null;
}

/** Where a conversation stands, as its last rows tell. */
export interface Activity {
  /** `replying` while a request or its tools are under way; `due` when the next request has yet to be made. */
  phase: 'replying' | 'due' | 'over';
  phaseMs: number;
  promptMs: number;
  /** When the reply that is under way last gained a part. */
  answeredMs: number;
  calls: RunningCall[];
}

export function activityOf(sql: Sql, { id, createdMs }: { id: string; createdMs: number }): Activity | null {
  const createdOf = (where: string, value: string): number | null =>
    time(sql.all(`SELECT max(time_created) AS ms FROM message WHERE ${where} = ?`, value)[0]?.ms);
  const lastMs = createdOf('session_id', id);
  if (lastMs === null || lastMs < createdMs) return null;
  const reply = lastReplyBy(sql, id, lastMs);
  const prompted: Activity = {
    phase: 'due',
    phaseMs: lastMs,
    promptMs: lastMs,
    answeredMs: lastMs,
    calls: [],
  };
  if (!reply || reply.message.ms < createdMs) return prompted;
  const { message, between } = reply;
  const completedMs = time(object(message.data.time).completed);
  if (completedMs !== null && between > 0) return prompted;
  const parts = partsOf(sql, message.id);
  const promptMs = between > 0 ? lastMs : (createdOf('id', String(message.data.parentID)) ?? message.ms);
  const answeredMs = parts.reduce((ms, part) => Math.max(ms, part.ms), message.ms);
  if (completedMs !== null) {
    const phase = endingOf(message, parts, compactionBefore(sql, message)) ? 'over' : 'due';
    return { phase, phaseMs: completedMs, promptMs, answeredMs, calls: [] };
  }
  const calls = parts.flatMap((part): RunningCall | [] => {
    const state = object(part.data.state);
    if (part.data.type !== 'tool' || state.status !== 'running') return [];
    return {
      id: part.id,
      toolKind: kindOf(string(part.data.tool) ?? ''),
      ms: time(object(state.time).start) ?? part.ms,
      hasStarted: hasStarted(part.data),
      command: string(object(state.input).command)?.slice(0, COMMAND_CHARS) ?? null,
    };
  });
  return { phase: 'replying', phaseMs: message.ms, promptMs, answeredMs, calls };
}
