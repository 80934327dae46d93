import * as z from 'zod';
import { summary, UNSAFE } from '../formats/text.ts';
import { LogState, Run, ScreenPatch } from '../model/schema/screen.ts';
import type { ScreenUpdate } from '../terminals/kind.ts';
import { MAX_SIZE } from '../terminals/size.ts';

const MAX_FLAWS = 20;
const UNSAFE_ALL = new RegExp(UNSAFE.source, 'g');

const upTo = (most: number) => z.int().min(0).max(most);
/** It becomes part of an escape sequence. */
const colour = z.union([upTo(255), z.string().regex(/^#[\da-f]{6}$/i)]).optional();
const message = z.string().transform((text) => summary(text) ?? '');

const FarRun = Run.extend({
  fg: colour,
  bg: colour,
  text: z
    .string()
    .max(MAX_SIZE.cols)
    .transform((text) => text.replace(UNSAFE_ALL, ' ')),
  width: upTo(MAX_SIZE.cols).optional(),
});

const isRowSized = (runs: Run[]): boolean =>
  runs.reduce((cols, { text, width }) => cols + Math.max(width ?? text.length, text.length / 32, 1), 0) <=
  2 * MAX_SIZE.cols;

/** A host's `screen` frame, with the bounds that our own followers keep by themselves. */
export const FarScreen = z.object({
  log: LogState.extend({
    progress: z.number().min(0).max(1).nullable(),
    flaws: z.array(message).max(MAX_FLAWS),
  }),
  stale: z.boolean(),
  failure: message.nullable(),
  patch: ScreenPatch.extend({
    cols: upTo(MAX_SIZE.cols),
    rows: upTo(MAX_SIZE.rows),
    lines: z.record(
      z.string().regex(/^\d{1,3}$/),
      z.union([z.array(FarRun).refine(isRowSized), upTo(MAX_SIZE.rows)]),
    ),
  }).nullable(),
});

/** What a mirror of a far terminal is told. Without a `log`, only its health has changed. */
export type FarScreenUpdate = Partial<ScreenUpdate> & { stale: boolean; failure: string | null };
