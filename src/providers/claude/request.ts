import {
  type Charge,
  type FinalCountFact,
  makeRequest,
  type RequestFact,
  type RequestIdentity,
} from '../../model/facts.ts';
import { amount, BadRecord, isObject, type Json, list, object, string } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import type { FileRole } from '../../model/files.ts';
import { promptTokens } from '../../prices/price-list.ts';

/** The API gives these 1M tokens, but Claude Code uses that window only if it is asked to. */
const SMALL_BY_DEFAULT = /claude-(?:sonnet|opus)-4[-.]6/;

/** A request's `clientWindow`. The records do not tell what window the client assumes for another vendor's model. */
function clientWindowOf(model: string): number | null | undefined {
  if (!model.includes('claude-')) return null;
  if (model.endsWith('[1m]')) return 1e6;
  return SMALL_BY_DEFAULT.test(model) ? 200_000 : undefined;
}

function tokens(usage: Json, key: string): number {
  const count = amount(usage[key] ?? 0);
  if (count === null) throw new BadRecord(`usage.${key} is not a count`);
  return count;
}

function chargeOf(model: unknown, usage: Json): Charge {
  const split = object(usage.cache_creation);
  const cacheWrite1h = tokens(split, 'ephemeral_1h_input_tokens');
  const speed = identifier(usage.speed);
  return {
    model: identifier(model) ?? '?',
    input: tokens(usage, 'input_tokens'),
    output: tokens(usage, 'output_tokens'),
    cacheRead: tokens(usage, 'cache_read_input_tokens'),
    // Older clients give only the total, from when five minutes was the only lifetime.
    cacheWrite5m: Math.max(
      tokens(split, 'ephemeral_5m_input_tokens'),
      tokens(usage, 'cache_creation_input_tokens') - cacheWrite1h,
    ),
    cacheWrite1h,
    webSearches: amount(object(usage.server_tool_use).web_search_requests) ?? 0,
    speed: speed === 'standard' ? null : speed,
    usOnly: usage.inference_geo === 'us',
  };
}

/** Advisors are billed on top. Every other iteration is already part of the request's own counts. */
function advisorsOf(usage: Json): Charge[] | null {
  const advisors = list(usage.iterations)
    .map(object)
    .filter((iteration) => iteration.type === 'advisor_message');
  return advisors.length > 0 ? advisors.map((advisor) => chargeOf(advisor.model, advisor)) : null;
}

/** With spreads in place of `Object.assign`, this takes a quarter of a first `usage`. */
export const requestFact = (identity: RequestIdentity, model: unknown, usage: Json): RequestFact =>
  makeRequest(Object.assign(chargeOf(model, usage), identity, { advisors: advisorsOf(usage) }));

/** The session that a fork copied this record from. Older clients leave that one's id on the copy. */
export function copiedFrom(record: Json, { session, agent }: FileRole): string | null {
  // In a file that someone has renamed, every record has another id.
  const isCopy = record.sessionId !== session && !agent && /^[\da-f-]{36}$/.test(session);
  const maker = identifier(record.requestSessionId ?? (isCopy ? record.sessionId : null));
  return maker === session ? null : maker;
}

/** An id that Anthropic made, also on Bedrock and Vertex. */
const VENDOR_ID = /^msg_(?:[a-z]{4}_)?01\w{22}$/;
/** An id such as `relay` or `0`, which cannot be expected to differ between sessions. */
const BARE_ID = /^(?!msg_).{1,11}$/;

const promptCounts = (usage: Json): string =>
  [usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens]
    .map((count) => amount(count) ?? 0)
    .join('+');

/** What all lines and copies of one request share. A gateway may give every reply the same `message.id`. */
function requestKey(record: Json, messageId: string | null, usage: Json): string | null {
  const requestId = identifier(record.requestId);
  if (!messageId) return requestId ?? identifier(record.requestRef) ?? identifier(record.uuid);
  if (VENDOR_ID.test(messageId) || (messageId.startsWith('msg_') && requestId?.startsWith('req_')))
    return messageId;
  const own = identifier(record.requestRef) ?? requestId;
  if (own) return `${messageId}:${own}`;
  // Older clients have no id of their own, but the prompt grows with each request of a conversation.
  const maker = [record.requestSessionId ?? record.sessionId, record.agentId].map((id) => identifier(id));
  return [messageId, promptCounts(usage), ...(BARE_ID.test(messageId) ? maker : [])].join(':');
}

/** A subagent's result does not name its last request, but repeats that one's input counts. */
const finalKey = ({ session }: FileRole, agentId: unknown, usage: Json): string =>
  `${session}:${identifier(agentId) ?? ''}:${promptCounts(usage)}`;

/** The usage in a subagent's result is that of its last request, whose own line older clients write too early. */
export function finalCountsOf(record: Json, file: FileRole, offset: number): FinalCountFact[] {
  const { usage, agentId } = object(record.toolUseResult);
  const output = isObject(usage) && amount(usage.output_tokens);
  return output ? [{ kind: 'final_count', offset, key: finalKey(file, agentId, usage), output }] : [];
}

/** The request that an assistant record reports, if it was a real one. */
export function requestOf(record: Json, file: FileRole, offset: number, ms: number): RequestFact | null {
  const { id: messageId, model, usage, stop_reason } = object(record.message);
  if (!isObject(usage) || model === '<synthetic>') return null;
  const id = requestKey(record, identifier(messageId), usage);
  const identity = {
    id: id ?? `${file.session}:${ms}:${offset}`,
    offset,
    ms,
    copiedFrom: copiedFrom(record, file),
    aside: record.isSidechain === true,
  };
  const request = requestFact(identity, model, usage);
  if (id !== messageId && !record.requestRef && !record.requestId)
    request.eventKey = identifier(messageId) ?? undefined;
  if (!stop_reason && (identity.aside || file.agent)) request.finalKey = finalKey(file, file.agent, usage);
  // The counts are the sum of these passes, each of which held the whole prompt.
  const passes = list(usage.iterations)
    .map(object)
    .filter(({ type }) => type === 'message');
  if (passes.length > 1) request.contextTokens = promptTokens(chargeOf(model, passes.at(-1) ?? {}));
  // Older clients do not record what they asked for, but only the large window holds more than 200k.
  const isLarge =
    string(record.requestedModel)?.endsWith('[1m]') ??
    (request.contextTokens ?? promptTokens(request)) > 200_000;
  if (isLarge && request.model.includes('claude-')) request.requestedModel = `${request.model}[1m]`;
  request.clientWindow = clientWindowOf(request.requestedModel ?? request.model);
  return request;
}
