import type { AnyNode } from 'acorn';
import { isObject, type Json, object, parseObject, string } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import { orElse } from '../../tail/load.ts';
import { literal, statementsOf } from '../javascript.ts';
import type { ToolUse } from './tool-use.ts';

// Newer models make one `exec` call, whose JavaScript calls the real tools as `tools.NAME(…)`.

const MAX_SCRIPT_CHARS = 2 ** 20;
const MAX_USES = 100;
/** Stands for the calls that are not listed: those past the limit, and those made through another name for `tools`. */
export const UNLISTED = '…';

const isNode = (value: unknown): value is AnyNode => isObject(value) && typeof value.type === 'string';

/** Every node of a tree, in the order of the text. */
function nodesOf(statements: AnyNode[]): AnyNode[] {
  const nodes = [...statements];
  for (const node of nodes)
    for (const child of Object.values(node).flat()) if (isNode(child)) nodes.push(child);
  return nodes.sort((a, b) => a.start - b.start);
}

/** The names that stand for one value throughout: declared once with `const`, never assigned to, and no function's parameter. */
function constantsOf(nodes: AnyNode[]): Map<string, AnyNode | null> {
  const constants = new Map<string, AnyNode | null>();
  const declare = (pattern: AnyNode, value: AnyNode | null): void => {
    for (const node of nodesOf([pattern]))
      if (node.type === 'Identifier')
        constants.set(node.name, node === pattern && !constants.has(node.name) ? value : null);
  };
  for (const node of nodes) {
    if ('params' in node) for (const parameter of node.params) declare(parameter, null);
    if (node.type === 'AssignmentExpression') declare(node.left, null);
    if (node.type !== 'VariableDeclaration') continue;
    for (const { id, init } of node.declarations) declare(id, (node.kind === 'const' && init) || null);
  }
  return constants;
}

function toolOf(node: AnyNode): string | null {
  if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression') return null;
  const { object: owner, property, computed } = node.callee;
  if (owner.type !== 'Identifier' || owner.name !== 'tools') return null;
  return identifier(!computed && property.type === 'Identifier' ? property.name : literal(property));
}

/** The tools that a script names, with as much of their arguments as can be known without running it. */
function usesOfScript(script: string): ToolUse[] {
  const nodes = script.length > MAX_SCRIPT_CHARS ? [] : nodesOf(orElse([], () => statementsOf(script)));
  const constants = constantsOf(nodes);
  const resolved = (node: AnyNode | undefined): AnyNode | null | undefined =>
    node?.type === 'Identifier' ? constants.get(node.name) : node;
  const valueOf = (written: AnyNode | undefined): unknown => {
    const node = resolved(written);
    // What would be filled in at run time stays as it is written.
    return node?.type === 'TemplateLiteral' && node.expressions.length > 0
      ? script.slice(node.start + 1, node.end - 1)
      : literal(node);
  };
  const inputOf = (argument: AnyNode | undefined): Json => {
    const node = resolved(argument);
    if (node?.type !== 'ObjectExpression') return { text: string(valueOf(argument)) ?? undefined };
    // A spread or a computed key may replace whatever stands before it.
    const unknown = node.properties.findLastIndex((entry) => entry.type !== 'Property' || entry.computed);
    return Object.fromEntries(
      node.properties.slice(unknown + 1).flatMap((property) => {
        if (property.type !== 'Property') return [];
        const { key, value } = property;
        return [[key.type === 'Identifier' ? key.name : literal(key), valueOf(value)]];
      }),
    );
  };
  const uses = nodes
    .filter(toolOf)
    .slice(0, MAX_USES)
    .map((node) => ({
      tool: toolOf(node) ?? '?',
      input: inputOf(node.type === 'CallExpression' ? node.arguments[0] : undefined),
    }));
  const mentions = nodes.filter((node) => node.type === 'Identifier' && node.name === 'tools').length;
  return uses.length > 0 && mentions > uses.length ? [...uses, { tool: UNLISTED, input: {} }] : uses;
}

export const isScript = ({ type, name }: Json): boolean => type === 'custom_tool_call' && name === 'exec';

/** The tools that a call's record stands for. A script that names none, or does not parse, stands for itself. */
export function usesOf(call: Json): [ToolUse, ...ToolUse[]] {
  const [first, ...rest] = isScript(call) ? usesOfScript(string(call.input) ?? '') : [];
  if (first) return [first, ...rest];
  if (call.type === 'local_shell_call') return [{ tool: 'local_shell', input: object(call.action) }];
  if (call.type === 'web_search_call') return [{ tool: 'web_search', input: object(call.action) }];
  const name = identifier(call.name) ?? '?';
  const namespace = identifier(call.namespace);
  const tool = namespace?.startsWith('mcp__') ? `${namespace.replace(/__$/, '')}__${name}` : name;
  const text = string(call.arguments);
  const input = text === null ? { text: call.input } : orElse<Json>({ text }, () => parseObject(text));
  return [{ tool, input }];
}
