import { type AnyNode, parse } from 'acorn';
import type { RunPlan } from '../../state/facts.ts';
import { BadRecord, type Json, object } from '../json.ts';
import { summary } from '../text.ts';
import { phaseTitles } from './workflow.ts';

/** The value of a literal. Whatever would have to be run to be known is undefined. */
function literal(node: AnyNode | null | undefined): unknown {
  switch (node?.type) {
    case 'Literal':
      return node.value;
    case 'TemplateLiteral':
      return node.expressions.length === 0 ? node.quasis[0]?.value.cooked : undefined;
    case 'ArrayExpression':
      return node.elements.map(literal);
    case 'ObjectExpression':
      return Object.fromEntries(
        node.properties.flatMap((property) => {
          if (property.type !== 'Property' || property.computed) return [];
          const { key, value } = property;
          return [[key.type === 'Identifier' ? key.name : literal(key), literal(value)]];
        }),
      );
    default:
      return undefined;
  }
}

function metaOf(script: string): Json {
  let statements: AnyNode[];
  try {
    statements = parse(script, {
      ecmaVersion: 'latest',
      sourceType: 'module',
      allowReturnOutsideFunction: true,
    }).body;
  } catch (error) {
    const line = (error as { loc?: { line: number } }).loc?.line;
    throw new BadRecord(`not valid JavaScript at line ${line ?? '?'}`);
  }
  const meta = statements
    .map((statement) => (statement.type === 'ExportNamedDeclaration' ? statement.declaration : null))
    .flatMap((declaration) => (declaration?.type === 'VariableDeclaration' ? declaration.declarations : []))
    .find(({ id }) => id.type === 'Identifier' && id.name === 'meta');
  return object(literal(meta?.init));
}

/** Reads `export const meta` from a workflow's syntax tree. The script is never run. */
export function parseRunScript(script: string): RunPlan {
  const meta = metaOf(script);
  return {
    name: summary(meta.name),
    description: summary(meta.description),
    phases: phaseTitles(meta.phases),
  };
}
