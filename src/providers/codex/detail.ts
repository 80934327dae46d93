import { BadRecord, type Json, list, object, string } from '../../formats/json.ts';
import type { CallInput } from '../../model/schema/detail.ts';
import type { RecordRef } from '../../state/session/detail-index.ts';
import { readRecordAt, RECORD_CHANGED } from '../../tail/excerpts.ts';
import { fieldsOf, questionOf } from '../call-input.ts';
import type { DetailReader } from '../detail.ts';
import { shownUses } from './call.ts';
import { unpackedRecordAt } from './compressed.ts';
import { COMPRESSED } from './layout.ts';
import { filesOfPatch } from './patch.ts';
import { replyOf } from './rollout.ts';
import { isScript, UNLISTED, usesOf } from './script.ts';
import { commandOf, kindOf, patchOf, type ToolUse } from './tool-use.ts';

async function payloadAt({ path, offset }: RecordRef): Promise<Json> {
  const record = path.endsWith(COMPRESSED)
    ? await unpackedRecordAt(path, offset)
    : readRecordAt(path, offset);
  return object(record.payload);
}

/** A patch of several files keeps the line that names each. */
function editOf(patch: string): CallInput {
  const files = filesOfPatch(patch);
  const framing =
    files.length === 1 ? /^\*\*\* (?:Begin|End|\w+ File:).*\n?/gm : /^\*\*\* (?:Begin|End).*\n?/gm;
  const scope = files.length === 1 && files[0]?.op !== 'Update' ? 'whole_file' : 'once';
  const diff = patch.replace(framing, '').replace(/^@@\n/, '');
  return { kind: 'edit', path: files.map(({ path }) => path).join(', '), scope, diff };
}

const known = ({ input }: ToolUse): Json =>
  Object.fromEntries(
    Object.entries(input).filter(([, value]) => value !== undefined && typeof value !== 'bigint'),
  );

function inputOf(call: Json): CallInput {
  const uses = shownUses(usesOf(call));
  const commands = uses.flatMap((use) => commandOf(use) ?? []);
  const patches = uses.flatMap((use) => patchOf(use) ?? []);
  const reasons = uses.flatMap(({ input }) => string(input.justification) ?? []);
  if (commands.length === uses.length)
    return { kind: 'command', command: commands.join('\n'), description: reasons.join(' ') || null };
  if (patches.length === uses.length) return editOf(patches.join('\n'));
  const [only, other] = uses;
  if (only && !other && kindOf(only) === 'ask')
    return { kind: 'questions', questions: list(only.input.questions).map(object).map(questionOf) };
  // Of a command that the script puts together as it runs, only the script can tell.
  const isUnknown = (use: ToolUse): boolean =>
    use.tool === UNLISTED || (kindOf(use) === 'shell' && commandOf(use) === null);
  if (isScript(call) && uses.some(isUnknown)) return fieldsOf({ script: string(call.input) ?? '?' });
  if (only && !other && Object.keys(known(only)).length > 0) return fieldsOf(known(only));
  const valueOf = (use: ToolUse): string => commandOf(use) ?? patchOf(use) ?? JSON.stringify(known(use));
  return { kind: 'other', fields: uses.map((use) => ({ name: use.tool, value: valueOf(use) })) };
}

/** Codex keeps a command's output nowhere until the command ends. */
export const detailReader: DetailReader = {
  async input({ id }, record) {
    const call = await payloadAt(record);
    if (call.call_id !== id) throw new BadRecord(RECORD_CHANGED);
    return inputOf(call);
  },
  async reply(record) {
    const message = await payloadAt(record);
    if (message.role !== 'assistant') throw new BadRecord(RECORD_CHANGED);
    return replyOf(message);
  },
};
