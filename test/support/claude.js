import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';

/** A process's start as the client records it: in ticks on Linux, and elsewhere as `ps` words it. */
function procStartOf(pid) {
  if (process.platform !== 'linux') {
    const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
    return `${spawnSync('ps', ['-o', 'lstart=', '-p', `${pid}`], { env }).stdout}`.trim() || undefined;
  }
  const stat = existsSync(`/proc/${pid}/stat`) && readFileSync(`/proc/${pid}/stat`, 'utf8');
  return stat ? stat.slice(stat.lastIndexOf(')') + 2).split(' ')[19] : undefined;
}

/** Writes one session's files the way Claude Code does. */
export class FakeSession {
  constructor(scratch, { id = randomUUID(), cwd = '/work/shop', agent = null, run = null } = {}) {
    Object.assign(this, { scratch, id, cwd, agent });
    this.folder = `.claude/projects/${cwd.replace(/[^a-zA-Z0-9]/g, '-')}/${id}`;
    const below = run ? `subagents/workflows/${run}` : 'subagents';
    this.file = agent ? `${this.folder}/${below}/agent-${agent}.jsonl` : `${this.folder}.jsonl`;
  }

  get path() {
    return this.scratch.path(this.file);
  }

  record(type, fields) {
    const side = this.agent ? { isSidechain: true, agentId: this.agent } : { isSidechain: false };
    const place = { sessionId: this.id, cwd: this.cwd, gitBranch: 'main', version: '2.1.358' };
    return { type, uuid: randomUUID(), timestamp: new Date().toISOString(), ...place, ...side, ...fields };
  }

  prompt(text = 'Go on', fields = {}) {
    return this.record('user', { turnOrigin: 'human', message: { role: 'user', content: text }, ...fields });
  }

  reply({ id = `msg_${randomUUID()}`, model = 'claude-opus-5-5', usage = {}, content = [], ...fields } = {}) {
    const message = {
      id,
      model,
      role: 'assistant',
      content,
      usage: { input_tokens: 10, output_tokens: 5, ...usage },
    };
    return this.record('assistant', { message, ...fields });
  }

  call(id, name, input = {}, fields = {}) {
    return this.reply({ content: [{ type: 'tool_use', id, name, input }], ...fields });
  }

  result(id, { text = 'done', error = false, ...fields } = {}) {
    const content = [{ type: 'tool_result', tool_use_id: id, content: text, is_error: error }];
    return this.record('user', { message: { role: 'user', content }, ...fields });
  }

  append(...records) {
    this.scratch.append(this.file, ...records);
    return this;
  }

  subagent(agent, meta = {}, run = null) {
    const child = new FakeSession(this.scratch, { id: this.id, cwd: this.cwd, agent, run });
    this.scratch.write(child.file.replace(/\.jsonl$/, '.meta.json'), {
      agentType: 'general-purpose',
      ...meta,
    });
    return child;
  }

  /** Enters the session in the pid registry, by default as this very process. `slot` tells entries of one pid apart. */
  register({ pid = process.pid, slot = pid, ...fields } = {}) {
    const procStart = procStartOf(pid);
    const times = { startedAt: Date.now() - 60_000, updatedAt: Date.now() };
    const entry = { pid, sessionId: this.id, cwd: this.cwd, procStart, status: 'busy', ...times, ...fields };
    this.scratch.write(`.claude/sessions/${slot}.json`, entry);
    return this;
  }
}

/** A session's events in order, or only those of one type. */
export const eventsIn = (session, type) =>
  Object.values(session.recent_events)
    .filter((event) => !type || event.type === type)
    .sort((a, b) => a.ts.localeCompare(b.ts) || a.offset - b.offset);

export const ago = (ms) => new Date(Date.now() - ms).toISOString();

export const taskNotification = (taskId, status = 'completed', more = '') =>
  `<task-notification>\n<task-id>${taskId}</task-id>\n<status>${status}</status>\n${more}</task-notification>`;

/** No process has a pid this high. */
export const DEAD_PID = 5_000_001;
