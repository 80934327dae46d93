import * as z from 'zod';
import { Usage } from './usage.ts';

export const MAX_PAGE_ENTRIES = 500;

const text = z.string().nullable();
const time = z.iso.datetime().nullable();
const count = z.int().nullable();

export const LogCursor = z
  .string()
  .regex(/^[\da-z]{16}$/, 'not a cursor')
  .describe('A place in one conversation. It is opaque, but two compare as strings');

/** Which page is wanted. With none of `before`, `from` and `turn`, it is the newest. */
export const LogQuery = z.object({
  session: z.string().max(500).describe('A whole id, of a session of any age'),
  agent: z.string().max(500).nullish().describe("A subagent's id, for that one's conversation"),
  before: LogCursor.optional().describe('The entries just before this place'),
  from: LogCursor.optional().describe('The entries from this place on'),
  turn: z.int().optional().describe("The entries from this turn's start on. The first is 1, and the last -1"),
  find: z
    .string()
    .max(1000)
    .optional()
    .describe('Move on in the same direction to the nearest entry that has all these words'),
  limit: z.int().min(1).max(MAX_PAGE_ENTRIES).optional().describe('Of entries; 100 unless given'),
  counted: z.boolean().optional().describe('Wait until `is_counted` is true'),
});
export type LogQuery = z.infer<typeof LogQuery>;

export const LogAgent = z.object({
  id: z.string().describe('Give it as `agent` to read its conversation'),
  name: text,
  description: text,
  usage: Usage.describe('With that of the subagents that it started'),
});
export type LogAgent = z.infer<typeof LogAgent>;

const entry = <K extends string, S extends z.ZodRawShape>(kind: K, shape: S) =>
  z.object({ kind: z.literal(kind), cursor: LogCursor, ts: time, ...shape });

export const LogEntry = z.discriminatedUnion('kind', [
  entry('prompt', { text: text.describe('As it was typed. Null if its record holds none') }),
  entry('reply', { text: z.string().describe('Markdown') }),
  entry('call', {
    id: z.string(),
    tool: z.string(),
    target: text,
    command: text.describe('The whole of a shell command, where that is more than `target`'),
    outcome: z
      .enum(['ok', 'error', 'denied', 'blocked', 'interrupted', 'open', 'unknown'])
      .describe('`open`: the last turn has no result for it yet. `unknown`: none was found'),
    cause: text.describe('Why it did not succeed'),
    duration_ms: count,
    agents: z.array(LogAgent).describe('The subagents that it started'),
  }),
  entry('compaction', { tokens_before: count, tokens_after: count }),
  entry('rewind', { turns: count.describe('How many turns were taken back') }),
  entry('interruption', {}),
  entry('error', { text, is_fatal: z.boolean().describe('False for a request that is tried again') }),
  entry('bad_record', { cause: z.string() }),
]);
export type LogEntry = z.infer<typeof LogEntry>;

/** From one prompt to the next. The first also has whatever precedes its prompt. */
export const LogTurn = z.object({
  number: z.int(),
  from: LogCursor,
  to: LogCursor.nullable().describe('Where the next turn starts'),
  started_at: time,
  duration_ms: count.describe('How long it was at work, or waited for an answer'),
  usage: Usage.describe("With what subagents used in its time. All turns add up to the session's"),
  is_inherited: z.boolean().describe('A fork has copied it from the session that paid for it'),
  agents: z.array(LogAgent).describe('The subagents that began in it, and that no call names'),
});
export type LogTurn = z.infer<typeof LogTurn>;

/** The answer to a `log` request. It is read when it is asked for, and is no part of the state. */
export const LogPage = z.object({
  session: z.string(),
  agent: text,
  entries: z.array(LogEntry).describe('Oldest first. There may be fewer than `limit`, even none'),
  earlier: LogCursor.nullable().describe('Give it as `before` for the page before. Null at the start'),
  later: LogCursor.nullable().describe('Give it as `from` for the next page. Null at the end'),
  follow: LogCursor.describe(
    'To follow a live session, give it as `from`, and replace the entries from that place on',
  ),
  generation: z.int().describe('When it changes, the conversation was rewritten: drop all earlier pages'),
  is_counted: z
    .boolean()
    .describe('False while a long session is first read through: turns, subagents and rewinds are missing'),
  turns: z.array(LogTurn).describe('Those that this page touches'),
  turn_count: count,
  unread_after: time.describe('Entries later than this are new since the user last read or typed'),
  found: LogCursor.nullable().describe('The entry that `find` found. Without one, the page is empty'),
  problems: z.array(z.string()).describe('Files that could not be read, so that costs may be too low'),
});
export type LogPage = z.infer<typeof LogPage>;

/** What `mishkan-watch log --json` prints. */
export const LogReport = LogPage.pick({ session: true, agent: true }).extend({
  entries: z.array(LogEntry).describe('Oldest first'),
  turns: z.array(LogTurn),
});
export type LogReport = z.infer<typeof LogReport>;
