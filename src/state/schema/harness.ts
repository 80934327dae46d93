import * as z from 'zod';
import { EventRing } from './event.ts';
import { Session } from './session.ts';

export const Roots = z.object({ claude_dir: z.string(), projects_dir: z.string(), log_dir: z.string() });
export type Roots = z.infer<typeof Roots>;

export const ActorState = z.enum(['starting', 'running', 'stale', 'restarting', 'degraded']);
export type ActorState = z.infer<typeof ActorState>;

export const Source = z.object({
  state: ActorState,
  skipped: z.int().describe('Records that could not be read'),
  problems: z.array(z.string()),
});
export type Source = z.infer<typeof Source>;

export const HarnessState = z.object({
  catching_up: z.boolean(),
  since: z.string(),
  roots: Roots,
  sources: z.record(z.string(), Source),
  sessions: z.record(z.string(), Session),
  recent_events: EventRing.describe('Events that belong to no session'),
});
export type HarnessState = z.infer<typeof HarnessState>;
