import type { Charge } from './facts.ts';

/** USD per million tokens. Cache writes default to 1.25 (five minutes) and 2 (one hour) times the input rate. */
export interface Rates {
  input?: number;
  output?: number;
  cache_read?: number;
  cache_write_5m?: number;
  cache_write_1h?: number;
}

export interface Model extends Rates {
  context_window?: number;
  /** Multiplies every token rate of a fast-mode request. Without it, such a request is unpriced. */
  fast_multiplier?: number;
  /** The rates for the whole of a request whose prompt is over `above` tokens. */
  long_context?: Rates & { above: number };
}

export type ModelTable = Record<string, Model>;

const US_ONLY_MULTIPLIER = 1.1;
const WEB_SEARCH_NANO_USD = 10_000_000;

const model = (input: number, read: number, output: number, window: number, rest: Model = {}): Model => ({
  input,
  cache_read: read,
  output,
  context_window: window,
  ...rest,
});

const SONNET_4 = model(3, 0.3, 15, 200_000, {
  long_context: { above: 200_000, input: 6, cache_read: 0.6, output: 22.5 },
});

/** Where these figures come from is in docs/configuration.md. */
const BUILT_IN: ModelTable = {
  'claude-fable-5-2': model(8, 0.2, 40, 1e6, { fast_multiplier: 2 }),
  'claude-fable-5-1': model(10, 0.25, 50, 1e6),
  'claude-fable-5': model(10, 1, 50, 1e6),
  'claude-opus-5-6': model(4, 0.2, 20, 1e6),
  'claude-opus-5-5': model(4, 0.2, 20, 1e6, { fast_multiplier: 2 }),
  'claude-opus-5': model(5, 0.5, 25, 1e6, { fast_multiplier: 2 }),
  'claude-opus-4-8': model(5, 0.5, 25, 1e6, { fast_multiplier: 2 }),
  'claude-opus-4-7': model(5, 0.5, 25, 1e6, { fast_multiplier: 6 }),
  'claude-opus-4-6': model(5, 0.5, 25, 1e6, { fast_multiplier: 6 }),
  'claude-opus-4-5': model(5, 0.5, 25, 200_000),
  'claude-opus-4-1': model(15, 1.5, 75, 200_000),
  'claude-opus-4': model(15, 1.5, 75, 200_000),
  'claude-sonnet-5-6': model(2, 0.1, 10, 1e6),
  'claude-sonnet-5-5': model(2, 0.1, 10, 1e6),
  'claude-sonnet-5': model(2, 0.2, 10, 1e6),
  'claude-sonnet-4-6': model(3, 0.3, 15, 1e6),
  'claude-sonnet-4-5': SONNET_4,
  'claude-sonnet-4': SONNET_4,
  'claude-haiku-5-5': model(0.1, 0.01, 0.5, 1e6, {
    long_context: { above: 100_000, input: 0.5, cache_read: 0.05, output: 2.5 },
  }),
  'claude-haiku-4-5': model(1, 0.1, 5, 200_000),
};

export const promptTokens = (charge: Charge): number =>
  charge.input + charge.cacheRead + charge.cacheWrite5m + charge.cacheWrite1h;

/** Prices and context windows. An id matches exactly or but for its date, never by resemblance. */
export class PriceList {
  private readonly resolved = new Map<string, Model>();

  constructor(private readonly overrides: ModelTable = {}) {}

  window(id: string): number | null {
    return this.find(id).context_window ?? null;
  }

  /** The cost in billionths of a dollar, as integers add up the same in any order; null if unpriced. */
  nanoUsd(charge: Charge): number | null {
    const found = this.find(charge.model);
    const tier = found.long_context;
    const rates = tier && promptTokens(charge) > tier.above ? tier : found;
    const { input, output, cache_read: read } = rates;
    const speed = charge.speed === null ? 1 : charge.speed === 'fast' ? found.fast_multiplier : undefined;
    if (input === undefined || output === undefined || speed === undefined) return null;
    if (read === undefined && charge.cacheRead > 0) return null;
    const microUsd =
      charge.input * input +
      charge.output * output +
      charge.cacheRead * (read ?? 0) +
      charge.cacheWrite5m * (rates.cache_write_5m ?? input * 1.25) +
      charge.cacheWrite1h * (rates.cache_write_1h ?? input * 2);
    const region = charge.usOnly ? US_ONLY_MULTIPLIER : 1;
    return Math.round(microUsd * speed * region * 1000) + charge.webSearches * WEB_SEARCH_NANO_USD;
  }

  private find(id: string): Model {
    let found = this.resolved.get(id);
    if (!found) {
      const base = id.replace(/(-\d{8})?(\[1m\])?$/, '');
      const wide = id.endsWith('[1m]') ? { context_window: 1e6 } : {};
      found = { ...BUILT_IN[base], ...wide, ...this.overrides[base], ...this.overrides[id] };
      this.resolved.set(id, found);
    }
    return found;
  }
}
