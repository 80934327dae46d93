import { crc32 } from 'node:zlib';
import { type BusFact, type Fact, makeRequest, type RequestFact } from '../../model/facts.ts';
import type { Event } from '../../model/schema/event.ts';
import { fitted, MAX_LINE_BYTES } from './event-line.ts';
import { cleanPayload } from './own-payload.ts';
import { amount, BadRecord, type Json, list, object, time } from '../json.ts';
import { identifier, pathText } from '../text.ts';

const OUTCOMES = new Set<unknown>(['started', 'completed', 'errored', 'blocked']);

/** Emitters write 0 for what they have not measured. */
const measured = (value: unknown): number | null => amount(value) || null;

/** The first release wrote only tool calls, and milestones keep their kind under another key. */
function kindOf(record: Json): Pick<BusFact, 'type' | 'tool' | 'outcome'> & { payload: Json } {
  const tool = identifier(record.tool) ?? identifier(list(record.tool_calls)[0]);
  const outcome = OUTCOMES.has(record.outcome) ? (record.outcome as Event['outcome']) : null;
  const type = identifier(record.type, 64);
  if (type) return { type, tool, outcome, payload: object(record.payload) };
  const milestone = identifier(record.event, 64);
  if (milestone)
    return { type: milestone, tool: null, outcome: null, payload: { team: record.team || null } };
  if (!Array.isArray(record.tool_calls)) throw new BadRecord('no type');
  return { type: 'tool_call', tool, outcome: outcome === 'blocked' ? 'errored' : outcome, payload: {} };
}

function requestIn(record: Json, id: string, offset: number, ms: number): RequestFact | null {
  const payload = object(record.payload);
  const count = (key: string): number => {
    const value = amount(payload[key] ?? record[key] ?? 0);
    if (value === null) throw new BadRecord(`${key} is not a count`);
    return value;
  };
  const input = count('tokens_in');
  const output = count('tokens_out');
  const cacheRead = count('cache_read');
  const cacheWrite5m = count('cache_write');
  if (input + output + cacheRead + cacheWrite5m === 0) return null;
  const counts = { model: identifier(payload.model) ?? '?', input, output, cacheRead, cacheWrite5m };
  // The original hook writes a line for each record of a message, without its id. A cache grows with every
  // request, so lines that agree in all their counts are one request.
  const key = cacheRead + cacheWrite5m > 0 ? Object.values(counts).join(':') : id;
  return makeRequest({ id: key, offset, ms, ...counts });
}

/** One line of a bus log, in any of its shapes. */
export function busFacts(record: Json, offset: number): Fact[] {
  const ms = time(record.ts) ?? time(record.timestamp);
  if (ms === null) throw new BadRecord('no readable time');
  const { type, tool, outcome, payload: written } = kindOf(record);
  const clean = cleanPayload(written);
  const text = JSON.stringify(clean);
  const callId = identifier(written.tool_use_id);
  // It holds no file name, so that it survives the rotation of its log.
  const id = `${crc32(`${ms}${type}${identifier(record.session)}${text}`).toString(36)}:${offset}`;
  const fact: BusFact = {
    kind: 'bus',
    id,
    offset,
    ms,
    type,
    tool,
    outcome,
    project: pathText(record.project),
    agent: identifier(record.agent),
    agentId:
      identifier(record.subagent_id) ?? (type.startsWith('agent_') ? identifier(written.agentId) : null),
    callId,
    legacy: Array.isArray(record.tool_calls),
    durationMs: callId ? amount(record.duration_ms) : measured(record.duration_ms),
    tokensIn: measured(record.tokens_in),
    tokensOut: measured(record.tokens_out),
    request: type === 'token_usage' ? requestIn(record, id, offset, ms) : null,
    payload: text.length > MAX_LINE_BYTES ? fitted(clean, MAX_LINE_BYTES) : clean,
  };
  return [fact];
}

export const busLog = { parser: () => busFacts };
