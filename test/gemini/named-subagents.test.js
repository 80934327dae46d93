import { expect, test } from 'vitest';
import { ago } from '../support/claude.js';
import { FakeChat } from '../support/gemini.js';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { json } from '../support/programs.js';

// In 0.37 a subagent is a tool of its own name, and its call has no id of it.

const daemon = sharedDaemon();

test('a subagent of 0.37 is named and completed', async () => {
  const home = scratchHome();
  home.copyFixture('reported/gemini-named-subagents', '.');
  const [session] = Object.values(
    (await json(home, 'mishkan-watch', ['snapshot', '--since', 'all'])).sessions,
  );
  expect(Object.values(session.agents)).toMatchObject([{ name: 'cli_help', status: 'completed' }]);
  expect(session.usage.requests).toBe(3);
});

/** Each reply runs its agents at once. An agent is its name, the reason for its end, its task and its first prompt. */
async function agentsAfter(...replies) {
  const chat = new FakeChat(daemon.scratch).begin(ago(1e6));
  const ids = [];
  for (const [index, agents] of replies.entries()) {
    const at = (ms) => ({ timestamp: ago(9e5 - index * 1e5 - ms) });
    const toolCalls = agents.map(([name, reason, task = 'Look', prompt = `Do this: ${task}`], order) => {
      const child = new FakeChat(daemon.scratch, { parent: chat.id }).begin(
        at(1000 + 1000 * order).timestamp,
      );
      ids.push(child.append(child.prompt(prompt, at(9000)), child.reply({ content: '', ...at(10_000) })).id);
      const response = {
        output: `Subagent '${name}' finished.\nTermination Reason: ${reason}\nResult:\nSo.`,
      };
      const result = [{ functionResponse: { response } }];
      return { id: child.id, name, args: { request: task }, status: 'success', result, ...at(20_000) };
    });
    chat.append(chat.reply({ content: '', toolCalls, ...at(0) }));
  }
  const { agents } = await daemon.read(chat);
  return ids.map((id) => `${agents[id].name} ${agents[id].status}`);
}

test('each gets the end of its own call', async () => {
  expect(
    await agentsAfter(
      [['a', 'MAX_TURNS']],
      [
        ['b', 'GOAL'],
        ['b', 'GOAL'],
      ],
      [['c', 'ABORTED']],
    ),
  ).toEqual(['a failed', 'b completed', 'b completed', 'c unfinished']);
});

test('different ones that ran at once are told apart by a prompt, or else left unnamed', async () => {
  expect(
    await agentsAfter([
      ['a', 'GOAL'],
      ['b', 'ERROR', 'Mend', 'Mend'],
    ]),
  ).toEqual(['a completed', 'b failed']);
  expect(
    (
      await agentsAfter([
        ['a', 'GOAL'],
        ['b', 'ERROR'],
      ])
    ).join(),
  ).toMatch(/^null \w+,null \w+$/);
});
