import * as z from 'zod';
import type { ModelTable } from '../prices/model.ts';
import { object, parseObject } from './json.ts';
import { identifier } from './text.ts';

const rate = z.number().nonnegative().optional();
const Rates = z.object({
  input: rate,
  output: rate,
  cache_read: rate,
  cache_write_5m: rate,
  cache_write_1h: rate,
});

const LongContext = Rates.extend({ above: z.int().positive() });

const ModelOverride = Rates.extend({
  context_window: z.int().positive().optional(),
  fast_multiplier: z.number().positive().optional(),
  flex_multiplier: z.number().positive().optional(),
  long_context: LongContext.optional(),
});

/** A key that starts with `$` is a comment. */
const unknownKeys = (path: string, entry: unknown, known: object): string[] =>
  Object.keys(object(entry))
    .filter((key) => !Object.hasOwn(known, key) && !key.startsWith('$'))
    .map(
      (key) =>
        `${path}.${identifier(key)}: unknown key, ignored (the keys are ${Object.keys(known).join(', ')})`,
    );

/** Reads models.json. A wrong entry or an unknown key is named, and costs only itself. */
export function parseModels(text: string): { models: ModelTable; problems: string[] } {
  const models: ModelTable = {};
  const problems: string[] = [];
  for (const [key, entry] of Object.entries(text.trim() ? parseObject(text) : {})) {
    const id = identifier(key);
    if (!id || id.startsWith('$')) continue;
    problems.push(...unknownKeys(id, entry, ModelOverride.shape));
    problems.push(...unknownKeys(`${id}.long_context`, object(entry).long_context, LongContext.shape));
    const { data, error } = ModelOverride.safeParse(entry);
    if (error)
      problems.push(...error.issues.map(({ path, message }) => `${[id, ...path].join('.')}: ${message}`));
    else if (Object.keys(data).length > 0) models[id] = data;
  }
  return { models, problems };
}
