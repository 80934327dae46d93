import * as z from 'zod';
import { EventRing } from './event.ts';
import { Usage } from './usage.ts';

const text = z.string().nullable();
const time = z.iso.datetime().nullable();

export const RunStatus = z.enum(['running', 'completed', 'failed', 'unfinished']);
export type RunStatus = z.infer<typeof RunStatus>;

export const ToolOutcomes = z.object({
  ok: z.int(),
  error: z.int(),
  denied: z.int(),
  blocked: z.int(),
  interrupted: z.int(),
});
export type ToolOutcomes = z.infer<typeof ToolOutcomes>;
export type ToolOutcome = keyof ToolOutcomes;

export const CallState = z.enum(['running', 'waiting', 'queued']);
export type CallState = z.infer<typeof CallState>;

export const CurrentTool = z.object({
  tool: z.string(),
  target: text,
  since: z.iso.datetime(),
  state: CallState,
});
export type CurrentTool = z.infer<typeof CurrentTool>;

export const Context = z.object({
  tokens: z
    .int()
    .nullable()
    .describe('Input, cache reads and cache writes of the last request, or what a compaction left'),
  window: z.int().nullable(),
  baseline: z.int().optional().describe('Tokens that the client leaves out of both for its percentage'),
});
export type Context = z.infer<typeof Context>;

/** What a session's main conversation and each of its subagents have in common. */
const Conversation = z.object({
  transcript: text,
  model: text,
  context: Context,
  current_tool: CurrentTool.nullable(),
  started_at: time,
  usage: Usage,
  tool_outcomes: ToolOutcomes,
  tool_calls: z.record(z.string(), z.int()).describe('Calls by tool name'),
  terminals: z
    .record(z.string(), z.iso.datetime())
    .describe('The agent-tty sessions that its Bash calls named, and when last'),
});

export const Agent = Conversation.extend({
  name: text.describe('The type of the agent'),
  description: text,
  status: RunStatus,
  parent_id: text,
  tool_use_id: text,
  background: z.boolean(),
  run_id: text,
  phase: text,
  worktree: text,
  ended_at: time,
});
export type Agent = z.infer<typeof Agent>;

export const Workflow = z.object({
  name: text,
  description: text,
  status: RunStatus,
  started_at: time,
  ended_at: time,
  phases: z.array(z.string()).nullable().describe('Planned titles; null if the plan is not known'),
  agents: z.array(z.string()).describe('Agent ids, in the order of their start'),
  barrier_phases: z.array(z.string()).describe('Phases in which the script awaits a parallel()'),
  planned_agents: z.record(z.string(), z.int()).describe('By phase, where the script spells the number out'),
  schema_checks: z.array(z.boolean()).describe('Structured answers, oldest first; true for a pass'),
  usage: Usage,
  result: text,
  error: text,
});
export type Workflow = z.infer<typeof Workflow>;

/** What a session's transcripts say of one MCP server. */
export const McpSighting = z.object({
  status: z.enum(['up', 'down', 'unknown']),
  at: z.iso.datetime(),
  detail: text,
  last_call: z.object({ ts: z.iso.datetime(), tool: z.string() }).nullable(),
});
export type McpSighting = z.infer<typeof McpSighting>;

export const Pane = z.object({
  id: z.string().describe('Such as %3; unique only within its server'),
  socket: z.string().describe("Its server's socket, with symlinks resolved"),
  name: z
    .string()
    .describe('Session and window, such as work:14; with the pane, as work:14.1, if the window is split'),
  host: z.string().optional().describe('Set if its server runs on another machine'),
});
export type Pane = z.infer<typeof Pane>;

export const Attention = z.object({
  kind: z.enum(['permission', 'question', 'plan', 'dialog', 'failed', 'died', 'done']),
  since: z.iso.datetime(),
  host_since: z.iso.datetime().optional().describe("Of a far session: `since` by its host's own clock"),
  tool: text.describe('Of the call that asks or was under way; null if that is not known'),
  target: text.describe("That call's target, the question, or the API error"),
  agent_id: text.describe('The subagent that asks'),
  call_id: text,
  seen: z.boolean().describe('The user has read it, in a viewer or in its own pane'),
});
export type Attention = z.infer<typeof Attention>;

export const Warning = z.object({
  kind: z.enum(['retrying', 'loop', 'stalled', 'conflict', 'context']),
  since: z.iso.datetime(),
  detail: z.string(),
  agent_id: text,
});
export type Warning = z.infer<typeof Warning>;

/** What a session has left behind, from what it did and never from what it claims. */
export const Outcome = z.object({
  asks: z.boolean().describe('Its turn is over, and its last reply ends by asking the user something'),
  interrupted: z.boolean().describe('The user stopped its last turn'),
  rewound: z.boolean().describe("A rewind has taken back its last turn, or that turn's edits"),
  tests: z
    .enum(['passed', 'failed', 'outdated', 'unknown'])
    .nullable()
    .describe('Its last test run: outdated if it edited afterwards, unknown if the exit code was hidden'),
  commits: z.int().describe('How many it made'),
  pull_request: z.object({ number: z.int(), url: z.string() }).nullable().describe('The last that it opened'),
  pending: z
    .int()
    .describe('Background commands, subagents, workflows and scheduled prompts that go on without the user'),
});
export type Outcome = z.infer<typeof Outcome>;

/** The state of a worktree, whoever brought it about. */
export const Git = z.object({
  branch: text.describe('Null if detached'),
  dirty: z.int().nullable().describe('Files that are uncommitted, untracked ones too; null if never counted'),
  ahead: z.int().nullable().describe('Commits that its upstream lacks; null without an upstream'),
  behind: z.int().nullable(),
  stale: z.boolean().describe('Git was too slow or failed, so these are the values from before'),
  shared: z.int().describe('How many other live sessions are in that worktree'),
});
export type Git = z.infer<typeof Git>;

export const Session = Conversation.extend({
  provider: text.describe(
    'The agent product, or the name of an agent that is known by its pane alone; null for a session that has only a bus log',
  ),
  host: text.describe(
    'The machine that it runs on, as in `hosts`; null for this one. Its key is then ID@HOST',
  ),
  stale: z.boolean().describe('The link to its host is down, so this is what was last known'),
  stale_since: time.describe('When that host was last heard'),
  project: text,
  resume: text.describe(
    'The shell command that resumes it once it has ended. The one in its detail allows for a folder that is gone',
  ),
  attach: z.string().optional().describe('The shell command that shows it, while it runs in the background'),
  repository: text.describe("The main worktree's root, the same for all worktrees and subfolders"),
  title: text,
  branch: text,
  status: z.enum(['busy', 'waiting', 'idle', 'ended']),
  status_guessed: z.boolean().describe('The status is an inference, not what the client says of itself'),
  because: z.string().describe('The rule that gave its status, and the evidence that the rule saw'),
  status_since: time,
  waiting_for: text,
  attention: Attention.nullable().describe('Why it needs the user'),
  warnings: z.array(Warning).describe('Most urgent first'),
  tasks: z.object({ done: z.int(), total: z.int(), current: text }).nullable(),
  changes: z.object({ files: z.int(), lines_added: z.int().nullable(), lines_removed: z.int().nullable() }),
  outcome: Outcome,
  git: Git.nullable().describe('Of the worktree that it is in now; null outside one, and once it has ended'),
  background_commands: z.array(z.object({ id: z.string(), command: text, since: z.iso.datetime() })),
  cache_expires_at: time.describe('When the prompt cache of an idle or waiting session runs out'),
  pid: z.int().nullable(),
  pid_checked: z.boolean().describe('The pid is that of a process that runs on this machine'),
  pane: Pane.nullable().describe('The tmux pane that its process runs in'),
  opened_at: time.describe('When it was last resumed, or else when it started'),
  last_record_at: time,
  finished_at: z.iso
    .datetime()
    .optional()
    .describe('When its last turn was completed, if it has ended after that, as a run from a script does'),
  prompts: z.int(),
  compactions: z.int(),
  usage_by_model: z.record(z.string(), Usage),
  spend_by_minute: z
    .record(z.string(), z.number())
    .describe("USD by UTC minute (YYYY-MM-DDTHH:MM), for the session's last hour"),
  cost_today_usd: z
    .number()
    .nullable()
    .describe("Of its priced requests since midnight in the daemon's time zone"),
  account: z.string().optional().describe("Its key in `quota`, if it is not in its product's first home"),
  cost_by_window: z
    .record(z.string(), z.number().nullable())
    .describe("The same within each present window of its quota, by the window's minutes"),
  skill_uses: z.record(z.string(), z.object({ count: z.int(), last_used_at: z.iso.datetime() })),
  mcp: z.record(z.string(), McpSighting).describe('By server name, as it is spelled in tool names'),
  agents: z.record(z.string(), Agent),
  workflows: z.record(z.string(), Workflow),
  recent_events: EventRing,
});
export type Session = z.infer<typeof Session>;
