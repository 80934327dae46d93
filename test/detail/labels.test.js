import { describe, expect, test } from 'vitest';
import { ago, FakeSession } from '../support/claude.js';
import { FakeThread } from '../support/codex.js';
import { FakeCopilot } from '../support/copilot.js';
import { FakeChat } from '../support/gemini.js';
import { scratchHome } from '../support/home.js';
import { Database } from '../support/opencode.js';
import { json, openClient, run, snapshot, startDaemon } from '../support/programs.js';
import { openViewer } from '../ui/support.js';

const WORDS = 'Rotate quokka keys';
const PROMPT = `${WORDS} password=hunter2\nnow`;
const LABEL = `${WORDS} password=*** now`;

/** Each writes an untitled session whose first prompt comes with what its client puts around one, and gives its id. */
const UNTITLED = {
  claude(home) {
    const session = new FakeSession(home);
    session.append(
      session.prompt('<command-name>/clear</command-name>', { turnOrigin: undefined }),
      session.prompt('Caveat: local commands', { isMeta: true }),
      session.prompt(
        `<ide_opened_file>a.js</ide_opened_file>\n<system-reminder>x</system-reminder>${PROMPT}`,
      ),
      session.reply(),
      session.prompt('A later prompt'),
    );
    return session.id;
  },
  codex(home) {
    const thread = new FakeThread(home);
    const text = '# AGENTS.md instructions for /work/shop\n\n<INSTRUCTIONS>Be brief</INSTRUCTIONS>';
    thread.add('response_item', { type: 'message', role: 'user', content: [{ type: 'input_text', text }] });
    thread.event('user_message', { message: '<environment_context>/work/shop</environment_context>' });
    thread.prompt(`# Context from my IDE setup:\n\n## My request for Codex:\n${PROMPT}`).request().finish();
    return thread.id;
  },
  copilot(home) {
    const session = new FakeCopilot(home)
      .begin()
      .add('user.message', { content: 'Skill', source: 'skill-pdf' });
    home.write(`${session.folder}/workspace.yaml`, `name: ${WORDS}\nuser_named: false\n`);
    return session.prompt(PROMPT).request().finish().id;
  },
  gemini(home) {
    const chat = new FakeChat(home).begin(ago(1000));
    chat.append(chat.prompt('<session_context>Today</session_context>'), chat.prompt(PROMPT), chat.reply());
    return chat.id;
  },
  opencode(home) {
    const session = new Database(home).session({ title: 'New session - 2026-01-01T00:00:00.000Z' });
    session.prompt(PROMPT);
    session.step().end();
    return session.id;
  },
};

describe.each(Object.keys(UNTITLED))('an untitled session of %s', (provider) => {
  test('is labelled by every command, and its prompt is not in the state', async () => {
    const home = scratchHome();
    const id = UNTITLED[provider](home);
    const state = await snapshot(home);
    expect(state.sessions[id].title).toBe(null);
    expect(JSON.stringify(state)).not.toContain('quokka');
    const { rows } = await json(home, 'mishkan-watch', ['sessions', '--json']);
    expect(rows).toMatchObject([{ id, title: null, label: LABEL }]);
    expect((await json(home, 'mishkan-watch', ['show', id, '--json'])).label).toBe(LABEL);
    for (const args of [['sessions'], ['show', id], ['usage', '--by', 'session']])
      expect((await run(home, 'mishkan-watch', args)).stdout).toContain(WORDS);
  });
});

test('a typed skill is labelled as it was typed, and a title goes before a label', async () => {
  const home = scratchHome();
  const [skill, titled] = ['skill', 'titled'].map((id) => new FakeSession(home, { id }));
  const wrapped = '<command-message>fix</command-message>\n<command-name>/fix</command-name>';
  skill.append(skill.prompt(`${wrapped}\n<command-args>the cart</command-args>`));
  titled.append(titled.prompt(PROMPT, { timestamp: ago(1000) }), { type: 'ai-title', aiTitle: 'Keys' });
  expect((await json(home, 'mishkan-watch', ['sessions', '--json'])).rows).toMatchObject([
    { title: null, label: '/fix the cart' },
    { title: 'Keys', label: null },
  ]);
});

test("no subagent's prompt is in the state, and each is there for the asking", async () => {
  const home = scratchHome();
  const task = `Count every quokka\nand then ${'tell me more about it '.repeat(5)}`;
  const session = new FakeSession(home);
  session.append(session.prompt());
  // The client describes a workflow's agent by 60 characters of its task, unless the script gives a label.
  const descriptions = { bare: task.replace('\n', ' ').slice(0, 60), labelled: 'my own label' };
  for (const [agentId, description] of Object.entries(descriptions)) {
    const agent = session.subagent(agentId, { agentType: 'workflow-subagent', description }, 'wf_1');
    const text = `[Workflow harness — computed task] The text follows:\n  ${task.replace('\n', '\n  ')}`;
    agent.append(agent.prompt(text, { turnOrigin: undefined, parentUuid: null }));
    const started = { type: 'started', agentId, label: description };
    home.append(`${session.folder}/subagents/workflows/wf_1/journal.jsonl`, started);
  }
  const chat = new FakeChat(home).begin(ago(1000));
  chat.append(chat.prompt(), chat.calls(['invoke_agent', { agent_name: 'generalist', prompt: task }]));
  const child = new FakeChat(home, { parent: chat.id }).begin(ago(1000));
  child.append(child.message('user', [{ text: '<loaded_context>x</loaded_context>' }, { text: task }]));
  new FakeThread(home).prompt().call('call_1', 'spawn_agent', { message: task });

  await startDaemon(home);
  const state = await snapshot(home);
  expect(JSON.stringify(state)).not.toContain('quokka');
  expect(state.sessions[session.id].agents.labelled.description).toBe('my own label');
  const client = await openClient(home);
  for (const [id, agent] of [
    [session.id, 'bare'],
    [chat.id, child.id],
  ])
    expect((await client.request({ op: 'label', session: id, agent })).result.text).toMatch(
      /^Count every quokka and/,
    );
});

test('the viewer labels live and ended sessions, also one whose first prompt comes later', async () => {
  const home = scratchHome();
  UNTITLED.codex(home);
  const live = new FakeSession(home).register();
  const viewer = await openViewer(home, { cols: 200 });
  await viewer.waitFor(live.id.slice(0, 8));
  live.append(live.prompt('Paint the shed'));
  await viewer.waitFor(/shop +Paint the shed/);
  await viewer.after('7', WORDS);
});
