import { BadRecord, list, object, string } from '../../../formats/json.ts';
import type { CallInput } from '../../../model/schema/detail.ts';
import { editOf, fieldsOf, questionOf } from '../../call-input.ts';
import { positionAt, textsOf } from '../message.ts';
import { kindOf, patchedPaths } from '../tool-call.ts';
import { messagesOf, partById, partsOf, promptsOf, sessionById } from './rows.ts';
import type { Db } from './tables.ts';

const GONE = 'its row has changed since it was read';

function inputOf(tool: unknown, input: Record<string, unknown>): CallInput | null {
  const command = string(input.command);
  const patch = string(input.patchText);
  if (kindOf(String(tool)) === 'shell' && command !== null)
    return { kind: 'command', command, description: string(input.description) };
  if (tool === 'question') {
    const asked = list(input.questions).map(object);
    return {
      kind: 'questions',
      questions: asked.map((each) => questionOf({ ...each, multiSelect: each.multiple })),
    };
  }
  if (patch !== null) {
    const diff = patch.replace(/^\*\*\* (Begin|End) Patch\n?/gm, '');
    return { kind: 'edit', path: patchedPaths(patch).join(', '), scope: 'once', diff };
  }
  const {
    path,
    filePath: file_path = path,
    content,
    oldString: old_string,
    newString: new_string,
    replaceAll: replace_all,
  } = input;
  return tool === 'edit' || tool === 'write'
    ? editOf({ file_path, content, old_string, new_string, replace_all })
    : null;
}

export function callDetail(db: Db, id: string): { input: CallInput; output: string } {
  const part = partById(db, id);
  if (!part || part.fault) throw new BadRecord(GONE);
  const { input, metadata } = object(part.data.state);
  return {
    input: inputOf(part.data.tool, object(input)) ?? fieldsOf(object(input)),
    output: string(object(metadata).output) ?? '',
  };
}

export function reply(db: Db, { id, offset }: { id: string; offset: number }): string {
  const [message] = messagesOf(db, id, positionAt(offset), 1);
  if (message?.data.role !== 'assistant') throw new BadRecord(GONE);
  return textsOf(partsOf(db, message)).join('\n\n').trim();
}

export function promptTexts(db: Db, id: string): string[] {
  return promptsOf(db, id, sessionById(db, id)?.createdMs ?? 0)
    .map((message) => textsOf(partsOf(db, message)).join('\n'))
    .filter(Boolean);
}
