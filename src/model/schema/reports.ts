// What `usage` and `sessions` ask of another machine's daemon, and its answers.
import * as z from 'zod';
import { GROUPINGS } from '../usage/groupings.ts';
import { cutoffMs, endMs } from '../since.ts';
import { SessionsReport } from './sessions-report.ts';
import { UsageReport } from './usage.ts';

const when = (timeMs: typeof cutoffMs) =>
  z
    .string()
    .max(100)
    .refine((value) => !Number.isNaN(timeMs(value, Date.now())), 'not a span or a date');

export const ReportQuestion = z.object({
  host: z.string().optional().describe('Without it, this machine answers'),
  since: when(cutoffMs).describe('As for --since'),
  provider: z.string().max(100).optional(),
  time_zone: z
    .string()
    // TZ may also name a file, which a client has no business making us read.
    .regex(/^[\w<][\w+,:<>/-]{0,63}(?:,[\w+,.:/-]{1,40})?$/, 'not a time zone')
    .optional()
    .describe("In which days begin, written as for TZ. Without it, the daemon's"),
});
export type ReportQuestion = z.infer<typeof ReportQuestion>;

export const UsageQuestion = ReportQuestion.extend({
  by: z.enum(GROUPINGS),
  until: when(endMs).optional().describe('As for --until'),
});
export type UsageQuestion = z.infer<typeof UsageQuestion>;

const problems = z.array(z.string()).describe('The first files that could not be read whole, with why');

export const UsageAnswer = z.object({
  sessions: z
    .array(
      z.object({
        id: z.string(),
        title: z.string().nullable().describe('Null unless rows stand for sessions, like the project'),
        project: z.string().nullable(),
        rows: UsageReport.shape.rows,
      }),
    )
    .describe('Each with its own share of the report, so that one which two machines have can count once'),
  problems,
});
export type UsageAnswer = z.infer<typeof UsageAnswer>;

export const SessionsAnswer = SessionsReport.extend({
  count: z.int().describe('Of all that were found, also past the limit'),
  problems,
});
export type SessionsAnswer = z.infer<typeof SessionsAnswer>;
