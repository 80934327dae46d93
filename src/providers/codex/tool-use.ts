import { amount, type Json, list, object, string } from '../../formats/json.ts';
import { commandSummary, identifier, summary } from '../../formats/text.ts';
import type { Task, ToolKind } from '../../model/facts.ts';
import { kindsOf, MAX_TASKS } from '../facts.ts';
import { filesOfPatch } from './patch.ts';

/** Any other program that takes `-c` is part of what the user approves. */
const SHELL = /^(?:\/(?:[\w.-]+\/)*bin\/)?(?:ba|z|da|k|fi)?sh$/;
const TARGET_KEYS = 'task_name target url query pattern path uri name'.split(' ');

const KINDS = kindsOf({
  shell: 'exec_command shell shell_command local_shell',
  read: 'view_image read_file',
  edit: 'apply_patch',
  search: 'grep_files list_dir',
  web: 'web_search',
  agent: 'spawn_agent',
  ask: 'request_user_input',
  tasks: 'update_plan',
});

/** The tools that only wait, or stay within the client, and for which it asks no approval. */
const UNASKED = new Set(
  'sleep wait_agent spawn_agent send_message followup_task list_agents update_plan'.split(' '),
);

/** One tool with its arguments: a direct call, or one of those that a script makes. A free text is `input.text`. */
export interface ToolUse {
  tool: string;
  input: Json;
}

export const kindOf = ({ tool }: ToolUse): ToolKind =>
  KINDS.get(tool) ?? (tool.startsWith('mcp__') ? 'mcp' : 'other');

export const neverAsks = ({ tool }: ToolUse): boolean => UNASKED.has(tool);

/** The command as it was typed. In a list of arguments that is what follows `bash -lc`. */
export function commandText(command: unknown): string | null {
  if (!Array.isArray(command)) return string(command);
  const words = command.map((word) => string(word) ?? '?');
  const [program = '', flag = '', script = null] = words;
  return words.length === 3 && SHELL.test(program) && /^-l?c$/.test(flag) ? script : words.join(' ');
}

export const commandOf = (use: ToolUse): string | null =>
  kindOf(use) === 'shell' ? commandText(use.input.cmd ?? use.input.command) : null;

export const patchOf = ({ tool, input }: ToolUse): string | null =>
  tool === 'apply_patch' ? string(input.text ?? input.input) : null;

/** What a tool acts on, in a few words. */
export function targetOf(use: ToolUse): string | null {
  const { input } = use;
  const command = commandOf(use);
  if (command !== null) return commandSummary(command);
  const paths = filesOfPatch(patchOf(use) ?? '').map(({ path }) => path);
  const { question, title } = object(list(input.questions)[0]);
  const key = TARGET_KEYS.find((name) => typeof input[name] === 'string');
  return summary((paths.join(', ') || null) ?? question ?? title ?? (key && input[key]));
}

export function tasksOf({ tool, input }: ToolUse): Task[] | null {
  if (tool !== 'update_plan' || !Array.isArray(input.plan)) return null;
  return input.plan
    .slice(0, MAX_TASKS)
    .map(object)
    .flatMap(({ step, status }) =>
      status === 'pending' || status === 'in_progress' || status === 'completed'
        ? { subject: summary(step) ?? '?', status }
        : [],
    );
}

export function mcpOf({ tool }: ToolUse): { server: string; tool: string } | undefined {
  const [, server, name] = /^mcp__(.+?)__(.+)$/.exec(tool) ?? [];
  return server && name && identifier(server) === server ? { server, tool: name } : undefined;
}

/** How long the model itself has asked to wait, as for a sleep or for its agents. */
export const waitMsOf = ({ input }: ToolUse): number =>
  amount(input.timeout_ms ?? input.duration_ms ?? input.yield_time_ms) ?? 0;
