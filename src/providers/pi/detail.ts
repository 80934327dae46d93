import { BadRecord, type Json, list, object, string } from '../../formats/json.ts';
import type { CallInput } from '../../model/schema/detail.ts';
import type { RecordRef } from '../../state/session/detail-index.ts';
import { readRecordAt, RECORD_CHANGED } from '../../tail/excerpts.ts';
import { editOf, fieldsOf, questionOf } from '../call-input.ts';
import type { DetailReader, IndexedCall } from '../detail.ts';
import { callsOf, editsOf, textOf } from './message.ts';
import { questionsOf } from './tool-call.ts';

function replyAt({ path, offset }: RecordRef): Json {
  const message = object(readRecordAt(path, offset).message);
  if (message.role !== 'assistant') throw new BadRecord(RECORD_CHANGED);
  return message;
}

/** An extension may give each option as a plain text. */
const withLabels = (asked: Json): Json => ({
  ...asked,
  options: list(asked.options).map((option) => (string(option) ? { label: option } : option)),
});

function knownInput({ toolKind }: IndexedCall, args: Json): CallInput | null {
  const command = string(args.command);
  if (toolKind === 'shell' && command !== null) return { kind: 'command', command, description: null };
  if (toolKind === 'ask')
    return { kind: 'questions', questions: questionsOf(args).map(withLabels).map(questionOf) };
  if (toolKind !== 'edit') return null;
  const edits = editsOf(args).map(({ oldText, newText }) => ({ old_string: oldText, new_string: newText }));
  return editOf({ file_path: args.path, content: args.content, edits });
}

export const detailReader: DetailReader = {
  input(call, record) {
    // A call's id ends with its place in its reply.
    const found = callsOf(replyAt(record))[Number(call.id.split(':').at(-1))];
    if (!found) throw new BadRecord(RECORD_CHANGED);
    const args = object(found.arguments);
    return knownInput(call, args) ?? fieldsOf(args);
  },
  reply: (record) => textOf(replyAt(record)).trim(),
};
