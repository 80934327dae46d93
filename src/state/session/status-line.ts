import type { StatusLine } from '../../model/readings.ts';
import type { Conversation } from './conversation.ts';

/** What the client itself says of a main conversation. Each is null once requests have followed that it may not hold for. */
export function reportedOf(
  line: StatusLine | undefined,
  main: Conversation | undefined,
): { window: number | null; cacheExpiresMs: number | null } {
  if (!line) return { window: null, cacheExpiresMs: null };
  const request = main?.lastRequest;
  const isCurrent = !request || line.savedMs >= request.ms;
  const isSameModel = line.model === (request?.requestedModel ?? request?.model);
  return {
    window: isCurrent || isSameModel ? line.contextWindow : null,
    cacheExpiresMs: isCurrent ? line.cacheExpiresMs : null,
  };
}
