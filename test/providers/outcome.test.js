import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { FakeThread, script, shell } from '../support/codex.js';
import { bash as copilotBash, FakeCopilot } from '../support/copilot.js';
import { FakeChat, shell as geminiShell } from '../support/gemini.js';
import { scratchHome } from '../support/home.js';
import { Database } from '../support/opencode.js';
import { bash as piBash, FakePi } from '../support/pi.js';
import { json } from '../support/programs.js';

const PROMPT = 'Remove the legacy module';
const QUESTION = 'Shall I merge it?';
const REPLY = `All done! ${QUESTION}`;
const URL = 'https://github.com/acme/shop/pull/482';
const COMMANDS = [
  ['git commit -am Remove; git status', 0, '[main 4d9aa5d] Remove'],
  ['gh pr create --fill', 0, URL],
  ['cd api && pytest', 1, '1 failed'],
  ['ls', 0, 'api'],
];

/** Each writes that one turn as its product does, and returns the session. */
const PLAYS = {
  'Codex, in one script'(scratch) {
    const thread = new FakeThread(scratch).prompt(PROMPT);
    thread.exec('all', script(...COMMANDS.map(([command]) => shell(command))));
    for (const [command, exit_code, aggregated_output] of COMMANDS) {
      const status = exit_code ? 'failed' : 'completed';
      thread.item({
        type: 'CommandExecution',
        command: ['bash', '-lc', command],
        status,
        exit_code,
        aggregated_output,
      });
    }
    return thread.output('all').finish(REPLY);
  },
  'an older Codex, which polls for the end'(scratch) {
    const thread = new FakeThread(scratch, { isOld: true }).prompt(PROMPT);
    for (const [index, [cmd, exit, output]] of COMMANDS.entries()) {
      thread.call(`run${index}`, 'exec_command', { cmd });
      thread.output(`run${index}`, `Process running with session ID 1${index}\nOutput:\n`);
      thread.call(`poll${index}`, 'write_stdin', { session_id: 10 + index });
      thread.output(`poll${index}`, `Process exited with code ${exit}\nOutput:\n${output}`);
    }
    return thread.finish(REPLY);
  },
  'Gemini CLI'(scratch) {
    const chat = new FakeChat(scratch).begin();
    chat.append(chat.prompt(PROMPT));
    for (const [command, exit, text] of COMMANDS) {
      const output = `Output: ${text}${exit ? `\nExit Code: ${exit}` : ''}`;
      chat.append(chat.ended(chat.calls(geminiShell(command)), 'success', { output }));
    }
    return chat.append(chat.reply({ content: REPLY }));
  },
  OpenCode(scratch) {
    const session = new Database(scratch).session().prompt(PROMPT);
    for (const [command, exit, output] of COMMANDS) session.command(command, { exit, output });
    return session.step().say(REPLY).end();
  },
  'Copilot CLI'(scratch) {
    const session = new FakeCopilot(scratch).begin().prompt(PROMPT);
    for (const [command, exitCode, content] of COMMANDS) {
      const id = randomUUID();
      session
        .calls([copilotBash(id, command)])
        .result(id, { result: { content }, shellExecution: { exitCode } });
    }
    return session.finish(REPLY);
  },
  Pi(scratch) {
    const session = new FakePi(scratch).begin().prompt(PROMPT);
    for (const [command, exit, output] of COMMANDS)
      session.call(piBash(command)).result(output, { isError: exit !== 0 });
    return session.reply({ content: [{ type: 'text', text: REPLY }] });
  },
};

test.each(Object.keys(PLAYS))('what a turn left behind, in %s', async (product) => {
  const scratch = scratchHome();
  const { id } = PLAYS[product](scratch);
  expect(await json(scratch, 'mishkan-watch', ['show', id, '--json'])).toMatchObject({
    outcome: { asks: true, tests: 'failed', commits: 1, pull_request: { number: 482, url: URL }, pending: 0 },
    last_prompt: { text: PROMPT },
    question: QUESTION,
  });
});
