import { BadRecord, list, object, string } from '../../../formats/json.ts';
import type { CallInput } from '../../../model/schema/detail.ts';
import { editOf, fieldsOf, questionOf } from '../../call-input.ts';
import type { Sql } from '../../../sqlite/sql.ts';
import { positionAt, textsOf } from '../message.ts';
import { patchedPaths } from '../tool-call.ts';
import { messagesOf, partById, partsOf, sessionById } from './rows.ts';

const GONE = 'its row has changed since it was read';

function inputOf(tool: unknown, input: Record<string, unknown>): CallInput | null {
  const [command, patch] = [string(input.command), string(input.patchText)];
  if (tool === 'bash' && command !== null)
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
    filePath: file_path,
    content,
    oldString: old_string,
    newString: new_string,
    replaceAll: replace_all,
  } = input;
  return tool === 'edit' || tool === 'write'
    ? editOf({ file_path, content, old_string, new_string, replace_all })
    : null;
}

export function callDetail(sql: Sql, id: string): { input: CallInput; output: string } {
  const part = partById(sql, id);
  if (!part || part.fault) throw new BadRecord(GONE);
  const { input, metadata } = object(part.data.state);
  return {
    input: inputOf(part.data.tool, object(input)) ?? fieldsOf(object(input)),
    output: string(object(metadata).output) ?? '',
  };
}

export function reply(sql: Sql, { id, offset }: { id: string; offset: number }): string {
  const [message] = messagesOf(sql, id, positionAt(offset), 1);
  if (message?.data.role !== 'assistant') throw new BadRecord(GONE);
  return textsOf(partsOf(sql, message.id)).join('\n\n').trim();
}

export function promptTexts(sql: Sql, id: string): string[] {
  const query = `SELECT id FROM message WHERE session_id = ? AND time_created >= ?
    AND iif(json_valid(data), data ->> '$.role', NULL) = 'user' ORDER BY time_created, id`;
  return sql
    .all<{ id: string }>(query, id, sessionById(sql, id)?.createdMs ?? 0)
    .map((message) => textsOf(partsOf(sql, message.id)).join('\n'))
    .filter(Boolean);
}
