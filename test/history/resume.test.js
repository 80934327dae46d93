import { chmodSync, existsSync, mkdirSync, renameSync } from 'node:fs';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { UNSAFE } from '../../src/formats/text.ts';
import { ago, DEAD_PID, FakeSession } from '../support/claude.js';
import { FakeThread } from '../support/codex.js';
import { FakePi } from '../support/pi.js';
import { FakeCopilot } from '../support/copilot.js';
import { FakeChat } from '../support/gemini.js';
import { scratchHome } from '../support/home.js';
import { Database } from '../support/opencode.js';
import { json, run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { openViewer } from '../ui/support.js';

const DAY_MS = 86_400_000;

/** Each writes a session that is over, and gives its id. */
const PRODUCTS = {
  claude: {
    variable: 'CLAUDE_CONFIG_DIR',
    usual: '.claude',
    write(home, cwd) {
      const session = new FakeSession(home, { cwd });
      return session.append(session.prompt('Go', { timestamp: ago(DAY_MS) })).id;
    },
  },
  codex: {
    variable: 'CODEX_HOME',
    usual: '.codex',
    write: (home, cwd) => new FakeThread(home, { cwd }).prompt().finish().id,
  },
  copilot: {
    variable: 'COPILOT_HOME',
    usual: '.copilot',
    write: (home, cwd) => new FakeCopilot(home, { cwd }).begin().prompt().finish().id,
  },
  pi: {
    variable: 'PI_CODING_AGENT_DIR',
    usual: '.pi/agent',
    write: (home, cwd) => new FakePi(home, { cwd }).begin().prompt().reply().id,
  },
  gemini: {
    variable: 'GEMINI_CLI_HOME',
    usual: '.gemini',
    below: '.gemini',
    write(home, cwd) {
      const chat = new FakeChat(home, { cwd, slug: 'shop' }).begin(ago(1000));
      return chat.append(chat.prompt(), chat.reply()).id;
    },
  },
  opencode: {
    variable: 'XDG_DATA_HOME',
    usual: '.local/share/opencode',
    below: 'opencode',
    write(home, directory) {
      const db = new Database(home);
      const session = db.session({ directory });
      session.prompt();
      db.close();
      return session.id;
    },
  },
};

/** Runs the command that `sessions` prints against a stand-in for the client, which tells how it was started. */
async function resume(home, provider, id, env = {}) {
  const printed = (await run(home, 'mishkan-watch', ['sessions', id])).stdout.split('\n')[2].trim();
  expect(printed).not.toMatch(UNSAFE);
  expect((await run(home, 'mishkan-watch', ['show', id])).stdout).toContain(`Resume: ${printed}\n`);
  const script = `#!/bin/sh\nprintf '%s\\0' "$PWD" "\${${PRODUCTS[provider].variable}-unset}" "$*"`;
  chmodSync(home.write(`bin/${provider}`, script), 0o755);
  const options = { env: { PATH: `${home.path('bin')}:/usr/bin:/bin`, ...env }, extendEnv: false };
  const [cwd, root, args] = (await execa('/bin/sh', ['-c', printed], options)).stdout.split('\0');
  expect(args).toContain(id);
  return { cwd, root, args };
}

async function repositoryIn(home) {
  await execa('git', ['init', '-q', home.path('shop')]);
  return home.path('shop');
}

describe.each(Object.entries(PRODUCTS))(
  '%s is resumed',
  (provider, { variable, usual, below = '', write }) => {
    test('in a folder whose name cannot be shown', async () => {
      const home = scratchHome();
      const cwd = home.path("a\tb\u200f it's 100%s \\n $(é)\x1b[0m\n");
      mkdirSync(`${cwd}x`);
      expect(await resume(home, provider, write(home, `${cwd}x`))).toMatchObject({
        cwd: `${cwd}x`,
        root: 'unset',
      });
    });

    test('from the home that holds it', async () => {
      const home = scratchHome();
      const id = write(home, home.home);
      if (below) mkdirSync(home.path('other home'));
      renameSync(home.path(usual), home.path('other home', below));
      home.env[variable] = home.path('other home');
      expect((await resume(home, provider, id)).root).toBe(home.path('other home'));
    });

    test('after its worktree was removed: in the repository if the client can, else in that folder made anew', async () => {
      const home = scratchHome();
      const repository = await repositoryIn(home);
      const worktree = `${repository}/.worktrees/ttl`;
      const { cwd, args } = await resume(home, provider, write(home, worktree));
      const canMove = provider === 'claude' || provider === 'codex';
      expect([cwd, existsSync(worktree)]).toEqual(canMove ? [repository, false] : [worktree, true]);
      expect(args.endsWith(' -C .')).toBe(provider === 'codex');
    });
  },
);

test('a folder that is gone from outside any repository is made anew', async () => {
  const home = scratchHome();
  const id = PRODUCTS.claude.write(home, home.path('shop-ttl'));
  expect((await resume(home, 'claude', id)).cwd).toBe(home.path('shop-ttl'));
});

test('with a list of config folders, the client gets the one that holds the session', async () => {
  const home = scratchHome();
  const second = PRODUCTS.claude.write(home, home.home);
  renameSync(home.claude, home.path('work'));
  const first = PRODUCTS.claude.write(home, home.home);
  const env = { CLAUDE_CONFIG_DIR: `${home.claude},${home.path('work')}` };
  Object.assign(home.env, env);
  expect((await resume(home, 'claude', second, env)).root).toBe(home.path('work'));
  expect((await resume(home, 'claude', first, env)).root).toBe('unset');
});

test('an open session is offered the jump instead', async () => {
  const home = scratchHome();
  const session = new FakeSession(home);
  session.append(session.prompt()).register();
  expect((await json(home, 'mishkan-watch', ['sessions', '--json'])).rows[0].resume).toBe(null);
  for (const args of [['sessions'], ['show', session.id]]) {
    const { stdout } = await run(home, 'mishkan-watch', args);
    expect(stdout).toContain(`mishkan-watch jump ${session.id}`);
    expect(stdout).not.toContain('--resume');
  }
});

test('the viewer copies the command that works now, though the worktree went after the session', async () => {
  const home = scratchHome();
  const repository = await repositoryIn(home);
  mkdirSync(`${repository}/ttl`);
  const session = new FakeSession(home, { cwd: `${repository}/ttl` });
  session.append(session.prompt(), session.call('toolu_1', 'Bash', { command: 'make' }));
  session.register({ pid: DEAD_PID });
  await startDaemon(home);
  const viewer = await openViewer(home, { cols: 200 });
  await viewer.tmux('set', '-s', 'set-clipboard', 'on');
  await viewer.waitFor('Resume: cd ');
  renameSync(`${repository}/ttl`, home.path('removed'));
  await viewer.after('c', 'Sent to the clipboard');
  const copied = await until(() => viewer.tmux('show-buffer').catch(() => ''));
  expect(copied).toBe(`cd ${repository} && claude --resume ${session.id}`);
});
