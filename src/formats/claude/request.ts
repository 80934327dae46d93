import type { Charge, RequestFact } from '../../state/facts.ts';
import { amount, BadRecord, isObject, type Json, list, object } from '../json.ts';
import { identifier } from '../text.ts';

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

type Identity = Pick<RequestFact, 'id' | 'offset' | 'ms' | 'copiedFrom' | 'aside'>;

export function requestFact(identity: Identity, model: unknown, usage: Json): RequestFact {
  const charge = chargeOf(model, usage);
  // Spelled out, so that the hundreds of thousands of these that a scan keeps share one compact shape.
  return {
    kind: 'request',
    id: identity.id,
    offset: identity.offset,
    ms: identity.ms,
    copiedFrom: identity.copiedFrom,
    aside: identity.aside,
    model: charge.model,
    input: charge.input,
    output: charge.output,
    cacheRead: charge.cacheRead,
    cacheWrite5m: charge.cacheWrite5m,
    cacheWrite1h: charge.cacheWrite1h,
    webSearches: charge.webSearches,
    speed: charge.speed,
    usOnly: charge.usOnly,
    advisors: advisorsOf(usage),
  };
}

/** A fork marks the records that it copies with the session that made the request. */
export function copiedFrom(record: Json, session: string): string | null {
  const maker = identifier(record.requestSessionId);
  return maker === session ? null : maker;
}

/** The request that an assistant record reports, if it was a real one. */
export function requestOf(record: Json, session: string, offset: number, ms: number): RequestFact | null {
  const { id, model, usage } = object(record.message);
  if (!isObject(usage) || model === '<synthetic>') return null;
  return requestFact(
    {
      id:
        identifier(id) ??
        identifier(record.requestId) ??
        identifier(record.uuid) ??
        `${session}:${ms}:${offset}`,
      offset,
      ms,
      copiedFrom: copiedFrom(record, session),
      aside: record.isSidechain === true,
    },
    model,
    usage,
  );
}
