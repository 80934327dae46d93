import { amount, BadRecord, type Json, object } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import { type InLog, makeRequest, type RequestFact } from '../../model/facts.ts';

export const NEWER_FORMAT = 'a format newer than this version reads';

/** The request that a reply with `tokens` stands for. */
export function requestOf(id: string, message: Json, place: InLog): RequestFact {
  const tokens = object(message.tokens);
  if (tokens.input === undefined && tokens.output === undefined)
    throw new BadRecord(`tokens has no input or output: ${NEWER_FORMAT}`);
  const count = (key: string): number => {
    const value = amount(key === 'input' || key === 'output' ? tokens[key] : (tokens[key] ?? 0));
    if (value === null) throw new BadRecord(`tokens.${key} is not a count`);
    return value;
  };
  const input = count('input');
  const cached = count('cached');
  const tool = count('tool');
  const output = count('output') + count('thoughts');
  // The API counts cached tokens inside `input`. Some gateways do not, and then the total has them on top.
  const isNet = cached > input || tokens.total === input + cached + tool + output;
  const uncached = isNet ? input : input - cached;
  const model = identifier(message.model) ?? '?';
  const request = makeRequest({ id, ...place, model, input: uncached + tool, output, cacheRead: cached });
  // What the API's own tools read is billed, but does not stay in the conversation.
  return tool > 0 ? { ...request, contextTokens: uncached + cached } : request;
}

/** Stands for a request whose counts cannot be read, so that its session's cost is unknown and not zero. */
export const unreadRequest = (id: string, place: InLog): RequestFact => ({
  ...requestOf(id, { tokens: { input: 0, output: 0 } }, place),
  aside: true,
});
