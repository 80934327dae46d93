import type { ResultDetail, ResultFact } from '../../model/facts.ts';
import type { ToolOutcome } from '../../model/schema/session.ts';
import { type Json, list, object, string, textOf } from '../../formats/json.ts';
import { identifier, summary } from '../../formats/text.ts';
import { failureDigest, failureOf } from '../failure.ts';
import { ofOutput } from '../shell-command.ts';
import { countLines } from '../facts.ts';

export const REPORT_CHARS = 500;
export const HOOK_REFUSAL = /^(?:PreToolUse:\S+ hook error|\S+ operation blocked by hook:)/;
const BACKGROUND = /^Command (?:running in background|was manually backgrounded by user) with ID: (\w+)/;
const DENIAL = new RegExp(
  `^(?:${[
    "The user doesn't want to (?:proceed|take)",
    String.raw`Permission to use \S`,
    'Claude requested permissions? to ',
    'This command requires approval',
    'This Bash command contains multiple operations',
    String.raw`Command contains .{1,40} substitution`,
    String.raw`(?!Exit code )[^\n]{1,1000} was blocked\. For security, Claude Code may only`,
  ].join('|')})`,
);

function outcomeOf(record: Json, block: Json, text: string): ToolOutcome {
  if (block.is_error !== true) return 'ok';
  if (record.toolCallEnded === 'stopped_during_run') return 'interrupted';
  const { source, decision } = object(record.permissionDecision);
  // A hook can also be the one that allowed a call which then failed.
  if (source === 'hook' && decision !== 'accept') return 'blocked';
  if (HOOK_REFUSAL.test(text)) return 'blocked';
  if (string(record.toolDenialKind)) return 'denied';
  // Older clients mark these by their text alone.
  if (DENIAL.test(text)) return 'denied';
  return text.startsWith('[Request interrupted by user') ? 'interrupted' : 'error';
}

export function changedLines(result: Json): ResultDetail['lines'] {
  const content = string(result.content);
  if (result.type === 'create' && content !== null) return { added: countLines(content), removed: 0 };
  if (!Array.isArray(result.structuredPatch)) return undefined;
  const lines = result.structuredPatch.flatMap((hunk) => list(object(hunk).lines));
  const count = (sign: string): number => lines.filter((line) => string(line)?.startsWith(sign)).length;
  return { added: count('+'), removed: count('-') };
}

/** A subagent's own transcript has no structured results, so the agents that it starts are read from the text. */
function agentDetail(result: Json, text: string): ResultDetail {
  const teammate = result.status === 'teammate_spawned' ? identifier(result.name) : null;
  if (teammate)
    return { launched: true, teammate, agentId: identifier(result.agentId ?? result.agent_id) ?? undefined };
  const launched = result.status === 'async_launched' || text.startsWith('Async agent launched');
  const trailer = launched ? text.indexOf('\nagentId: ') : text.lastIndexOf('\nagentId: ');
  const agentId = identifier(
    result.agentId ?? (trailer < 0 ? null : /\S+ (\S+)/.exec(text.slice(trailer))?.[1]),
  );
  if (launched) return { launched, agentId: agentId ?? undefined };
  if (!agentId && result.totalToolUseCount === undefined) return {};
  const framed = text.slice(0, trailer < 0 ? undefined : trailer);
  const report = textOf(result.content) || framed.replace(/^.{0,2000}?The report follows:/s, '');
  return { launched, agentId: agentId ?? undefined, report: summary(report, REPORT_CHARS) ?? undefined };
}

function detailOf(record: Json, result: Json, text: string): ResultDetail | null {
  const decision = object(record.permissionDecision);
  const { launched, agentId, report, teammate } = agentDetail(result, text);
  const detail: ResultDetail = {
    launched,
    agentId,
    report,
    teammate,
    backgroundId: identifier(result.backgroundTaskId ?? BACKGROUND.exec(text)?.[1]) ?? undefined,
    lines: changedLines(result),
    created:
      record.toolResultWriteKind === 'create' || text.startsWith('File created successfully') || undefined,
    runId: identifier(result.runId) ?? undefined,
    workflowName: summary(result.workflowName) ?? undefined,
    ...ofOutput(text),
    firesOnce: result.recurring === false || undefined,
    cronId: identifier(result.id) ?? undefined,
    approved: (decision.decision === 'accept' && string(decision.source)?.startsWith('user')) || undefined,
  };
  if (Object.values(detail).every((value) => value === undefined)) return null;
  return Object.fromEntries(Object.entries(detail).filter(([, value]) => value !== undefined));
}

/** The results in a user record. Its structured result can be trusted only if there is just one. */
export function resultsOf(record: Json, blocks: Json[], offset: number, ms: number): ResultFact[] {
  const result = object(blocks.length === 1 ? record.toolUseResult : null);
  return blocks.flatMap((block): ResultFact[] => {
    const id = identifier(block.tool_use_id);
    if (!id) return [];
    const text = textOf(block.content);
    const outcome = outcomeOf(record, block, text);
    const digest = outcome === 'error' ? failureDigest(text) : undefined;
    const message = outcome === 'ok' ? null : failureOf(text);
    return [
      { kind: 'result', id, offset, ms, outcome, message, detail: detailOf(record, result, text), digest },
    ];
  });
}
