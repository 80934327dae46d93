import { diffLines } from 'diff';
import type { CallFact, Effect, Task, ToolKind } from '../../model/facts.ts';
import { amount, type Json, list, object, string } from '../../formats/json.ts';
import { commandSummary, identifier, pathText, summary } from '../../formats/text.ts';
import { digestOf, inputDigest } from '../digest.ts';
import { graphifyEffect, ofCommand } from '../shell-command.ts';
import { countLines, kindsOf, MAX_TASKS } from '../facts.ts';
import { cogneeEffect } from './outside-calls.ts';

/** Past this many changed lines a diff is not worth its time, and the counts are unknown. */
const MAX_DIFF_LINES = 2000;
const TARGET_KEYS =
  'command file_path notebook_path url query pattern skill description subject path name cron id'.split(' ');

const KINDS = kindsOf({
  shell: 'Bash PowerShell',
  read: 'Read',
  edit: 'Edit MultiEdit NotebookEdit Write',
  search: 'Grep Glob',
  web: 'WebFetch WebSearch',
  agent: 'Agent Task',
  ask: 'AskUserQuestion',
  plan: 'EnterPlanMode ExitPlanMode',
  tasks: 'TaskCreate TaskUpdate TodoWrite',
  skill: 'Skill',
  workflow: 'Workflow',
  answer: 'StructuredOutput',
});

/** What a call acts on, in a few words. For a question that is the question, and for a plan its first line. */
export function targetOf(input: Json): string | null {
  const asked =
    string(object(list(input.questions)[0]).question) ??
    /[^#\s].*/.exec(string(input.plan)?.slice(0, 1000) ?? '')?.[0];
  if (asked) return summary(asked);
  const key = TARGET_KEYS.find((name) => typeof input[name] === 'string');
  if (key === 'command') return commandSummary(input.command);
  return key ? summary(input[key]) : null;
}

type LineCounts = { lines_added: number | null; lines_removed: number | null };

/** Subagent transcripts keep no patch, so the counts come from a diff of the call's own two texts. */
function editCounts(edits: Json[]): LineCounts {
  let added = 0;
  let removed = 0;
  for (const edit of edits) {
    const before = string(edit.old_string);
    const after = string(edit.new_string);
    const comparable = before !== null && after !== null && edit.replace_all !== true;
    const ended = (text: string): string => (text === '' || text.endsWith('\n') ? text : `${text}\n`);
    const changes = comparable && diffLines(ended(before), ended(after), { maxEditLength: MAX_DIFF_LINES });
    if (!changes) return { lines_added: null, lines_removed: null };
    for (const change of changes) {
      if (change.added) added += change.count;
      if (change.removed) removed += change.count;
    }
  }
  return { lines_added: added, lines_removed: removed };
}

const lineCount = (text: unknown): number | null => (typeof text === 'string' ? countLines(text) : null);

const fileChange = (op: string, path: unknown, counts: Partial<LineCounts>): Effect => ({
  type: 'file_change',
  payload: { path: pathText(path), op, lines_added: null, lines_removed: null, ...counts },
});

const cron = (action: string, input: Json): Effect => ({
  type: 'cron_event',
  payload: { action, cron_id: identifier(input.id), schedule: identifier(input.cron) },
});

/**
 * The event that a call of this tool stands for, with the payload keys of the bus.
 * A file change takes its line counts from `known` if given, and else works them out from the input.
 */
export function effectOf(tool: string, input: Json, known?: LineCounts): Effect | null {
  switch (tool) {
    case 'Edit':
      return fileChange('edit', input.file_path, known ?? editCounts([input]));
    case 'MultiEdit':
      return fileChange('multiedit', input.file_path, known ?? editCounts(list(input.edits).map(object)));
    case 'NotebookEdit':
      return fileChange('edit', input.notebook_path, known ?? {});
    case 'Write':
      return fileChange('write', input.file_path, known ?? { lines_added: lineCount(input.content) });
    case 'Agent':
    case 'Task': {
      const subagent_type = identifier(input.subagent_type);
      const model = identifier(input.model);
      return {
        type: 'agent_spawn',
        payload: { subagent_type, description: summary(input.description), model },
      };
    }
    case 'SendMessage':
      return { type: 'inter_agent', payload: { to: identifier(input.to), summary: summary(input.summary) } };
    case 'Skill':
      return { type: 'skill_invoke', payload: { skill: identifier(input.skill), args: summary(input.args) } };
    case 'EnterPlanMode':
      return { type: 'plan', payload: { phase: 'enter', approved: null } };
    case 'ExitPlanMode':
      return { type: 'plan', payload: { phase: 'exit', approved: null, plan_excerpt: summary(input.plan) } };
    case 'WebFetch':
      return {
        type: 'web_query',
        payload: { kind: 'fetch', query: summary(input.prompt), url: summary(input.url) },
      };
    case 'WebSearch':
      return { type: 'web_query', payload: { kind: 'search', query: summary(input.query) } };
    case 'CronCreate':
      return cron('create', input);
    case 'CronDelete':
      return cron('delete', input);
    case 'CronList':
      return cron('list', input);
    case 'Bash':
      return graphifyEffect(input.command);
    default:
      return cogneeEffect(tool, input);
  }
}

export function taskOf({ subject, content, status }: Json): Task | null {
  const known = status === 'pending' || status === 'in_progress' || status === 'completed';
  return known ? { subject: summary(subject ?? content) ?? '?', status } : null;
}

/** What only some tools' calls have. */
function particularsOf(tool: string, toolKind: ToolKind, input: Json): Partial<CallFact> {
  if (toolKind === 'agent') return { promptDigest: digestOf(input.prompt) ?? undefined };
  if (tool === 'TodoWrite')
    return {
      tasks: list(input.todos)
        .slice(0, MAX_TASKS)
        .flatMap((todo) => taskOf(object(todo)) ?? []),
    };
  if (tool === 'TaskStop' || tool === 'KillShell')
    return { stopsTask: identifier(input.task_id ?? input.shell_id) ?? undefined };
  const to = toolKind === 'edit' ? digestOf(input.new_string ?? input.content) : null;
  if (to !== null) return { edit: { from: digestOf(input.old_string), to } };
  // Other tools' timeouts are in units of their own.
  const timeoutMs = toolKind === 'shell' || tool === 'TaskOutput' ? amount(input.timeout) : null;
  return timeoutMs ? { timeoutMs } : {};
}

export function callFact(id: string, tool: string, input: Json, offset: number, ms: number): CallFact {
  const [, server, name] = /^mcp__(.+?)__(.+)$/.exec(tool) ?? [];
  const mcp = server && name && !(server in Object.prototype) ? { server, tool: name } : undefined;
  const toolKind = KINDS.get(tool) ?? (mcp ? 'mcp' : 'other');
  const target = targetOf(input);
  const effect = effectOf(tool, input);
  const digest = inputDigest(tool, input);
  return {
    kind: 'call',
    id,
    offset,
    ms,
    tool,
    toolKind,
    mcp,
    target,
    effect,
    ...ofCommand(toolKind === 'shell' ? input.command : null),
    digest,
    ...particularsOf(tool, toolKind, input),
  };
}
