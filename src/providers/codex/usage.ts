import { amount, BadRecord, isObject, type Json, object, string, time } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import {
  type InLog,
  makeRequest,
  type QuotaFact,
  type QuotaWindow,
  type RequestFact,
} from '../../model/facts.ts';

/** The client sets these aside for its own prompt and tools. */
const BASELINE_TOKENS = 12_000;

const SPEEDS = new Map<unknown, string | null>([
  ['priority', 'fast'],
  ['default', null],
  ['auto', null],
]);

function tokens(usage: Json, key: string, absent?: 0): number {
  const count = amount(usage[key] ?? absent);
  if (count === null) throw new BadRecord(`usage.${key} is not a count`);
  return count;
}

const totalOf = ({ input_tokens, output_tokens, total_tokens }: Json): string =>
  `${amount(input_tokens)}:${amount(output_tokens)}:${amount(total_tokens)}`;

/**
 * Makes one request of each response. A `token_usage_record` is one. Older clients write only `token_count`, a
 * running total that is often repeated, and a thread that a newer client resumed has both.
 */
export class Requests {
  /** What the client last reckoned the context to hold. */
  contextTokens: number | null = null;
  private model = '?';
  private speed: string | null = null;
  private contextWindow: number | undefined;
  private hasRecords = false;
  private total: string | null = null;
  /** A prompt has begun a turn, whose model has not been named yet. */
  private isBeforeTurn = false;

  constructor(private readonly thread: string) {}

  /** A thread that goes on from another's history starts at that one's total, and has a record for each request. */
  inherit(): void {
    this.hasRecords = true;
  }

  startTurn(record: Json, { model_context_window, turn_attribution }: Json): void {
    this.contextWindow = amount(model_context_window) || this.contextWindow;
    this.isBeforeTurn = string(object(turn_attribution).turn_trigger) !== null;
    // An older client may have resumed the thread.
    if (record.ordinal === undefined) this.hasRecords = false;
  }

  setModel(model: unknown): void {
    this.model = identifier(model) ?? this.model;
    this.isBeforeTurn = false;
  }

  setTier(tier: unknown): void {
    this.speed = SPEEDS.has(tier) ? (SPEEDS.get(tier) ?? null) : identifier(tier);
  }

  ofRecord({ response_id, model, usage, thread_token_usage }: Json, at: InLog): RequestFact {
    const named = identifier(model) ?? this.model;
    // On leaving gpt-5 the client first has the old model compact the thread, and records that under the new one.
    const isHandover = this.isBeforeTurn && this.model.startsWith('gpt-5') && !named.startsWith('gpt-5');
    const id = identifier(response_id) ?? `${this.thread}:${at.ms}`;
    const request = this.request(id, isHandover ? this.model : named, object(usage), at);
    this.hasRecords = true;
    if (isObject(thread_token_usage)) this.total = totalOf(thread_token_usage);
    return request;
  }

  ofCount(info: unknown, at: InLog): RequestFact | null {
    if (!isObject(info)) return null;
    const sum = object(info.total_token_usage);
    const last = object(info.last_token_usage);
    const before = this.total;
    this.total = totalOf(sum);
    this.contextTokens = amount(last.total_tokens);
    this.contextWindow = amount(info.model_context_window) || this.contextWindow;
    if (this.hasRecords || this.total === before) return null;
    // A total may start again on a resume, so it is no key without the time.
    const request = this.request(`${this.thread}:${at.ms}:${this.total}`, this.model, last, at);
    return request.contextTokens === 0 ? null : request;
  }

  /** Codex's input includes what was read from the cache or written to it. */
  private request(id: string, model: string, usage: Json, { offset, ms }: InLog): RequestFact {
    const prompt = tokens(usage, 'input_tokens');
    const output = tokens(usage, 'output_tokens');
    const cacheRead = Math.min(prompt, tokens(usage, 'cached_input_tokens', 0));
    const cacheWrite5m = Math.min(prompt - cacheRead, tokens(usage, 'cache_write_input_tokens', 0));
    return makeRequest({
      id,
      offset,
      ms,
      model,
      input: prompt - cacheRead - cacheWrite5m,
      output,
      cacheRead,
      cacheWrite5m,
      speed: this.speed,
      contextTokens: prompt + output,
      contextWindow: this.contextWindow,
      contextBaseline: BASELINE_TOKENS,
      // It uses far less than the API's window, so only what it states will do.
      clientWindow: null,
    });
  }
}

function windowOf({ window_minutes, used_percent, resets_at }: Json): QuotaWindow[] {
  const minutes = amount(window_minutes);
  if (!minutes || typeof used_percent !== 'number' || amount(used_percent) === null) return [];
  const resetsMs = typeof resets_at === 'number' ? time(1000 * resets_at) : null;
  return [{ minutes, usedPercent: used_percent, resetsMs }];
}

/** Which window is `primary` depends on the plan, so only their lengths tell them apart. */
export function quotaOf({ limit_id, primary, secondary }: Json, at: InLog): QuotaFact[] {
  const windows = [primary, secondary].map(object).flatMap(windowOf);
  const limit = limit_id === 'codex' ? null : identifier(limit_id);
  windows.sort((a, b) => a.minutes - b.minutes);
  return windows.length > 0 ? [{ kind: 'quota', ...at, limit, windows }] : [];
}
