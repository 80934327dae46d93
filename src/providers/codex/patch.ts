import { type Json, string } from '../../formats/json.ts';
import { pathText } from '../../formats/text.ts';
import type { Payload } from '../../model/schema/event.ts';
import { countLines } from '../facts.ts';

const FILE_HEADER = /^\*\*\* (Add|Update|Delete) File: (.+)$/gm;

export interface PatchedFile {
  op: string;
  path: string;
}

/** The files that an `apply_patch` text names. */
export const filesOfPatch = (patch: string): PatchedFile[] =>
  [...patch.matchAll(FILE_HEADER)].map(([, op = '', path = '']) => ({ op, path }));

/** The lines that a patch or a diff adds, or those that it removes, without their sign. */
export const signedLines = (patch: string, sign: '+' | '-'): string[] =>
  patch.split('\n').flatMap((line) => (line.startsWith(sign) ? line.slice(1) : []));

/** The payload of a `file_change` event, from what the client recorded of one file once it was patched. */
export function changeOf(path: string, { type, content, unified_diff, move_path }: Json): Payload {
  const text = string(content);
  const diff = string(unified_diff);
  const whole = text === null ? null : countLines(text);
  // A diff's own header, if it has one, stands before its first hunk.
  const count = (sign: '+' | '-'): number | null =>
    diff === null ? null : signedLines(diff.slice(Math.max(0, diff.indexOf('@@'))), sign).length;
  const [op, lines_added, lines_removed] =
    type === 'add'
      ? ['write', whole, 0]
      : type === 'delete'
        ? ['delete', 0, whole]
        : ['edit', count('+'), count('-')];
  return { path: pathText(move_path) ?? pathText(path), op, lines_added, lines_removed };
}
