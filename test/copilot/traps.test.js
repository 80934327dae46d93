import { appendFileSync, mkdirSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FakeCopilot } from '../support/copilot.js';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { json, run, snapshot } from '../support/programs.js';
import { makeFifo } from '../support/scratch.js';

const shared = sharedDaemon();
const begun = (home = shared.scratch, data = {}) => new FakeCopilot(home).begin(data).prompt();
const problemsOf = ({ sources }) =>
  Object.values(sources)
    .flatMap(({ problems }) => problems)
    .join('\n');
const sums = (count, inputTokens) => ({
  modelMetrics: { 'gpt-5.5': { requests: { count }, usage: { inputTokens, outputTokens: count } } },
});

test('requests with the same counts all count, and once, whether the log, the database or both have them', async () => {
  const session = begun().request({}, 'a').request({}, 'a').request({}, 'b');
  expect((await shared.read(session)).usage).toMatchObject({ requests: 2, tokens_in: 20 });
  expect((await shared.read(session.row())).usage.requests).toBe(2);
  expect((await shared.read(session.row().row())).usage).toMatchObject({ requests: 3, cache_read: 180 });
});

test('a run that has given no sums yet, or never will, leaves the cost open', async () => {
  const reply = { model: 'gpt-5.5', content: 'Done.', outputTokens: 7 };
  const session = begun().add('assistant.message', reply);
  const usage = async () => (await shared.read(session)).usage;
  expect(await usage()).toMatchObject({ requests: 1, tokens_out: 7, cost_usd: null });
  session.add('session.shutdown', sums(1, 100));
  expect(await usage()).toMatchObject({ requests: 1, tokens_in: 100, unpriced_models: [] });
  session.add('session.resume').add('assistant.message', reply).add('session.resume').request();
  expect(await usage()).toMatchObject({ requests: 3, unpriced_models: ['?'] });
});

test.each([
  ['of their own runs add up', {}, { requests: 12, tokens_in: 1_200_000 }],
  ['that run on count by their growth', { eventsFileSizeBytes: 1 }, { requests: 7, tokens_in: 700_000 }],
])('shutdowns with sums %s, and are not priced as one long prompt', async (_name, fields, usage) => {
  const session = begun().add('session.shutdown', { ...sums(5, 500_000), ...fields });
  session.add(
    'session.shutdown',
    { ...sums(7, 700_000), ...fields },
    { timestamp: new Date(Date.now() + 9) },
  );
  const one = begun().request({
    model: 'gpt-5.5',
    inputTokens: 1e5,
    outputTokens: 1,
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
  });
  const cost_usd = expect.closeTo((await shared.read(one)).usage.cost_usd * usage.requests);
  expect((await shared.read(session)).usage).toMatchObject({ ...usage, cost_usd });
});

test('a raw line separator, NULs, half a record and a long line cost nothing else', async () => {
  const session = begun().prompt('a\u2028b').request();
  appendFileSync(shared.scratch.path(session.file), '{"type":"assistant.mess\n\0\0\0\n');
  session
    .finish('x'.repeat(2e6))
    .add('model.call', { usage: { inputTokens: 9 } })
    .request();
  expect(await shared.read(session)).toMatchObject({ prompts: 2, usage: { requests: 2 } });
  expect(problemsOf(shared.client.state)).toContain(session.id);
});

test('a request whose counts cannot be read is named, and is no request of zero tokens', async () => {
  const session = begun().request({ inputTokens: '100' });
  expect((await shared.read(session)).usage.requests).toBe(0);
  expect(problemsOf(shared.client.state)).toMatch(new RegExp(`${session.id}.*no token counts`));
});

test('a newer format and a database that cannot be read are named, and the log still counts', async () => {
  const home = scratchHome();
  const { id } = begun(home, { version: 2 }).request();
  home.write('.copilot/session-store.db', 'no database '.repeat(99));
  const state = await snapshot(home);
  expect(state.sessions[id].usage.requests).toBe(1);
  for (const text of [problemsOf(state), (await run(home, 'mishkan-watch', ['usage'])).stderr]) {
    expect(text).toMatch(/events\.jsonl.*format 2 is newer/);
    expect(text).toMatch(/session-store\.db: .*not a database/);
  }
});

test('COPILOT_HOME moves the root, whose other files are never opened', async () => {
  const home = scratchHome();
  const { id } = begun(home).request();
  // Opening one of these for reading would wait for ever.
  makeFifo(home.path('.copilot/config.json'), home.path('.copilot/mcp-config.json'));
  mkdirSync(home.path('other'));
  renameSync(home.path('.copilot'), (home.env.COPILOT_HOME = home.path('other/copilot')));
  expect((await json(home, 'mishkan-watch', ['usage', '--json'])).totals.requests).toBe(1);
  expect((await snapshot(home)).sessions[id].usage.requests).toBe(1);
});
