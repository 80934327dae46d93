import { resolve } from 'node:path';
import { amount, type Json, object, string } from '../../formats/json.ts';
import { commandSummary, identifier, pathText, summary } from '../../formats/text.ts';
import type { CallFact, Effect, InLog, ResultFact, ToolKind } from '../../model/facts.ts';
import { digestOf, inputDigest } from '../digest.ts';
import { failureDigest, failureOf } from '../failure.ts';
import { graphifyEffect, ofCommand, ofOutput } from '../shell-command.ts';

const KINDS: [ToolKind, RegExp][] = [
  ['shell', /^bash$/],
  ['read', /^view$/],
  ['edit', /^(?:edit|create|apply_patch)$/],
  ['search', /^(?:grep|rg|glob)$/],
  ['web', /^web_(?:fetch|search)$/],
  ['agent', /^task$/],
  ['ask', /^ask_user$/],
  ['plan', /^exit_plan_mode$/],
  ['skill', /^skill$/],
];
/** An `ask_user` has a `message` or a `question`. Another tool's `message` is a prompt. */
const TARGET_KEYS = ['question', 'pattern', 'url', 'skill', 'description', 'query', 'path', 'summary'];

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

function effectOf(tool: string, args: Json, path: string | null): Effect | null {
  switch (tool) {
    case 'edit':
    case 'create': {
      const op = tool === 'edit' ? 'edit' : 'write';
      return { type: 'file_change', payload: { path, op, lines_added: null, lines_removed: null } };
    }
    case 'task': {
      const names = { subagent_type: identifier(args.agent_type), model: identifier(args.model) };
      return { type: 'agent_spawn', payload: { ...names, description: summary(args.description) } };
    }
    case 'skill':
      return { type: 'skill_invoke', payload: { skill: identifier(args.skill), args: null } };
    case 'exit_plan_mode':
      return { type: 'plan', payload: { phase: 'exit', plan_excerpt: summary(args.summary) } };
    case 'web_fetch':
      return { type: 'web_query', payload: { kind: 'fetch', query: null, url: summary(args.url) } };
    case 'web_search':
      return { type: 'web_query', payload: { kind: 'search', query: summary(args.query) } };
    default:
      return tool === 'bash' ? graphifyEffect(args.command) : null;
  }
}

function targetOf(toolKind: ToolKind, args: Json, path: string | null): string | null {
  if (toolKind === 'shell') return commandSummary(args.command);
  if (toolKind === 'read' || toolKind === 'edit') return summary(path);
  const texts = [toolKind === 'ask' && args.message, ...TARGET_KEYS.map((key) => args[key])];
  return summary(texts.find((text) => typeof text === 'string'));
}

/** From a `tool.execution_start`, which is written before any approval. */
export function callOf(id: string, data: Json, cwd: string | null, place: InLog): CallFact {
  const tool = identifier(data.toolName) ?? '?';
  const args = object(data.arguments);
  const server = identifier(data.mcpServerName);
  const toolKind = server ? 'mcp' : (KINDS.find(([, tools]) => tools.test(tool))?.[0] ?? 'other');
  const named = string(args.path);
  const path = pathText(named && cwd ? resolve(cwd, named) : named);
  const to = toolKind === 'edit' ? digestOf(args.new_str ?? args.file_text) : null;
  return {
    kind: 'call',
    id,
    ...place,
    tool,
    toolKind,
    mcp: server ? { server, tool: identifier(data.mcpToolName) ?? tool } : undefined,
    target: targetOf(toolKind, args, path),
    effect: server ? null : effectOf(tool, args, path),
    ...ofCommand(toolKind === 'shell' ? args.command : null),
    digest: inputDigest(tool, typeof data.arguments === 'string' ? { input: data.arguments } : args),
    edit: to === null ? undefined : { from: digestOf(args.old_str), to },
  };
}

/** From a `tool.execution_complete`. The client calls a command a success whatever its exit code. */
export function resultOf(call: CallFact, data: Json, place: InLog): ResultFact {
  const error = object(data.error);
  const metrics = object(object(data.toolTelemetry).metrics);
  const output = string(error.message ?? object(data.result).content) ?? '';
  const exitCode = call.toolKind === 'shell' && (object(data.shellExecution).exitCode ?? metrics.exit_code);
  const result = { kind: 'result', id: call.id, ...place, detail: ofOutput(output) } as const;
  if (error.code === 'denied' || error.code === 'rejected')
    return { ...result, outcome: 'denied', message: failureOf(output) };
  if (data.success === false || exitCode) {
    // Each run has a number of its own, which would make two failures that are alike differ.
    const text = output.replace(/<shellId: \S+ completed with (exit code -?\d+)>/, '($1)');
    return { ...result, outcome: 'error', message: failureOf(text), digest: failureDigest(text) };
  }
  const added = amount(metrics.linesAdded);
  const detail = {
    lines: added === null ? undefined : { added, removed: amount(metrics.linesRemoved) },
    ...result.detail,
  };
  return { ...result, outcome: 'ok', message: null, detail };
}
