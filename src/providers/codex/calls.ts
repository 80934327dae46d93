import { amount, type Json, object, string, textOf } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import type { CommandEndFact, Fact, InLog, ResultDetail } from '../../model/facts.ts';
import { failureDigest, failureOf } from '../failure.ts';
import { printedWork, workOf } from '../command-work.ts';
import { ofOutput } from '../shell-command.ts';
import { callFact, labelOf, shownUses } from './call.ts';
import { type Output, outputOf } from './output.ts';
import { changeOf } from './patch.ts';
import { isScript, usesOf } from './script.ts';
import { commandOf, commandText, kindOf, tasksOf, type ToolUse } from './tool-use.ts';

/** Of open calls, and of scripts and commands that run on. */
const MAX_KEPT = 256;
/** A script's tools may start while its own record is still being written. */
const START_SLACK_MS = 1000;

interface OpenCall {
  id: string;
  /** Null for a direct call. For a script, when it began. */
  scriptMs: number | null;
  /** The tools that have not been reported as finished. */
  left: ToolUse[];
  startsCommand: boolean;
  /** The commands whose end only its output can tell, as no item has. */
  untold: ToolUse[];
  /** The background command that it waits for. */
  polls?: string;
  failure?: string;
  isDenied?: boolean;
  agentId?: string;
}

function keep<V>(map: Map<string, V>, key: string, value: V): void {
  map.set(key, value);
  if (map.size > MAX_KEPT) map.delete(map.keys().next().value ?? key);
}

function isItemOf(item: Json, use: ToolUse): boolean {
  if (item.type === 'FileChange') return use.tool === 'apply_patch';
  if (item.type === 'McpToolCall') return use.tool.endsWith(`__${identifier(item.tool)}`);
  return item.type === 'CommandExecution' && commandOf(use) === commandText(item.command);
}

function failureText({ exit_code, aggregated_output, stderr, result, error }: Json): string {
  const text = string(aggregated_output ?? stderr ?? object(error).message) ?? textOf(object(result).content);
  return typeof exit_code === 'number' ? `Exit code ${exit_code}\n${text}` : text;
}

function commandEnd(command: string | null, exit: CommandEndFact['exit'], output: string, at: InLog): Fact[] {
  const work = workOf(command);
  return work ? [{ kind: 'command_end', ...at, work, exit, printed: printedWork(output) }] : [];
}

/**
 * Follows the calls of one thread. What became of a call is told by items, which the client writes between the call
 * and its output. A direct call's item has that call's id. A script's items say nothing of the script.
 */
export class Calls {
  private readonly open = new Map<string, OpenCall>();
  private readonly cells = new Map<string, OpenCall>();
  /** Commands that run on in the background, by process id. */
  private readonly background = new Map<string, ToolUse | undefined>();
  private turn: unknown;
  private writesItems = false;
  private asksUser = true;

  constructor(
    private readonly thread: string,
    /** The line that began the turn may have been skipped. */
    private readonly skipsAhead: boolean,
  ) {}

  startTurn(turn: unknown): void {
    this.turn = turn;
    this.open.clear();
  }

  /** No approval is asked of the user where none is asked at all, or where a model reviews the requests. */
  setPolicy({ approval_policy: policy, approvals_reviewer: reviewer }: Json): void {
    this.asksUser = policy !== 'never' && reviewer !== 'auto_review' && reviewer !== 'guardian_subagent';
  }

  call(record: Json, at: InLog): Fact[] {
    const isSearch = record.type === 'web_search_call';
    const id = identifier(record.call_id) ?? (isSearch ? `${this.thread}:${at.offset}` : null);
    if (!id) return [];
    const uses = usesOf(record);
    const [{ tool, input }] = uses;
    const cell = tool === 'wait' ? this.cells.get(string(input.cell_id) ?? '') : undefined;
    const left = cell?.left.length ? cell.left : shownUses(uses);
    const polled = tool === 'write_stdin' && this.background.get(`${amount(input.session_id)}`);
    const call = callFact(id, left, at, this.asksUser);
    // A call that only waits for earlier work is shown with that work as its target.
    if (cell) call.tool = tool;
    if (polled) call.target = labelOf([polled]).target;
    const tasks = uses.map(tasksOf).findLast(Boolean);
    const facts: Fact[] = tasks ? [call, { kind: 'task_list', offset: at.offset, tasks }] : [call];
    // A search runs on the server, and is recorded when it is over.
    if (isSearch) return [call, { kind: 'result', id, ...at, outcome: 'ok', message: null, detail: null }];
    const scriptMs = isScript(record) ? at.ms : (cell?.scriptMs ?? null);
    keep(this.open, id, {
      id,
      scriptMs,
      left,
      startsCommand: call.toolKind === 'shell',
      untold: cell?.untold ?? uses.filter(commandOf),
      polls: polled ? `${amount(input.session_id)}` : undefined,
    });
    return facts;
  }

  item(payload: Json, at: InLog): Fact[] {
    const item = object(payload.item);
    const facts = this.progress(payload, at);
    if (item.type !== 'CommandExecution') return facts;
    this.writesItems = true;
    for (const call of this.open.values())
      call.untold = call.id === item.id ? [] : call.untold.filter((use) => !isItemOf(item, use));
    if (item.status === 'declined') return facts;
    const exit =
      typeof item.exit_code !== 'number' || item.exit_code < 0 ? null : item.exit_code ? 'error' : 'ok';
    return [
      ...facts,
      ...commandEnd(commandText(item.command), exit, string(item.aggregated_output) ?? '', at),
    ];
  }

  private progress({ item: value, turn_id, started_at_ms }: Json, at: InLog): Fact[] {
    const item = object(value);
    const process = identifier(item.process_id);
    if (process && this.background.delete(process)) {
      const status = item.status === 'completed' ? 'completed' : 'failed';
      const taskId = this.backgroundId(process);
      return [{ kind: 'task_end', ...at, taskId, toolUseId: null, status, queued: false, report: null }];
    }
    // An interrupted command runs on, and its item may come in the middle of a later script.
    const startedMs = amount(started_at_ms) ?? at.ms;
    const isOfTurn = this.skipsAhead || turn_id === this.turn;
    const scripts = [...this.open.values()].filter(
      ({ scriptMs }) => scriptMs !== null && isOfTurn && scriptMs - START_SLACK_MS <= startedMs,
    );
    const named = scripts.find(({ left }) => left.some((use) => isItemOf(item, use)));
    const call = this.open.get(identifier(item.id) ?? '') ?? named ?? scripts[0];
    const changes = item.status === 'completed' ? this.changes(item, call?.id, at) : [];
    if (!call) return changes;
    if (item.status === 'declined') call.isDenied = true;
    if (item.status === 'failed') call.failure ??= failureText(item);
    if (item.kind === 'started') call.agentId = identifier(item.agent_thread_id) ?? undefined;
    // Outputs are written in the order of the calls, so one that is over may stay open behind another.
    const over: Fact = { kind: 'call_step', id: call.id, ...at, ...labelOf(call.left), isOver: true };
    const ending = this.open.size > 1 ? [...changes, over] : changes;
    if (call !== named) return call.id === item.id ? ending : changes;
    call.left = call.left.toSpliced(
      call.left.findIndex((use) => isItemOf(item, use)),
      1,
    );
    if (call.left.length === 0) return ending;
    return [...changes, { kind: 'call_step', id: call.id, ...at, ...labelOf(call.left) }];
  }

  output(record: Json, at: InLog): Fact[] {
    const id = identifier(record.call_id);
    if (!id) return [];
    const call = this.open.get(id);
    this.open.delete(id);
    const output = outputOf(record.output);
    const hasFailed = output.outcome === 'ok' && call?.failure !== undefined;
    const outcome = call?.isDenied ? 'denied' : hasFailed ? 'error' : output.outcome;
    const text = (outcome === 'error' && call?.failure) || output.text;
    const detail: ResultDetail = { ...ofOutput(output.text) };
    if (call && output.cell) keep(this.cells, output.cell, call);
    if (call?.startsCommand && output.process) {
      keep(
        this.background,
        output.process,
        call.left.find((use) => kindOf(use) === 'shell'),
      );
      detail.backgroundId = this.backgroundId(output.process);
    }
    if (call?.left[0]?.tool === 'spawn_agent') {
      detail.launched = true;
      detail.agentId = call.agentId ?? identifier(output.fields.agent_id) ?? undefined;
    }
    return [
      ...(call && outcome !== 'denied' ? this.untoldEnds(call, output, at) : []),
      {
        kind: 'result',
        id,
        ...at,
        outcome,
        message: outcome === 'ok' ? null : failureOf(text),
        detail: Object.keys(detail).length > 0 ? detail : null,
        digest: outcome === 'error' ? failureDigest(text) : undefined,
      },
    ];
  }

  /** Older clients write no items. A script's output need not show how its commands ended. */
  private untoldEnds({ untold, polls = '', scriptMs }: OpenCall, output: Output, at: InLog): Fact[] {
    const { outcome, process, cell, text } = output;
    const exit = !process && (outcome === 'ok' || outcome === 'error') ? outcome : null;
    const polled = exit && this.background.get(polls);
    if (polled) {
      this.background.delete(polls);
      const status = exit === 'ok' ? 'completed' : 'failed';
      const taskId = this.backgroundId(polls);
      return [
        { kind: 'task_end', ...at, taskId, toolUseId: null, status, queued: false, report: null },
        ...commandEnd(commandOf(polled), exit, text, at),
      ];
    }
    // A script that completes has either told of a command by an item, or skipped it.
    if (cell || (scriptMs !== null && this.writesItems && !process)) return [];
    const command = untold.map(commandOf).join('\n');
    return commandEnd(command, scriptMs === null ? exit : null, process ? '' : text, at);
  }

  private backgroundId(process: string): string {
    return `${this.thread.slice(-8)}-${process}`;
  }

  private changes({ changes }: Json, callId: string | undefined, at: InLog): Fact[] {
    return Object.entries(object(changes)).map(([path, change], index) => ({
      kind: 'event',
      id: `file_change:${this.thread}:${at.ms}:${callId}:${index}`,
      ...at,
      type: 'file_change',
      outcome: 'completed',
      payload: { ...changeOf(path, object(change)), tool_use_id: callId ?? null },
    }));
  }
}
