import * as z from 'zod';

export const Check = z.object({
  name: z.string(),
  status: z
    .enum(['ok', 'info', 'warn', 'fail'])
    .describe(
      'info: something optional is not in use. warn: something will be missing. fail: something is broken',
    ),
  detail: z.string(),
  remedy: z.string().nullable(),
});
export type Check = z.infer<typeof Check>;

/** What `mishkan-watch doctor --json` prints. */
export const DoctorReport = z.object({
  ok: z.boolean().describe('No check has failed'),
  version: z.string(),
  checks: z.array(Check),
});
export type DoctorReport = z.infer<typeof DoctorReport>;
