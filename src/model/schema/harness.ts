import * as z from 'zod';
import { Catalog } from './catalog.ts';
import { Event, EventRing } from './event.ts';
import { Host } from './host.ts';
import { CogneeStore, Graph, McpServer, Worktree } from './polled.ts';
import { Quotas } from './quota.ts';
import { Session } from './session.ts';
import { Terminal } from './terminal.ts';

export const Roots = z.object({
  claude_dir: z.string(),
  projects_dir: z.string(),
  log_dir: z.string(),
  other_claude_dirs: z.array(z.string()).optional().describe('Where CLAUDE_CONFIG_DIR lists several'),
});
export type Roots = z.infer<typeof Roots>;

export const Product = z.object({
  name: z.string(),
  folder: z.string().describe('Where its sessions are looked for'),
  variable: z.string().describe('The environment variable that names another folder'),
});
export type Product = z.infer<typeof Product>;

export const ActorState = z.enum(['starting', 'running', 'stale', 'restarting', 'degraded']);
export type ActorState = z.infer<typeof ActorState>;

export const Source = z.object({
  state: ActorState,
  skipped: z.int().describe('Records that could not be read'),
  problems: z.array(z.string()),
});
export type Source = z.infer<typeof Source>;

/** The parts of the state that sources send as whole values. */
export const Polled = z.object({
  worktrees: z.record(z.string(), Worktree).describe('By path'),
  mcp_servers: z
    .record(z.string(), McpServer)
    .describe('By user:NAME, local:PATH:NAME, project:PATH:NAME or session:[PATH:]NAME'),
  cognee: z.record(z.string(), CogneeStore),
  graphify: z.record(z.string(), Graph).describe('By project'),
  catalog: Catalog,
  terminals: z
    .record(z.string(), Terminal)
    .describe("agent-tty's, by id; ID@hash for the later of two homes that hold one id"),
  panes: z.record(z.string(), Terminal).describe('The tmux panes that sessions run in, by ID@SERVER_PID'),
});
export type Polled = z.infer<typeof Polled>;

export const HarnessState = Polled.extend({
  catching_up: z.boolean(),
  since: z.string(),
  roots: Roots,
  products: z.array(Product).describe('The agent products that are watched, once for each of their roots'),
  sources: z.record(z.string(), Source),
  hosts: z.record(z.string(), Host).describe('The links to other machines, by name'),
  quota: Quotas,
  sessions: z.record(z.string(), Session),
  recent_events: EventRing.describe('Events that belong to no session'),
});
export type HarnessState = z.infer<typeof HarnessState>;

const listed = { recent_events: z.array(Event).describe('Oldest first') };

/** The state as `snapshot` prints it. Rings are keyed only for the sake of patches, so a script gets lists. */
export const Snapshot = HarnessState.extend({
  ...listed,
  sessions: z.record(z.string(), Session.extend(listed)),
});
export type Snapshot = z.infer<typeof Snapshot>;
