import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, symlinkSync } from 'node:fs';
import { execa } from 'execa';
import { until } from './until.js';

let lastMs = 0;

/** Never the same twice, as the client's are not. */
const nextMs = () => (lastMs = Math.max(lastMs + 1, Date.now()));

/** Records that are written in a burst get ahead of the clock. */
export const clockHasCaughtUp = () => until(() => Date.now() > lastMs + 20);

/** A UUID of version 7, which starts with its time. */
export function timeId(ms = nextMs()) {
  const hex = `${ms.toString(16).padStart(12, '0')}7${randomBytes(10).toString('hex').slice(1)}`;
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export const counts = (input, output, cached = 0) => ({
  input_tokens: input,
  cached_input_tokens: cached,
  output_tokens: output,
  total_tokens: input + output,
});

/** An `exec` script that makes these calls, each as `[tool, argument]`. */
export const script = (...calls) =>
  calls.map(([tool, input]) => `text(await tools.${tool}(${JSON.stringify(input)}));`).join('\n');

export const shell = (cmd, more) => ['exec_command', { cmd, ...more }];
export const escalated = (cmd) =>
  shell(cmd, { sandbox_permissions: 'require_escalated', justification: 'May I?' });

/** Writes a rollout as Codex 0.177 does or, with `isOld`, as 0.130 does. Each method appends at once. */
export class FakeThread {
  /** Set this to write records of another time than now. */
  ms = null;
  #ordinal = 0;

  constructor(
    scratch,
    { id = timeId(), cwd = '/work/shop', isOld = false, root = '.codex', folder, suffix = '', meta } = {},
  ) {
    Object.assign(this, { scratch, id, cwd, isOld });
    folder ??= `sessions/${new Date().toLocaleDateString('sv').replaceAll('-', '/')}`;
    this.file = `${root}/${folder}/rollout-2026-01-01T00-00-00-${id}${suffix}.jsonl`;
    this.path = scratch.path(this.file);
    this.meta = { id, cwd, originator: 'codex-tui', source: 'cli', git: { branch: 'main' }, ...meta };
  }

  add(type, payload) {
    if (this.#ordinal === 0 && type !== 'session_meta') this.add('session_meta', this.meta);
    const ordinal = this.#ordinal++;
    const timestamp = new Date(this.ms === null ? nextMs() : this.ms++).toISOString();
    this.scratch.append(this.file, { timestamp, ...(!this.isOld && { ordinal }), type, payload });
    return this;
  }

  event = (type, fields) => this.add('event_msg', { type, ...fields });
  item = (item, fields) => this.event('item_completed', { turn_id: this.turn, item, ...fields });

  prompt(text = 'Go on', { model = 'gpt-6-sol', turn = timeId() } = {}) {
    Object.assign(this, { turn, model });
    this.event('task_started', { turn_id: turn, model_context_window: 258_400 });
    this.add('turn_context', { turn_id: turn, model });
    if (this.isOld) return this.event('user_message', { message: text });
    return this.item({ type: 'UserMessage', content: [{ type: 'text', text }] });
  }

  request = (usage = counts(1000, 10), response_id = `resp_${timeId()}`) =>
    this.add('token_usage_record', { response_id, model: this.model, usage });

  count = (total, last, rate_limits) =>
    this.event('token_count', { info: { total_token_usage: total, last_token_usage: last }, rate_limits });

  exec = (call_id, input) =>
    this.add('response_item', { type: 'custom_tool_call', name: 'exec', call_id, input });

  call = (call_id, name, input) =>
    this.add('response_item', { type: 'function_call', name, call_id, arguments: JSON.stringify(input) });

  ran(command, exit_code = 0, fields) {
    const status = exit_code === 0 ? 'completed' : 'failed';
    const item = { id: `exec-${timeId()}`, command: ['/bin/bash', '-lc', command], aggregated_output: 'out' };
    return this.item({ type: 'CommandExecution', ...item, status, exit_code }, fields);
  }

  output = (call_id, output = 'Script completed\nWall time 0.1 seconds\nOutput:\n') =>
    this.add('response_item', { type: 'custom_tool_call_output', call_id, output });

  finish(text = 'Done.') {
    this.add('response_item', {
      type: 'message',
      role: 'assistant',
      content: [{ type: 'output_text', text }],
    });
    return this.event('task_complete', { turn_id: this.turn, last_agent_message: text });
  }

  /** The files that a client has open while it has this thread loaded. */
  openFiles() {
    const lock = this.isOld ? [] : [this.scratch.write(`.codex/thread-writer-locks/${this.id}.lock`, '')];
    return [...lock, ...(existsSync(this.path) ? [this.path] : [])];
  }
}

const STAND_IN = `
  const { openSync } = require('node:fs');
  const commands = [];
  process.on('message', ({ open = [], command, stop }) => {
    for (const path of open) openSync(path);
    if (command) commands.push(require('node:child_process').spawn('sh', ['-c', command], { detached: true, stdio: 'ignore' }));
    if (stop) for (const child of commands.splice(0)) process.kill(-child.pid);
    process.send('done');
  });
  process.send('up');`;

/** The path of a program that is called `codex`, and is really `program`. */
export function namedCodex(scratch, program, folder = 'bin') {
  const path = scratch.path(folder, 'codex');
  scratch.write(`${folder}/.keep`, '');
  if (!existsSync(path)) symlinkSync(program, path);
  return path;
}

/** A process that looks like the client's from outside: it holds threads' files open, and runs commands. */
export async function startClient(scratch, threads, args = []) {
  const options = { ipc: true, reject: false, env: scratch.env, extendEnv: false, stdio: 'ignore' };
  // As an option, so that the first word of `args` stays the subcommand.
  const program = [`--eval=require(${JSON.stringify(scratch.write('stand-in.cjs', STAND_IN))})`, ...args];
  const child = execa(namedCodex(scratch, process.execPath), program, { ...options, serialization: 'json' });
  const tell = (message) => (child.send(message), once(child, 'message'));
  const kill = async () => {
    if (child.connected) await tell({ stop: true });
    child.kill('SIGKILL');
    await child;
  };
  scratch.onCleanup(kill);
  await once(child, 'message');
  const load = (thread) => tell({ open: thread.openFiles() });
  for (const thread of threads) await load(thread);
  return { pid: child.pid, load, run: (command) => tell({ command }), kill };
}
