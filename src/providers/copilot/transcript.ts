import { amount, BadRecord, type Json, list, object, string, time } from '../../formats/json.ts';
import { identifier, pathText, summary } from '../../formats/text.ts';
import { entryOf } from '../../model/collections.ts';
import type { AgentMeta, EventFact, Fact, InLog } from '../../model/facts.ts';
import { exactFolder } from '../exact-folder.ts';
import type { LogStore } from '../provider.ts';
import { replied, turn } from '../facts.ts';
import { Calls, taskEnd } from './calls.ts';
import { hasRunningSums, Requests } from './requests.ts';

const KNOWN_VERSION = 1;
const IGNORED = /^(?:hook|model)\./;

/** The main conversation, or a subagent's, whose records lie in the same log. */
class Thread {
  readonly calls = new Calls();
  inTurn = false;
  /** Its last reply asked for no tool. The client's own `turn_end` follows every request. */
  hasAnswered = false;
  isBackground = false;
}

/** For what has to come after the other facts of its record. */
const after = ({ offset, ms }: InLog): InLog => ({ offset: offset + 1, ms });

const metaOf = (data: Json): AgentMeta => ({
  kind: 'agent_meta',
  type: identifier(data.agentName),
  description: summary(data.agentDescription),
  toolUseId: identifier(data.toolCallId),
  parentId: identifier(data.parentId),
  background: data.executionMode === 'background',
  phase: null,
  worktree: null,
  model: identifier(data.model),
  finished: false,
});

class EventsParser {
  private readonly threads = new Map<string | null, Thread>();
  private readonly requests: Requests;
  private readonly usageIds = new Set<string>();
  /** The prompts that have no answer, by call. A subagent's may be written before its call is. */
  private readonly prompts = new Map<unknown, Json>();
  private context: Json = {};
  /** A fork begins with copies of its origin's records, which are older than its own start. */
  private copiesBeforeMs = -Infinity;

  constructor(private readonly session: string) {
    this.requests = new Requests(session);
  }

  readonly parse = (record: Json, offset: number): Fact[] => {
    const type = string(record.type);
    const ms = time(record.timestamp);
    if (type === null || ms === null) throw new BadRecord('not an event with a type and a timestamp');
    if (IGNORED.test(type) || ms < this.copiesBeforeMs) return [];
    this.copiesBeforeMs = type === 'session.start' && this.threads.size === 0 ? ms : -Infinity;
    const place = { offset, ms };
    const agent = identifier(record.agentId);
    const isFirst = !this.threads.has(agent);
    const thread = entryOf(this.threads, agent, () => new Thread());
    const facts = this.factsOf(type, object(record.data), { thread, agent, place });
    const { cwd, branch } = this.context;
    const where = { cwd: pathText(cwd), exactCwd: exactFolder(cwd), branch: identifier(branch) };
    facts.unshift({ kind: 'record', ...place, ...where, isListed: true });
    return agent ? [sidechain(agent, facts, offset, isFirst)] : facts;
  };

  private factsOf(type: string, data: Json, source: Source): Fact[] {
    const { thread, agent, place } = source;
    const { offset, ms } = place;
    const event = (type: string, outcome: EventFact['outcome'], payload: EventFact['payload']): Fact => {
      const id = `${type}:${agent ?? this.session}:${ms}`;
      return { kind: 'event', id, type, outcome, payload, ...after(place) };
    };
    switch (type) {
      case 'session.start': {
        this.context = object(data.context);
        const version = amount(data.version) ?? KNOWN_VERSION;
        const cause = `format ${version} is newer than this version knows, so its figures may be incomplete`;
        return version > KNOWN_VERSION ? [{ kind: 'skipped', offset, cause }] : [];
      }
      case 'session.resume':
        if (data.context) this.context = object(data.context);
        return this.interrupt(source, true);
      case 'session.context_changed':
        if (!agent) this.context = data;
        return [];
      case 'session.shutdown': {
        const requests = agent || hasRunningSums(data) ? [] : this.requests.ofShutdown(data, {}, place);
        return [...this.interrupt(source, true), ...requests, { kind: 'closed', ...after(place) }];
      }
      case 'abort':
        return this.interrupt(source, false);
      case 'session.error': {
        thread.inTurn = false;
        const error = { message: summary(data.message), status: amount(data.statusCode) };
        return [event('error', 'errored', { ...error, severity: 'fatal', context: 'api' })];
      }
      case 'session.usage_record': {
        const usage = object(data.usage);
        if (amount(usage.inputTokens ?? usage.outputTokens) === null) throw new BadRecord('no token counts');
        const id = string(object(usage.accounting).usageId) ?? `${offset}`;
        if (this.usageIds.has(id)) return [];
        this.usageIds.add(id);
        return [this.requests.next(usage, agent, place, usage.initiator === 'compaction')];
      }
      case 'session.compaction_complete': {
        // In a release that logs no other requests, this one is left to the database too.
        const { compactionTokensUsed: usage, preCompactionTokens: before, postCompactionTokens: left } = data;
        const isLogged = usage && this.usageIds.size > 0;
        const requests = isLogged ? [this.requests.next(object(usage), agent, place, true)] : [];
        const sizes = { tokens_before: amount(before), tokens_after: amount(left) };
        const compaction = event('compaction', 'completed', { trigger: identifier(data.trigger), ...sizes });
        return data.success === true ? [...requests, compaction] : requests;
      }
      case 'user.message': {
        const isTyped = (data.source ?? 'user') === 'user' && data.isAutopilotContinuation !== true;
        thread.inTurn = true;
        return [agent || isTyped ? { kind: 'prompt', ...place } : turn(place, 'woken')];
      }
      case 'assistant.turn_start':
        thread.inTurn = true;
        thread.hasAnswered = false;
        return [{ kind: 'turn', step: 'attempt', key: `${offset}`, ...place }];
      case 'assistant.message':
        thread.hasAnswered = list(data.toolRequests).length === 0;
        return replied(place, string(data.content) ?? '');
      case 'session.task_complete':
        thread.hasAnswered = true;
        return thread.inTurn ? [] : [turn(place, 'ended')];
      case 'assistant.turn_end':
        if (!thread.hasAnswered) return [];
        thread.inTurn = false;
        if (agent && thread.isBackground) return [turn(place, 'ended'), taskEnd(agent, 'completed', place)];
        return [turn(place, 'ended')];
      case 'tool.execution_start':
        thread.inTurn = true;
        return [
          ...thread.calls.start(data, string(this.context.cwd), place),
          ...thread.calls.asked(object(this.prompts.get(data.toolCallId)), place),
        ];
      case 'permission.requested':
        this.prompts.set(object(data.permissionRequest).toolCallId, data);
        return this.inAnyThread(source, (calls) => calls.asked(data, place));
      case 'permission.completed':
        this.prompts.delete(data.toolCallId);
        return this.inAnyThread(source, (calls) => calls.answered(data, place));
      case 'tool.execution_complete':
        return thread.calls.end(data, place);
      case 'system.notification': {
        const { shellId, exitCode } = object(data.kind);
        return this.inAnyThread(source, (calls) => calls.shellEnded(shellId, exitCode, place));
      }
      case 'subagent.started':
        thread.isBackground = data.executionMode === 'background';
        return agent ? [{ kind: 'agent', offset, meta: metaOf(data) }] : [];
      case 'subagent.completed':
      case 'subagent.failed': {
        // That of an agent that its caller waits for is told by the call's result.
        const isCutShort = agent && thread.isBackground && (thread.inTurn || type === 'subagent.failed');
        const status = type === 'subagent.failed' ? 'failed' : data.cancelled ? 'unfinished' : 'completed';
        return isCutShort ? [taskEnd(agent, status, place)] : [];
      }
      default:
        return [];
    }
  }

  /** A record about a subagent's call need not name that agent. */
  private inAnyThread({ agent, place }: Source, factsOf: (calls: Calls, thread: Thread) => Fact[]): Fact[] {
    return [...this.threads].flatMap(([owner, thread]) => {
      const facts = owner === agent || !agent ? factsOf(thread.calls, thread) : [];
      return owner && owner !== agent && facts.length > 0 ? [sidechain(owner, facts, place.offset)] : facts;
    });
  }

  /** Background agents outlive an Esc, but not their process. */
  private interrupt(source: Source, isExit: boolean): Fact[] {
    return this.inAnyThread(source, (calls, thread) => {
      if (!thread.inTurn || (thread.isBackground && !isExit && thread !== source.thread)) return [];
      thread.inTurn = false;
      return [...calls.interrupt(source.place), turn(after(source.place), 'interrupted')];
    });
  }
}

interface Source {
  thread: Thread;
  agent: string | null;
  place: InLog;
}

/** A subagent goes by the id of its first record. */
function sidechain(agent: string, facts: Fact[], offset: number, isFirst = false): Fact {
  return { kind: 'sidechain', offset, id: isFirst ? agent : `${agent}:${offset}`, parentId: agent, facts };
}

export const transcript: LogStore = {
  parser: ({ session }) => new EventsParser(session).parse,
  needsStart: true,
  usageMarker: '"session.',
  promptText: ({ data }) => string(object(data).content) ?? '',
  replyText: ({ data }) => string(object(data).content) ?? '',
  commandText: ({ data }) => string(object(object(data).arguments).command),
};
