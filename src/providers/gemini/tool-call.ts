import { resolve } from 'node:path';
import { type Json, list, object, string } from '../../formats/json.ts';
import { commandSummary, identifier, pathText, summary } from '../../formats/text.ts';
import type { CallFact, Effect, InLog, Task, ToolKind } from '../../model/facts.ts';
import { digestOf, inputDigest } from '../digest.ts';
import { graphifyEffect, ofCommand } from '../shell-command.ts';
import { kindsOf, MAX_TASKS } from '../facts.ts';
import { isNamedAgent } from './tool-result.ts';

const TARGET_KEYS =
  'agent_name command query pattern prompt plan_filename plan_path dir_path path name title'.split(' ');

const KINDS = kindsOf({
  shell: 'run_shell_command',
  read: 'read_file read_many_files list_directory',
  edit: 'replace write_file',
  search: 'glob grep_search search_file_content',
  web: 'web_fetch google_web_search',
  agent: 'invoke_agent delegate_to_agent',
  ask: 'ask_user',
  plan: 'enter_plan_mode exit_plan_mode',
  tasks: 'write_todos update_topic',
  skill: 'activate_skill',
});

const ENDS_AT_ONCE = new Set<ToolKind>(['edit', 'plan', 'skill']);

/** The client's default policy lets these run without asking. */
export const runsUnasked = ({ toolKind, tool }: CallFact): boolean =>
  toolKind === 'read' || toolKind === 'search' || toolKind === 'tasks' || tool === 'complete_task';

/** A path may be relative to the project. Edits of one file are matched by the whole path. */
function fileOf(args: Json, project: string | null): string | null {
  const path = string(args.file_path ?? args.absolute_path);
  return path && project ? resolve(project, path) : path;
}

function targetOf(args: Json, file: string | null): string | null {
  const key = TARGET_KEYS.find((name) => typeof args[name] === 'string');
  if (key === 'command') return commandSummary(args.command);
  return summary(object(list(args.questions)[0]).question ?? file ?? (key && args[key]));
}

/** An agent that is a tool of its own names its one argument as it likes. */
const taskOfAgent = (args: Json): unknown =>
  args.prompt ?? Object.values(args).find((value) => typeof value === 'string');

/** An agent's task is its prompt, so it has no description. */
const spawnOf = (name: unknown): Effect => ({
  type: 'agent_spawn',
  payload: { subagent_type: identifier(name), description: null, model: null },
});

function effectOf(tool: string, args: Json, file: string | null): Effect | null {
  switch (tool) {
    case 'replace':
    case 'write_file': {
      const op = tool === 'replace' ? 'edit' : 'write';
      const payload = { path: pathText(file), op, lines_added: null, lines_removed: null };
      return { type: 'file_change', payload };
    }
    case 'invoke_agent':
    case 'delegate_to_agent':
      return spawnOf(args.agent_name);
    case 'activate_skill':
      return { type: 'skill_invoke', payload: { skill: identifier(args.name), args: null } };
    case 'enter_plan_mode':
      return { type: 'plan', payload: { phase: 'enter', approved: null } };
    case 'exit_plan_mode':
      return { type: 'plan', payload: { phase: 'exit', approved: null, plan_excerpt: null } };
    case 'web_fetch': {
      const url = args.url ?? /https?:\/\/\S+/.exec(string(args.prompt)?.slice(0, 2000) ?? '')?.[0];
      return {
        type: 'web_query',
        payload: { kind: 'fetch', query: summary(args.prompt), url: summary(url) },
      };
    }
    case 'google_web_search':
      return { type: 'web_query', payload: { kind: 'search', query: summary(args.query) } };
    case 'run_shell_command':
      return graphifyEffect(args.command);
    default:
      return null;
  }
}

/** A cancelled item is neither done nor left to do. A blocked one is still to do. */
function taskOf({ description, status }: Json): Task[] {
  if (status === 'cancelled') return [];
  const known = status === 'in_progress' || status === 'completed' ? status : 'pending';
  return [{ subject: summary(description) ?? '?', status: known }];
}

/** What only some tools' calls have. */
function particularsOf(toolKind: ToolKind, args: Json): Partial<CallFact> {
  if (toolKind === 'shell') return { ...ofCommand(args.command), onceAllowed: 'has a process' };
  if (toolKind === 'agent') return { promptDigest: digestOf(taskOfAgent(args)) ?? undefined };
  if (toolKind === 'tasks' && Array.isArray(args.todos))
    return { tasks: args.todos.slice(0, MAX_TASKS).map(object).flatMap(taskOf) };
  const to = toolKind === 'edit' ? digestOf(args.new_string ?? args.content) : null;
  return to === null ? {} : { edit: { from: digestOf(args.old_string), to } };
}

export function callFact(id: string, call: Json, project: string | null, place: InLog): CallFact {
  const tool = identifier(call.name) ?? '?';
  const args = object(call.args);
  // The client, too, takes a server's name to end at the first underscore.
  const [, server, name] = /^mcp_([^_]+)_(.+)$/.exec(tool) ?? [];
  const mcp = server && name && !(server in Object.prototype) ? { server, tool: name } : undefined;
  const isAgent = !KINDS.has(tool) && !mcp && isNamedAgent(call);
  const toolKind = KINDS.get(tool) ?? (mcp ? 'mcp' : isAgent ? 'agent' : 'other');
  const file = fileOf(args, project);
  return {
    kind: 'call',
    id,
    ...place,
    tool,
    toolKind,
    mcp,
    target: isAgent ? null : targetOf(args, file),
    effect: isAgent ? spawnOf(tool) : effectOf(tool, args, file),
    terminals: null,
    // A model words an edit's instruction afresh each time.
    digest: inputDigest(tool, { ...args, instruction: '' }),
    endsWithOthers: true,
    onceAllowed: ENDS_AT_ONCE.has(toolKind) ? 'ends at once' : undefined,
    ...particularsOf(toolKind, args),
  };
}
