import * as z from 'zod';
import { SessionDetail } from './detail.ts';
import { Session } from './session.ts';

/** What `show --json` prints: the detail, with the part of the state that it explains. */
export const ShowReport = Session.pick({
  provider: true,
  host: true,
  stale: true,
  stale_since: true,
  title: true,
  project: true,
  branch: true,
  status: true,
  attention: true,
  warnings: true,
  tasks: true,
  changes: true,
  outcome: true,
  git: true,
  context: true,
  cache_expires_at: true,
}).extend({
  label: z.string().nullable().describe('The start of its first prompt, if it has no title'),
  ...SessionDetail.shape,
});
export type ShowReport = z.infer<typeof ShowReport>;
