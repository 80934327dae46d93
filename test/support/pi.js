import { randomBytes, randomUUID } from 'node:crypto';

export const bash = (command, id = 'call_0') => ({
  type: 'toolCall',
  id,
  name: 'bash',
  arguments: { command },
});

/** Writes a session's file as Pi does. */
export class FakePi {
  constructor(scratch, { cwd = '/work/shop', id = randomUUID(), folder } = {}) {
    Object.assign(this, { scratch, cwd, id, startedAt: new Date().toISOString() });
    const usual = `.pi/agent/sessions/--${cwd.slice(1).replace(/[/\\:]/g, '-')}--`;
    this.file = `${folder ?? usual}/${this.startedAt.replace(/[:.]/g, '-')}_${id}.jsonl`;
  }

  entry(type, fields) {
    this.lastId = randomBytes(4).toString('hex');
    this.scratch.append(this.file, { type, id: this.lastId, timestamp: new Date().toISOString(), ...fields });
    return this;
  }

  begin(fields) {
    return this.entry('session', {
      version: 3,
      id: this.id,
      timestamp: this.startedAt,
      cwd: this.cwd,
      ...fields,
    });
  }

  prompt(text = 'Fix the cart') {
    return this.entry('message', { message: { role: 'user', content: [{ type: 'text', text }] } });
  }

  reply(fields) {
    const usage = { input: 10, output: 5, cacheRead: 100, cacheWrite: 0, totalTokens: 115 };
    const content = [{ type: 'text', text: 'Done.' }];
    const message = {
      role: 'assistant',
      content,
      model: 'claude-opus-5-5',
      usage,
      stopReason: 'stop',
      ...fields,
    };
    return this.entry('message', { message });
  }

  call(...content) {
    return this.reply({ content, stopReason: 'toolUse' });
  }

  cutOff(stopReason, errorMessage) {
    return this.reply({
      content: [],
      stopReason,
      errorMessage,
      usage: { input: 0, output: 0, totalTokens: 0 },
    });
  }

  result(text = 'ok', fields = {}) {
    const message = {
      role: 'toolResult',
      toolCallId: 'call_0',
      content: [{ type: 'text', text }],
      ...fields,
    };
    return this.entry('message', { message });
  }
}
