import { createHash } from 'node:crypto';
import { chmodSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { restart, sessionIn } from '../pollers/support.js';
import { DEAD_PID } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { json, snapshot, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { folderIn, liveIn, repository, spyOnStatus } from './support.js';

const CLEAN = { branch: 'main', dirty: 0, ahead: null, behind: null, stale: false, shared: 0 };
/** No period passes, so only what a session does can bring a look about. */
const unpolledHome = () => scratchHome({ MISHKAN_POLL_SCALE: '1000' });
const expectGit = (client, { id }) => expect.poll(() => client.state.sessions[id].git, { timeout: 20_000 });

test('counts files, commits and sessions by worktree, and asks nothing for an ended session', async () => {
  const home = scratchHome();
  const origin = repository(home, 'origin', {
    'a.txt': 'one\n',
    'b c.txt': 'two\n',
    '.gitignore': '*.log\n',
  });
  origin.git('clone', '.', home.path('shop'));
  const shop = folderIn(home, 'shop');
  shop.commit('ours');
  for (const message of ['theirs', 'more']) origin.commit(message);
  shop.git('fetch');
  shop.git('worktree', 'add', '--detach', '.claude/worktrees/side');
  shop.git('mv', 'b c.txt', '? renamed');
  shop.write({ 'a.txt': 'changed\n', 'new/1': '', 'new/2\n? 3': '', 'ignored.log': '' });
  const unborn = repository(home, 'unborn', null);
  unborn.write({ first: '' });
  const live = [
    shop.path,
    `${shop.path}/new`,
    `${shop.path}/.claude/worktrees/side`,
    unborn.path,
    home.home,
  ].map((folder) => liveIn(home, folder));
  const ended = ['shop', 'origin'].map((folder) => sessionIn(home, folder));
  const asked = spyOnStatus(home);

  const { sessions } = await snapshot(home);
  const inShop = { ...CLEAN, dirty: 4, ahead: 1, behind: 2, shared: 1 };
  expect([...live, ...ended].map(({ id }) => sessions[id].git)).toEqual([
    inShop,
    inShop,
    { ...CLEAN, branch: null },
    { ...CLEAN, dirty: 1 },
    null,
    null,
    null,
  ]);
  expect(sessions[live[2].id].branch).toBeNull();
  expect(asked()).not.toContain(origin.path);
});

test('follows what a shell did, a move to another worktree, and the end of a session', async () => {
  const home = unpolledHome();
  const [shop, quiet] = [repository(home, 'shop'), repository(home, 'quiet')];
  shop.git('worktree', 'add', home.path('side'));
  const [session, other] = [liveIn(home, shop.path), liveIn(home, shop.path, 'idle')];
  liveIn(home, quiet.path, 'idle');
  const asked = spyOnStatus(home);
  const { client } = await startDaemon(home);
  const before = asked().length;

  session.runs('git checkout -b fix', () => shop.git('checkout', '-b', 'fix'));
  await expectGit(client, other).toEqual({ ...CLEAN, branch: 'fix', shared: 1 });
  expect(client.state.sessions[session.id].branch).toBe('fix');
  shop.write({ made: '' });
  session.is('idle');
  await expectGit(client, session).toMatchObject({ dirty: 1 });

  session.cwd = home.path('side');
  session.runs('cd ../side');
  await expectGit(client, session).toEqual({ ...CLEAN, branch: 'side' });
  await expectGit(client, other).toMatchObject({ dirty: 1, shared: 0 });
  expect(asked().slice(before)).not.toContain(quiet.path);

  await restart(client, 'worktrees');
  expect(client.state.sessions[session.id].git).toEqual({ ...CLEAN, branch: 'side' });
  for (const slot of Array(20).keys()) rmSync(home.path(`.claude/sessions/${slot}.json`), { force: true });
  other.register({ pid: DEAD_PID });
  expect((await client.sync()).sessions[other.id]).toMatchObject({ status: 'ended', git: null });
});

test('sees a switch and an edit that no session made', async () => {
  const home = scratchHome({ MISHKAN_POLL_SCALE: '0.01' });
  const shop = repository(home, 'shop');
  const session = liveIn(home, shop.path, 'idle');
  const { client } = await startDaemon(home);
  shop.git('switch', '-c', 'mine');
  await expectGit(client, session).toMatchObject({ branch: 'mine' });
  shop.write({ 'a.txt': 'mine\n' });
  await expectGit(client, session).toMatchObject({ dirty: 1 });
});

test('a slow or failing git keeps the last values, as stale', async () => {
  const home = unpolledHome();
  const shop = repository(home, 'shop');
  const session = liveIn(home, shop.path);
  spyOnStatus(
    home,
    'while [ -e "$HOME/hang" ]; do sleep 0.1; done; [ -e "$HOME/fail" ] && { echo "fatal: no" >&2; exit 128; }',
  );
  const { client } = await startDaemon(home);
  await expectGit(client, session).toEqual(CLEAN);
  home.write('hang', '');
  session.runs('touch made', () => shop.write({ made: '' }));
  await expectGit(client, session).toEqual({ ...CLEAN, stale: true });
  rmSync(home.path('hang'));
  await expectGit(client, session).toEqual({ ...CLEAN, dirty: 1 });

  home.write('fail', '');
  session.is('idle');
  await until(() => client.state.sources.worktrees.problems.includes(`${shop.path}: fatal: no`));
  expect(client.state.sessions[session.id].git).toEqual({ ...CLEAN, dirty: 1, stale: true });
});

test('a Git LFS file counts only if its content has changed, though its filter never runs', async () => {
  const home = scratchHome();
  const oid = createHash('sha256').update('large').digest('hex');
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize 5\n`;
  const names = ['touched 1.bin', 'changed.bin', 'executable.bin'];
  const shop = repository(home, 'shop', Object.fromEntries(names.map((name) => [name, pointer])));
  shop.write({
    'touched 1.bin': 'large',
    'changed.bin': 'lArge',
    'executable.bin': 'large',
    '.git/lfs/tmp/a': '',
  });
  chmodSync(`${shop.path}/executable.bin`, 0o755);
  const { id } = liveIn(home, shop.path);
  expect((await snapshot(home)).sessions[id].git.dirty).toBe(2);
  const { uncommitted } = await json(home, 'mishkan-watch', ['diff', id, '--json']);
  expect(uncommitted.files.map(({ path }) => path)).toEqual(['changed.bin', 'executable.bin']);
});
