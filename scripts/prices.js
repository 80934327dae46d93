// Takes the list prices out of genai-prices, which is too slow to load at run time (100 ms). `#listed-prices` in
// package.json names the module that this writes, and src/prices/listed.d.ts describes it.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { findProvider } from '@pydantic/genai-prices';

export const PRICES_PACKAGE = 'node_modules/@pydantic/genai-prices';

/** Only the makers of models, since a reseller's list would give one id two prices. */
const VENDORS = {
  anthropic: {},
  openai: {},
  google: {},
  'x-ai': {},
  deepseek: { open_weights: true },
  minimax: { open_weights: true },
  mistral: { open_weights: true },
  moonshotai: { open_weights: true },
  zai: { open_weights: true },
};

/** Models that bill more than text, and open ones whose figures are some host's, as their makers do not sell them. */
const LEFT_OUT = /audio|realtime|live|image|tts|transcri|voice|voxtral|omni|embed|^ft:|gpt-oss|gemma/;

/**
 * DeepSeek has billed weekends off-peak since then, for the models after V3. The list says so only in its comments.
 * Their peak hours fall on the same day in UTC as in Beijing.
 */
const OFF_PEAK_WEEKENDS = { ids: /^deepseek-(?!chat|reasoner)/, fromMs: Date.parse('2026-08-23') };

const RATE_KEYS = {
  input: 'input_mtok',
  output: 'output_mtok',
  cache_read: 'cache_read_mtok',
  cache_write_5m: 'cache_write_mtok',
  cache_write_1h: 'cache_write_1h_mtok',
};

const baseOf = (price) => price?.base ?? price;
const isNear = (a, b) => Math.abs(a - b) < 1e-9;

/** The ids that a rule spells out. A prefix counts as a whole id, or `claude-opus-4-5` would price `claude-opus-4-55`. */
function idsOf(rule) {
  const parts = rule.or ?? rule.and;
  if (parts) return parts.flatMap(idsOf);
  const id = rule.equals ?? rule.starts_with ?? rule.ends_with ?? rule.contains;
  return id && /[a-z\d]$/i.test(id) ? [id] : [];
}

function ratesOf(prices, pick) {
  const rates = Object.fromEntries(Object.entries(RATE_KEYS).map(([ours, key]) => [ours, pick(prices[key])]));
  // A vendor that has no price for writing the cache bills those tokens as input.
  rates.cache_write_5m ??= rates.input;
  // The usual multiples are left unsaid, so that they follow an input rate in models.json.
  if (isNear(rates.cache_write_5m, rates.input * 1.25)) delete rates.cache_write_5m;
  if (isNear(rates.cache_write_1h, rates.input * 2)) delete rates.cache_write_1h;
  return rates;
}

function longContextOf(id, prices) {
  const tiers = Object.values(RATE_KEYS).flatMap((key) => prices[key]?.tiers ?? []);
  const [above, ...others] = new Set(tiers.map(({ start }) => start));
  if (others.length > 0) throw new Error(`${id} has several long-context tiers, and a Period holds only one`);
  return above && { above, ...ratesOf(prices, (price) => price?.tiers?.[0]?.price ?? baseOf(price)) };
}

function periodsOf(id, conditionalPrices) {
  const msOfDay = (time) => Date.parse(`1970-01-01T${time}`);
  let fromMs;
  return conditionalPrices.map(({ constraint = {}, prices }) => {
    // Peak hours carry no date. They belong to the price change that they are listed after.
    if (constraint.start_date) fromMs = Date.parse(constraint.start_date);
    const hoursMs = constraint.start_time && [msOfDay(constraint.start_time), msOfDay(constraint.end_time)];
    if (hoursMs && !(hoursMs[0] < hoursMs[1])) throw new Error(`${id} has hours that span midnight`);
    const weekdaysFromMs = hoursMs && OFF_PEAK_WEEKENDS.ids.test(id) ? OFF_PEAK_WEEKENDS.fromMs : undefined;
    return {
      fromMs,
      hoursMs,
      weekdaysFromMs,
      ...ratesOf(prices, baseOf),
      long_context: longContextOf(id, prices),
    };
  });
}

/** A service tier is listed at today's rates alone. As a factor, it serves for earlier days too. */
function serviceTiersOf(variants, standard) {
  const [fast, flex] = ['fast', 'flex'].map(
    (tier) => variants.findLast(({ when }) => when.service_tier === tier)?.prices,
  );
  const factorOf = (prices) =>
    prices && +(baseOf(prices.input_mtok) / baseOf(standard.input_mtok)).toFixed(9);
  return {
    fast_multiplier: factorOf(fast),
    flex_multiplier: factorOf(flex),
    fast_excludes_long_context: (fast && standard.input_mtok.tiers && !fast.input_mtok.tiers) || undefined,
  };
}

function modelsOf(vendor) {
  return findProvider({ providerId: vendor }).models.flatMap((model) => {
    const { id, match, prices, price_variants = [], context_window } = model;
    const conditionalPrices = Array.isArray(prices) ? prices : [{ prices }];
    const latest = conditionalPrices.at(-1).prices;
    const isResold = vendor !== 'anthropic' && id.startsWith('claude');
    if (isResold || LEFT_OUT.test(id) || !latest.input_mtok || !latest.output_mtok) return [];
    return {
      ids: [...new Set([id, ...idsOf(match)].map((each) => each.toLowerCase()))],
      periods: periodsOf(id, conditionalPrices),
      context_window,
      ...serviceTiersOf(price_variants, latest),
      ...VENDORS[vendor],
    };
  });
}

export function writePrices(path) {
  const json = JSON.stringify(Object.keys(VENDORS).flatMap(modelsOf));
  mkdirSync(dirname(path), { recursive: true });
  // As a string, it costs a program that prices nothing no time.
  writeFileSync(path, `export const listedModels = () => JSON.parse(${JSON.stringify(json)});\n`);
}
