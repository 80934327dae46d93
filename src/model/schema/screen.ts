import * as z from 'zod';

const colour = z.union([z.int(), z.string()]).optional().describe('A palette index, or #rrggbb');
const flag = z.literal(true).optional();

export const Style = z.object({
  fg: colour,
  bg: colour,
  bold: flag,
  dim: flag,
  italic: flag,
  underline: flag,
  inverse: flag,
  hidden: flag,
  strikethrough: flag,
});
export type Style = z.infer<typeof Style>;

export const Run = Style.extend({
  text: z.string(),
  width: z
    .int()
    .optional()
    .describe('If set, the text is one cell of this many columns; else each character is one column'),
});
export type Run = z.infer<typeof Run>;

export const Screen = z.object({
  cols: z.int(),
  rows: z.int(),
  cursor: z.object({ row: z.int(), col: z.int(), visible: z.boolean() }),
  alt_screen: z.boolean(),
  lines: z.array(z.array(Run)).describe('One for each row, without its plain trailing blanks'),
});
export type Screen = z.infer<typeof Screen>;

export const ScreenPatch = Screen.extend({
  lines: z
    .record(z.string(), z.union([z.array(Run), z.int()]))
    .describe('The rows that changed, by number from 0: their runs, or where they were on the screen before'),
});
export type ScreenPatch = z.infer<typeof ScreenPatch>;

export const LogState = z.object({
  status: z.enum(['pending', 'replaying', 'live', 'ended', 'collected', 'unreadable']),
  progress: z.number().nullable().describe('From 0 to 1 while replaying'),
  seq: z.int().nullable().describe('Of the last event replayed'),
  flaws: z.array(z.string()).describe('What was wrong with the log, one line for each kind of fault'),
});
export type LogState = z.infer<typeof LogState>;

/** What `mishkan-watch screen --json` prints. */
export const ScreenReport = Screen.extend({
  id: z.string(),
  home: z.string(),
  renderer: z.string(),
  seq: LogState.shape.seq,
  flaws: LogState.shape.flaws,
  text: z.array(z.string()).describe('The rows as plain text'),
});
export type ScreenReport = z.infer<typeof ScreenReport>;
