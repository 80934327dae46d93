import { BadRecord, type Json, list, object, string } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import type { Question } from '../../model/schema/detail.ts';
import { readRecordAt, RECORD_CHANGED } from '../../tail/excerpts.ts';
import { editOf, fieldsOf } from '../call-input.ts';
import type { DetailReader } from '../detail.ts';
import { changesOfPatch, patchOf } from './tool-call.ts';

/** A question is a message and a form, or in older releases a text with choices. */
function questionsOf({ message, question, choices, requestedSchema }: Json): Question[] {
  const text = string(message ?? question) ?? '?';
  const fields = Object.values(object(object(requestedSchema).properties)).map(object);
  return (fields.length > 0 ? fields : [{ enum: choices }]).map((field: Json) => {
    const offered = field.type === 'array' ? object(field.items) : field;
    const labels = list(offered.enum ?? offered.oneOf ?? offered.anyOf).map(
      (choice) => string(choice) ?? string(object(choice).title) ?? '?',
    );
    return {
      question: fields.length > 1 ? `${text} ${string(field.title) ?? ''}` : text,
      multi_select: field.type === 'array',
      options: labels.map((label) => ({ label, description: null })),
    };
  });
}

/** The client keeps a command's output nowhere until the command ends. */
export const detailReader: DetailReader = {
  input({ id, tool, toolKind }, { path, offset }) {
    const data = object(readRecordAt(path, offset).data);
    if (identifier(data.toolCallId) !== id) throw new BadRecord(RECORD_CHANGED);
    const args = object(data.arguments);
    const command = string(args.command);
    if (toolKind === 'shell' && command !== null)
      return { kind: 'command', command, description: string(args.description) };
    if (toolKind === 'ask') return { kind: 'questions', questions: questionsOf(args) };
    if (toolKind === 'plan') return { kind: 'plan', plan: string(args.summary) ?? '' };
    if (tool === 'apply_patch') {
      const patch = patchOf(data.arguments);
      const paths = changesOfPatch(patch, null).map((change) => change.path);
      const diff = patch.replace(/^\*\*\* (?:Begin|End).*\n?/gm, '');
      return { kind: 'edit', path: paths.join(', '), scope: 'once', diff };
    }
    const { path: file_path, file_text: content, old_str: old_string, new_str: new_string } = args;
    const edit = { file_path, content, old_string, new_string };
    return (toolKind === 'edit' && editOf(edit)) || fieldsOf(args);
  },
  reply({ path, offset }) {
    const { type, data } = readRecordAt(path, offset);
    if (type !== 'assistant.message') throw new BadRecord(RECORD_CHANGED);
    return string(object(data).content)?.trim() ?? '';
  },
};
