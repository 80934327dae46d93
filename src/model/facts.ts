import type { Event, Payload } from './schema/event.ts';
import type { McpSighting, RunStatus, ToolOutcome } from './schema/session.ts';

// Facts are what parsers make of records. They are keyed, never increments, so they join in any order.

export interface InLog {
  /** The byte offset of the record in its file. */
  offset: number;
  ms: number;
}

/** Tokens billed at one model's price. */
export interface Charge {
  model: string;
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite5m: number;
  cacheWrite1h: number;
  webSearches: number;
  /** Such as `fast` or `flex`, where it is not the standard one. */
  speed: string | null;
  usOnly: boolean;
  /** What the client says that it cost, which serves where the model has no price. */
  statedUsd?: number;
}

export interface RequestFact extends InLog, Charge {
  kind: 'request';
  id: string;
  /** The session that made the request, where this record is a copy in another session's file. */
  copiedFrom: string | null;
  /** A side conversation kept in the main file, which says nothing of the main context. */
  aside: boolean;
  advisors: Charge[] | null;
  /** The size of the prompt, where the counts are a sum over several passes. */
  contextTokens?: number;
  /** The id that the client asked for, and gives to its status line, where that is not `model`. */
  requestedModel?: string;
  /** The window that the client gives this model, where that is not the API's; null if it cannot be told. */
  clientWindow?: number | null;
  /** The context window, where the client states it. */
  contextWindow?: number;
  /** What the client takes off both the context and the window before it gives a percentage. */
  contextBaseline?: number;
  /** Set where `output` is a placeholder: the key of the `FinalCountFact` that may give the real count. */
  finalKey?: string;
  /** Names its event, where `id` holds counts as well as the name that the record gives. */
  eventKey?: string;
}

/** The real output count of a request whose own record holds a placeholder, told by another record. */
export interface FinalCountFact {
  kind: 'final_count';
  offset: number;
  key: string;
  output: number;
}

export type RequestIdentity = Pick<RequestFact, 'id' | 'offset' | 'ms'> & Partial<RequestFact>;

/** A request with nothing unusual about it but what `fields` says. */
export const makeRequest = (
  fields: RequestIdentity & Pick<Charge, 'model' | 'input' | 'output' | 'cacheRead'>,
): RequestFact => ({
  kind: 'request',
  copiedFrom: null,
  aside: false,
  advisors: null,
  cacheWrite5m: 0,
  cacheWrite1h: 0,
  webSearches: 0,
  speed: null,
  usOnly: false,
  ...fields,
});

/** What a tool does, whatever its product calls it. An `answer` is a subagent's reply against a schema. */
export type ToolKind =
  | 'shell'
  | 'read'
  | 'edit'
  | 'search'
  | 'web'
  | 'agent'
  | 'ask'
  | 'plan'
  | 'tasks'
  | 'mcp'
  | 'skill'
  | 'workflow'
  | 'answer'
  | 'other';

/** An event that a tool call stands for, besides the call itself. */
export interface Effect {
  type: string;
  payload: Payload;
}

/** What a shell command is to do that outlasts its turn, and what its exit code then tells. */
export interface CommandWork {
  /** What a success and a failure of the whole say of its tests. */
  tests?: { ok: 'passed' | 'unknown'; error: 'failed' | 'unknown' };
  /** It changes files, after any tests that it runs. */
  edits?: true;
  /** How many new commits a success proves, and how many of its steps only replace one. */
  commits?: { ifOk: number; amends: number };
  opensPullRequest?: true;
}

/** What an output names. */
export interface PrintedWork {
  /** Their hashes. */
  commits?: string[];
  pullRequest?: { number: number; url: string };
}

/** The end of a command, for a product whose calls may run several. Those calls then have no `work`. */
export interface CommandEndFact extends InLog {
  kind: 'command_end';
  work: CommandWork;
  /** Null if that is not known. */
  exit: 'ok' | 'error' | null;
  printed: PrintedWork;
}

export interface CallFact extends InLog {
  kind: 'call';
  id: string;
  tool: string;
  toolKind: ToolKind;
  mcp?: { server: string; tool: string };
  target: string | null;
  effect: Effect | null;
  /** The terminals that a command names, and whether it creates one, whose id is then in its result. */
  terminals: { ids: string[]; creates: boolean } | null;
  work?: CommandWork;
  /** Its place among several calls of one record. */
  block?: number;
  /** A checksum of the tool and its input, by which a repeat is known. */
  digest?: number;
  /** Checksums of the text that an edit replaces and of the text that it leaves. A write replaces anything. */
  edit?: { from: number | null; to: number; path?: string };
  timeoutMs?: number;
  /** A checksum of the prompt that it gives a subagent. */
  promptDigest?: number;
  /** The whole task list, for a call that sets it. */
  tasks?: Task[];
  /** The id of the background task that it stops. */
  stopsTask?: string;
  /** Its result is written only when all calls of its reply have ended, so it may be over though it has none. */
  endsWithOthers?: boolean;
  /** The calls of its reply run side by side, so their prompts come in any order. */
  asksInAnyOrder?: boolean;
  /** Its client never asks for leave to make it, so no prompt is about it. */
  neverAsks?: boolean;
  /** It may need approval, and no record tells when that was given. */
  hidesWait?: boolean;
  /**
   * For a call that may need approval, what shows that it has that. One that `ends at once`, such as an edit, is not
   * running if it stays open. One that `asks` is itself a question to the user.
   */
  onceAllowed?: 'is recorded' | 'has a process' | 'ends at once' | 'asks';
  /** It runs several tools, one after another. */
  hasSteps?: boolean;
}

/** A call has been let run. Not every call gets one. */
export interface CallStartFact extends InLog {
  kind: 'call_start';
  id: string;
}

/** What is left to do of a call that runs several tools, or what a call asks the user about. */
export interface CallStepFact extends InLog, Pick<CallFact, 'id' | 'tool' | 'target'> {
  kind: 'call_step';
  /** Its client has recorded a prompt for it, which the next step or the result ends. */
  asks?: boolean;
  /** Nothing is left, but its result may be held back behind another call's. */
  isOver?: boolean;
}

/** The whole task list, where it does not depend on a call's outcome. */
export interface TaskListFact {
  kind: 'task_list';
  offset: number;
  tasks: Task[];
}

export interface Task {
  subject: string;
  status: 'pending' | 'in_progress' | 'completed';
}

/** What a result adds to its call. The parser tells these by their shape, as a result does not name its tool. */
export interface ResultDetail extends PrintedWork {
  /** Its command goes on, and no record will tell of its end. */
  lacksExit?: true;
  /** An agent ran during the call, and the result does not say which. */
  lacksAgentId?: true;
  lines?: { added: number; removed: number | null };
  created?: boolean;
  agentId?: string;
  /** How its subagent ended, where the call counts as a success all the same. */
  agentStatus?: Exclude<RunStatus, 'running'>;
  launched?: boolean;
  report?: string;
  runId?: string;
  workflowName?: string;
  cronId?: string;
  /** The prompt that it schedules does not recur. */
  firesOnce?: boolean;
  approved?: boolean;
  terminals?: string[];
  /** The name of the teammate that it started. A teammate's ends have the task id `teammate:NAME`. */
  teammate?: string;
  /** The task id of a command that goes on in the background. */
  backgroundId?: string;
}

export interface ResultFact extends InLog {
  kind: 'result';
  id: string;
  outcome: ToolOutcome;
  message: string | null;
  detail: ResultDetail | null;
  /** For an error, a checksum that is the same for failures that are alike. */
  digest?: number;
}

/** The end of a background task. */
export interface TaskEndFact extends InLog {
  kind: 'task_end';
  taskId: string;
  toolUseId: string | null;
  status: Exclude<RunStatus, 'running'>;
  /** Each end is queued once, and then written again when it is delivered. */
  queued: boolean;
  report: string | null;
}

/** An event that one record tells in full. A `file_change` counts among the session's changes. */
export interface EventFact extends InLog, Effect {
  kind: 'event';
  id: string;
  outcome: Event['outcome'];
  /** For an error: no terminal showed it, as the client ran from a script. */
  isUnattended?: boolean;
  /** For an error that is a usage limit: when that ends. */
  resetsMs?: number | null;
}

/** Where and when a record was written. */
export interface RecordFact extends InLog {
  kind: 'record';
  cwd: string | null;
  /** The folder as it is named on disk, where `cwd` had to lose characters to be shown. */
  exactCwd?: string;
  branch: string | null;
  /** Whether the client that wrote it is one whose process its provider can find. */
  isListed: boolean;
}

/** The copies that a client keeps so that it can rewind. */
export interface CheckpointFact extends InLog {
  kind: 'checkpoint';
  /** A file's path from the project, and its copy's from the transcript's folder. One that did not exist has none. */
  copies: [path: string, copy: string | null][];
}

export interface PromptFact extends InLog {
  kind: 'prompt';
  /** The record that it follows, or '' for none. Two prompts share this only after a rewind. */
  follows?: string;
  /** The same in every copy, for a product whose copies lie at other offsets. */
  id?: string;
  /** For a subagent's first prompt: equal to the `promptDigest` of the call that started it. */
  digest?: number;
  /** For the same: the `labelDigest` of the description that a client would make of it. */
  labelDigest?: number;
  /** It starts a turn, but what was asked is in another record, or in none. */
  lacksText?: true;
}

/**
 * A step of a turn: something other than a prompt has `woken` it, an `attempt` at a request was sent, a `reply`
 * has text for the user, it has `paused` without a word of whether more follows, or it has `ended` or been `interrupted`.
 */
export interface TurnFact extends InLog {
  kind: 'turn';
  /**
   * `deferred`: the client will go on by itself after its last error. `given up` takes that back. `withdrawn`: it has
   * taken a prompt back because no reply came, and may or may not record why.
   */
  step:
    | 'woken'
    | 'attempt'
    | 'reply'
    | 'planned'
    | 'asked'
    | 'paused'
    | 'ended'
    | 'interrupted'
    | 'deferred'
    | 'given up'
    | 'withdrawn';
  /** What it `asked` the user, without stopping for the answer. */
  question?: string | null;
  /** A `reply` ends by asking the user something. */
  endsAsking?: true;
  /** The same for every attempt at one request. */
  key?: string;
  /** A turn that has paused is over, unless it goes on within this time. */
  nextWithinMs?: number;
}

/** The user has taken the conversation back to an earlier point. What was dropped stays in the transcript. */
export interface RewindFact extends InLog {
  kind: 'rewind';
  /** How many turns that drops, if the record says. */
  turns: number | null;
  /** The files whose edits since that time it has undone, if the record says. Paths are from the repository's root. */
  restored?: { sinceMs: number; paths: string[] };
}

/** A client began or resumed the session. Without a time, that was when its file was last written. */
export interface OpenedFact {
  kind: 'opened';
  offset: number;
  ms: number | null;
  how: 'start' | 'resume';
}

/** Marks a subagent's transcript as the client's own side request, unless a call or a meta file says otherwise. */
export interface InternalFact {
  kind: 'internal';
  offset: number;
}

/** What a subagent's own transcript says about it, in place of a meta file. */
export interface AgentFact {
  kind: 'agent';
  offset: number;
  meta: AgentMeta;
}

/** A record of a subagent that lies in the main transcript, with its facts. */
export interface SidechainFact {
  kind: 'sidechain';
  offset: number;
  id: string;
  parentId: string | null;
  facts: Fact[];
}

/** The title of whichever session holds a record. */
export interface SummaryFact {
  kind: 'summary';
  offset: number;
  recordId: string;
  text: string;
}

/** A record that a summary may refer to. */
export interface RecordIdFact {
  kind: 'record_id';
  offset: number;
  recordId: string;
}

export interface TitleFact {
  kind: 'title';
  offset: number;
  text: string;
  byUser: boolean;
}

/** The client wrote its totals, as it does on leaving a session. */
export interface ClosedFact {
  kind: 'closed';
  offset: number;
}

export interface JournalFact {
  kind: 'journal';
  offset: number;
  agentId: string;
  step: 'started' | 'result' | 'failed';
  label: string | null;
  phase: string | null;
}

export interface McpFact extends InLog {
  kind: 'mcp';
  servers: (Pick<McpSighting, 'status' | 'detail'> & { name: string })[];
}

export interface QuotaWindow {
  minutes: number;
  usedPercent: number;
  /** Null if the vendor did not say. */
  resetsMs: number | null;
}

/** How much of the account's limits was used, as the vendor reported it at `ms`. */
export interface QuotaFact extends InLog {
  kind: 'quota';
  /** Names a limit of its own, such as one model's. Null for the account's main one. */
  limit: string | null;
  windows: QuotaWindow[];
}

export interface BusFact extends InLog, Effect {
  kind: 'bus';
  id: string;
  tool: string | null;
  outcome: Event['outcome'];
  project: string | null;
  agent: string | null;
  agentId: string | null;
  callId: string | null;
  /** It has the legacy keys, as every line that a hook writes does. */
  legacy: boolean;
  durationMs: number | null;
  tokensIn: number | null;
  tokensOut: number | null;
  request: RequestFact | null;
}

export interface SkippedFact {
  kind: 'skipped';
  offset: number;
  cause: string;
}

export type Fact =
  | RequestFact
  | FinalCountFact
  | CallFact
  | CallStartFact
  | CallStepFact
  | ResultFact
  | CommandEndFact
  | TaskListFact
  | AgentFact
  | TurnFact
  | RewindFact
  | OpenedFact
  | InternalFact
  | SidechainFact
  | SummaryFact
  | RecordIdFact
  | TaskEndFact
  | EventFact
  | RecordFact
  | PromptFact
  | CheckpointFact
  | TitleFact
  | ClosedFact
  | JournalFact
  | McpFact
  | QuotaFact
  | BusFact
  | SkippedFact;

// A document is read whole. Each reading replaces the one before, unless it `isAddition`.

export interface AgentMeta {
  kind: 'agent_meta';
  type: string | null;
  description: string | null;
  toolUseId: string | null;
  parentId: string | null;
  background: boolean;
  phase: string | null;
  worktree: string | null;
  /** For an agent whose requests are not known. */
  model: string | null;
  finished: boolean;
  /** It rests between turns, and is woken by messages. */
  isTeammate?: boolean;
}

export interface RunPlan {
  name: string | null;
  description: string | null;
  phases: string[] | null;
}

/** A parallel() or pipeline() in the body of a script. */
export interface WorkflowStage {
  phase: string;
  /** How many agents it starts, where the script spells that out. */
  agents: number | null;
  barrier: boolean;
}

export interface RunScript extends RunPlan {
  kind: 'run_script';
  stages: WorkflowStage[];
  /** For a run whose launching call is not known. */
  launchedMs?: number;
}

export interface RunSummary extends RunPlan {
  kind: 'run_summary';
  status: Exclude<RunStatus, 'running'>;
  startMs: number | null;
  durationMs: number | null;
  result: string | null;
  error: string | null;
  agentErrors: [agentId: string, message: string][];
}

export type Document =
  | AgentMeta
  | RunSummary
  | RunScript
  | { kind: 'title'; text: string | null }
  | { kind: 'task'; task: Task | null }
  | { kind: 'facts'; facts: Fact[]; isAddition?: boolean }
  | { kind: 'broken'; cause: string };
