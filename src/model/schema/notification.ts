import * as z from 'zod';
import { Attention, Session } from './session.ts';

/** One period in which a session has something for the user. It holds no prompt and no reply. */
export const OccasionReport = z.object({
  title: z.string().describe("One line: the project and the session's title, or else the start of its id"),
  body: z.string().describe('One line: what it asks, or what its turn left behind'),
  kind: Attention.shape.kind,
  since: z.iso.datetime(),
  session: z.string().describe('Its key in `sessions`, which every command takes as an ID'),
  host: z.string().nullable().describe('Null on this machine'),
  ...Session.pick({ provider: true, project: true, outcome: true }).shape,
});
export type OccasionReport = z.infer<typeof OccasionReport>;

/** What the command of `notify --exec` reads: the most urgent occasion. With `others`, `title` and `body` sum up all. */
export const Notification = OccasionReport.extend({
  others: z.array(OccasionReport).describe('Further occasions of the same storm, most urgent first'),
});
export type Notification = z.infer<typeof Notification>;
