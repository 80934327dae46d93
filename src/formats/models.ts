import * as z from 'zod';
import type { ModelTable } from '../state/prices.ts';
import { parseObject } from './json.ts';
import { identifier } from './text.ts';

const rate = z.number().nonnegative().optional();
const Rates = z.object({
  input: rate,
  output: rate,
  cache_read: rate,
  cache_write_5m: rate,
  cache_write_1h: rate,
});

const ModelOverride = Rates.extend({
  context_window: z.int().positive().optional(),
  fast_multiplier: z.number().positive().optional(),
  long_context: Rates.extend({ above: z.int().positive() }).optional(),
});

/** Reads models.json. A wrong entry is named, and costs only itself. */
export function parseModels(text: string): { models: ModelTable; problems: string[] } {
  const models: ModelTable = {};
  const problems: string[] = [];
  for (const [key, entry] of Object.entries(text.trim() ? parseObject(text) : {})) {
    const id = identifier(key);
    if (!id || id.startsWith('$')) continue;
    const { data, error } = ModelOverride.safeParse(entry);
    if (error)
      problems.push(...error.issues.map(({ path, message }) => `${[id, ...path].join('.')}: ${message}`));
    else if (Object.keys(data).length > 0) models[id] = data;
    else problems.push(`${id}: none of its keys is one of ${Object.keys(ModelOverride.shape).join(', ')}`);
  }
  return { models, problems };
}
