import { amount, BadRecord, type Json, list, object, string, textOf, time } from '../../formats/json.ts';
import { identifier, pathText, summary } from '../../formats/text.ts';
import type { AgentMeta, Fact, InLog, TaskEndFact } from '../../model/facts.ts';
import type { FileRole } from '../../model/files.ts';
import type { Payload } from '../../model/schema/event.ts';
import { exactFolder } from '../exact-folder.ts';
import { withoutElements } from '../injected-text.ts';
import type { LogStore } from '../provider.ts';
import { event, replied, turn } from '../facts.ts';
import { Calls } from './calls.ts';
import { CopiedHistory } from './copied-history.ts';
import { usesOf } from './script.ts';
import { spawnOf, threadMeta } from './thread.ts';
import { commandOf } from './tool-use.ts';
import { quotaOf, Requests } from './usage.ts';

const REPORT_CHARS = 500;

/** A subagent's task is encrypted, so it goes by the last part of its path, such as `review` of `/root/review`. */
function agentMeta(meta: Json, { session }: FileRole): AgentMeta {
  const { agent_path, agent_role, agent_nickname } = spawnOf(meta);
  const { parent } = threadMeta(meta);
  const { subagent } = object(meta.source);
  const task = string(agent_path)?.split('/').at(-1);
  return {
    kind: 'agent_meta',
    type: identifier(task ?? agent_role ?? agent_nickname ?? object(subagent).other ?? subagent),
    // The path says more than the name only of an agent that another has started.
    description: !parent || parent === session ? null : summary(agent_path),
    toolUseId: null,
    parentId: parent === session ? null : parent,
    background: true,
    phase: null,
    worktree: null,
    model: null,
    finished: false,
  };
}

/** Reads one rollout from its start: a line needs the model, the totals and the open calls of those before it. */
class Rollout {
  private readonly thread: string;
  private readonly requests: Requests;
  private readonly calls: Calls;
  private copied: CopiedHistory | undefined;
  private cwd: string | null = null;
  private exactCwd: string | undefined;
  private branch: string | null = null;
  private isInTurn = false;
  /** A helper thread whose parent was not found. It is counted, but its turns are nothing to the user. */
  private isStray = false;
  /** An older client writes the prompt of a review twice. */
  private review: { hasPrompt: boolean } | null = null;

  constructor(
    private readonly file: FileRole,
    private readonly usageOnly: boolean,
    private readonly skipsAhead: boolean,
  ) {
    this.thread = file.agent ?? file.session;
    this.requests = new Requests(this.thread);
    this.calls = new Calls(this.thread, skipsAhead);
  }

  read(record: Json, offset: number): Fact[] {
    const ms = time(record.timestamp);
    if (ms === null) throw new BadRecord('no readable timestamp');
    const payload = object(record.payload);
    const at = { offset, ms };
    const isCopy = this.copied?.holds(record, payload, ms);
    // A copy still says which model and total the thread goes on from.
    const facts = this.usageFacts(record, payload, at);
    if (isCopy) return [];
    const { cwd, exactCwd, branch } = this;
    facts.push({ kind: 'record', offset, ms, cwd, exactCwd, branch, isListed: true });
    if (this.usageOnly) return facts;
    if (record.type === 'turn_context') this.calls.setPolicy(payload);
    if (record.type === 'response_item') return [...facts, ...this.responseFacts(record, payload, at)];
    if (record.type === 'event_msg') facts.push(...this.eventFacts(payload, at));
    // The client says when a turn ends, so no reply leaves that in doubt.
    if (this.isInTurn && facts[0]?.kind === 'request') facts.push(turn(at, 'woken'));
    return facts;
  }

  private usageFacts(record: Json, payload: Json, at: InLog): Fact[] {
    switch (record.type === 'event_msg' ? payload.type : record.type) {
      case 'token_usage_record':
        return [this.requests.ofRecord(payload, at)];
      case 'token_count': {
        const request = this.requests.ofCount(payload.info, at);
        return request ? [request] : [];
      }
      case 'task_started':
        this.requests.startTurn(record, payload);
        return [];
      case 'turn_context':
        this.requests.setModel(payload.model);
        return [];
      case 'thread_settings_applied':
        this.requests.setTier(object(payload.thread_settings).service_tier);
        return [];
      case 'session_meta':
        return this.copied ? [] : this.begin(payload, at);
      default:
        return [];
    }
  }

  private begin(meta: Json, { offset, ms }: InLog): Fact[] {
    this.copied = new CopiedHistory(meta, ms, this.skipsAhead);
    this.cwd = pathText(meta.cwd);
    this.exactCwd = exactFolder(meta.cwd);
    this.branch = identifier(object(meta.git).branch);
    if (meta.history_base) this.requests.inherit();
    if (this.usageOnly) return [];
    if (this.file.agent) return [{ kind: 'agent', offset, meta: agentMeta(meta, this.file) }];
    this.isStray = threadMeta(meta).isHelper;
    if (this.isStray) return [{ kind: 'internal', offset }];
    // A rewind begins a new file, which goes on from a part of the thread's own history.
    const rewind: Fact[] =
      meta.id && object(meta.history_base).thread_id === meta.id
        ? [{ kind: 'rewind', offset, ms, turns: null }]
        : [];
    // A fork has its file before its first prompt, and is at rest until then.
    return meta.forked_from_id ? [turn({ offset, ms }, 'interrupted'), ...rewind] : rewind;
  }

  private responseFacts(record: Json, payload: Json, at: InLog): Fact[] {
    switch (payload.type) {
      case 'function_call':
      case 'custom_tool_call':
      case 'local_shell_call':
      case 'web_search_call':
        return this.calls.call(payload, at);
      case 'function_call_output':
      case 'custom_tool_call_output':
        return this.calls.output(payload, at);
      case 'message': {
        const isReply = payload.role === 'assistant' && object(record.metadata).compaction_output !== true;
        return isReply ? replied(at, textOf(payload.content)) : [];
      }
      default:
        return [];
    }
  }

  private eventFacts(payload: Json, at: InLog): Fact[] {
    // Older clients write an event of its own where newer ones write an item.
    switch (payload.type === 'item_completed' ? object(payload.item).type : payload.type) {
      case 'token_count':
        return quotaOf(object(payload.rate_limits), at);
      case 'task_started':
        this.isInTurn = true;
        this.calls.startTurn(payload.turn_id);
        if (this.isStray) return [];
        // A subagent's prompts are messages from other agents.
        return [
          { ...turn(at, 'attempt'), key: `${at.offset}` },
          ...(this.file.agent ? [{ kind: 'prompt', ...at, lacksText: true } as const] : []),
        ];
      case 'task_complete':
        return payload.error
          ? this.failure(object(payload.error), at)
          : this.end('completed', at, payload.last_agent_message);
      case 'thread_rolled_back':
        return [{ kind: 'rewind', ...at, turns: amount(payload.num_turns) }];
      case 'turn_aborted':
        return this.end('unfinished', at);
      case 'UserMessage':
      case 'user_message':
        if (this.review?.hasPrompt) return [];
        if (this.review) this.review.hasPrompt = true;
        return [{ kind: 'prompt', ...at }];
      case 'entered_review_mode':
        this.review = { hasPrompt: false };
        return [];
      case 'AgentMessage': {
        const [asked] = list(object(payload.item).questions).map(object);
        return asked ? [{ ...turn(at, 'asked'), question: summary(asked.title) }] : [];
      }
      case 'Plan':
        return [turn(at, 'planned')];
      case 'ContextCompaction':
      case 'context_compacted':
        return [
          this.event('compaction', at, {
            trigger: null,
            tokens_before: null,
            tokens_after: this.requests.contextTokens,
          }),
        ];
      case 'CommandExecution':
      case 'FileChange':
      case 'McpToolCall':
      case 'SubAgentActivity':
        return this.calls.item(payload, at);
      case 'patch_apply_end': {
        const status = payload.status ?? (payload.success === true ? 'completed' : 'failed');
        return this.calls.item({ item: { ...payload, id: payload.call_id, status } }, at);
      }
      default:
        return [];
    }
  }

  private failure(error: Json, at: InLog): Fact[] {
    const payload = { message: summary(error.message), severity: 'fatal', context: 'api', status: null };
    return [this.event('error', at, payload), ...this.end('failed', at)];
  }

  private end(status: TaskEndFact['status'], at: InLog, reply?: unknown): Fact[] {
    this.isInTurn = false;
    this.review = null;
    const end = turn(at, status === 'unfinished' ? 'interrupted' : 'ended');
    const { agent: taskId } = this.file;
    if (!taskId) return [end];
    const report = summary(reply, REPORT_CHARS);
    return [end, { kind: 'task_end', ...at, taskId, toolUseId: null, status, queued: false, report }];
  }

  private event(type: string, at: InLog, payload: Payload): Fact {
    return event(at, type, `${this.thread}:${at.ms}`, payload);
  }
}

const withoutContext = withoutElements('environment_context', 'user_instructions', 'INSTRUCTIONS');
const AGENTS_HEADING = /^# AGENTS\.md instructions.*/;
/** An editor puts its open files and its selection before this line. */
const REQUEST_HEADING = /^## My request for Codex:$/m;

/** A prompt without what the client has put around it. */
const typedText = (text: string): string =>
  withoutContext((text.split(REQUEST_HEADING).at(-1) ?? '').replace(AGENTS_HEADING, ''));

export const replyOf = ({ content }: Json): string =>
  textOf(content)
    .replace(/^<\/?proposed_plan>$\n?/gm, '')
    .trim();

export const rollout: LogStore = {
  parser(file, usageOnly = false, shown) {
    const reader = new Rollout(file, usageOnly, shown?.skipsAhead ?? false);
    return (record, offset) => reader.read(record, offset);
  },
  needsStart: true,
  usageMarker: [
    'token_usage_record"',
    'token_count"',
    'task_started"',
    'turn_context"',
    'thread_settings_applied"',
    'session_meta"',
  ],
  promptText: ({ payload }) =>
    typedText(string(object(payload).message) ?? textOf(object(object(payload).item).content)),
  replyText: ({ payload }) => replyOf(object(payload)),
  commandText: ({ payload }) =>
    usesOf(object(payload))
      .flatMap((use) => commandOf(use) ?? [])
      .join('\n') || null,
};
