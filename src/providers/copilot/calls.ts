import { type Json, object, string } from '../../formats/json.ts';
import { identifier, summary } from '../../formats/text.ts';
import type { CallFact, Fact, InLog, TaskEndFact } from '../../model/facts.ts';
import type { Payload } from '../../model/schema/event.ts';
import { callOf, changesOfPatch, patchOf, resultOf } from './tool-call.ts';

const GOES_ON = /<command (?:started in .*background )?with shellId: ([^\s>]+)(?:>| is still running)[^\n]*$/;
const HAS_ENDED = /<shellId: (\S+) completed with exit code (-?\d+)>$/;
const MARK_CHARS = 1000;

interface Open {
  call: CallFact;
  /** What it changes if it succeeds, where that may be several files. */
  changes: Payload[];
  /** The background command that it stops. */
  stops: string | null;
  wasApproved?: boolean;
}

export function taskEnd(taskId: string, status: TaskEndFact['status'], place: InLog): TaskEndFact {
  return { kind: 'task_end', ...place, taskId, toolUseId: null, status, queued: false, report: null };
}

function stepOf({ id, tool, target }: CallFact, asks: boolean, place: InLog): Fact {
  return { kind: 'call_step', ...place, id, tool, target, asks };
}

/** One conversation's calls, from their start through any prompts to their end. */
export class Calls {
  private readonly open = new Map<string, Open>();
  /** The call that began each background command. A shell's own id is given out again after a resume. */
  private readonly shells = new Map<string, string>();

  start(data: Json, cwd: string | null, place: InLog): Fact[] {
    const id = identifier(data.toolCallId);
    if (!id) return [];
    const call = callOf(id, data, cwd, place);
    const changes = call.tool === 'apply_patch' ? changesOfPatch(patchOf(data.arguments), cwd) : [];
    if (changes.length > 0) call.target = summary(changes.map(({ path }) => path).join(', '));
    const stops = call.tool === 'stop_bash' ? string(object(data.arguments).shellId) : null;
    this.open.set(id, { call, changes, stops });
    return call.toolKind === 'ask' || call.toolKind === 'plan' ? [call, stepOf(call, true, place)] : [call];
  }

  /** A patch asks about each of its files in turn. */
  asked({ permissionRequest, resolvedByHook }: Json, place: InLog): Fact[] {
    const { toolCallId, fileName } = object(permissionRequest);
    const { call, changes = [] } = this.open.get(identifier(toolCallId) ?? '') ?? {};
    if (!call || resolvedByHook === true) return [];
    const target = (changes.length > 1 && summary(fileName)) || call.target;
    return [stepOf({ ...call, target }, true, place)];
  }

  answered({ toolCallId, result }: Json, place: InLog): Fact[] {
    const open = this.open.get(identifier(toolCallId) ?? '');
    if (!open) return [];
    open.wasApproved = string(object(result).kind)?.startsWith('approved');
    const step = stepOf(open.call, false, place);
    return open.wasApproved ? [step, { kind: 'call_start', id: open.call.id, ...place }] : [step];
  }

  /** A command that the user ran with `!` has an end too, but no start, and is no part of a turn. */
  end(data: Json, place: InLog): Fact[] {
    const open = this.open.get(identifier(data.toolCallId) ?? '');
    if (!open) return [];
    const { call, changes, stops, wasApproved } = open;
    this.open.delete(call.id);
    const result = resultOf(call, data, place);
    if (wasApproved) result.detail = { ...result.detail, approved: true };
    if (result.outcome !== 'ok') return [result];
    const mark = string(object(data.result).content)?.slice(-MARK_CHARS).trimEnd() ?? '';
    const shell = call.toolKind === 'shell' && GOES_ON.exec(mark)?.[1];
    if (shell) {
      this.shells.set(shell, call.id);
      result.detail = { ...result.detail, backgroundId: call.id };
    }
    const [, read, exitCode] = (call.tool === 'read_bash' && HAS_ENDED.exec(mark)) || [];
    const events = changes.map((payload, index): Fact => {
      const id = `file_change:${call.id}:${index}`;
      return { kind: 'event', id, type: 'file_change', outcome: 'completed', payload, ...place };
    });
    const stopped = this.shells.get(stops ?? '');
    const ends = stopped
      ? [taskEnd(stopped, 'unfinished', place)]
      : this.shellEnded(read, Number(exitCode), place);
    return [result, ...events, ...ends];
  }

  shellEnded(shell: unknown, exitCode: unknown, place: InLog): Fact[] {
    const callId = this.shells.get(string(shell) ?? '');
    return callId ? [taskEnd(callId, exitCode ? 'failed' : 'completed', place)] : [];
  }

  /** Esc, an exit and a kill leave the open calls without an end. */
  interrupt(place: InLog): Fact[] {
    const ids = [...this.open.keys()];
    this.open.clear();
    const result = { kind: 'result', ...place, outcome: 'interrupted', message: null, detail: null } as const;
    return ids.map((id) => ({ ...result, id }));
  }
}
