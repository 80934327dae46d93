import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { basename } from 'node:path';
import { execa } from 'execa';

export const hashOf = (path) => createHash('sha256').update(path).digest('hex');

/** Writes one session's file the way Gemini CLI does. */
export class FakeChat {
  constructor(
    scratch,
    { id = randomUUID(), cwd = '/work/shop', slug = basename(cwd), parent = null, root = '.gemini' } = {},
  ) {
    Object.assign(this, { scratch, id, cwd, slug, parent, root });
    const minute = new Date().toISOString().slice(0, 16).replace(':', '-');
    const name = parent ? `${parent}/${id}` : `session-${minute}-${id.slice(0, 8)}`;
    this.file = `${root}/tmp/${slug}/chats/${name}.jsonl`;
  }

  header(startTime = new Date().toISOString()) {
    const kind = this.parent ? 'subagent' : 'main';
    return { sessionId: this.id, projectHash: hashOf(this.cwd), startTime, lastUpdated: startTime, kind };
  }

  begin(startTime) {
    this.scratch.write(`${this.root}/tmp/${this.slug}/.project_root`, this.cwd);
    return this.append(this.header(startTime));
  }

  message(type, content, fields) {
    return { id: randomUUID(), timestamp: new Date().toISOString(), type, content, ...fields };
  }

  prompt(text = 'Go on', fields = {}) {
    return this.message('user', [{ text }], fields);
  }

  reply({ content = 'Done.', model = 'gemini-2.5-flash', tokens = {}, ...fields } = {}) {
    const counts = { input: 10, output: 5, cached: 0, thoughts: 0, tool: 0, ...tokens };
    counts.total ??= counts.input + counts.output + counts.thoughts + counts.tool;
    return this.message('gemini', content, { model, tokens: counts, ...fields });
  }

  /** A reply whose calls, each given as its tool and its arguments, have not ended. */
  calls(...calls) {
    const toolCalls = calls.map(([name, args]) => ({ id: randomUUID(), name, args, status: 'scheduled' }));
    return this.reply({ content: '', toolCalls });
  }

  /** That reply again, once its calls have ended. */
  ended(reply, status = 'success', response = { output: 'ok' }, fields = {}) {
    const timestamp = new Date().toISOString();
    const end = (call) => ({ status, timestamp, result: [{ functionResponse: { id: call.id, response } }] });
    return { ...reply, toolCalls: reply.toolCalls.map((call) => ({ ...call, ...end(call), ...fields })) };
  }

  append(...records) {
    this.scratch.append(this.file, ...records);
    return this;
  }
}

export const shell = (command) => ['run_shell_command', { command }];

/** It starts itself again, as the client does. The child prints its pid, and runs a command for each line that it reads. */
const CLIENT = `
const { spawn } = require('node:child_process');
if (!process.env.IS_CHILD) {
  const env = { ...process.env, IS_CHILD: '1' };
  spawn(process.execPath, ['--max-old-space-size=99', ...process.argv.slice(1)], { env, stdio: 'inherit' });
} else {
  console.log('pid', process.pid);
  process.stdin.on('end', () => process.exit()).on('data', (line) => {
    if (String(line).startsWith('run')) spawn('bash', ['-c', 'shopt -u promptvars; read; :']);
  });
}`;

export const clientScript = (scratch) => scratch.write('bin/gemini', CLIENT);

/** A pair of processes that look like a running client. */
export async function startClient(scratch, cwd, args = []) {
  mkdirSync(cwd, { recursive: true });
  const launcher = execa(process.execPath, [clientScript(scratch), ...args], {
    cwd,
    reject: false,
    env: scratch.env,
    extendEnv: false,
  });
  const stop = () => (launcher.stdin.end(), launcher);
  scratch.onCleanup(stop);
  const [said] = await once(launcher.stdout, 'data');
  return { pid: Number(/\d+/.exec(said)[0]), stop, runCommand: () => launcher.stdin.write('run\n') };
}
