import * as z from 'zod';
import { Outcome } from './session.ts';
import { SessionsReport } from './sessions-report.ts';

/** A search lists no more sessions than this, and counts the others. */
export const MAX_HISTORY_ROWS = 20_000;

/** The answer to `history` and to `history_more`. */
export const HistoryPage = z.object({
  rows: SessionsReport.shape.rows.describe('The next ones, newest first; none while it is still reading'),
  progress: z.number().nullable().describe('The share of the files that has been read, from 0 to 1'),
  end: z
    .object({
      count: z.int().describe(`Of all that were found. Only the newest ${MAX_HISTORY_ROWS} are listed`),
      problems: z.array(z.string()).describe('The first files that could not be read whole, with why'),
    })
    .nullable()
    .describe('Set on the last page'),
});
export type HistoryPage = z.infer<typeof HistoryPage>;

/** The answer to `ending`. */
export const Ending = z.object({
  state: z
    .enum(['done', 'asks', 'interrupted', 'failed', 'died', 'unfinished', 'idle'])
    .describe('How its last turn ended: unfinished if no record ends it, idle if it has had none'),
  outcome: Outcome,
});
export type Ending = z.infer<typeof Ending>;
