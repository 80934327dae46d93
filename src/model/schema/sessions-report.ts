import * as z from 'zod';

/** What `sessions --json` prints, newest first. */
export const SessionsReport = z.object({
  rows: z.array(
    z.object({
      id: z.string(),
      provider: z.string().nullable(),
      title: z.string().nullable(),
      label: z.string().nullable().describe('The start of its first prompt, if it has no title'),
      project: z.string().nullable(),
      branch: z.string().nullable(),
      last_record_at: z.iso.datetime().nullable(),
      cost_usd: z.number().nullable().describe('Of the whole session; null if it has only unpriced requests'),
      unpriced_models: z.array(z.string()),
      open: z.boolean().describe('Its client is known to be running'),
      resume: z.string().nullable().describe('The shell command that resumes it; null while it is open'),
    }),
  ),
});
export type SessionsReport = z.infer<typeof SessionsReport>;
