import { randomUUID } from 'node:crypto';
import { projectFolderOf } from '../providers/claude/layout.ts';
import { formatLine } from '../formats/bus/event-line.ts';
import { eventsOfHook, originOf } from '../providers/claude/hook-payload.ts';
import type { Json } from '../formats/json.ts';
import { CLIENT_VERSION, DemoTranscript } from './transcript.ts';
import type { Checkout, DemoProject } from './project.ts';
import { type Coroutine, hexId, type Simulation } from './simulation.ts';

/** Every session lives in this one process, so registry files are numbered instead of named by pid. */
let lastSlot = 0;
/** Above the greatest pid of Linux and of macOS. */
const UNUSED_PID = 2 ** 22 + 1;
/** Stands in for the temporary folder, below the demo's home. */
export const TEMP_FOLDER = 'tmp';

/** A session's main conversation, its entry in the pid registry and its log on the bus. */
export class DemoSession {
  readonly main: DemoTranscript;
  /** The files that it has written, to be removed together some time after its end. */
  readonly files: string[];
  private readonly id = randomUUID();
  private readonly entry = `.claude/sessions/${++lastSlot}.json`;
  private readonly startedAt: number;
  private readonly bus: (line: string) => void;
  private readonly temp: string;
  private pid = process.pid;
  private turnStartMs = 0;
  private hasBackgroundShell = false;

  constructor(
    readonly sim: Simulation,
    readonly project: DemoProject,
    title: string,
    model: string,
    { path: cwd, branch }: Checkout = project,
  ) {
    const { id } = this;
    const home = `.claude/projects/${projectFolderOf(cwd)}/${id}`;
    const log = `.claude/mishkan/logs/${id}.jsonl`;
    this.temp = `${TEMP_FOLDER}/claude-${process.getuid?.()}/${projectFolderOf(cwd)}/${id}`;
    this.files = [home, `${home}.jsonl`, log, this.temp];
    this.startedAt = sim.nowMs;
    this.bus = sim.folder.log(log);
    this.main = new DemoTranscript({ sim, id, home, cwd, branch }, model);
    this.main.append({ type: 'ai-title', aiTitle: title, sessionId: id });
    this.hook(this.main, { hook_event_name: 'SessionStart', source: 'startup' });
    this.setStatus('idle');
  }

  /** One turn: a prompt, the work, and the reply that the work gives. */
  *turn(prompt: string, work: Coroutine<string>): Coroutine {
    this.startTurn(prompt);
    yield* this.main.say(yield* work);
    this.endTurn();
  }

  startTurn(prompt: string): void {
    this.turnStartMs = this.sim.nowMs;
    this.setStatus('busy');
    this.main.prompt(prompt);
  }

  endTurn(): void {
    this.main.record('system', { subtype: 'turn_duration', durationMs: this.sim.nowMs - this.turnStartMs });
    this.setStatus(this.hasBackgroundShell ? 'shell' : 'idle');
  }

  /** The user presses Esc. */
  interrupt(): void {
    const content = [{ type: 'text', text: '[Request interrupted by user]' }];
    this.main.record('user', { message: { role: 'user', content } });
    this.setStatus('idle');
  }

  *waitForUser(waitingFor: 'permission prompt' | 'input needed' | 'dialog open', waitMs: number): Coroutine {
    this.setStatus('waiting', waitingFor);
    yield waitMs;
    this.setStatus('busy');
  }

  /** A command that waits `waitMs` for the user's permission. Returns the id of the call. */
  *askPermission(input: { command: string; description: string }, waitMs: number): Coroutine<string> {
    const toolUseId = yield* this.main.startCall('Bash', input);
    this.hook(this.main, { hook_event_name: 'PermissionRequest', tool_name: 'Bash', tool_input: input });
    yield* this.waitForUser('permission prompt', waitMs);
    const started = { sessionId: this.id, timestamp: this.sim.nowIso, toolUseId, name: 'Bash', input };
    this.main.append({ type: 'call-started', ...started });
    return toolUseId;
  }

  /** Leaves the file to which a running command prints. Returns the id of its task. */
  writeOutput(text: string): string {
    const taskId = `b${hexId(8)}`;
    this.sim.folder.write(`${this.temp}/tasks/${taskId}.output`, text);
    return taskId;
  }

  /** Starts a shell that runs until the session ends. */
  *runInBackground(command: string, output: string): Coroutine {
    const call = yield* this.main.startCall('Bash', { command, run_in_background: true });
    const backgroundTaskId = this.writeOutput(output);
    const text = `Command running in background with ID: ${backgroundTaskId}.`;
    this.main.endCall(call, { text, record: { toolUseResult: { backgroundTaskId } } });
    this.hasBackgroundShell = true;
  }

  /** As after a SIGKILL: its entry stays in the registry, and names a process that is gone. */
  kill(): void {
    this.pid = UNUSED_PID;
    this.setStatus('busy');
  }

  /** One of the user's own hooks reports its decision. */
  hookFired(
    by: DemoTranscript,
    tool: string,
    payload: { hook: string; decision: string; reason: string },
  ): void {
    const outcome = payload.decision === 'deny' ? 'blocked' : 'completed';
    const origin = originOf({ ...this.hookFields(by), tool_name: tool });
    this.bus(formatLine({ ...origin, type: 'hook_fire', outcome, payload }, this.sim.nowMs));
  }

  end(): void {
    this.main.append({ type: 'cost-state', sessionId: this.id });
    this.hook(this.main, { hook_event_name: 'SessionEnd', reason: 'prompt_input_exit' });
    this.sim.folder.remove(this.entry);
  }

  private hookFields({ agent }: DemoTranscript): Json {
    return { session_id: this.id, cwd: this.main.context.cwd, agent_id: agent?.id, agent_type: agent?.type };
  }

  private hook(by: DemoTranscript, fields: Json): void {
    for (const event of eventsOfHook({ ...this.hookFields(by), ...fields }))
      this.bus(formatLine(event, this.sim.nowMs));
  }

  private setStatus(status: 'busy' | 'idle' | 'shell' | 'waiting', waitingFor?: string): void {
    const { nowMs, folder } = this.sim;
    const identity = {
      pid: this.pid,
      sessionId: this.id,
      cwd: this.main.context.cwd,
      version: CLIENT_VERSION,
    };
    const times = { startedAt: this.startedAt, updatedAt: nowMs, statusUpdatedAt: nowMs };
    folder.write(this.entry, { ...identity, ...times, entrypoint: 'cli', status, waitingFor });
  }
}
