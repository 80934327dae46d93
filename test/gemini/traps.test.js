import { describe, expect, test } from 'vitest';
import { PriceList } from '../../src/prices/price-list.ts';
import { ago, FakeSession } from '../support/claude.js';
import { FakeChat, hashOf, shell } from '../support/gemini.js';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { json, run, snapshot } from '../support/programs.js';

const shared = sharedDaemon();
const { scratch } = shared;
const report = (by, home = scratch) => json(home, 'mishkan-watch', ['usage', '--json', '--by', by]);
const begin = (options) => new FakeChat(scratch, options).begin(ago(4e8));

/** The session, once `usage` has been seen to agree with it. */
async function read(chat) {
  const [session, { rows }] = await Promise.all([shared.read(chat), report('session')]);
  expect(rows.find(({ key }) => key === chat.id)).toMatchObject(session.usage);
  return session;
}

describe('what other readers got wrong', () => {
  test('a log with $set lines and a document beside it are both read', async () => {
    const [log, old] = [begin(), new FakeChat(scratch)];
    log.append({ $set: { lastUpdated: ago(0) } }, log.reply(), { $set: { summary: 'Named' } });
    const [both, onlyOld] = [old.reply(), old.reply()];
    scratch.write(old.file.slice(0, -1), { ...old.header(ago(9000)), messages: [both, onlyOld] });
    old.begin(ago(9000)).append(both, old.reply());
    expect(await read(log)).toMatchObject({ title: 'Named', usage: { requests: 1 } });
    expect((await read(old)).usage.requests).toBe(3);
  });

  test.each([
    ['inside the input', 1075, 407],
    ['on top of the input', 1675, 1007],
  ])('cached tokens that the total shows to be %s', async (_name, total, tokens_in) => {
    const chat = begin();
    chat.append(
      chat.reply({ tokens: { input: 1000, cached: 600, output: 50, thoughts: 18, tool: 7, total } }),
    );
    expect((await read(chat)).usage).toMatchObject({ tokens_in, tokens_out: 68, cache_read: 600 });
  });

  test('one id on several lines counts once, whichever of them have tokens', async () => {
    const chat = begin();
    const reply = chat.reply();
    const bare = { ...reply, tokens: null };
    chat.append(bare, reply, reply, bare, { $set: { messages: [bare] } });
    expect((await read(chat)).usage).toMatchObject({ requests: 1, tokens_in: 10, tokens_out: 5 });
  });

  test('a folder that is a hash or a slug is resolved to its path, and else unknown', async () => {
    const marked = begin({ cwd: '/work/A_b.c', slug: 'a-b-c' });
    const listed = new FakeChat(scratch, { cwd: '/work/listed', slug: 'listed-1' });
    const [hashed, lost] = ['/work/A_b.c', '/work/lost'].map(
      (cwd) => new FakeChat(scratch, { cwd, slug: hashOf(cwd) }),
    );
    scratch.write('.gemini/projects.json', { projects: { '/work/listed': 'listed-1' } });
    const chats = [marked, listed, hashed, lost];
    for (const chat of chats) chat.append(chat.header(), chat.reply());
    const projects = async () => Promise.all(chats.map(async (chat) => (await shared.read(chat)).project));
    expect(await projects()).toEqual(['/work/A_b.c', '/work/listed', '/work/A_b.c', null]);
    begin({ cwd: '/work/lost' });
    expect((await projects())[3]).toBe('/work/lost');
    expect((await report('project')).rows).toContainEqual(
      expect.objectContaining({ key: '/work/A_b.c', requests: 2 }),
    );
  });

  test('each reply has its own time and model', async () => {
    const home = scratchHome({ TZ: 'UTC' });
    const chat = new FakeChat(home).begin('2026-03-01T10:00:00Z');
    chat.append(
      chat.reply({ timestamp: '2026-03-01T12:00:00Z', model: 'gemini-2.5-pro' }),
      chat.reply({ timestamp: '2026-03-02T12:00:00Z' }),
    );
    const keys = async (by) => (await report(by, home)).rows.map(({ key }) => key).sort();
    expect(await keys('day')).toEqual(['2026-03-01', '2026-03-02']);
    expect(await keys('model')).toEqual(['gemini-2.5-flash', 'gemini-2.5-pro']);
  });
});

test('replies that were rewound, removed or only in a rewritten history were paid for', async () => {
  const chat = begin();
  const [rewound, removed] = [chat.reply(), chat.reply()];
  chat.append(rewound, { $rewindTo: rewound.id }, removed, { $patch: { removeIds: [removed.id] } });
  chat.append({ $set: { messages: [chat.reply()] } });
  expect((await read(chat)).usage.requests).toBe(3);
});

test('two sessions that make the same call id each count it', async () => {
  const chats = [begin(), begin()];
  for (const chat of chats)
    chat.append(chat.ended(chat.calls(shell('ls')), 'success', {}, { id: 'call_1_0' }));
  for (const chat of chats) expect((await shared.read(chat)).tool_outcomes.ok).toBe(1);
});

test.each([
  ['ok', 'success', { output: 'Output: Exit Code: 1\nis what the log said\nProcess Group PGID: 4' }],
  ['ok', 'success', { output: 'Command: ls\nExit Code: 0\nSignal: (none)\nProcess Group PGID: 4' }],
  ['error', 'success', { output: 'Output: (empty)\nSignal: 9\nProcess Group PGID: 4' }],
  ['error', 'success', { output: 'Command was automatically cancelled because it exceeded the timeout' }],
  ['blocked', 'error', { error: 'Tool execution blocked: not here' }],
  ['blocked', 'error', { error: 'Tool execution denied by policy.' }],
])('a command is %s for %s with %j', async (outcome, status, response) => {
  const chat = begin();
  chat.append(chat.ended(chat.calls(shell('x')), status, response));
  expect((await shared.read(chat)).tool_outcomes[outcome]).toBe(1);
});

test('a newer format is named, is not shown as free, and costs the others nothing', async () => {
  const home = scratchHome();
  const [good, lines, tokens, document] = [0, 1, 2, 3].map(() => new FakeChat(home));
  const claude = new FakeSession(home);
  claude.append(claude.reply());
  good.begin().append({ $splice: {} }, good.reply());
  lines.append({ v: 2, event: 'start' }, { v: 2, event: 'usage' });
  tokens.begin().append({ ...tokens.reply(), tokens: { prompt: 5 } });
  home.write(document.file.slice(0, -1), { ...document.header(), turns: [] });
  home.write('.gemini/tmp/shop/chats/session-1.db', 'SQLite');
  const { sessions, sources } = await snapshot(home);
  const { stderr } = await run(home, 'mishkan-watch', ['usage']);
  const { stdout } = await run(home, 'mishkan-watch', ['doctor', '--since', 'all']);
  const problems = Object.values(sources).flatMap((source) => source.problems);
  for (const said of [problems.join('\n'), stderr, stdout.replace(/\s+/g, ' ')])
    expect(said.match(/a format newer than this version reads/g)).toHaveLength(5);
  expect([good, claude].map(({ id }) => sessions[id].usage.requests)).toEqual([1, 1]);
  expect(sessions[tokens.id]).toMatchObject({ usage: { cost_usd: null }, context: { tokens: null } });
  expect(Object.keys(sessions)).toHaveLength(3);
});

test('a log whose lines end in CR alone is refused by name', async () => {
  const chat = new FakeChat(scratch);
  scratch.write(chat.file, `${JSON.stringify(chat.header())}\r${JSON.stringify(chat.reply())}\r`);
  const { sources } = await shared.client.sync();
  expect(sources.transcripts.problems).toEqual([expect.stringContaining('end in LF or CRLF')]);
});

test('GEMINI_CLI_HOME stands for the home, and an unknown model is unpriced', async () => {
  const home = scratchHome();
  const chat = new FakeChat(home);
  home.append(`moved/${chat.file}`, chat.header(), chat.reply({ model: 'gemini-9-pro' }));
  home.env.GEMINI_CLI_HOME = home.path('moved');
  expect((await snapshot(home)).sessions[chat.id].usage).toMatchObject({
    cost_usd: null,
    unpriced_models: ['gemini-9-pro'],
  });
});

test("a request costs the rates of its day and its size, unless the user's own are given", () => {
  const none = { output: 0, cacheRead: 0, cacheWrite5m: 0, cacheWrite1h: 0, webSearches: 0, speed: null };
  const usd = (model, input, day, overrides) =>
    new PriceList(overrides).nanoUsd({ ...none, model, input }, Date.parse(day)) / 1e9;
  expect(['2026-12-31', '2027-01-01'].map((day) => usd('gemini-3.8-flash', 1e6, day))).toEqual([0.75, 1.5]);
  expect(usd('gemini-3.8-flash', 1e6, '2027-01-01', { 'gemini-3.8-flash': { input: 9 } })).toBe(9);
  expect([2e5, 1e6].map((input) => usd('gemini-3.1-pro-preview-customtools', input, '2026-12-01'))).toEqual([
    0.4, 4,
  ]);
});
