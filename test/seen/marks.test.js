import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { ASKING, recorded } from '../detail/support.js';
import { scratchHome } from '../support/home.js';
import { json, snapshot, startDaemon, stopDaemon } from '../support/programs.js';
import { openTerminal } from '../support/tmux.js';
import { until } from '../support/until.js';
import { attentionOf, counts, finish, finished, markSeen } from './support.js';

test('a mark outlives the aggregator and the daemon, is no event, and holds for one turn only', async () => {
  const home = scratchHome();
  const [one, other] = [finished(home, 'One', { secondsAgo: 60 }), finished(home, 'Other')];
  const first = await startDaemon(home);
  await first.client.request({ op: 'subscribe', events: true });
  const seen = async (client) => [
    (await attentionOf(client, one)).seen,
    (await attentionOf(client, other)).seen,
  ];
  expect(await seen(first.client)).toEqual([false, false]);
  await markSeen(first.client, one);
  expect(await seen(first.client)).toEqual([true, false]);
  finish(other.append(other.prompt()));
  await first.client.sync();
  const statusEvents = () => first.client.events().filter(({ type }) => type === 'session_status').length;
  const before = statusEvents();
  await markSeen(first.client, other);
  expect([await seen(first.client), statusEvents()]).toEqual([[true, true], before]);
  finish(other.append(other.prompt()));

  await first.client.request({ op: 'restart', actor: 'aggregator' });
  await until(() => new Set(first.client.frames.flatMap(({ epoch }) => epoch ?? [])).size === 2);
  await until(async () => !(await first.client.sync()).catching_up);
  expect(await seen(first.client)).toEqual([true, false]);

  await stopDaemon(home);
  await first.daemon;
  expect(readdirSync(dirname(home.socket))).toEqual(['watch.sock.seen']);
  expect(statSync(`${home.socket}.seen`).mode & 0o777).toBe(0o600);
  expect((await snapshot(home)).sessions[one.id].attention.seen).toBe(true);
  expect(await seen((await startDaemon(home)).client)).toEqual([true, false]);
});

test.each([
  ['is damaged', (path) => writeFileSync(path, '[{"session":')],
  ['is a folder', (path) => mkdirSync(path)],
  ['is a link', (path, target) => symlinkSync(target, path)],
])('a file of marks that %s costs nothing else', async (_, spoil) => {
  const home = scratchHome();
  const one = finished(home, 'One');
  const target = home.write('precious', 'mine');
  mkdirSync(dirname(home.socket), { recursive: true });
  spoil(`${home.socket}.seen`, target);
  const { client, daemon } = await startDaemon(home);
  expect((await attentionOf(client, one)).seen).toBe(false);
  expect((await client.request({ op: 'seen', session: one.id, kind: 'done', since: 'now' })).type).toBe(
    'error',
  );
  await markSeen(client, one);
  expect((await attentionOf(client, one)).seen).toBe(true);
  await stopDaemon(home);
  await daemon;
  expect((await snapshot(home)).sessions[one.id].attention.seen).toBe(true);
  expect(readFileSync(target, 'utf8')).toBe('mine');
});

test("summary's line drops what is read but not who is blocked, also from a daemon beside a viewer's", async () => {
  const home = scratchHome();
  const sessions = [
    recorded(home, 'permission', { ...ASKING, slot: 101 }),
    recorded(home, 'failed', { status: 'idle', slot: 102 }),
    finished(home, 'One'),
    finished(home, 'Asking', { text: 'Shall I push it?' }),
  ];
  const { client } = await startDaemon(home);
  home.onCleanup(() => stopDaemon(home, '--since', '1h'));
  const both = async () => [await counts(home), await counts(home, '--since', '1h')];
  expect(await both()).toEqual(['⏸ 1 ? 1 ✗ 1 ✓ 1', '⏸ 1 ? 1 ✗ 1 ✓ 1']);
  for (const session of sessions) await markSeen(client, session);
  await expect.poll(both).toEqual(['⏸ 1', '⏸ 1']);
  expect(await json(home, 'mishkan-watch', ['summary', '--json'])).toMatchObject({
    waiting: 1,
    failed: 1,
    done: 2,
    unread: { asks: 0, failed: 0, done: 0 },
    unreadable: 0,
  });
});

test('what one viewer reads is read in another, also in one with a tree of its own', async () => {
  const home = scratchHome();
  finished(home, 'Newer');
  finished(home, 'Older', { secondsAgo: 60 });
  await startDaemon(home);
  const viewers = await Promise.all([1, 2, 3].map(() => openTerminal(home)));
  const [reader, , apart] = viewers;
  for (const viewer of viewers)
    await viewer.launch('mishkan-watch', viewer === apart ? ['--since', '1h'] : []);
  const allShow = (...patterns) =>
    Promise.all(viewers.map((viewer) => viewer.waitFor((text) => patterns.every((each) => each.test(text)))));
  await allShow(/done • .*Newer/, /done • .*Older/);
  await reader.press('n');
  await allShow(/done • .*Newer/, /done {2}.*Older/);
  await apart.press('n');
  await allShow(/done {2}.*Newer/, /done {2}.*Older/);
  await reader.press('n');
  await reader.waitFor('No session here needs you');
});
