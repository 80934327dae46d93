import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { BadRecord, type Json, list, object, string } from '../../formats/json.ts';
import type { CallInput } from '../../model/schema/detail.ts';
import type { DetailIndex, RecordRef } from '../../state/session/detail-index.ts';
import { readRecordAt, readTextBelow, RECORD_CHANGED } from '../../tail/excerpts.ts';
import { editOf, fieldsOf, questionOf } from '../call-input.ts';
import type { DetailReader, IndexedCall } from '../detail.ts';
import { CommandOutputs } from './command-output.ts';
import type { ClaudePaths } from './layout.ts';
import { eachRoot } from './roots.ts';

const MAX_PLAN_BYTES = 2 ** 20;

/** The call holds the plan. Where it does not, only a file in the plans folder is read, whatever the call names. */
function planOf({ plan, planFilePath }: Json, paths: ClaudePaths): string {
  if (typeof plan === 'string' && plan !== '') return plan;
  const name = basename(string(planFilePath) ?? '');
  if (!name.endsWith('.md')) throw new BadRecord('the call holds no plan, and names no plan file');
  const { root } = eachRoot(paths).find((each) => existsSync(join(each.root, 'plans', name))) ?? paths;
  return readTextBelow(join(root, 'plans'), name, MAX_PLAN_BYTES);
}

function knownInput({ tool, toolKind }: IndexedCall, input: Json, paths: ClaudePaths): CallInput | null {
  const command = string(input.command);
  if (toolKind === 'shell' && command !== null)
    return { kind: 'command', command, description: string(input.description) };
  if (toolKind === 'edit') return editOf(input);
  if (toolKind === 'ask' && Array.isArray(input.questions))
    return { kind: 'questions', questions: input.questions.map(object).map(questionOf) };
  return tool === 'ExitPlanMode' ? { kind: 'plan', plan: planOf(input, paths) } : null;
}

function messageAt({ path, offset }: RecordRef): { record: Json; blocks: Json[] } {
  const record = readRecordAt(path, offset);
  const { content } = object(record.message);
  return {
    record,
    blocks: typeof content === 'string' ? [{ type: 'text', text: content }] : list(content).map(object),
  };
}

export function detailReader(paths: ClaudePaths, index: DetailIndex): DetailReader {
  const outputs = new CommandOutputs(paths.temp, index);
  return {
    input(call, ref) {
      const { record, blocks } = messageAt(ref);
      // A `call-started` record repeats the call, and may be all that there is of it.
      const block = record.toolUseId === call.id ? record : blocks.find(({ id }) => id === call.id);
      if (!block) throw new BadRecord(RECORD_CHANGED);
      return knownInput(call, object(block.input), paths) ?? fieldsOf(object(block.input));
    },
    reply(ref) {
      const { record, blocks } = messageAt(ref);
      const texts = blocks.flatMap(({ type, text }) => (type === 'text' ? (string(text) ?? []) : []));
      if (record.type !== 'assistant' || texts.length === 0) throw new BadRecord(RECORD_CHANGED);
      return texts.join('\n\n').trim();
    },
    callOutput: (call) => outputs.ofCall(call),
    backgroundOutput: (id) => outputs.ofTask(id),
  };
}
