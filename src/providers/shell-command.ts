import { string } from '../formats/json.ts';
import { summary } from '../formats/text.ts';
import type { CallFact, Effect, ResultDetail } from '../model/facts.ts';
import { printedWork, workOf } from './command-work.ts';

// What a shell command tells of Graphify and of terminals, whichever product ran it.

const MAX_COMMAND_CHARS = 4000;
const MAX_TERMINALS = 8;
const ULID = /\b0[0-9A-HJKMNP-TV-Z]{25}\b/g;
/** Only where a command begins, so that `grep graphify query.md` is none. */
const GRAPHIFY =
  /(?:^|[;&|(\n])\s{0,20}(?:\w{1,40}=\S{0,200} |(?:uvx?|pipx|run|time|python3?|-m) ){0,6}(?:[\w./~-]{0,200}\/)?graphify +(update|scan|extract|query|search|path|explain|affected)\b([^;&|\n]*)/;

const commandOf = (value: unknown): string => string(value)?.slice(0, MAX_COMMAND_CHARS) ?? '';

export function graphifyEffect(value: unknown): Effect | null {
  const command = commandOf(value);
  const [, verb, rest = ''] = (command.includes('graphify') && GRAPHIFY.exec(command)) || [];
  if (!verb) return null;
  if (/^(update|scan|extract)$/.test(verb)) return { type: 'graphify_scan', payload: { op: 'scan' } };
  const question = summary(/"([^"]*)"|'([^']*)'/.exec(rest)?.slice(1).join('') ?? rest.split(' -')[0]);
  const query_type = /--(dfs|context)\b/.exec(rest)?.[1] ?? (verb === 'query' ? null : verb);
  return { type: 'graphify_query', payload: { question, query_type } };
}

/** What could be the ids of agent-tty sessions. Only those that a terminal really has are ever linked. */
function terminalIdsIn(text: string): string[] {
  const ids = text.slice(0, MAX_COMMAND_CHARS).match(ULID);
  return ids ? [...new Set(ids)].slice(0, MAX_TERMINALS) : [];
}

export function terminalsOf(value: unknown): CallFact['terminals'] {
  const command = commandOf(value);
  const ids = terminalIdsIn(command);
  const creates = /agent-tty\b[^;&|\n]{0,300}\bcreate\b/.test(command);
  return ids.length > 0 || creates ? { ids, creates } : null;
}

/** What a call tells by its whole command. */
export const ofCommand = (command: unknown): Pick<CallFact, 'terminals' | 'work'> => ({
  terminals: terminalsOf(command),
  work: workOf(command),
});

/** What a result tells by its output, if anything. */
export function ofOutput(output: string): ResultDetail | null {
  const terminals = terminalIdsIn(output.slice(0, 1000));
  const detail = { ...printedWork(output), ...(terminals.length > 0 && { terminals }) };
  return Object.keys(detail).length > 0 ? detail : null;
}
