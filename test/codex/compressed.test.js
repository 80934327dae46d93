import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { counts, FakeThread } from '../support/codex.js';
import { scratchHome } from '../support/home.js';
import { json, run, snapshot, startDaemon } from '../support/programs.js';

/** A Zstandard frame. A text is stored as it is, and a number stands for a block of so many `x`. */
function frame(blocks, windowLog = 17) {
  const packed = blocks.flatMap((block, index) => {
    const isRun = typeof block === 'number';
    const [header, body] = [Buffer.alloc(3), Buffer.from(isRun ? 'x' : block)];
    const size = isRun ? block : body.length;
    header.writeUIntLE(size * 8 + Number(isRun) * 2 + Number(index === blocks.length - 1), 0, 3);
    return [header, body];
  });
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) * 8]), ...packed]);
}

/** Replaces a thread's rollout with what `pack` makes of its text. */
function compress(thread, pack = (text) => frame([text])) {
  writeFileSync(`${thread.path}.zst`, pack(readFileSync(thread.path, 'utf8')));
  rmSync(thread.path);
  return thread;
}

async function resultsOf(...recordings) {
  const home = scratchHome();
  for (const name of recordings) home.copyFixture(`codex/${name}`, '.codex');
  const command = (...args) => json(home, 'mishkan-watch', [...args, '--since', 'all', '--json']);
  const { client } = await startDaemon(home);
  const { sessions, quota } = client.state;
  const details = [];
  for (const session of Object.keys(sessions).sort())
    details.push((await client.request({ op: 'detail', session })).result);
  const results = {
    sessions,
    quota,
    details,
    usage: (await command('usage', '--by', 'session')).rows,
    listed: (await command('sessions')).rows,
    found: (await command('sessions', 'name the service')).rows,
  };
  return JSON.parse(JSON.stringify(results).replaceAll(home.home, '').replaceAll('.jsonl.zst', '.jsonl'));
}

test('a recording gives the same when it is compressed, and when it is there in both forms', async () => {
  const plain = await resultsOf('0.177');
  expect(plain.found.length).toBeGreaterThan(0);
  expect(plain.details.filter(({ last_reply }) => last_reply?.text).length).toBeGreaterThan(0);
  expect(await resultsOf('0.177-compressed')).toEqual(plain);
  expect(await resultsOf('0.177', '0.177-compressed')).toEqual(plain);
}, 60_000);

test('a daemon follows a rollout that is compressed, then unpacked and resumed', async () => {
  const home = scratchHome();
  const thread = new FakeThread(home).prompt().request(counts(100, 10)).finish();
  const text = readFileSync(thread.path, 'utf8');
  const { client } = await startDaemon(home);
  const usage = async () => (await client.sync(), client.state.sessions[thread.id]?.usage);
  compress(thread);
  await expect.poll(usage).toMatchObject({ requests: 1, tokens_out: 10 });
  writeFileSync(thread.path, text);
  thread.prompt().request(counts(100, 5));
  await expect.poll(usage).toMatchObject({ requests: 2, tokens_out: 15 });
  rmSync(`${thread.path}.zst`);
  await expect.poll(usage).toMatchObject({ requests: 2, tokens_out: 15 });
});

test('damage, and a size past a limit, are named and cost only what they hide', async () => {
  const home = scratchHome();
  const packed = (pack) => compress(new FakeThread(home).prompt().request(counts(100, 10)), pack);
  const untidy = (text) => `\uFEFF${text.trim().replaceAll('\n', '\r\n\r\n')}`;
  const counted = [
    packed((text) => frame([untidy(text)])),
    packed((text) => Buffer.concat([frame([text.slice(0, 50)]), frame([text.slice(50)])])),
    packed((text) => frame([text, 'cut short']).subarray(0, -3)),
    packed((text) => frame([text.replace(/\n.*/s, '\n'), ...Array(513).fill(2 ** 17), `\n${text}`])),
  ];
  const [greedy, plain] = [packed((text) => frame([text], 30)), packed((text) => text)];
  const usage = await run(home, 'mishkan-watch', ['usage', '--by', 'session', '--json']);
  const { sessions, sources } = await snapshot(home);
  const expected = Object.fromEntries(counted.map(({ id }) => [id, 10]));
  const { rows } = JSON.parse(usage.stdout);
  expect(Object.fromEntries(rows.map((row) => [row.key, row.tokens_out]))).toEqual(expected);
  expect(
    Object.fromEntries(Object.entries(sessions).map(([id, each]) => [id, each.usage.tokens_out])),
  ).toEqual(expected);
  const problems = sources.transcripts.problems.join('\n');
  expect(problems).toMatch(new RegExp(`${counted[2].id}.*damaged or cut short`));
  expect(problems).toMatch(new RegExp(`${counted[3].id}.*a line over the limit`));
  expect(problems).toMatch(new RegExp(`${greedy.id}.*window over the limit`));
  expect(problems).toMatch(new RegExp(`${plain.id}.*damaged`));
  expect(sources.transcripts.problems).toHaveLength(4);
  expect(usage.stderr).toMatch(/damaged or cut short/);
});
