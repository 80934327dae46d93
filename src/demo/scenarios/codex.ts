import { randomUUID } from 'node:crypto';
import type { Json } from '../../formats/json.ts';
import { dayFolder, layoutOf } from '../../providers/codex/layout.ts';
import type { DemoProject } from '../project.ts';
import { type Coroutine, hexId, inTurn, type Simulation } from '../simulation.ts';

const LAYOUT = layoutOf('.codex');
const MODEL = 'gpt-6.2-sol';
const MODULES = ['network', 'database', 'queues', 'dns', 'storage', 'alerts'];

/** A Codex session: a rollout, and a process of that name that holds its lock file open. */
class DemoThread {
  private readonly id = randomUUID();
  private readonly rollout: string;
  private readonly log: (record: object) => void;
  private readonly lock = `${LAYOUT.locks}/${this.id}.lock`;
  private readonly release: () => void;
  private turn = '';
  private ordinal = 0;
  private promptTokens = 11_000;

  constructor(
    private readonly sim: Simulation,
    private readonly project: DemoProject,
  ) {
    const { id } = this;
    this.rollout = `${dayFolder(LAYOUT, sim.nowMs)}/rollout-${sim.nowIso.slice(0, 10)}-${id}.jsonl`;
    this.log = sim.folder.log(this.rollout);
    sim.folder.write(LAYOUT.index, `${JSON.stringify({ id, thread_name: 'Pin the providers' })}\n`);
    sim.folder.write(this.lock, '');
    this.release = sim.folder.runIn(project.path, 'codex', sim.folder.path(this.lock));
    sim.nowMs = Date.now();
    const git = { branch: project.branch };
    this.add('session_meta', { id, cwd: project.path, originator: 'codex-tui', source: 'cli', git });
  }

  *work(): Coroutine {
    this.turn = randomUUID();
    this.add('event_msg', { type: 'task_started', turn_id: this.turn, model_context_window: 258_400 });
    this.add('turn_context', { model: MODEL });
    this.item({ type: 'UserMessage' });
    for (const name of MODULES) {
      const cmd = `terraform -chdir=modules/${name} validate`;
      yield* this.exec('exec_command', { cmd }, 20_000, {
        type: 'CommandExecution',
        command: [cmd],
        exit_code: 0,
      });
      const file = `modules/${name}/versions.tf`;
      const unified_diff = '@@ -3 +3 @@\n-  version = ">= 5.0"\n+  version = "~> 5.82"\n';
      const changes = { [`${this.project.path}/${file}`]: { type: 'update', unified_diff } };
      const patch = `*** Begin Patch\n*** Update File: ${file}\n${unified_diff}*** End Patch`;
      yield* this.exec('apply_patch', patch, 300, { type: 'FileChange', changes });
    }
    this.add('event_msg', { type: 'task_complete', turn_id: this.turn });
  }

  remove(): void {
    this.release();
    for (const file of [this.rollout, this.lock]) this.sim.folder.remove(file);
  }

  private *exec(tool: string, argument: unknown, runMs: number, item: Json): Coroutine {
    const call_id = `call_${hexId(24)}`;
    const cached_input_tokens = this.promptTokens;
    const input = `text(await tools.${tool}(${JSON.stringify(argument)}));`;
    this.add('response_item', { type: 'custom_tool_call', name: 'exec', call_id, input });
    const usage = { input_tokens: (this.promptTokens += 1700), cached_input_tokens, output_tokens: 240 };
    this.add('token_usage_record', { response_id: `resp_${hexId(24)}`, model: MODEL, usage });
    yield runMs;
    this.item({ ...item, status: 'completed' });
    this.add('response_item', { type: 'custom_tool_call_output', call_id, output: 'Script completed' });
    yield this.sim.between(2000, 6000);
  }

  private item(item: Json): void {
    this.add('event_msg', { type: 'item_completed', turn_id: this.turn, item });
  }

  private add(type: string, payload: Json): void {
    this.log({ timestamp: this.sim.nowIso, ordinal: this.ordinal++, type, payload });
  }
}

/** It begins now and has no history, since a turn that is older than its process is not under way. */
export function startCodex(sim: Simulation, project: DemoProject): void {
  sim.startNow(inTurn(() => new DemoThread(sim, project)));
}
