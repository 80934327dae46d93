/** USD per million tokens. Cache writes default to 1.25 (five minutes) and 2 (one hour) times the input rate. */
export interface Rates {
  input?: number;
  output?: number;
  cache_read?: number;
  cache_write_5m?: number;
  cache_write_1h?: number;
}

interface TieredRates extends Rates {
  /** The rates for the whole of a request whose prompt is over `above` tokens. */
  long_context?: Rates & { above: number };
}

/** Rates, and when they hold. */
export interface Period extends TieredRates {
  fromMs?: number;
  /** Only between these times of each day, counted from midnight in UTC. */
  hoursMs?: [number, number];
  /** From this time on, only from Monday to Friday in UTC. */
  weekdaysFromMs?: number;
}

interface Traits {
  /** The API's. A client may use less. */
  context_window?: number;
  /** Each multiplies every token rate of a request in that service tier. Without it, such a request is unpriced. */
  fast_multiplier?: number;
  flex_multiplier?: number;
}

export interface Model extends Traits {
  /** The last one that holds applies. */
  periods: Period[];
  /** The vendor lists no fast rate for a long prompt. */
  fast_excludes_long_context?: boolean;
  /** Many hosts serve it, each at a price of its own. */
  open_weights?: boolean;
}

/** An entry of models.json. */
export type ModelOverride = TieredRates & Traits;

export type ModelTable = Record<string, ModelOverride>;
