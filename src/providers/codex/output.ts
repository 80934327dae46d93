import { type Json, object, parseObject, string, textOf } from '../../formats/json.ts';
import type { ToolOutcome } from '../../model/schema/session.ts';
import { orElse } from '../../tail/load.ts';

// A call's output has no flag for an error. Only the client's own words, before what the tool printed, tell of one.

const HEADER_CHARS = 500;
const FAILED =
  /^(?:Script failed|apply_patch verification failed|unsupported (?:custom tool )?call|failed to parse function arguments|\w+ failed[: ]|patch rejected: )|^(?:Process exited with code|Exit code:) -?[1-9]/m;
const REJECTED = /^(?:exec command|patch) rejected by user/;

interface Failure {
  code: number;
  printed: string;
}

export interface Output {
  outcome: ToolOutcome;
  /** What the tool printed, with its exit code if it failed. */
  text: string;
  /** The id under which a command goes on in the background. */
  process: string | undefined;
  /** The id under which a script goes on, for a `wait` call to take up. */
  cell: string | undefined;
  /** The output as an object, if it is one. */
  fields: Json;
}

/** The lines that are the client's own, where no `Output:` ends them. */
const BARE_HEADER = /^(?:Wall time.*\n)?.*/;

/** How a command failed, if this is its result as a script printed it: as an object, a list of them, or a text. */
function failureIn(printed: string): Failure | undefined {
  const [header, code] = /^Exit code: (-?[1-9]\d*)\nWall time.*\n(?:.*\n)?Output:\n?/.exec(printed) ?? [];
  if (header) return { code: Number(code), printed: printed.slice(header.length) };
  if (!/^[[{]/.test(printed) || !/"exit_code": ?-?[1-9]/.test(printed)) return undefined;
  const { results } = orElse(object(null), () => parseObject(`{"results":${printed}}`));
  for (const { exit_code, wall_time_seconds, output } of [results].flat().map(object))
    if (typeof exit_code === 'number' && exit_code !== 0 && wall_time_seconds !== undefined)
      return { code: exit_code, printed: string(output) ?? '' };
  return undefined;
}

/** A script completes whatever became of its commands. Where the client writes no items, only what it printed tells. */
const failureInScript = (output: unknown, printed: string): Failure | undefined =>
  (Array.isArray(output) ? output.map((block) => textOf([block])) : [printed]).map(failureIn).find(Boolean);

export function outputOf(output: unknown): Output {
  const whole = textOf(output);
  const fields = whole.startsWith('{') ? orElse(object(null), () => parseObject(whole)) : object(null);
  const divider = /^Output:$/m.exec(whole.slice(0, HEADER_CHARS));
  const header = divider
    ? whole.slice(0, divider.index)
    : (BARE_HEADER.exec(whole.slice(0, HEADER_CHARS))?.[0] ?? '');
  const printed =
    string(fields.output) ?? (divider ? whole.slice(divider.index + divider[0].length).trim() : whole);
  const failure = header.startsWith('Script completed') ? failureInScript(output, printed) : undefined;
  const stated = failure?.code ?? object(fields.metadata).exit_code;
  const code =
    typeof stated === 'number' ? stated : Number(/(?:with code|Exit code:) (-?\d+)/.exec(header)?.[1] ?? 0);
  let outcome: ToolOutcome = code !== 0 || FAILED.test(header) ? 'error' : 'ok';
  if (REJECTED.test(header)) outcome = 'denied';
  if (/^(?:aborted|Script terminated)/m.test(header)) outcome = 'interrupted';
  const running =
    /^Process running with session ID (\d+)/m.exec(header) ??
    /^\{"chunk_id":[^{]{0,100}?"session_id":(\d+)/m.exec(printed);
  return {
    outcome,
    text: code === 0 ? printed : `Exit code ${code}\n${failure?.printed ?? printed}`,
    process: running?.[1],
    cell: /^Script running with cell ID (\S+)/.exec(header)?.[1],
    fields,
  };
}
