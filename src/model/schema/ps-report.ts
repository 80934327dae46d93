import * as z from 'zod';
import { Session } from './session.ts';

const Row = z.object({
  id: z.string(),
  state: z.string().describe('The word in the STATE column'),
  since: z.iso.datetime().nullable().describe('When it took that state'),
  unread: z.boolean(),
  label: z.string().nullable().describe('The start of its first prompt, if it has no title'),
  now: z.string().describe('The NOW column, not cut to a width'),
  ...Session.pick({
    provider: true,
    host: true,
    stale: true,
    stale_since: true,
    title: true,
    project: true,
    repository: true,
    branch: true,
    status: true,
    outcome: true,
    git: true,
  }).shape,
  cost_usd: z.number().nullable(),
});

/** What `ps --json` prints: the sessions of the Live table, in its order. */
export const PsReport = z.object({ sessions: z.array(Row) });
export type PsReport = z.infer<typeof PsReport>;
