import * as z from 'zod';

export const Window = z.object({
  minutes: z.int().describe('Its length'),
  used_percent: z.number().nullable().describe('Null once the window is past its reset'),
  resets_at: z.iso.datetime().nullable(),
  limit: z.string().optional().describe("Names a limit of its own, such as one model's"),
});
export type Window = z.infer<typeof Window>;

export const Quota = z.object({
  seen_at: z.iso.datetime(),
  windows: z.array(Window).describe("Those of the account's main limit first, and the shortest first"),
});
export type Quota = z.infer<typeof Quota>;

export const Quotas = z
  .record(z.string(), Quota)
  .describe('By provider, or by the `account` of a further home; only as the vendor reported it');
export type Quotas = z.infer<typeof Quotas>;
