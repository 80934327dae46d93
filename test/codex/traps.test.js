import { describe, expect, test } from 'vitest';
import { counts, FakeThread, startClient, timeId } from '../support/codex.js';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { json, run, snapshot } from '../support/programs.js';

// Inputs on which other tools have been reported to go wrong.

const daemon = sharedDaemon();
const { scratch } = daemon;
const old = (options) => new FakeThread(scratch, { isOld: true, ...options });
const spawnedBy = ({ id }, more) => ({ subagent: { thread_spawn: { parent_thread_id: id, ...more } } });
const report = (by) => json(scratch, 'mishkan-watch', ['usage', '--by', by, '--json']);

/** Holds both the state and `usage` to these counts. */
async function expectUsage(thread, requests, tokens_in, tokens_out) {
  const usage = { requests, tokens_in, tokens_out };
  expect((await daemon.read(thread)).usage).toMatchObject(usage);
  expect((await report('session')).rows.find(({ key }) => key === thread.id)).toMatchObject(usage);
}

describe('usage', () => {
  test('a token_count that repeats its total counts once', async () => {
    const thread = old().prompt().event('token_count', { info: null });
    for (let n = 0; n < 3; n++) thread.count(counts(100, 10), counts(100, 10));
    await expectUsage(thread.count(counts(200, 20), counts(100, 10)), 2, 200, 20);
  });

  test("a child's replay of its parent's history is skipped, in both formats", async () => {
    const parent = old().prompt().count(counts(100, 10), counts(100, 10));
    const child = old({ meta: { source: spawnedBy(parent), forked_from_id: parent.id } });
    child.add('session_meta', child.meta).add('session_meta', parent.meta);
    child.prompt('Copied', { turn: parent.turn }).count(counts(100, 10), counts(100, 10));
    child.prompt().count(counts(107, 13), counts(7, 3));
    await expectUsage(parent, 2, 107, 13);

    const top = new FakeThread(scratch).prompt().request(counts(100, 10));
    const meta = { source: spawnedBy(top), session_id: top.id, subagent_history_start_ordinal: 7 };
    const newer = new FakeThread(scratch, { meta }).prompt().request(counts(100, 10));
    newer.exec('copied', '').event('turn_aborted').prompt().request(counts(7, 3));
    await expectUsage(top, 2, 107, 13);
    expect((await daemon.read(top)).tool_calls).toEqual({});
  });

  test("a child's first total is inherited, and is not its spend", async () => {
    const parent = old().prompt().count(counts(5000, 500), counts(5000, 500));
    old({ meta: { source: spawnedBy(parent) } })
      .prompt()
      .count(counts(5007, 503), counts(7, 3));
    await expectUsage(parent, 2, 5007, 503);

    const fork = new FakeThread(scratch, { meta: { forked_from_id: parent.id, history_base: {} } });
    fork.prompt().count(counts(5000, 500), counts(5000, 500)).request(counts(7, 3));
    await expectUsage(fork.count(counts(5007, 503), counts(7, 3)), 1, 7, 3);
  });

  test('a total that starts again on a resume keeps counting, on the day of each record', async () => {
    const thread = old();
    thread.ms = new Date(2025, 2, 1, 12).getTime();
    thread.prompt().count(counts(100, 10), counts(100, 10)).count(counts(300, 30), counts(200, 20));
    thread.ms = new Date(2025, 2, 3, 12).getTime();
    await expectUsage(thread.prompt().count(counts(100, 10), counts(100, 10)), 3, 400, 40);
    const days = (await report('day')).rows.filter(({ key }) => key.startsWith('2025-03'));
    expect(days).toMatchObject([
      { key: '2025-03-01', tokens_in: 300 },
      { key: '2025-03-03', tokens_in: 100 },
    ]);
  });

  test('archived files and several files of one id are all read, and a response counts once', async () => {
    const thread = new FakeThread(scratch, { folder: 'archived_sessions' })
      .prompt()
      .request(counts(100, 10), 'twice');
    const rewound = new FakeThread(scratch, { id: thread.id, suffix: `_${timeId()}` });
    rewound.prompt().request(counts(100, 10), 'twice').request(counts(7, 3));
    await expectUsage(thread, 2, 107, 13);
  });

  test('a compaction that the total leaves out is counted from its record', async () => {
    const thread = new FakeThread(scratch).prompt().request(counts(100, 10));
    thread.count(counts(100, 10), counts(100, 10)).request(counts(50, 5), 'compaction');
    thread.add('compacted', {
      latest_token_usage_record: { response_id: 'compaction', usage: counts(50, 5) },
    });
    thread.count(counts(100, 10), { ...counts(0, 0), total_tokens: 42 }).item({ type: 'ContextCompaction' });
    await expectUsage(thread, 2, 150, 15);
    expect(await daemon.read(thread)).toMatchObject({ compactions: 1, context: { tokens: 42 } });
  });

  test('a thread that a newer client resumed counts each part in its own way', async () => {
    const thread = old().prompt().count(counts(100, 10), counts(100, 10)).finish();
    thread.prompt().count(counts(100, 10), counts(100, 10)).request(counts(7, 3));
    await expectUsage(thread.count(counts(107, 13), counts(7, 3)), 2, 107, 13);
  });

  test('a prompt of over 272k tokens has the higher rates', async () => {
    const thread = new FakeThread(scratch).prompt().request(counts(300_000, 1000, 100_000));
    expect((await daemon.read(thread)).usage.cost_usd).toBeCloseTo(0.2 * 4 + 0.1 * 0.4 + 0.001 * 15, 8);
  });
});

test('a live session in an old date folder is found', async () => {
  const home = scratchHome();
  const thread = new FakeThread(home, { folder: 'sessions/2024/01/02' });
  thread.ms = Date.UTC(2024, 0, 2);
  const { pid } = await startClient(home, [thread.prompt().finish()]);
  expect((await snapshot(home, [])).sessions[thread.id]).toMatchObject({ status: 'idle', pid });
});

test("an app server's stale rollouts are not busy, and its pid is no session's", async () => {
  const [finished, cut] = [old().prompt().finish(), old()];
  cut.ms = Date.now() - 30_000;
  await startClient(scratch, [finished, cut.prompt()], ['app-server']);
  for (const thread of [finished, cut])
    expect(await daemon.read(thread)).toMatchObject({ status: 'idle', pid: null });
});

test('a subagent is linked by its own first line and named by its path, never by its encrypted task', async () => {
  const top = new FakeThread(scratch).prompt();
  top
    .call('spawn', 'spawn_agent', { task_name: 'audit', message: 'gAAAAB-cipher' })
    .output('spawn', '{"task_name":"/root/audit"}');
  const meta = (parent, agent_path) => ({ source: spawnedBy(parent, { agent_path }), session_id: top.id });
  const child = new FakeThread(scratch, { meta: meta(top, '/root/audit') }).prompt().request();
  const nested = new FakeThread(scratch, { meta: meta(child, '/root/audit/deps') }).prompt().finish();
  const session = await daemon.read(top);
  expect(session.agents).toMatchObject({
    [child.id]: { name: 'audit', parent_id: null },
    [nested.id]: { name: 'deps', parent_id: child.id, status: 'completed' },
  });
  expect(JSON.stringify(session)).not.toContain('cipher');
});

test('a primary window that is the weekly one is told by its length', async () => {
  const resets_at = Math.floor(Date.now() / 1000) + 9000;
  const primary = { used_percent: 41, window_minutes: 10_080, resets_at };
  new FakeThread(scratch)
    .prompt()
    .count(counts(0, 0), counts(0, 0), { limit_id: 'codex', primary, secondary: null });
  expect((await daemon.client.sync()).quota.codex.windows).toEqual([
    { minutes: 10_080, used_percent: 41, resets_at: new Date(resets_at * 1000).toISOString() },
  ]);
});

test('damaged and unknown files are named, are never a session of zero, and cost the others nothing', async () => {
  const home = scratchHome();
  const [good, packed, newer] = [
    new FakeThread(home).prompt().request(),
    new FakeThread(home),
    new FakeThread(home),
  ];
  home.write(`${packed.file}.zst`, Buffer.from([0x28, 0xb5, 0x2f, 0xfd]));
  home.append(newer.file, { at: 1, kind: 'header', version: 9 });
  const { sessions, sources } = await snapshot(home);
  expect(Object.keys(sessions)).toEqual([good.id]);
  const told = [[...sources.sessions.problems, ...sources.transcripts.problems].join('\n')];
  told.push(
    (await run(home, 'mishkan-watch', ['usage'])).stderr,
    (await run(home, 'mishkan-watch', ['doctor'])).stdout,
  );
  for (const text of told) {
    expect(text).toMatch(/\.zst: its Zstandard data is damaged/);
    expect(text).toMatch(/jsonl: a format that this version does not know/);
  }
});
