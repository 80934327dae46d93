import { expect, test } from 'vitest';
import { ago, FakeSession } from '../support/claude.js';
import { sharedDaemon } from '../support/home.js';
import { openClient } from '../support/programs.js';

const { scratch } = sharedDaemon();
let slots = 0;

/** A live session, and a client that hears its events. */
async function heard() {
  const one = new FakeSession(scratch).register({ slot: ++slots });
  const client = await openClient(scratch);
  await client.request({ op: 'subscribe', events: true, state: false, filter: { session: one.id } });
  one.append(one.prompt());
  await client.sync();
  const told = async (type) => (await client.sync(), client.events().filter((event) => event.type === type));
  const journal = (...records) =>
    scratch.append(`${one.folder}/subagents/workflows/wf_1/journal.jsonl`, ...records);
  const startAgent = (agentId) => {
    const agent = one.subagent(agentId, { description: agentId, workflowPhase: 'Scan' }, 'wf_1');
    agent.append(agent.reply());
  };
  return { one, told, journal, startAgent };
}

test('an agent is not announced again when it returns', async () => {
  const { one, told } = await heard();
  one.append(one.call('spawn', 'Agent', { subagent_type: 'tester' }));
  await told();
  one.append(one.result('spawn', { toolUseResult: { status: 'completed', agentId: 'a' } }));
  expect([(await told('agent_spawn')).length, (await told('agent_complete')).length]).toEqual([1, 1]);
});

test("a workflow's agents are not announced again when another returns", async () => {
  const { told, journal, startAgent } = await heard();
  for (const id of ['a', 'b', 'c']) startAgent(id);
  const calls = (await told('workflow_agent_call')).length;
  journal({ type: 'result', agentId: 'a' });
  expect(await told('workflow_agent_result')).toHaveLength(1);
  expect(await told('workflow_agent_call')).toHaveLength(calls);
});

test('more workflow events at once than a ring holds are all announced', async () => {
  const { told, journal, startAgent } = await heard();
  const ids = Array.from({ length: 250 }, (_, index) => `many${index}`);
  for (const id of ids) startAgent(id);
  await told();
  journal(...ids.map((agentId) => ({ type: 'result', agentId })));
  expect((await told('workflow_agent_result')).map((event) => event.subagent_id).sort()).toEqual(ids.sort());
});

test('a result that is read before its call still tells of its error', async () => {
  const { one, told } = await heard();
  const padding = { type: 'api-request-blob', text: 'x'.repeat(5 * 2 ** 20) };
  one.append(one.call('far', 'Bash', {}, { timestamp: ago(1) }), padding, one.result('far', { error: true }));
  expect(await told('error')).toHaveLength(1);
});

test('a workflow does not start again when its summary tells the exact time', async () => {
  const { one, told, startAgent } = await heard();
  startAgent('only');
  await told();
  const summary = { status: 'completed', startTime: Date.now() - 1, durationMs: 1 };
  scratch.write(`${one.folder}/workflows/wf_1.json`, summary);
  expect([(await told('workflow_start')).length, (await told('workflow_complete')).length]).toEqual([1, 1]);
});
