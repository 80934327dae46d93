import * as z from 'zod';

export const Payload = z.record(z.string(), z.unknown());
export type Payload = z.infer<typeof Payload>;

export const Event = z.object({
  id: z.string().describe('Stable: an event that changes, such as a call that returns, keeps its id'),
  ts: z.iso.datetime(),
  session: z.string().nullable(),
  project: z.string().nullable(),
  agent: z.string().nullable().describe('The type of the subagent; null for the main session'),
  subagent_id: z.string().nullable(),
  type: z.string(),
  tool: z.string().nullable(),
  outcome: z.enum(['started', 'completed', 'errored', 'blocked']).nullable(),
  duration_ms: z.number().optional(),
  tokens_in: z.int().optional(),
  tokens_out: z.int().optional(),
  payload: Payload,
  source: z.string().describe('The actor that read it'),
  offset: z.int().describe('The byte offset of its record; orders events of the same millisecond'),
});
export type Event = z.infer<typeof Event>;

export const EventRing = z.record(z.string(), Event).describe('The newest events, by id');
export type EventRing = z.infer<typeof EventRing>;
