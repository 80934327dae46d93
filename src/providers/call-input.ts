import { structuredPatch } from 'diff';
import { type Json, list, object, string } from '../formats/json.ts';
import type { CallInput, Question } from '../model/schema/detail.ts';

// A call's arguments as detail, under the names that several products share.

/** Past this, an edit is shown as all of its old lines and all of its new ones. */
const DIFF_MS = 20;
const MAX_EDITS = 20;

const ended = (text: string): string => (text === '' || text.endsWith('\n') ? text : `${text}\n`);
const signed = (sign: string, text: string): string => ended(text).replace(/[^\n]*\n/g, `${sign}$&`);

function diffOf(edit: Json, timeout: number): string {
  const before = ended(string(edit.old_string) ?? '');
  const after = ended(string(edit.new_string) ?? '');
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout });
  if (!patch) return signed('-', before) + signed('+', after);
  return patch.hunks.map(({ lines }) => `${lines.join('\n')}\n`).join('@@\n');
}

/** The diff is made of the call's own texts. The file that it names is never opened. */
export function editOf(input: Json): CallInput | null {
  const path = string(input.file_path);
  const content = string(input.content);
  if (path === null) return null;
  if (content !== null) return { kind: 'edit', path, scope: 'whole_file', diff: signed('+', content) };
  const edits = Array.isArray(input.edits) ? input.edits.map(object) : [input];
  const parts = edits.slice(0, MAX_EDITS).map((edit, _, { length }) => diffOf(edit, (2 * DIFF_MS) / length));
  if (edits.length > MAX_EDITS) parts.push(`… ${edits.length - MAX_EDITS} more edits`);
  const scope = edits.some((edit) => edit.replace_all === true) ? 'everywhere' : 'once';
  return { kind: 'edit', path, scope, diff: parts.join('@@\n') };
}

export const questionOf = (asked: Json): Question => ({
  question: string(asked.question) ?? '?',
  multi_select: asked.multiSelect === true,
  options: list(asked.options)
    .map(object)
    .map(({ label, description }) => ({ label: string(label) ?? '?', description: string(description) })),
});

export const fieldsOf = (input: Json): CallInput => ({
  kind: 'other',
  fields: Object.entries(input).map(([name, value]) => ({
    name,
    value: string(value) ?? JSON.stringify(value),
  })),
});
