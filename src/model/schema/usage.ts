import * as z from 'zod';

export const Usage = z.object({
  tokens_in: z.int().describe('Uncached input tokens'),
  tokens_out: z.int().describe('With reasoning'),
  cache_read: z.int(),
  cache_write_5m: z.int(),
  cache_write_1h: z.int(),
  requests: z.int(),
  cost_usd: z.number().nullable().describe('Covers priced requests; null if there are only unpriced ones'),
  unpriced_models: z.array(z.string()),
});
export type Usage = z.infer<typeof Usage>;

export const UsageReport = z.object({
  rows: z.array(Usage.extend({ key: z.string() })),
  totals: Usage,
});
export type UsageReport = z.infer<typeof UsageReport>;
