import type { AgentMeta, Document, Fact } from '../../model/facts.ts';
import { badRecordCause, isObject, object, parseObject } from '../../formats/json.ts';
import { identifier, pathText, summary } from '../../formats/text.ts';
import { textStore } from '../text-store.ts';
import { requestFact } from './request.ts';
import { timeOf } from './line.ts';
import { taskOf } from './tool-call.ts';

const MAX_TASK_BYTES = 2 ** 20;

export function parseAgentMeta(text: string): AgentMeta {
  const meta = parseObject(text);
  return {
    kind: 'agent_meta',
    type: identifier(meta.agentType),
    description: summary(meta.description),
    toolUseId: identifier(meta.toolUseId),
    parentId: identifier(meta.parentAgentId),
    background: meta.requestShape === 'background',
    phase: summary(meta.workflowPhase),
    worktree: pathText(meta.worktreePath),
    model: null,
    finished: meta.finished === true,
    isTeammate: meta.taskKind === 'in_process_teammate',
  };
}

export const parseTitle = (text: string): Document => ({
  kind: 'title',
  text: summary(parseObject(text).customTitle),
});

/**
 * The compaction calls of a session. The model is on one record and the usage on a later one, linked by a
 * chain of parents, as the calls of several agents may interleave.
 */
export function parseModelCalls(text: string): Document {
  const facts: Fact[] = [];
  const models = new Map<unknown, unknown>();
  let lastModel: unknown;
  let next = 0;
  const lines = text.split('\n');
  for (const [index, line] of lines.entries()) {
    const offset = next;
    next += Buffer.byteLength(line) + 1;
    if (!line.trim()) continue;
    try {
      const record = parseObject(line);
      const { source, sent, came } = object(record.attachment);
      if (isObject(sent)) lastModel = sent.model;
      const model = isObject(sent) ? sent.model : (models.get(record.parentUuid) ?? lastModel);
      if (record.uuid) models.set(record.uuid, model);
      const { usage, requestId } = object(came);
      if (source !== 'compact' || !isObject(usage)) continue;
      const ms = timeOf(record);
      const id = identifier(requestId) ?? identifier(record.uuid) ?? `compaction:${ms}`;
      facts.push(requestFact({ id, offset, ms, aside: true }, model, usage));
    } catch (error) {
      const cause = badRecordCause(error);
      // The last line may still be on its way.
      if (index < lines.length - 1) facts.push({ kind: 'skipped', offset, cause });
    }
  }
  return { kind: 'facts', facts };
}

export const agentMeta = textStore(parseAgentMeta);
export const title = textStore(parseTitle);
export const modelCalls = textStore(parseModelCalls);
export const task = textStore((text) => ({ kind: 'task', task: taskOf(parseObject(text)) }), MAX_TASK_BYTES);
