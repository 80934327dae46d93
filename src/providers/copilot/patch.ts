import { resolve } from 'node:path';
import { object, string } from '../../formats/json.ts';
import { pathText } from '../../formats/text.ts';

const SECTION = /^\*\*\* (Add|Update|Delete) File: (.+)((?:\n(?!\*\*\* \w+ File: ).*)*)/gm;
const OPS = { Add: 'write', Update: 'edit', Delete: 'delete' };

/** The text that GPT models give `apply_patch`, in place of arguments or as their only one. */
export const patchOf = (args: unknown): string =>
  string(args) ?? string(object(args).input ?? object(args).patch) ?? '';

/** The payload of a `file_change` event for each file that a patch names. */
export const changesOfPatch = (patch: string, cwd: string | null) =>
  [...patch.matchAll(SECTION)].map(([, verb, named = '', body = '']) => {
    const path = /^\*\*\* Move to: (.+)/m.exec(body)?.[1] ?? named;
    return {
      path: pathText(cwd ? resolve(cwd, path) : path),
      op: OPS[verb as keyof typeof OPS],
      lines_added: body.split('\n+').length - 1,
      lines_removed: verb === 'Delete' ? null : body.split('\n-').length - 1,
    };
  });
