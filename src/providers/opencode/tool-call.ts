import { resolve } from 'node:path';
import { amount, type Json, list, object, string, time } from '../../formats/json.ts';
import { commandSummary, identifier, pathText, summary } from '../../formats/text.ts';
import type {
  CallFact,
  CallStartFact,
  Effect,
  EventFact,
  InLog,
  ResultDetail,
  ResultFact,
  Task,
  ToolKind,
} from '../../model/facts.ts';
import type { ToolOutcome } from '../../model/schema/session.ts';
import { digestOf, inputDigest } from '../digest.ts';
import { failureDigest, failureOf } from '../failure.ts';
import { graphifyEffect, ofCommand, ofOutput } from '../shell-command.ts';
import { countLines, kindsOf, MAX_TASKS } from '../facts.ts';
import type { DataRow } from './driver/rows.ts';
import { CANCELLED } from './driver/v2.ts';

const REPORT_CHARS = 500;
const TARGET_KEYS = 'command filePath url query pattern description name path'.split(' ');
const KINDS = kindsOf({
  shell: 'bash shell',
  read: 'read',
  edit: 'edit write multiedit apply_patch patch',
  search: 'glob grep list',
  web: 'webfetch websearch codesearch',
  agent: 'task subagent',
  ask: 'question',
  plan: 'plan_exit',
  tasks: 'todowrite todoread',
  skill: 'skill',
});
const REFUSED = /^(?:Error: )?The user (?:rejected permission|has specified a rule|dismissed this question)/;
/** A refusal with feedback, or by a rule, goes back to the model. These two stop it. */
const STOPPING =
  /^(?:Error: )?The user (?:rejected permission to use this specific tool call\.|dismissed this question)/;

export const kindOf = (tool: string): ToolKind => KINDS.get(tool) ?? 'other';

export function stopsTurn({ state }: Json): boolean {
  const error = string(object(state).error) ?? '';
  return STOPPING.test(error) || error === CANCELLED;
}

/** In 1.x a command gets its metadata when it starts. OpenCode 2 records neither a prompt nor its answer. */
function onceAllowedOf(tool: string, { isV2 }: Json): CallFact['onceAllowed'] {
  if (tool === 'plan_exit') return 'asks';
  if (kindOf(tool) === 'shell') return isV2 ? 'has a process' : 'is recorded';
  return isV2 && (kindOf(tool) === 'edit' || tool === 'read') ? 'ends at once' : undefined;
}

/** Of any other call of 1.x that runs, only the log tells whether it asks. */
const hasStarted = ({ tool, state, isV2 }: Json): boolean =>
  !isV2 && (tool !== 'bash' || object(state).metadata !== undefined);

export const patchedPaths = (patch: string): string[] =>
  patch.match(/(?<=^\*\*\* (?:Add|Update|Delete) File: ).+/gm) ?? [];

function targetOf(input: Json): string | null {
  if (string(input.command)) return commandSummary(input.command);
  const asked = object(list(input.questions)[0]).question;
  const patched = patchedPaths(string(input.patchText) ?? '').join(', ');
  return summary(asked ?? TARGET_KEYS.map((key) => string(input[key])).find(Boolean) ?? patched);
}

function linesOfDiff(diff: string): ResultDetail['lines'] {
  const hunks = diff.slice(Math.max(0, diff.search(/^@@/m)));
  return { added: hunks.match(/^\+/gm)?.length ?? 0, removed: hunks.match(/^-/gm)?.length ?? 0 };
}

function effectOf(tool: string, input: Json, directory: string): Effect | null {
  const named = string(input.filePath ?? input.path);
  if (kindOf(tool) === 'edit' && named) {
    const lines_added = typeof input.content === 'string' ? countLines(input.content) : null;
    const path = pathText(resolve(directory, named));
    const op = tool === 'write' ? tool : 'edit';
    return { type: 'file_change', payload: { path, op, lines_added, lines_removed: null } };
  }
  switch (tool) {
    case 'bash':
    case 'shell':
      return graphifyEffect(input);
    case 'task':
    case 'subagent': {
      const payload = {
        subagent_type: identifier(input.subagent_type ?? input.agent),
        description: summary(input.description),
        model: null,
      };
      return { type: 'agent_spawn', payload };
    }
    case 'skill':
      return { type: 'skill_invoke', payload: { skill: identifier(input.name), args: null } };
    case 'plan_exit':
      return { type: 'plan', payload: { phase: 'exit', approved: null, plan_excerpt: null } };
    case 'webfetch':
      return { type: 'web_query', payload: { kind: 'fetch', query: null, url: summary(input.url) } };
    case 'websearch':
      return { type: 'web_query', payload: { kind: 'search', query: summary(input.query) } };
    default:
      return null;
  }
}

/** A cancelled task is no longer one of the list. */
function tasksOf(todos: unknown): Task[] {
  return list(todos)
    .slice(0, MAX_TASKS)
    .map(object)
    .flatMap(({ content, status }) =>
      status === 'pending' || status === 'in_progress' || status === 'completed'
        ? { subject: summary(content) ?? '?', status }
        : [],
    );
}

/** What only some tools' calls have. */
function particularsOf(tool: string, input: Json): Partial<CallFact> {
  if (tool === 'todowrite') return { tasks: tasksOf(input.todos) };
  if (kindOf(tool) === 'shell')
    return { timeoutMs: amount(input.timeout) || undefined, ...ofCommand(input.command) };
  const to = kindOf(tool) === 'edit' ? digestOf(input.newString ?? input.content) : null;
  return to === null ? {} : { edit: { from: digestOf(input.oldString), to } };
}

function outcomeOf({ tool }: Json, state: Json, text: string): ToolOutcome {
  const { exit, interrupted, refused } = object(state.metadata);
  if (interrupted === true || (exit === null && text.includes('User aborted the command')))
    return 'interrupted';
  if (state.status === 'error')
    return refused === true || REFUSED.test(text)
      ? 'denied'
      : text === 'Tool execution aborted'
        ? 'interrupted'
        : 'error';
  // A command that ran out of time has a null exit code too.
  return tool === 'invalid' || (kindOf(String(tool)) === 'shell' && exit !== undefined && exit !== 0)
    ? 'error'
    : 'ok';
}

export const reportIn = (text: string): string | null =>
  summary(
    /<(?:task_result|subagent [^>]{0,300})>(.*?)(?:<\/(?:task_result|subagent)>|$)/s.exec(text)?.[1],
    REPORT_CHARS,
  );

function detailOf(tool: string, metadata: Json, text: string): ResultDetail | null {
  if (kindOf(tool) === 'agent') {
    if (metadata.background === true)
      return { agentId: identifier(metadata.sessionId) ?? undefined, launched: true };
    return { agentId: identifier(metadata.sessionId) ?? undefined, report: reportIn(text) ?? undefined };
  }
  if (kindOf(tool) === 'shell') return metadata.background === true ? { lacksExit: true } : ofOutput(text);
  if (tool === 'write') return metadata.exists === false ? { created: true } : null;
  const diff = kindOf(tool) === 'edit' && string(metadata.diff);
  return diff ? { lines: linesOfDiff(diff) } : null;
}

/** A patch may change several files, so each is an event of its own. */
function patchEvents({ id, offset, ms }: ResultFact, { files }: Json, directory: string): EventFact[] {
  return list(files)
    .map(object)
    .map(({ filePath, movePath, type, additions, deletions }, index) => {
      const path = string(movePath ?? filePath);
      const counts = { lines_added: amount(additions), lines_removed: amount(deletions) };
      const payload = {
        path: path && pathText(resolve(directory, path)),
        op: type === 'add' ? 'write' : 'edit',
        ...counts,
        tool_use_id: id,
      };
      return {
        kind: 'event',
        id: `file_change:${id}:${index}`,
        offset,
        ms,
        type: 'file_change',
        outcome: 'completed',
        payload,
      };
    });
}

/** A call is known by its part's id, since some model servers number their calls afresh in each reply. */
export function toolFacts(
  { id: partId, data }: DataRow,
  { offset, ms: madeMs }: InLog,
  directory: string,
): (CallFact | CallStartFact | ResultFact | EventFact)[] {
  const state = object(data.state);
  const isOver = state.status === 'completed' || state.status === 'error';
  // While it is `pending`, the model is still writing its input.
  if (!isOver && state.status !== 'running') return [];
  const input = object(state.input);
  const { start, end } = object(state.time);
  const tool = identifier(data.tool) ?? '?';
  const at = { id: identifier(partId) ?? '?', offset, ms: time(start) ?? madeMs };
  const call: CallFact = {
    kind: 'call',
    ...at,
    tool: (tool === 'invalid' && identifier(input.tool)) || tool,
    toolKind: kindOf(tool),
    target: targetOf(input),
    effect: effectOf(tool, input, directory),
    terminals: null,
    digest: inputDigest(tool, input),
    onceAllowed: onceAllowedOf(tool, data),
    hidesWait: true,
    ...particularsOf(tool, input),
  };
  const started = { kind: 'call_start', ...at } as const;
  if (!isOver) return hasStarted(data) ? [call, started] : [call];
  const text = string(state.error) ?? string(state.output) ?? '';
  const outcome = outcomeOf(data, state, text);
  const result: ResultFact = {
    kind: 'result',
    ...at,
    ms: time(end) ?? at.ms,
    outcome,
    message: outcome === 'ok' ? null : failureOf(text),
    detail: detailOf(tool, object(state.metadata), text),
    digest: outcome === 'error' ? failureDigest(text) : undefined,
  };
  const changes =
    tool.endsWith('patch') && outcome === 'ok' ? patchEvents(result, object(state.metadata), directory) : [];
  return outcome === 'denied' ? [call, result] : [call, started, result, ...changes];
}
