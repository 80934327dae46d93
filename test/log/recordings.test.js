import { expect, test } from 'vitest';
import { LogReport } from '../../src/model/schema/log.ts';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { sumOf, wholeLog } from '../support/log.js';
import { ROOT } from '../support/opencode.js';
import { json, run, startDaemon } from '../support/programs.js';

const RECORDINGS = {
  'claude-home': '.claude',
  'codex/0.177': '.codex',
  'codex/0.130': '.codex',
  'gemini-home': '.gemini',
  'opencode2-home': ROOT,
  'copilot-home': '.copilot',
  'pi-home': '.pi',
};

const shared = sharedDaemon((scratch) => {
  for (const [name, path] of Object.entries(RECORDINGS)) scratch.copyFixture(name, path);
});

const outline = ({ entries }) =>
  entries.map(({ kind, text, tool, outcome }) => (tool ? `${tool} ${outcome}` : (text ?? kind)));

/** Checks each session and each of its subagents, and gives the sessions' conversations. */
async function checkAll(client) {
  const logs = {};
  for (const [session, { usage, agents }] of Object.entries((await client.sync()).sessions)) {
    const whole = (logs[session] = await wholeLog(client, { session }));
    expect(sumOf(whole.turns.map((turn) => turn.usage)), session).toEqual(sumOf([usage]));
    for (const backwards of [false, true])
      expect(await wholeLog(client, { session, limit: 5 }, { backwards }), session).toEqual(whole);
    const reached = [...whole.agents];
    for (const { id, usage: stated } of reached) {
      const own = await wholeLog(client, { session, agent: id });
      expect(own.entries, id).not.toEqual([]);
      expect(sumOf(own.turns.map((turn) => turn.usage)), id).toEqual(sumOf([stated]));
      reached.push(...own.agents);
    }
    expect(new Set(reached.map(({ id }) => id)), session).toEqual(new Set(Object.keys(agents)));
  }
  return logs;
}

test("every product's turns add up to its session, however they are paged, and every subagent is reached", async () => {
  const logs = await checkAll(shared.client);
  expect(Object.keys(logs).length).toBeGreaterThan(60);
  const said = (id) => outline(logs[id]).join(' | ');
  expect(said('01a2b182-fb22-73a3-b2e2-826f64d85454')).toBe(
    'Name the service | Call it api. | Pick a port | Port 80. | rewind | Pick a high port | Port 8080.',
  );
  for (const id of ['652be548-4f6d-4ea8-80f1-998a55832535', '01a2ce61-5b85-7730-9c21-0076fa07c549']) {
    expect(said(id)).toMatch(/interrupted \| interruption \| Write a long essay/);
    expect(said(id)).toMatch(/invalid argument\. \| Name the module/);
    expect(said(id)).toMatch(
      /Call it books\. \| rewind \| What is left to do \| Only the release\. \| compaction/,
    );
  }
  expect(said('ses_d317d4baeffefZGWY450xxmJvf')).toMatch(
    /^"Fill the context" \| shell ok \| compaction \| Done\./,
  );
  expect(said('ff513064-6a6c-4ba8-8e92-9e2716786fb3')).toMatch(
    /Delete the sources \| bash denied \| Left alone\./,
  );
  const fork = logs['773529fb-8026-489c-9b01-1fe2bb8a4d7e'];
  expect(fork.turns.map(({ is_inherited }) => is_inherited)).toEqual([true, true, false]);
  expect(outline(fork)).toContain('The total now sums prices.');
});

test('so do OpenCode 1 and inline subagents, and a compressed rollout reads like a plain one', async () => {
  const home = scratchHome()
    .copyFixture('opencode-home', ROOT)
    .copyFixture('reported/inline-subagents', '.claude')
    .copyFixture('codex/0.177-compressed', '.codex');
  const { client } = await startDaemon(home);
  const logs = await checkAll(client);
  expect(outline(logs.ses_d4e788544ffeXl48XxaoFLZva2)).toEqual([
    '"Survive the outage"',
    'bash ok',
    '400 Bad request',
  ]);
  const rollouts = Object.keys(logs).filter((id) => client.state.sessions[id].provider === 'codex');
  expect(rollouts).toHaveLength(10);
  for (const session of rollouts) expect(logs[session]).toEqual(await wholeLog(shared.client, { session }));
});

test('a session that the daemon does not hold reads the same', async () => {
  const home = scratchHome();
  for (const [name, path] of Object.entries(RECORDINGS)) home.copyFixture(name, path);
  const { client } = await startDaemon(home, ['--since', '2100-01-01']);
  const old = Object.entries(shared.client.state.sessions).filter(([id]) => !client.state.sessions[id]);
  const oneOfEach = new Map(old.map(([id, { provider }]) => [provider, id]));
  expect(oneOfEach.size).toBe(6);
  for (const session of oneOfEach.values())
    expect(await wholeLog(client, { session })).toEqual(await wholeLog(shared.client, { session }));
});

test('the command folds calls, and opens them and the subagents on request', async () => {
  const log = async (...args) =>
    (await run(shared.scratch, 'mishkan-watch', ['log', ...args, '--since', 'all'])).stdout;
  const folded = await log('df5ca6c1');
  expect(folded).toMatch(/^❯ Fix the cart total\n\n {2}Let me look\.\n\n {2}▸ 3 calls: Read, Bash, Edit\n\n/);
  expect(folded).toMatch(/✗ Read missing\.js\n +File does not exist/);
  expect(await log('df5ca6c1', '--turns', '1')).toMatch(
    /^❯ Show the last commit\n\n.*git log -1 --oneline\n\n {2}One commit so far\.\n\n── turn 2 .* \$0\.03 · 72\.0k tokens ─+$/,
  );
  expect(await log('043e997f', '--open')).toMatch(/↳ tester · Nested check.*\n +│ +│ ❯ Check the empty cart/);
  const report = LogReport.parse(
    await json(shared.scratch, 'mishkan-watch', ['log', 'df5ca6c1', '--json', '--turns', '1']),
  );
  expect(outline(report)).toEqual(['Show the last commit', 'Bash ok', 'One commit so far.']);
  expect(report.turns).toMatchObject([{ number: 2 }]);
});
