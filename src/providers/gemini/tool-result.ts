import { amount, type Json, list, object, string } from '../../formats/json.ts';
import { identifier, summary } from '../../formats/text.ts';
import type { InLog, ResultDetail, ResultFact } from '../../model/facts.ts';
import type { ToolOutcome } from '../../model/schema/session.ts';
import { failureDigest, failureOf } from '../failure.ts';
import { ofOutput } from '../shell-command.ts';

const REPORT_CHARS = 500;
const TRAILER_CHARS = 1000;
/** The lines that the client adds after a command's output. The output itself may hold any text. */
const FAILED_COMMAND =
  /(?:^|\n)((?:Exit Code|Signal): (?!0\b|\(none\))\S+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*$/;
const TIMED_OUT = 'Command was automatically cancelled';
const IN_BACKGROUND = /^Command (?:moved to|is running in) (?:the )?background/;
const BLOCKED = /^Tool execution (?:blocked|(?:for .{1,200} )?denied by policy)/;
const AGENT_END = /^Termination Reason: (\w+)\n(?:Result:\n)?/m;

export const hasEnded = ({ status }: Json): boolean =>
  status === 'success' || status === 'error' || status === 'cancelled';

/** A call's `result` may hold the responses to the other calls of its reply too. */
function responseOf({ id, result }: Json): string {
  const responses = list(result).map((part) => object(object(part).functionResponse));
  const { output, error } = object((responses.find((each) => each.id === id) ?? responses[0])?.response);
  return (string(error) ?? string(output) ?? '')
    .replace(/^<untrusted_context>\n/, '')
    .replace(/\n<\/untrusted_context>$/, '');
}

/** A command that fails is a `success` to the client. This gives its exit code and then its output, or null. */
function commandFailure(text: string): string | null {
  if (text.startsWith(TIMED_OUT)) return text;
  const [trailer, cause] = FAILED_COMMAND.exec(text.slice(-TRAILER_CHARS)) ?? [];
  return trailer
    ? `${cause}\n${text.slice(0, -trailer.length).replace(/^Output: (?:\(empty\)$)?/, '')}`
    : null;
}

function outcomeOf({ status }: Json, text: string): ToolOutcome {
  if (status === 'cancelled') return text.includes('User denied execution') ? 'denied' : 'interrupted';
  if (status === 'error') return BLOCKED.test(text) ? 'blocked' : 'error';
  return 'ok';
}

/** Esc or Ctrl+C cut it off, which ends the turn whatever became of the reply's other calls. */
export const wasCutOffByUser = (call: Json): boolean =>
  call.status === 'cancelled' && responseOf(call).includes('Operation cancelled by user');

/** In older clients each subagent is a tool of its own name, and only what the call returned shows that it is one. */
export const isNamedAgent = (call: Json): boolean =>
  object(call.resultDisplay).isSubagentProgress === true ||
  responseOf(call).startsWith(`Subagent '${string(call.name)}' `);

/** A subagent that gave up is a `success` too. */
function agentEnd(text: string): ResultDetail {
  const end = AGENT_END.exec(text);
  if (!end) return {};
  const report = summary(text.slice(end.index + end[0].length), REPORT_CHARS) ?? undefined;
  if (end[1] === 'GOAL') return { report };
  return { agentStatus: end[1] === 'ABORTED' ? 'unfinished' : 'failed' };
}

function detailOf(call: Json, text: string): ResultDetail | null {
  const agentId = identifier(call.agentId);
  if (agentId) return { agentId, ...agentEnd(text) };
  if (isNamedAgent(call) || (call.name === 'delegate_to_agent' && AGENT_END.test(text)))
    return { lacksAgentId: true, ...agentEnd(text) };
  const { model_added_lines, model_removed_lines } = object(object(call.resultDisplay).diffStat);
  const added = amount(model_added_lines);
  if (added !== null) return { lines: { added, removed: amount(model_removed_lines) } };
  return IN_BACKGROUND.test(text) ? { lacksExit: true } : ofOutput(text);
}

export function resultFact(id: string, call: Json, place: InLog): ResultFact {
  const text = responseOf(call);
  const failure =
    call.status === 'success' && call.name === 'run_shell_command' ? commandFailure(text) : null;
  const outcome = failure === null ? outcomeOf(call, text) : 'error';
  return {
    kind: 'result',
    id,
    ...place,
    outcome,
    message: outcome === 'ok' ? null : failureOf(failure ?? text),
    detail: detailOf(call, text),
    digest: outcome === 'error' ? failureDigest(failure ?? text) : undefined,
  };
}
