import * as z from 'zod';

/** A place in a session that has some of the words that were searched for. */
export const Match = z.object({
  in: z.enum(['title', 'prompt', 'reply', 'command', 'file', 'pull_request', 'project', 'branch', 'id']),
  snippet: z.string().describe('One line, with secrets masked'),
  ranges: z
    .array(z.tuple([z.number(), z.number()]))
    .describe('Where the words lie in the snippet: from and to, in UTF-16 code units'),
});
export type Match = z.infer<typeof Match>;

/** What `sessions --json` prints, newest first. */
export const SessionsReport = z.object({
  rows: z.array(
    z.object({
      id: z.string(),
      host: z.string().optional().describe('Set if it is on another machine. Its id is then ID@HOST'),
      provider: z.string().nullable(),
      title: z.string().nullable(),
      label: z.string().nullable().describe('The start of its first prompt, if it has no title'),
      project: z.string().nullable(),
      branch: z.string().nullable(),
      last_record_at: z.iso.datetime().nullable(),
      cost_usd: z.number().nullable().describe('Of the whole session; null if it has only unpriced requests'),
      unpriced_models: z.array(z.string()),
      matches: z.array(Match).describe('Why it was found. Empty without a search'),
      open: z.boolean().describe('Its client is known to be running'),
      resume: z.string().nullable().describe('The shell command that resumes it; null while it is open'),
    }),
  ),
});
export type SessionsReport = z.infer<typeof SessionsReport>;
export type SessionsRow = SessionsReport['rows'][number];
