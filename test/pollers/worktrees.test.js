import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive } from '../../src/os/proc.ts';
import { scratchHome } from '../support/home.js';
import { snapshot, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { expectLiveLines, hurriedHome, problems, restart, sessionIn, told } from './support.js';

const realGit = `${execFileSync('sh', ['-c', 'command -v git'])}`.trim();

const hasEnded = (pid) => !isAlive(Number(pid));

function repository(scratch, folder) {
  const session = sessionIn(scratch, folder);
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  const git = (...args) =>
    `${execFileSync(realGit, [...identity, ...args], { cwd: session.cwd, stdio: 'pipe' })}`.trim();
  git('init', '-b', 'main');
  git('commit', '--allow-empty', '-m', 'first');
  return { session, git, path: session.cwd };
}

/** Puts a script in front of git, which logs each call and runs `before` first. */
function wrapGit(scratch, before = '') {
  const script = `#!/bin/sh\necho "$GIT_OPTIONAL_LOCKS $*" >> "$HOME/calls"\n${before}\nexec ${realGit} "$@"\n`;
  chmodSync(scratch.write('bin/git', script), 0o755);
  scratch.env.PATH = `${scratch.path('bin')}:${scratch.env.PATH}`;
  scratch.write('calls', '');
  return () => readFileSync(scratch.path('calls'), 'utf8').split('\n').slice(0, -1);
}

test('lists every worktree once, with its branch and owner, and takes no locks', async () => {
  const scratch = scratchHome();
  const { session, git, path } = repository(scratch, 'shop');
  session.register();
  const calls = wrapGit(scratch);
  git('worktree', 'add', '-b', 'docs', 'elsewhere');
  git('worktree', 'add', '.claude/worktrees/agent-a2');
  git('worktree', 'add', '--detach', scratch.path('odd name\n日本語'));
  git('worktree', 'add', '-b', 'side', scratch.path('side'));
  git('worktree', 'add', scratch.path('deleted'));
  rmSync(scratch.path('deleted'), { recursive: true });
  const writer = session.subagent('a1', { agentType: 'writer', worktreePath: `${path}/elsewhere` });
  const tester = session.subagent('a2', { agentType: 'tester' });
  for (const agent of [writer, tester]) agent.append(agent.reply());
  const inSide = sessionIn(scratch, 'side/src');
  sessionIn(scratch, 'no-repository');
  scratch.write('no-repository/.git/left-by-a-sandbox', '');
  scratch.env.GIT_DIR = scratch.path('inherited');

  const { worktrees, recent_events, sources } = await snapshot(scratch);
  const head = git('rev-parse', 'HEAD');
  const row = (branch, owner, prunable = false) => ({
    repository: path,
    branch,
    head,
    prunable,
    owner,
    stale: false,
  });
  const by = ({ id }, agent_id = null, agent = null) => ({ session: id, agent_id, agent });
  expect(worktrees).toEqual({
    [path]: row('main', by(session)),
    [`${path}/elsewhere`]: row('docs', by(session, 'a1', 'writer')),
    [`${path}/.claude/worktrees/agent-a2`]: row('agent-a2', by(session, 'a2', 'tester')),
    [scratch.path('odd name 日本語')]: row(null, null),
    [scratch.path('side')]: row('side', by(inSide)),
    [scratch.path('deleted')]: row('deleted', null, true),
  });
  expect(recent_events).toEqual([]);
  expect(sources.worktrees.problems).toEqual([]);
  const lists = calls().filter((call) => call.includes(' worktree list '));
  expect(new Set(lists)).toEqual(new Set([`0 -C ${path} worktree list --porcelain -z`]));
  expect(calls().filter((call) => !call.startsWith('0 '))).toEqual([]);
});

test('tells of additions and removals once, through failures and restarts', async () => {
  const scratch = hurriedHome();
  const { git, path } = repository(scratch, 'shop');
  wrapGit(scratch, '[ -e "$HOME/fail" ] && { echo "fatal: broken on purpose" >&2; exit 128; }');
  const { client } = await startDaemon(scratch);
  const side = scratch.path('side');
  git('worktree', 'add', side);
  await until(() => client.state.worktrees[side]?.branch === 'side');

  scratch.write('fail', '');
  await until(() => client.state.worktrees[side].stale);
  await restart(client, 'worktrees');
  expect(client.state.worktrees).toMatchObject({
    [path]: { stale: true },
    [side]: { branch: 'side', stale: true },
  });
  expect(problems(client, 'worktrees')).toEqual([`${path}: fatal: broken on purpose`]);

  git('worktree', 'remove', side);
  rmSync(scratch.path('fail'));
  await until(() => !client.state.worktrees[side]);
  await restart(client, 'worktrees');
  expect(client.state.worktrees[path].stale).toBe(false);
  expect(problems(client, 'worktrees')).toEqual([]);
  expect(told(client, 'worktree_change')).toMatchObject([
    { op: 'add', path: side },
    { op: 'remove', path: side, branch: 'side' },
  ]);
});

test('a hanging git is stale, is killed with its children, and holds up nothing else', async () => {
  const scratch = hurriedHome();
  const [slow, quick] = [repository(scratch, 'slow'), repository(scratch, 'quick')];
  wrapGit(
    scratch,
    `[ -e "$2/hang" ] && { sleep 600 & echo $! >> "$HOME/sleepers"; while [ -e "$2/hang" ]; do sleep 0.1; done; kill $!; }`,
  );
  const { client, daemon } = await startDaemon(scratch);
  scratch.write('slow/hang', '');
  await until(() => existsSync(scratch.path('sleepers')));
  await expectLiveLines(client, quick.session);
  quick.git('switch', '-c', 'feature');
  await until(() => client.state.worktrees[quick.path].branch === 'feature');

  await until(() => client.state.worktrees[slow.path].stale);
  await expect.poll(() => client.actor('worktrees')).toMatchObject({ state: 'stale', restarts: 0 });
  expect((await client.actor('worktrees')).timeouts).toBeGreaterThan(0);
  const sleepers = () => readFileSync(scratch.path('sleepers'), 'utf8').split('\n').slice(0, -1);
  await until(() => hasEnded(sleepers()[0]));

  rmSync(scratch.path('slow/hang'));
  await until(() => !client.state.worktrees[slow.path].stale);
  await expect.poll(() => client.actor('worktrees')).toMatchObject({ state: 'running' });
  expect(told(client, 'worktree_change')).toEqual([]);

  const { length } = sleepers();
  scratch.write('slow/hang', '');
  await until(() => sleepers().length > length);
  daemon.kill();
  await daemon;
  await until(() => sleepers().every(hasEnded));
});

test('a refresh lists the worktrees only of repositories whose files have changed', async () => {
  const scratch = scratchHome({ MISHKAN_POLL_SCALE: '1000' });
  const [busy, quiet] = [repository(scratch, 'busy'), repository(scratch, 'quiet')];
  const calls = wrapGit(scratch);
  const { client } = await startDaemon(scratch);
  await client.sync();
  const before = calls().length;
  const side = scratch.path('side');
  const inSide = (...args) => busy.git('-C', side, ...args);
  const steps = [
    [
      () => busy.git('commit', '--allow-empty', '-m', 'next'),
      () => ({ [busy.path]: { head: busy.git('rev-parse', '@') } }),
    ],
    [() => busy.git('worktree', 'add', side), () => ({ [side]: { branch: 'side' } })],
    [() => inSide('switch', '-c', 'a/b'), () => ({ [side]: { branch: 'a/b' } })],
    [
      () => inSide('commit', '--allow-empty', '-m', 'more'),
      () => ({ [side]: { head: inSide('rev-parse', '@') } }),
    ],
    [() => rmSync(side, { recursive: true }), () => ({ [side]: { prunable: true } })],
  ];
  for (const [change, expected] of steps) {
    await client.sync();
    change();
    expect((await client.sync()).worktrees).toMatchObject(expected());
  }
  const lists = calls()
    .slice(before)
    .filter((call) => call.includes(' worktree list '));
  expect(lists.join()).toContain(busy.path);
  expect(lists.join()).not.toContain(quiet.path);
});

test('a repository that is gone is stale for a while, and is then dropped without an event', async () => {
  const scratch = hurriedHome();
  const { path } = repository(scratch, 'shop');
  const { client } = await startDaemon(scratch);
  renameSync(path, `${path}-moved`);
  await until(() => !client.state.worktrees[path]);
  expect(told(client, 'worktree_change')).toEqual([]);
  renameSync(`${path}-moved`, path);
  await until(() => client.state.worktrees[path]?.stale === false);
  writeFileSync(`${path}/.git/config`, '[broken');
  await until(() => client.state.worktrees[path].stale);
  await expect.poll(() => problems(client, 'worktrees')).toEqual([expect.stringContaining('bad config')]);
});

test('works with a git that has no -z, and says so when there is no git', async () => {
  const scratch = scratchHome();
  const { path } = repository(scratch, 'shop');
  wrapGit(scratch, '[ "$6" = -z ] && exit 129');
  expect((await snapshot(scratch)).worktrees[path].branch).toBe('main');
  scratch.env.PATH = scratch.path('nothing');
  expect((await snapshot(scratch)).sources.worktrees.problems).toEqual([`${path}: git is not on the PATH`]);
});
