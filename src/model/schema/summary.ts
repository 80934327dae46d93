import * as z from 'zod';
import { Quotas } from './quota.ts';

/** The reply to a `summary` request, and what `summary --json` prints. Each open session is in one count. */
export const Summary = z.object({
  waiting: z.int().describe('Blocked on the user'),
  failed: z.int().describe('Its turn ended in an API error, or its process died'),
  done: z.int().describe('Its turn has ended, and no prompt has followed'),
  busy: z.int(),
  idle: z.int(),
  stale: z.int().describe('On a host whose link is down, so that its state is not known'),
  hosts_down: z.array(z.string()).describe('The hosts that cannot be heard, so the figures may be too low'),
  subagents: z.int().describe('Running subagents'),
  unread: z
    .object({
      asks: z.int().describe('Done, with a reply that ends by asking the user something'),
      failed: z.int(),
      done: z.int().describe('Done, and asks nothing'),
    })
    .describe('Those of `done` and `failed` that the user has not read'),
  cost_usd: z
    .number()
    .nullable()
    .describe('Of all sessions that are held; null if all that is known of is unpriced or unreadable'),
  unpriced_models: z.array(z.string()).describe('Left out of the cost'),
  unreadable: z
    .int()
    .describe('Files and folders that could not be read whole, so the figures may be too low'),
  quota: Quotas,
  since: z.string(),
  catching_up: z.boolean().describe('History is still being read, and the figures are too low'),
});
export type Summary = z.infer<typeof Summary>;
