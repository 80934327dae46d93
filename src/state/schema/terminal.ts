import * as z from 'zod';
import { AgentRef } from './polled.ts';

export const Terminal = z.object({
  id: z.string(),
  home: z.string(),
  status: z.string(),
  driver: AgentRef.nullable().describe('The agent whose Bash calls named it last'),
});
export type Terminal = z.infer<typeof Terminal>;
