import { amount, type Json, list, object, string, textOf, time } from '../../formats/json.ts';
import { identifier, pathText, summary } from '../../formats/text.ts';
import type { Fact } from '../../model/facts.ts';
import type { FileRole } from '../../model/files.ts';
import { exactFolder } from '../exact-folder.ts';
import type { LogStore } from '../provider.ts';
import { replied, titleFacts, turn } from '../facts.ts';
import { checkpointFacts } from './checkpoint.ts';
import { eventFact, type Line, timeOf } from './line.ts';
import { mcpServersIn } from './outside-calls.ts';
import { copiedFrom, finalCountsOf, requestOf } from './request.ts';
import { callFact } from './tool-call.ts';
import { queuedFacts, taskEndsIn, typedText, userFacts } from './user-record.ts';

const FINAL_STOP_REASONS = new Set<unknown>(['end_turn', 'stop_sequence', 'refusal']);
/** Requests from other sources, such as for a title, are no part of the turn. */
const TURN_QUERY = /^(?:repl_main_thread|sdk|agent:)/;

function assistantFacts(line: Line): Fact[] {
  const { record, file, offset, ms } = line;
  const { content, stop_reason } = object(record.message);
  const request = requestOf(record, file, offset, ms);
  const facts: Fact[] = request ? [request] : [];
  if (copiedFrom(record, file)) return facts;
  if (record.isApiErrorMessage === true) {
    const status = amount(record.apiErrorStatus);
    const payload = { message: summary(textOf(content)), severity: 'fatal', context: 'api', status };
    const isUnattended = record.entrypoint === 'sdk-cli';
    const resetsMs = 1000 * (amount(object(record.quotaLimits).resetsAt) ?? 0) || null;
    return [...facts, { ...eventFact(line, 'error', payload), isUnattended, resetsMs }];
  }
  facts.push(...replied(line, textOf(content)));
  let endsTurn = FINAL_STOP_REASONS.has(stop_reason);
  for (const [index, block] of list(content).map(object).entries()) {
    const id = block.type === 'tool_use' && identifier(block.id);
    if (!id) continue;
    const input = object(block.input);
    facts.push({
      ...callFact(id, identifier(block.name) ?? '?', input, offset, ms),
      block: index || undefined,
    });
    // A teammate's last record is the call that agrees to its shutdown, which gets no result.
    endsTurn = object(input.message).type === 'shutdown_response' && object(input.message).approve === true;
  }
  return endsTurn ? [...facts, turn(line, 'ended')] : facts;
}

function systemFacts(line: Line): Fact[] {
  const { record } = line;
  switch (record.subtype) {
    case 'turn_duration':
      return [turn(line, 'ended')];
    case 'compact_boundary': {
      const { trigger, preTokens, postTokens } = object(record.compactMetadata);
      const payload = {
        trigger: identifier(trigger),
        tokens_before: amount(preTokens),
        tokens_after: amount(postTokens),
      };
      return [eventFact(line, 'compaction', payload)];
    }
    case 'api_error': {
      const { formatted, message, status } = object(record.error);
      const payload = {
        message: summary(formatted ?? message),
        severity: 'warning',
        context: 'api',
        status: amount(status),
        attempt: amount(record.retryAttempt),
      };
      return [eventFact(line, 'error', payload)];
    }
    case 'informational': {
      const notice = string(record.content) ?? '';
      if (/^Usage limit reached.*continu\w+ automatically/i.test(notice)) return [turn(line, 'deferred')];
      return notice.startsWith('Automatic continue') ? [turn(line, 'given up')] : [];
    }
    case 'scheduled_task_fire': {
      const cron_id = identifier(record.taskId);
      const schedule = identifier(record.cron);
      return [eventFact(line, 'cron_event', { action: 'fire', cron_id, schedule })];
    }
    default:
      return [];
  }
}

function attachmentFacts(line: Line): Fact[] {
  const attachment = object(line.record.attachment);
  if (attachment.type === 'queued_command') return queuedFacts(attachment, line);
  if (attachment.type !== 'deferred_tools_delta') return [];
  return [{ kind: 'mcp', offset: line.offset, ms: line.ms, servers: mcpServersIn(attachment) }];
}

const CONVERSATION = new Map([
  ['assistant', assistantFacts],
  ['user', userFacts],
  ['system', systemFacts],
  ['attachment', attachmentFacts],
]);

/** Clients from 2.1.100 on are known to enter the pid registry. */
function registers(version: unknown): boolean {
  const [, major, minor, patch] = /^(\d+)\.(\d+)\.(\d+)/.exec(string(version) ?? '') ?? [];
  return !major || (Number(major) - 2 || Number(minor) - 1 || Number(patch) - 100) >= 0;
}

/** A function of a field that nearly every record repeats from the one before. */
function repeated<T>(read: (value: unknown) => T): (value: unknown) => T {
  let lastValue: unknown;
  let last = read(lastValue);
  return (value) => (value === lastValue ? last : (last = read((lastValue = value))));
}

const cwdOf = repeated(pathText);
const branchOf = repeated(identifier);
const isModernClient = repeated(registers);
const exactCwdOf = repeated(exactFolder);

function conversationFacts(line: Line, read: (line: Line) => Fact[], usageOnly?: boolean): Fact[] {
  const { record, file, offset, ms } = line;
  const cwd = cwdOf(record.cwd);
  const branch = branchOf(record.gitBranch);
  const isModern = isModernClient(record.version);
  // A teammate in a pane of its own never enters the registry.
  const place: Fact = {
    kind: 'record',
    offset,
    ms,
    cwd,
    exactCwd: exactCwdOf(record.cwd),
    branch,
    isListed: isModern && !(record.teamName && record.agentName),
  };
  const finalCounts = finalCountsOf(record, file, offset);
  // The client gives a teammate's session no title, and calls it by its name.
  const isTeammatesFirst = record.teamName && record.agentName && record.parentUuid === null && !file.agent;
  const named = isTeammatesFirst ? titleFacts(`@${string(record.agentName)}`, offset, false) : [];
  if (usageOnly) {
    const request = read === assistantFacts && requestOf(record, file, offset, ms);
    const facts: Fact[] = request ? [place, request] : [place, ...finalCounts, ...named];
    const recordId = !isModern && !file.agent && record.isSidechain !== true && identifier(record.uuid);
    return recordId ? [...facts, { kind: 'record_id', offset, recordId }] : facts;
  }
  const facts = [place, ...read(line), ...finalCounts, ...named];
  if (file.agent || (isModern && record.isSidechain !== true)) return facts;
  const id = identifier(record.uuid) ?? `${offset}`;
  if (record.isSidechain !== true) return [...facts, { kind: 'record_id', offset, recordId: id }];
  return [{ ...place }, { kind: 'sidechain', offset, id, parentId: identifier(record.parentUuid), facts }];
}

/** The facts in one record of a main or subagent transcript. Records of other types are bookkeeping. */
function transcriptFacts(record: Json, offset: number, file: FileRole, usageOnly?: boolean): Fact[] {
  const read = CONVERSATION.get(record.type as string);
  if (read) return conversationFacts({ record, file, offset, ms: timeOf(record) }, read, usageOnly);
  const ms = time(record.timestamp);
  switch (record.type) {
    case 'api-request': {
      const isOfTurn =
        TURN_QUERY.test(string(record.querySource) ?? 'sdk') && (file.agent || !record.agentId);
      const key = identifier(record.requestDigest) ?? `${offset}`;
      return ms !== null && isOfTurn ? [{ kind: 'turn', offset, ms, step: 'attempt', key }] : [];
    }
    case 'call-started': {
      const id = identifier(record.toolUseId);
      return id && ms !== null ? [{ kind: 'call_start', id, offset, ms }] : [];
    }
    case 'summary': {
      const recordId = identifier(record.leafUuid);
      const text = summary(record.summary);
      return recordId && text ? [{ kind: 'summary', offset, recordId, text }] : [];
    }
    case 'queue-operation':
      if (record.operation !== 'enqueue') return [];
      return taskEndsIn(textOf(record.content), { record, file, offset, ms: timeOf(record) }, true);
    case 'custom-title':
      return titleFacts(record.customTitle, offset, true);
    case 'agent-name':
      return titleFacts(record.agentName, offset, true);
    case 'ai-title':
      return titleFacts(record.aiTitle, offset, false);
    case 'file-history-snapshot':
    case 'file-history-delta':
      return usageOnly ? [] : checkpointFacts(record, offset, file);
    case 'cost-state':
      return [{ kind: 'closed', offset }];
    default:
      return [];
  }
}

const replyTexts = (content: unknown): string[] =>
  typeof content === 'string'
    ? [content]
    : list(content)
        .map(object)
        .flatMap(({ type, text }) => (type === 'text' ? (string(text) ?? []) : []));

export const transcript: LogStore = {
  // A fork marks the replies that it has copied but not their prompts, which would be shown without an answer.
  parser: (file, usageOnly, shown) => (record, offset) =>
    transcriptFacts(shown ? { ...record, requestSessionId: null } : record, offset, file, usageOnly),
  usageMarker: ['put_tokens', 'Title"', 'agentName"', 'summary"'],
  promptText: ({ message, attachment }) =>
    typedText(textOf(object(message).content ?? object(attachment).prompt)),
  replyText: ({ message }) => replyTexts(object(message).content).join('\n\n'),
  commandText: ({ message }, { block = 0 }) =>
    string(object(object(list(object(message).content)[block]).input).command),
};
