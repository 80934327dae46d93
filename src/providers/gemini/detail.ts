import { readdirSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { BadRecord, type Json, list, object, parseObject, string } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import type { CallInput } from '../../model/schema/detail.ts';
import type { DetailIndex, RecordRef } from '../../state/session/detail-index.ts';
import { readRecordAt, readTextBelow, RECORD_CHANGED } from '../../tail/excerpts.ts';
import { readText } from '../../tail/file.ts';
import { editOf, fieldsOf, questionOf } from '../call-input.ts';
import type { DetailReader, IndexedCall } from '../detail.ts';
import { callId, callsOf, MAX_DOCUMENT_BYTES, OFFSETS_A_MESSAGE, textsOf } from './message.ts';

const MAX_PLAN_BYTES = 2 ** 20;

function messageAt({ path, offset }: RecordRef): Json {
  if (path.endsWith('.json')) {
    const { messages } = parseObject(readText(path, MAX_DOCUMENT_BYTES) ?? '{}');
    return object(list(messages)[offset / OFFSETS_A_MESSAGE]);
  }
  const line = readRecordAt(path, offset);
  const rewritten = list(object(line.$set).messages).map(object);
  return rewritten.findLast(({ tokens }) => tokens) ?? line;
}

/** Only a Markdown file in the session's own plans folder is read, whatever the call names. */
function planOf(args: Json, { transcript, session }: DetailIndex): string {
  const name = basename(string(args.plan_filename ?? args.plan_path) ?? '');
  if (!transcript || !name.endsWith('.md')) throw new BadRecord('the call names no plan file');
  const project = dirname(dirname(transcript));
  const root = dirname(dirname(project));
  // The folder has the whole id, of which only the start may be known.
  const own = readdirSync(project).find((entry) => entry.startsWith(session)) ?? basename(session);
  return readTextBelow(root, join(relative(root, project), own, 'plans', name), MAX_PLAN_BYTES);
}

function knownInput({ toolKind }: IndexedCall, args: Json): CallInput | null {
  const command = string(args.command);
  if (toolKind === 'shell' && command !== null)
    return { kind: 'command', command, description: string(args.description) };
  if (toolKind === 'edit') return editOf({ ...args, replace_all: args.allow_multiple });
  if (toolKind === 'ask' && Array.isArray(args.questions))
    return { kind: 'questions', questions: args.questions.map(object).map(questionOf) };
  return null;
}

export const detailReader = (index: DetailIndex): DetailReader => ({
  input(call, ref) {
    const owner = { session: index.session, agent: call.agentId };
    const found = callsOf(messageAt(ref)).find(({ id }) => callId(owner, identifier(id) ?? '') === call.id);
    if (!found) throw new BadRecord(RECORD_CHANGED);
    const args = object(found.args);
    if (call.tool === 'exit_plan_mode') return { kind: 'plan', plan: planOf(args, index) };
    return knownInput(call, args) ?? fieldsOf(args);
  },
  reply(ref) {
    const { type, content } = messageAt(ref);
    if (type !== 'gemini') throw new BadRecord(RECORD_CHANGED);
    return textsOf(content).join('').trim();
  },
});
