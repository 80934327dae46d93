import * as z from 'zod';
import { Event, Payload } from './event.ts';

const placeholder = z.literal(0).describe('Legacy placeholder, not a measurement');

/** A line as `mishkan-emit` writes it. The daemon also reads the sparser lines of other emitters. */
export const BusLine = z.object({
  ts: z.iso.datetime({ precision: 3 }),
  session: z.string().describe('Also the name of the log; "unknown" without a usable id'),
  project: z.string().nullable().describe('The working directory, not always the root of the repository'),
  agent: Event.shape.agent,
  subagent_id: z.string().nullable(),
  type: z.string().describe('An open set: skip or show the types that you do not know'),
  tool: z.string().nullable(),
  outcome: Event.shape.outcome,
  duration_ms: z.int().nonnegative().optional().describe('Absent where it was not measured'),
  payload: Payload.describe('Has "truncated": true if keys were dropped to fit the line'),
  timestamp: z.iso.datetime({ precision: 0 }).describe('Legacy: ts in whole seconds'),
  tool_calls: z.array(z.string()).max(1).describe('Legacy: the tool, if there is one'),
  team: z.null().describe('Legacy placeholder'),
  sprint: z.null().describe('Legacy placeholder'),
  tokens_input: placeholder,
  tokens_cached: placeholder,
  tokens_output: placeholder,
  cost: placeholder,
  cognee_writes: placeholder,
});
export type BusLine = z.infer<typeof BusLine>;
