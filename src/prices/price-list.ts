import { findModel, spellingsOf } from './lookup.ts';
import type { Model, ModelOverride, ModelTable, Period } from './model.ts';
import type { Charge } from '../model/facts.ts';

// Anthropic's, from its pricing page. No other vendor's records tell of either.
const US_ONLY_MULTIPLIER = 1.1;
const WEB_SEARCH_NANO_USD = 1e7;

const DAY_MS = 86_400_000;
const WEEKEND = [6, 0];

/** All that decides a request's cost during one period. */
type Terms = Period & Omit<Model, 'periods'>;

export const promptTokens = (charge: Charge): number =>
  charge.input + charge.cacheRead + charge.cacheWrite5m + charge.cacheWrite1h;

function holdsAt({ fromMs, hoursMs, weekdaysFromMs = Infinity }: Period, ms: number): boolean {
  if (fromMs !== undefined && ms < fromMs) return false;
  if (ms >= weekdaysFromMs && WEEKEND.includes(new Date(ms).getUTCDay())) return false;
  return !hoursMs || (ms % DAY_MS >= hoursMs[0] && ms % DAY_MS < hoursMs[1]);
}

function speedMultiplier(terms: Terms, speed: string | null, isLong: boolean): number | undefined {
  if (speed === null) return 1;
  if (speed === 'flex') return terms.flex_multiplier;
  if (speed === 'fast' && !(isLong && terms.fast_excludes_long_context)) return terms.fast_multiplier;
  return undefined;
}

function listedNanoUsd(charge: Charge, terms: Terms): number | null {
  const tier = terms.long_context;
  const rates = tier && promptTokens(charge) > tier.above ? tier : terms;
  const { input, output, cache_read: read } = rates;
  const speed = speedMultiplier(terms, charge.speed, rates === tier);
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

function termsOf(model: Model | undefined, own: ModelOverride): Terms[] {
  const { periods, ...traits } = model ?? { periods: [{}] };
  return periods.map((period) => ({
    ...traits,
    ...period,
    // The user's figures hold whoever serves the model, and their factor for a prompt of any length.
    ...(own.input !== undefined && { open_weights: false, cache_write_5m: undefined }),
    ...(own.fast_multiplier !== undefined && { fast_excludes_long_context: false }),
    ...own,
  }));
}

/** Prices and context windows: the built-in ones, under the user's overrides. */
export class PriceList {
  private readonly resolved = new Map<string, { own: ModelOverride; terms: Terms[] }>();

  constructor(private readonly overrides: ModelTable = {}) {}

  /** The user's figure, else the client's (null if that is unknown), else the API's. */
  window(id: string, clientWindow?: number | null): number | null {
    const { own, terms } = this.resolve(id);
    const listed = id.endsWith('[1m]') ? 1e6 : terms[0]?.context_window;
    return own.context_window ?? (clientWindow === undefined ? listed : clientWindow) ?? null;
  }

  /** The cost in billionths of a dollar, as integers add up the same in any order; null if unpriced. */
  nanoUsd(charge: Charge, ms: number): number | null {
    const terms = this.resolve(charge.model).terms.findLast((period) => holdsAt(period, ms)) ?? {};
    const stated = charge.statedUsd ? Math.round(charge.statedUsd * 1e9) : null;
    // Only the client knows which host served an open model.
    if (terms.open_weights && stated !== null) return stated;
    return listedNanoUsd(charge, terms) ?? stated;
  }

  private resolve(id: string) {
    let found = this.resolved.get(id);
    if (!found) {
      const entries = spellingsOf(id).map((spelling) => this.overrides[spelling]);
      const own: ModelOverride = Object.assign({}, ...entries.reverse());
      found = { own, terms: termsOf(findModel(id), own) };
      this.resolved.set(id, found);
    }
    return found;
  }
}
