import type { Fact, RunSummary } from '../../model/facts.ts';
import { amount, type Json, list, object, parseObject, string, time } from '../../formats/json.ts';
import { identifier, summary } from '../../formats/text.ts';
import type { LogStore } from '../provider.ts';
import { textStore } from '../text-store.ts';
import { REPORT_CHARS } from './tool-result.ts';

function journalFacts(record: Json, offset: number): Fact[] {
  const { type: step } = record;
  const agentId = identifier(record.agentId);
  if (!agentId || (step !== 'started' && step !== 'result' && step !== 'failed')) return [];
  const label = summary(record.label, 80);
  return [{ kind: 'journal', offset, agentId, step, label, phase: summary(record.phase) }];
}

/** The titles of planned phases, or null unless every one is known. */
export function phaseTitles(phases: unknown): string[] | null {
  if (!Array.isArray(phases)) return null;
  const titles = phases.map((phase) => summary(string(phase) ?? object(phase).title));
  return titles.every((title) => title !== null) ? titles : null;
}

function resultText(result: unknown): string | null {
  try {
    return summary(string(result) ?? (result === null ? null : JSON.stringify(result)), REPORT_CHARS);
  } catch {
    // Nested too deeply to print.
    return null;
  }
}

export function parseRunSummary(text: string): RunSummary {
  const run = parseObject(text);
  return {
    kind: 'run_summary',
    name: summary(run.workflowName),
    description: summary(run.summary),
    phases: phaseTitles(run.phases),
    status: run.status === 'completed' || run.status === 'failed' ? run.status : 'unfinished',
    startMs: time(run.startTime),
    durationMs: amount(time(run.durationMs)),
    result: resultText(run.result),
    error: summary(string(run.error)?.split('\n')[0]),
    agentErrors: list(run.workflowProgress).flatMap((step): [string, string][] => {
      const agentId = identifier(object(step).agentId);
      const error = summary(object(step).error);
      return agentId && error ? [[agentId, error]] : [];
    }),
  };
}

export const journal: LogStore = { parser: () => journalFacts };
export const runSummary = textStore(parseRunSummary);
