import * as z from 'zod';

const text = z.string().nullable();
const time = z.iso.datetime().nullable();

export const AgentRef = z.object({
  session: z.string(),
  agent_id: text.describe("Null for the session's main conversation"),
  agent: text,
});
export type AgentRef = z.infer<typeof AgentRef>;

export const ServiceStatus = z.enum(['up', 'down', 'stale', 'unknown']);
export type ServiceStatus = z.infer<typeof ServiceStatus>;

export const Worktree = z.object({
  repository: z.string().describe('The path of the main worktree'),
  branch: text.describe('Null if detached or bare'),
  head: text,
  prunable: z.boolean().describe('Its folder is gone, but git still lists it'),
  owner: AgentRef.nullable().describe('The subagent that was given it, or else a session that started in it'),
  stale: z.boolean().describe('The last poll failed; this is the value before it'),
});
export type Worktree = z.infer<typeof Worktree>;

const Service = z.object({
  name: z.string(),
  project: text.describe('Null if it serves every project'),
  url: text.describe('Without credentials or query'),
  status: ServiceStatus,
  since: time.describe('When it took this status'),
  detail: text.describe('Why it has this status'),
});

export const McpServer = Service.extend({
  scope: z
    .string()
    .describe('Where it is configured: user, local or project; session if only transcripts name it'),
  transport: z.string(),
  last_call: z.object({ ts: z.iso.datetime(), tool: z.string() }).nullable(),
});
export type McpServer = z.infer<typeof McpServer>;

export const CogneeStore = Service.extend({
  nodes: z.int().nullable(),
  history: z.array(z.int().nullable()).describe('Node counts of the last 12 polls, oldest first'),
});
export type CogneeStore = z.infer<typeof CogneeStore>;

export const Graph = z.object({
  nodes: z.int(),
  edges: z.int(),
  communities: z.int().nullable(),
  scanned_at: z.iso.datetime(),
  stale: z.boolean().describe('The file cannot be read now; this is the size before'),
});
export type Graph = z.infer<typeof Graph>;
