import { type BusEvent, isSessionId, type Origin, UNKNOWN_SESSION } from '../../formats/bus/event-line.ts';
import { type Json, object, string } from '../../formats/json.ts';
import { commandSummary, identifier, pathText, summary } from '../../formats/text.ts';
import { Headers } from './headers.ts';

/** The client waits for its hooks, so we ask only for the one thing that its files do not hold. */
export const hookNames = (): string[] => ['Notification'];

export const originOf = (hook: Json): Origin => ({
  session: isSessionId(hook.session_id) ? hook.session_id : UNKNOWN_SESSION,
  project: pathText(hook.cwd),
  agent: null,
  subagent_id: null,
  tool: identifier(hook.tool_name),
});

/** A notification describes the dialog, not the call. For a command or an edit, that is enough to name the call. */
function callOf({ type, title, command, filePath }: Json): { tool: string | null; target: string | null } {
  if (type === 'exec') return { tool: 'run_shell_command', target: commandSummary(command) };
  if (type !== 'edit') return { tool: null, target: null };
  return {
    tool: string(title)?.startsWith('Confirm Write') ? 'write_file' : 'replace',
    target: summary(filePath),
  };
}

/** A session is known by the id in its file. The client's own changes when it falls back to another model. */
function sessionOf(hook: Json): string {
  const path = string(hook.transcript_path) ?? '';
  const known = /\/chats\/session-[\w-]+\.jsonl?$/.test(path) && new Headers().of(path)?.session;
  return isSessionId(known) ? known : originOf(hook).session;
}

export function eventsOfHook(hook: Json): BusEvent[] {
  if (hook.hook_event_name !== 'Notification' || hook.notification_type !== 'ToolPermission') return [];
  const { tool, target } = callOf(object(hook.details));
  // It does not say whether a subagent asks.
  const payload = { tool, input_excerpt: target, decision: 'ask', any_agent: true };
  return [
    { ...originOf(hook), session: sessionOf(hook), type: 'permission', tool, outcome: 'started', payload },
  ];
}
