import { resolve } from 'node:path';
import { type Json, list, object, string } from '../../formats/json.ts';
import { commandSummary, identifier, pathText, summary } from '../../formats/text.ts';
import type { CallFact, InLog, ResultDetail, ResultFact, ToolKind } from '../../model/facts.ts';
import type { ToolOutcome } from '../../model/schema/session.ts';
import { digestOf, inputDigest } from '../digest.ts';
import { failureDigest, failureOf } from '../failure.ts';
import { graphifyEffect, ofCommand, ofOutput } from '../shell-command.ts';
import { editsOf, textOf } from './message.ts';

const BUILT_IN = new Map<unknown, ToolKind>([
  ['bash', 'shell'],
  ['read', 'read'],
  ['ls', 'read'],
  ['edit', 'edit'],
  ['write', 'edit'],
  ['grep', 'search'],
  ['find', 'search'],
]);
const EXIT_CODE = /\n*(Command exited with code \d+)$/;
const ABORTED = /(?:^|\n)(?:Command|Operation) aborted$/;
const TRAILER_CHARS = 100;

export const isBuiltIn = ({ name }: Json): boolean => BUILT_IN.has(name);

export const questionsOf = (args: Json): Json[] =>
  (Array.isArray(args.questions) ? list(args.questions).map(object) : [args]).filter(({ question }) =>
    string(question),
  );

/** Only an extension can ask the user, so its tool is known by its name and its arguments together. */
const asksUser = (tool: string, args: Json): boolean =>
  /^(?:question(?:naire)?|ask_?user\w*)$/i.test(tool) && questionsOf(args).length > 0;

const lineCount = (text: string): number => (text === '' ? 0 : text.replace(/\n$/, '').split('\n').length);

function editParticulars(tool: string, args: Json, path: string | null): Partial<CallFact> {
  const content = tool === 'write' ? string(args.content) : null;
  const lines_added = content === null ? null : lineCount(content);
  const payload = { path: pathText(path), op: tool, lines_added, lines_removed: null };
  const joined = (key: string): string =>
    editsOf(args)
      .map((edit) => string(edit[key]))
      .join('\0');
  const from = content === null ? digestOf(joined('oldText')) : null;
  return {
    effect: { type: 'file_change', payload },
    edit: { from, to: digestOf(content ?? joined('newText')) ?? 0 },
  };
}

function particularsOf(tool: string, toolKind: ToolKind, args: Json, cwd: string | null): Partial<CallFact> {
  const { command } = args;
  if (toolKind === 'shell')
    return {
      target: commandSummary(command),
      effect: graphifyEffect(command),
      ...ofCommand(command),
    };
  if (toolKind === 'ask') return { target: summary(questionsOf(args)[0]?.question) };
  const named = string(args.path);
  const path = named && cwd && !named.startsWith('~') ? resolve(cwd, named) : named;
  const target = commandSummary(command) ?? summary(args.pattern ?? path ?? args.query ?? args.url);
  return toolKind === 'edit' ? { target, ...editParticulars(tool, args, path) } : { target };
}

export function callFact(id: string, call: Json, cwd: string | null, place: InLog): CallFact {
  const tool = identifier(call.name) ?? '?';
  const args = object(call.arguments);
  const toolKind = BUILT_IN.get(tool) ?? (asksUser(tool, args) ? 'ask' : 'other');
  return {
    kind: 'call',
    id,
    ...place,
    tool,
    toolKind,
    target: null,
    effect: null,
    terminals: null,
    digest: inputDigest(tool, args),
    endsWithOthers: true,
    ...particularsOf(tool, toolKind, args, cwd),
  };
}

function detailOf(result: Json, text: string): ResultDetail | null {
  const diff = string(object(result.details).diff);
  const count = (sign: RegExp): number => diff?.match(sign)?.length ?? 0;
  if (diff !== null) return { lines: { added: count(/^\+ *\d/gm), removed: count(/^- *\d/gm) } };
  return ofOutput(text);
}

/** An extension that blocks a call words the result as it likes, so that counts as an error. */
export function resultFact(id: string, result: Json, place: InLog): ResultFact {
  const text = textOf(result);
  const end = text.slice(-TRAILER_CHARS);
  let outcome: ToolOutcome = 'ok';
  if (result.isError === true) outcome = ABORTED.test(end) ? 'interrupted' : 'error';
  const [trailer, exit] = EXIT_CODE.exec(end) ?? [];
  const failure = trailer ? `${exit}\n${text.slice(0, -trailer.length)}` : text;
  return {
    kind: 'result',
    id,
    ...place,
    outcome,
    message: outcome === 'ok' ? null : failureOf(failure),
    detail: detailOf(result, text),
    digest: outcome === 'error' ? failureDigest(failure) : undefined,
  };
}
