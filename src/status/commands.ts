import type { CallFact } from '../model/facts.ts';
import type { Command, Evidence, RunningCommand } from './evidence.ts';

// A wait for approval is often recorded as a call that runs. What differs is that its command has no process.

const START_SLACK_MS = 1000;

/** A shell takes a command's quotes off, and ps its line breaks. */
export const unquoted = (text: string): string => text.replace(/\\012|[\s⏎"'`\\]/g, '');

/** Whether one of a command's processes runs a part of the call, or the whole of it inside a wrapper. */
function isOf({ startedMs, lines }: Command, { ms, target, toolKind }: CallFact): boolean {
  const called = unquoted(target ?? '');
  if (toolKind !== 'shell' || !called || startedMs < ms - START_SLACK_MS) return false;
  return lines.map(unquoted).some((line) => line !== '' && (called.includes(line) || line.includes(called)));
}

/** `calls` are the open ones of every session that the commands' process has. */
export const nameCommands = (commands: Command[], calls: CallFact[]): RunningCommand[] =>
  commands.map((command) => ({
    startedMs: command.startedMs,
    callIds: calls.filter((call) => isOf(command, call)).map(({ id }) => id),
  }));

/** The commands that began at or after a time. */
export const commandsSince = ({ commands }: Evidence, ms: number): RunningCommand[] =>
  commands?.running.filter(({ startedMs }) => startedMs >= ms - START_SLACK_MS) ?? [];

/** Whether a command runs that is not known to be another call's. Of calls that end together, any one counts for all. */
export const mayRun = (evidence: Evidence, { id, ms, endsWithOthers }: CallFact): boolean =>
  commandsSince(evidence, ms).some(
    ({ callIds }) => endsWithOthers || callIds.length === 0 || callIds.includes(id),
  );

/** Whether a call is past any prompt. One of several steps is not, as it may ask about the next while one runs on. */
export const surelyRuns = (evidence: Evidence, { id, ms, hasSteps }: CallFact): boolean =>
  !hasSteps && commandsSince(evidence, ms).some(({ callIds }) => callIds.length === 1 && callIds[0] === id);
