import { commandSummary, identifier, summary } from '../../formats/text.ts';
import type { CallFact, Effect, InLog } from '../../model/facts.ts';
import { digestOf, inputDigest } from '../digest.ts';
import { graphifyEffect, terminalsOf } from '../shell-command.ts';
import { filesOfPatch, signedLines } from './patch.ts';
import {
  commandOf,
  kindOf,
  mcpOf,
  neverAsks,
  patchOf,
  targetOf,
  type ToolUse,
  waitMsOf,
} from './tool-use.ts';

/** A shorter wait says when the tool reports back, and is no limit on the call, which may first wait for approval. */
const MIN_TIMEOUT_MS = 10 * 60_000;

/** An update of the plan is named only if the call does nothing else. */
export function shownUses(uses: ToolUse[]): ToolUse[] {
  const acting = uses.filter((use) => kindOf(use) !== 'tasks');
  return acting.length > 0 ? acting : uses;
}

/** One line for all that a call runs. It has its tool's name if it uses only one, and is otherwise an `exec`. */
export function labelOf(uses: ToolUse[]): Pick<CallFact, 'tool' | 'target'> {
  const tools = new Set(uses.map(({ tool }) => tool));
  if (tools.size === 1) {
    const targets = uses.map(targetOf);
    const target = targets.some(Boolean)
      ? commandSummary(targets.map((text) => text ?? '?').join('; '))
      : null;
    return { tool: [...tools].join(), target };
  }
  const named = (use: ToolUse): string => commandOf(use) ?? `${use.tool} ${targetOf(use) ?? ''}`.trim();
  return { tool: 'exec', target: commandSummary(uses.map((use) => commandSummary(named(use))).join('; ')) };
}

function effectOf(use: ToolUse): Effect | null {
  const { tool, input } = use;
  switch (tool) {
    case 'spawn_agent': {
      const description = summary(input.task_name);
      const subagent_type = identifier(input.agent_type);
      const model = identifier(input.model);
      return { type: 'agent_spawn', payload: { subagent_type, description, model } };
    }
    case 'send_message':
    case 'followup_task':
      return { type: 'inter_agent', payload: { to: identifier(input.target), summary: null } };
    case 'web_search':
      return { type: 'web_query', payload: { kind: 'search', query: summary(input.query ?? input.url) } };
    default:
      return graphifyEffect(commandOf(use));
  }
}

/** For a call that patches one file, what it takes out and puts in. */
function editOf(uses: ToolUse[]): CallFact['edit'] {
  const patch = uses.flatMap((use) => patchOf(use) ?? []).join('\n');
  const [file, other] = filesOfPatch(patch);
  if (!file || other) return undefined;
  const digest = (sign: '+' | '-'): number => digestOf(signedLines(patch, sign).join('\n')) ?? 0;
  return { from: file.op === 'Add' ? null : digest('-'), to: digest('+'), path: summary(file.path) ?? '?' };
}

/** A patch is applied at once, and a command has a process. What shows neither has not been allowed yet. */
function onceAllowed(uses: ToolUse[]): CallFact['onceAllowed'] {
  const kinds = uses.map(kindOf);
  if (kinds.every((kind) => kind === 'edit')) return 'ends at once';
  const leavesSandbox = uses.some(({ input }) => input.sandbox_permissions === 'require_escalated');
  const hasPatch = kinds.includes('edit') && kinds.every((kind) => kind === 'edit' || kind === 'shell');
  return leavesSandbox || hasPatch ? 'has a process' : undefined;
}

export function callFact(id: string, uses: ToolUse[], at: InLog, asksUser: boolean): CallFact {
  const kinds = new Set(uses.map(kindOf));
  const waitMs = uses.reduce((sum, use) => sum + waitMsOf(use), 0);
  const said = (use: ToolUse): unknown => commandOf(use) ?? inputDigest(use.tool, use.input);
  return {
    kind: 'call',
    id,
    ...at,
    ...labelOf(uses),
    toolKind: kinds.has('shell') ? 'shell' : ([...kinds][0] ?? 'other'),
    mcp: uses.map(mcpOf).find(Boolean),
    effect: uses.map(effectOf).find(Boolean) ?? null,
    terminals: terminalsOf(uses.flatMap((use) => commandOf(use) ?? []).join('\n')),
    digest: digestOf(uses.map(said).join('\n')) ?? undefined,
    edit: editOf(uses),
    timeoutMs: waitMs >= MIN_TIMEOUT_MS ? waitMs : undefined,
    onceAllowed: asksUser ? onceAllowed(uses) : undefined,
    hidesWait: (asksUser && (onceAllowed(uses) !== undefined || uses.some(mcpOf))) || undefined,
    hasSteps: uses.length > 1 || undefined,
    asksInAnyOrder: true,
    neverAsks: uses.every(neverAsks) || !(asksUser || kinds.has('ask')) || undefined,
  };
}
