import { utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ago, FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { ROOT } from '../support/opencode.js';
import { openClient, startDaemon } from '../support/programs.js';
import { bash, liveSession, openViewer, selectedRow } from '../ui/support.js';

const DAY_MS = 86_400_000;

const said = (session, text) => {
  const reply = session.reply({ content: [{ type: 'text', text }] });
  reply.message.stop_reason = 'end_turn';
  return reply;
};

/** A session that no daemon holds unless it is told to. */
function pastSession(home, daysAgo, recordsOf) {
  const session = new FakeSession(home, { cwd: home.home });
  const timestamp = ago(daysAgo * DAY_MS);
  session.append(
    ...recordsOf(session)
      .flat()
      .map((record) => ({ ...record, timestamp })),
  );
  utimesSync(session.path, new Date(timestamp), new Date(timestamp));
  return session;
}

const rowOf = (text, title) =>
  text.split('\n').find((row) => row.includes(title) && !row.startsWith('══')) ?? '';

test('History lists sessions of any age with their endings, searches as one types, and copies a resume command', async () => {
  const home = scratchHome();
  const key = `sk-ant-api03-${'Ab1'.repeat(30)}`;
  const toggle = pastSession(home, 3, (s) => [
    s.prompt('Add a theme'),
    bash(s, 'npm test', { error: true, text: 'Exit code 1' }),
    said(s, `The dark mode toggle is in, and takes ${key}.`),
  ]);
  pastSession(home, 5, (s) => [s.prompt('Migrate the router'), said(s, 'All at once, or route by route?')]);
  pastSession(home, 9, (s) => [
    s.prompt('Rotate the certs'),
    s.call('c1', 'Bash', { command: './rotate.sh' }),
  ]);
  liveSession(home, 'shop', { title: 'Still at work' });
  const viewer = await openViewer(home);
  await viewer.tmux('set', '-g', 'set-clipboard', 'on');

  const all = await viewer.after('H', (text) => /4 sessions/.test(text) && !/^.\? {3}/m.test(text));
  expect(all.split('\n').slice(3, 7)).toEqual([
    expect.stringMatching(/● busy .* Still at work/),
    expect.stringMatching(/✓ done .* Add a theme +✗ tests +<\$0\.01/),
    expect.stringMatching(/\? asks .* Migrate the router/),
    expect.stringMatching(/⊘ unfinished .* Rotate the certs/),
  ]);

  // While one types, c, q and ? are letters.
  await viewer.type('cq?');
  await viewer.waitFor('No session has all of these words');
  await viewer.after('Escape', '4 sessions');
  await viewer.type('toggle DARK');
  const found = await viewer.waitFor(/1 session found[^]*reply +The dark mode toggle is in/);
  expect(found).not.toContain(key.slice(10, 30));
  expect(rowOf(found, 'Migrate')).toBe('');
  expect(found).toContain('ctrl+y copy resume');

  expect(selectedRow(await viewer.after('Down', ' c copy resume'))).toContain('Add a theme');
  await viewer.after('c', 'Sent to the clipboard');
  await expect
    .poll(() => viewer.tmux('show-buffer').catch(() => ''))
    .toBe(`cd ${home.home} && claude --resume ${toggle.id}`);
  await viewer.after('q', '══ ACTIVE');
});

test('a search comes in bounded pages to its own client, and a newer one or a stop ends it', async () => {
  const home = scratchHome();
  const ids = Array.from(
    { length: 450 },
    (_, n) => pastSession(home, 2 + n, (s) => [s.prompt(`Task ${n} of many`)]).id,
  );
  const { client } = await startDaemon(home, []);
  const other = await openClient(home);
  const allPages = async (asker, first) => {
    const pages = [(await first).result];
    while (!pages.at(-1).end) pages.push((await asker.request({ op: 'history_more' })).result);
    return pages;
  };
  const idsIn = (pages) => pages.flatMap(({ rows }) => rows.map(({ id }) => id));

  const replaced = client.request({ op: 'history', query: 'many' });
  const [all, one] = await Promise.all([
    allPages(client, client.request({ op: 'history' })),
    allPages(other, other.request({ op: 'history', query: '"task 7 of"' })),
  ]);
  expect(await replaced).toMatchObject({ type: 'error', message: expect.stringContaining('newer') });
  expect(idsIn(all)).toEqual(ids);
  expect(Math.max(...all.map(({ rows }) => rows.length))).toBeLessThanOrEqual(200);
  expect(all.at(-1).end).toEqual({ count: 450, problems: [] });
  expect(idsIn(one)).toEqual([ids[7]]);
  expect(JSON.stringify(other.frames)).not.toContain(ids[8]);
  expect((await client.sync()).sessions).toEqual({});

  await client.request({ op: 'history' });
  await client.request({ op: 'history_stop' });
  expect((await client.request({ op: 'history_more' })).message).toBe('no search is under way');
  expect((await client.request({ op: 'ending', session: 'nobody' })).message).toBe(
    'no session has the id "nobody"',
  );
  expect((await client.request({ op: 'history', query: 'x'.repeat(1001) })).message).toMatch(
    /^query: .*1000/,
  );
});

test("every product's endings, read on demand, agree with the state of a daemon that holds them", async () => {
  const home = scratchHome();
  const recordings = {
    'claude-home': '.claude',
    'codex/0.177': '.codex',
    'gemini-home': '.gemini',
    'opencode2-home': ROOT,
    'copilot-home': '.copilot',
    'pi-home': '.pi',
  };
  for (const [name, path] of Object.entries(recordings)) home.copyFixture(name, path);
  const { client } = await startDaemon(home);
  const ended = Object.entries((await client.sync()).sessions).filter(
    ([, { status, transcript }]) => status === 'ended' && transcript,
  );
  expect(new Set(ended.map(([, { provider }]) => provider)).size).toBe(6);
  const states = new Set();
  for (const [session, { outcome, attention }] of ended) {
    const { result } = await client.request({ op: 'ending', session });
    expect(result.outcome, session).toEqual(outcome);
    if (attention || result.state === 'died') expect(result.state, session).toBe(attention?.kind);
    states.add(result.state);
  }
  expect([...states]).toEqual(expect.arrayContaining(['done', 'interrupted', 'failed', 'died']));
});
