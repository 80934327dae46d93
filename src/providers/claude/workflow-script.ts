import type { AnyNode } from 'acorn';
import type { RunScript, WorkflowStage } from '../../model/facts.ts';
import { type Json, object } from '../../formats/json.ts';
import { summary } from '../../formats/text.ts';
import { literal, statementsOf } from '../javascript.ts';
import { textStore } from '../text-store.ts';
import { phaseTitles } from './workflow.ts';

function metaIn(statements: AnyNode[]): Json {
  const meta = statements
    .map((statement) => (statement.type === 'ExportNamedDeclaration' ? statement.declaration : null))
    .flatMap((declaration) => (declaration?.type === 'VariableDeclaration' ? declaration.declarations : []))
    .find(({ id }) => id.type === 'Identifier' && id.name === 'meta');
  return object(literal(meta?.init));
}

/** Reads `export const meta` from a workflow's syntax tree. The script is never run. */
export const metaOf = (script: string): Json => metaIn(statementsOf(script));

/** The expressions that a top-level statement is sure to evaluate, once. */
function expressionsOf(statement: AnyNode): (AnyNode | null | undefined)[] {
  if (statement.type === 'ExpressionStatement') return [statement.expression];
  if (statement.type === 'ReturnStatement') return [statement.argument];
  return statement.type === 'VariableDeclaration' ? statement.declarations.map(({ init }) => init) : [];
}

/** Whatever happens in a loop, a branch or a function depends on the run, and is left out. */
function stagesIn(statements: AnyNode[]): WorkflowStage[] {
  const stages: WorkflowStage[] = [];
  let phase: string | null = null;
  for (const expression of statements.flatMap(expressionsOf)) {
    const awaited = expression?.type === 'AwaitExpression';
    const call = awaited ? expression.argument : expression;
    if (call?.type !== 'CallExpression' || call.callee.type !== 'Identifier') continue;
    const { name } = call.callee;
    const [first, ...steps] = call.arguments;
    if (name === 'phase') phase = summary(literal(first));
    if (!phase || (name !== 'parallel' && name !== 'pipeline')) continue;
    const listed =
      first?.type === 'ArrayExpression' && first.elements.every((item) => item?.type !== 'SpreadElement');
    stages.push({
      phase,
      agents: listed && steps.length <= 1 ? first.elements.length : null,
      barrier: awaited && name === 'parallel',
    });
  }
  return stages;
}

export function parseRunScript(script: string): RunScript {
  const statements = statementsOf(script);
  const { name, description, phases } = metaIn(statements);
  return {
    kind: 'run_script',
    name: summary(name),
    description: summary(description),
    phases: phaseTitles(phases),
    stages: stagesIn(statements),
  };
}

export const runScript = textStore(parseRunScript);
