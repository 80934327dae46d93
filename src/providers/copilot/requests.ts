import { amount, type Json, object } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import { type InLog, makeRequest, type RequestFact } from '../../model/facts.ts';

const COUNTS = ['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens'] as const;
const MAX_REQUESTS_A_RUN = 5000;

/**
 * Names one session's requests. A row of the database and a record of the log share no id, so a request is known by
 * its counts, and by how many with the same counts came before it. One that is in both then counts once.
 */
export class Requests {
  private readonly seen = new Map<string, number>();

  constructor(private readonly session: string) {}

  next(usage: Json, agent: string | null, place: InLog, aside = false): RequestFact {
    const model = identifier(usage.model) ?? '?';
    const counts = COUNTS.map((name) => amount(usage[name]) ?? 0);
    const [prompt = 0, output = 0, cacheRead = 0, cacheWrite5m = 0] = counts;
    const key = [agent ?? this.session, model, ...counts].join(':');
    const repeats = this.seen.get(key) ?? 0;
    this.seen.set(key, repeats + 1);
    const input = Math.max(0, prompt - cacheRead - cacheWrite5m);
    const tokens = { input, output, cacheRead, cacheWrite5m };
    const request = makeRequest({ id: `${key}:${repeats}`, ...place, aside, model, ...tokens });
    return { ...request, contextWindow: amount(usage.maxPromptTokens) || undefined, clientWindow: null };
  }

  /**
   * The requests of a run of which a shutdown gives only sums, less the `earlier` shutdown's if those are running ones.
   * The sums are shared out evenly, since as one request they would pass for a long prompt, which can cost more.
   */
  ofShutdown(shutdown: Json, earlier: Json, place: InLog): RequestFact[] {
    return Object.entries(object(shutdown.modelMetrics)).flatMap(([model, metrics]) => {
      const growth = (group: string, name: string): number => {
        const countIn = (all: unknown): number => amount(object(object(all)[group])[name]) ?? 0;
        return Math.max(0, countIn(metrics) - countIn(object(earlier.modelMetrics)[model]));
      };
      const [prompt = 0, output = 0, read = 0, written = 0] = COUNTS.map((name) => growth('usage', name));
      if (prompt + output === 0) return [];
      const length = Math.min(MAX_REQUESTS_A_RUN, growth('requests', 'count') || 1);
      return Array.from({ length }, (_, index) => {
        const share = (sum: number): number => Math.floor(sum / length) + Number(index < sum % length);
        const usage = {
          model,
          inputTokens: share(Math.max(0, prompt - read - written)) + share(read) + share(written),
          outputTokens: share(output),
          cacheReadTokens: share(read),
          cacheWriteTokens: share(written),
        };
        const request = this.next(
          usage,
          `${this.session}@${place.ms}`,
          place,
          model !== shutdown.currentModel,
        );
        return { ...request, contextTokens: amount(shutdown.currentTokens) ?? undefined };
      });
    });
  }
}

/** Up to 1.0.60 a shutdown has the sums of its own run. Since then they run on, and the database has each request. */
export const hasRunningSums = (shutdown: Json): boolean => 'eventsFileSizeBytes' in shutdown;
