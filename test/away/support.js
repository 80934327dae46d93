import { existsSync, readFileSync } from 'node:fs';
import { FakeSession } from '../support/claude.js';
import { run } from '../support/programs.js';
import { until } from '../support/until.js';

let slots = 5000;

/** A live session, at work on its first prompt, that can be led through its turns. */
export function agent(home, title, { pid, slot = ++slots } = {}) {
  const session = new FakeSession(home);
  const state = (status, more) =>
    session.register({ pid, slot, status, statusUpdatedAt: Date.now(), ...more });
  const say = (text) => session.reply({ content: [{ type: 'text', text }] });
  Object.assign(session, {
    slot,
    state,
    work: () => state('busy').append(session.prompt('A SECRET PROMPT')),
    finish(text = 'A SECRET REPLY') {
      session.append(say(text), session.record('system', { subtype: 'turn_duration' }));
      return state('idle');
    },
    ask(command) {
      session.append(session.call(`toolu_${command}`, 'Bash', { command }));
      return state('waiting', { waitingFor: 'permission prompt' });
    },
  });
  return session.append({ type: 'custom-title', customTitle: title, sessionId: session.id }).work();
}

/** Starts a command, and resolves once it has written these words to stderr. `ended` is its result. */
export async function started(home, args, words, options) {
  const child = run(home, 'mishkan-watch', args, options);
  let said = '';
  child.stderr.on('data', (chunk) => (said += chunk));
  const says = (text) =>
    until(
      () => said.includes(text),
      () => `it said: ${said}`,
    );
  await says(words);
  return { ended: child, says };
}

/** A command for `--exec` that keeps what it is given. */
export function inbox(home, name = 'inbox') {
  const path = home.path(name);
  const notes = () =>
    (existsSync(path) ? readFileSync(path, 'utf8') : '').split('\n').slice(0, -1).map(JSON.parse);
  const lines = () => notes().map(({ title, body }) => `${title}: ${body}`);
  const waitFor = (words) =>
    until(
      () => lines().some((line) => line.includes(words)),
      () => lines().join('\n'),
    );
  return { command: `cat >> ${path}`, notes, lines, waitFor };
}
