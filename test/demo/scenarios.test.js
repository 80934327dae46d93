import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startDemo } from '../../src/demo/demo.ts';
import { scratchHome } from '../support/home.js';
import { startDaemon } from '../support/programs.js';

const HOUR_MS = 3_600_000;
const { values } = Object;
const distinct = (items) => [...new Set(items)].sort();

async function demoFor(historyMs) {
  const demo = await startDemo(historyMs);
  onTestFinished(() => demo.close());
  return { ...demo, root: dirname(demo.settings.config.roots.claude_dir) };
}

/** Sets the story going with its timers held, so that the opening scene stands still. */
async function openingScene() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  return demoFor().finally(() => vi.useRealTimers());
}

async function watch({ settings: { config } }, env = {}) {
  const home = scratchHome({
    ...env,
    CLAUDE_CONFIG_DIR: config.roots.claude_dir,
    CODEX_HOME: config.paths.codex.root,
    GEMINI_CLI_HOME: dirname(config.paths.gemini.root),
    AGENT_TTY_HOME: config.terminalHome,
  });
  return (await startDaemon(home, ['--socket', home.socket])).client;
}

test('the real daemon reads the opening scene without a fault, and has something for every tab', async () => {
  const client = await watch(await openingScene());
  await expect
    .poll(() =>
      Object.fromEntries(values(client.state.mcp_servers).map(({ name, status }) => [name, status])),
    )
    .toEqual({
      'cognee-curated': 'up',
      'cognee-memory': 'up',
      metrics: 'down',
      postgres: 'up',
      tracker: 'up',
    });
  await expect.poll(() => values(client.state.cognee).map(({ nodes }) => nodes > 2000)).toEqual([true, true]);
  await expect
    .poll(() => values(client.state.worktrees).flatMap(({ owner }) => owner?.agent ?? []))
    .toContain('writer');
  await expect.poll(() => values(client.state.graphify).length).toBe(4);

  const state = await client.sync();
  const sessions = values(state.sessions);
  const running = sessions
    .flatMap(({ agents }) => values(agents))
    .filter(({ status }) => status === 'running');
  for (const source of values(state.sources)) expect(source).toMatchObject({ skipped: 0, problems: [] });
  expect(distinct(sessions.map(({ status }) => status))).toEqual(['busy', 'ended', 'idle', 'waiting']);
  expect(sessions.flatMap(({ attention }) => attention?.kind ?? []).sort()).toEqual(
    'dialog died done done done done failed permission plan question'.split(' '),
  );
  expect(distinct(sessions.flatMap(({ warnings }) => warnings.map(({ kind }) => kind)))).toEqual(
    'conflict context loop retrying stalled'.split(' '),
  );
  const outcomeOf = (title) => sessions.find((session) => session.title === title).outcome;
  expect(
    ['Migrate router', 'Remove legacy', 'Fix token TTL', 'Rename the guides'].map(outcomeOf),
  ).toMatchObject([
    { asks: true },
    { tests: 'failed' },
    { tests: 'passed', pull_request: { number: 482 } },
    { interrupted: true },
  ]);
  expect(sessions.map(({ tasks }) => tasks)).toContainEqual({
    done: 2,
    total: 5,
    current: 'Backfill old invoices',
  });
  expect(sessions.flatMap(({ background_commands }) => background_commands)).toMatchObject([
    { command: './tunnel.sh staging' },
  ]);
  expect(sessions.filter(({ provider }) => provider === 'codex')).toMatchObject([
    { status: 'busy', title: 'Pin the providers', current_tool: { tool: 'exec_command' } },
  ]);
  expect(sessions.filter(({ provider }) => provider === 'gemini')).toMatchObject([
    { status: 'busy', title: null, current_tool: { tool: 'web_fetch' } },
  ]);
  const inWorktree = sessions.find(({ branch }) => branch === 'worktree-search');
  expect(inWorktree).toMatchObject({
    repository: expect.stringMatching(/demo-shop$/),
    changes: { files: 1 },
  });
  expect(sessions.flatMap(({ usage }) => usage.unpriced_models)).toEqual([]);
  expect(running).toContainEqual(expect.objectContaining({ background: true }));
  expect(running).toContainEqual(expect.objectContaining({ phase: 'Verify' }));
  expect(sessions.flatMap(({ agents }) => values(agents)).some(({ parent_id }) => parent_id)).toBe(true);
  expect(
    distinct(sessions.flatMap(({ workflows }) => values(workflows).map(({ status }) => status))),
  ).toEqual(['completed', 'running']);
  const types =
    'agent_spawn cognee_op cron_event error file_change graphify_query hook_fire permission plan skill_invoke web_query workflow_start';
  expect(
    distinct(sessions.flatMap(({ recent_events }) => values(recent_events).map(({ type }) => type))),
  ).toEqual(expect.arrayContaining(types.split(' ')));
  expect(values(state.catalog).map((part) => values(part).length)).toEqual([3, 8, 7, 2]);
  const terminals = values(state.terminals);
  expect(distinct(terminals.map(({ status }) => status))).toEqual(['exited', 'running']);
  expect(terminals.map(({ driver }) => driver?.agent)).toEqual(
    expect.arrayContaining(['tester', 'frontend']),
  );
});

test('the team goes on acting', async () => {
  const client = await watch(await demoFor());
  const requests = () => values(client.state.sessions).reduce((sum, { usage }) => sum + usage.requests, 0);
  await expect.poll(requests).toBeGreaterThan(requests() + 1);
});

test('an OpenCode session is at work in it', async () => {
  const { settings } = await demoFor();
  const client = await watch({ settings }, { XDG_DATA_HOME: dirname(settings.config.paths.opencode.root) });
  await expect
    .poll(() => values(client.state.sessions).filter(({ provider }) => provider === 'opencode'))
    .toMatchObject([{ status: 'busy', title: 'Mend dead links', current_tool: { tool: 'bash' } }]);
});

test('the disk use of the story does not grow with its length, and closing leaves none', async () => {
  const sizes = [];
  for (const hours of [0.5, 3]) {
    const { root, close } = await demoFor(hours * HOUR_MS);
    const files = readdirSync(root, { recursive: true }).map((path) => statSync(join(root, path)));
    sizes.push(files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0));
    close();
    expect(existsSync(root)).toBe(false);
  }
  // The size swings as sessions come and go.
  expect(sizes[1]).toBeLessThan(2 * sizes[0]);
});
