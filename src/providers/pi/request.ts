import { amount, type Json, object } from '../../formats/json.ts';
import { type Fact, makeRequest, type RequestIdentity } from '../../model/facts.ts';

export const NEWER_FORMAT = 'a format newer than this version reads';

/** Counts that cannot be read give a request of an unknown model, so that the cost is unknown and not zero. */
export function requestFacts(identity: RequestIdentity, model: string, usage: Json): Fact[] {
  const counts = [usage.input, usage.output, usage.cacheRead ?? 0, usage.cacheWrite ?? 0].map(amount);
  const isRead = !counts.includes(null);
  // `input` is without the cached tokens, and `output` is with the reasoning.
  const [input = 0, output = 0, cacheRead = 0, cacheWrite = 0] = isRead ? counts.map(Number) : [];
  const cacheWrite1h = Math.min(cacheWrite, amount(usage.cacheWrite1h) ?? 0);
  const { total } = object(usage.cost);
  const request = makeRequest({
    ...identity,
    aside: identity.aside || !isRead,
    model: isRead ? model : '?',
    input,
    output,
    cacheRead,
    cacheWrite5m: cacheWrite - cacheWrite1h,
    cacheWrite1h,
    statedUsd: isRead && amount(total) !== null ? Number(total) : undefined,
  });
  const cause = `usage has no readable counts: ${NEWER_FORMAT}`;
  return isRead ? [request] : [request, { kind: 'skipped', offset: identity.offset, cause }];
}
