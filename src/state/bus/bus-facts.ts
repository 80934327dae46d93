import type { BusFact, Document, Fact } from '../../model/facts.ts';
import type { FileRole } from '../../model/files.ts';
import type { ToolOutcome } from '../../model/schema/session.ts';
import { type BusLog, compareLines, runIdOf } from './bus-log.ts';

/** Gets a fact or a document, with whose it is. */
export type FactSink = (owner: Partial<Pick<FileRole, 'agent' | 'run'>>, item: Fact | Document) => void;

const textOf = (value: unknown): string | null =>
  typeof value === 'string' && value && !(value in Object.prototype) ? value : null;

const statusOf = ({ outcome }: BusFact) =>
  outcome === 'errored' ? 'failed' : outcome === 'blocked' ? 'unfinished' : 'completed';

function outcomeOf({ outcome, payload: { reason } }: BusFact): ToolOutcome | null {
  if (outcome === 'blocked') return reason === 'denied' || reason === 'interrupted' ? reason : 'blocked';
  return outcome === 'completed' ? 'ok' : outcome === 'errored' ? 'error' : null;
}

/** Tells a session's bus log in the facts of a transcript, for a session that has none. */
export function translateBus(bus: BusLog, add: FactSink): void {
  const lines = bus.counted.sort(compareLines).flatMap((line) => (bus.isDuplicate(line) ? [] : line.fact));
  // The original hooks learn an agent's id only at its end, and know it by its call until then.
  const agentByCall = new Map(
    lines.flatMap((end) => (end.type === 'agent_complete' && end.callId ? [[end.callId, end.agentId]] : [])),
  );
  const runStarts = new Map<string, number>();
  const record = { kind: 'record', cwd: null, branch: null, isListed: false } as const;
  add({}, { ...record, offset: 0, ms: bus.lastMs });

  for (const [offset, line] of lines.entries()) {
    const { type, ms, payload, callId, request } = line;
    const run = textOf(runIdOf(line));
    const name = textOf(payload.name);
    const agent =
      (type.startsWith('agent_') && (agentByCall.get(callId ?? '') ?? line.agentId ?? callId)) || null;
    if (type === 'tool_call') {
      const id = callId ?? line.id;
      const tool = line.tool ?? '?';
      const target = textOf(payload.input_excerpt);
      const owner = { agent: line.agentId };
      add(owner, {
        kind: 'call',
        id,
        offset,
        ms,
        tool,
        toolKind: 'other',
        target,
        effect: null,
        terminals: null,
      });
      // The earliest result stands, and a call's own end must go before the one that an interrupt implies.
      const outcome = outcomeOf(bus.concluded(line));
      const place = line.outcome === 'started' ? lines.length : offset;
      if (outcome)
        add(owner, { kind: 'result', id, offset: place, ms, outcome, message: null, detail: null });
    } else if (agent && (type === 'agent_complete' || line.outcome === 'started')) {
      const meta = { type: textOf(payload.subagent_type) ?? line.agent, toolUseId: callId };
      const texts = { description: textOf(payload.description), model: textOf(payload.model) };
      const unknown = { parentId: null, background: false, phase: null, worktree: null, finished: false };
      add({ agent }, { kind: 'agent_meta', ...meta, ...texts, ...unknown });
      const end = {
        taskId: agent,
        toolUseId: null,
        status: statusOf(line),
        queued: false,
        report: null,
      } as const;
      add(
        { agent },
        type === 'agent_spawn' ? { ...record, offset, ms } : { kind: 'task_end', offset, ms, ...end },
      );
    } else if (type === 'workflow_start' && run) {
      runStarts.set(run, ms);
      add({ run }, { kind: 'run_script', name, description: null, phases: null, stages: [], launchedMs: ms });
    } else if (type === 'workflow_complete' && run && runStarts.has(run)) {
      const startMs = runStarts.get(run) ?? ms;
      const unknown = {
        name: null,
        description: null,
        phases: null,
        result: null,
        error: null,
        agentErrors: [],
      };
      add(
        { run },
        { kind: 'run_summary', status: statusOf(line), startMs, durationMs: ms - startMs, ...unknown },
      );
    } else if (request) add({}, { ...request, offset });
    else if (type === 'skill_invoke' || type === 'compaction') {
      const skill = textOf(payload.skill ?? payload.skill_name);
      add({}, { kind: 'event', id: line.id, offset, ms, type, outcome: null, payload: { skill } });
    }
  }
}
