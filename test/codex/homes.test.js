import { describe, expect, test } from 'vitest';
import { counts, FakeThread } from '../support/codex.js';
import { scratchHome } from '../support/home.js';
import { json, run, snapshot } from '../support/programs.js';
import { runStatusLine, statusLineInput } from '../support/status-line.js';

const resets_at = Math.floor(Date.now() / 1000) + 3600;
const windowOf = (window_minutes, used_percent) => ({ window_minutes, used_percent, resets_at });

const hearing = (thread, limits) => thread.prompt().count(counts(1000, 10), counts(1000, 10), limits);

const percents = (quota) =>
  Object.fromEntries(
    Object.entries(quota).map(([key, { windows }]) => [key, windows.map((window) => window.used_percent)]),
  );

describe('several homes of one product', () => {
  test("Codex's are all counted, and each has its own quota", async () => {
    const home = scratchHome();
    const roots = ['work', 'own', 'a/.codex', 'b/.codex'];
    home.env.CODEX_HOME = ['gone', ...roots, 'own'].map((root) => home.path(root)).join(', ');
    const threads = roots.map((root, index) =>
      hearing(new FakeThread(home, { root }), { primary: windowOf(300 + index, 10 + index) }),
    );
    const { totals } = await json(home, 'mishkan-watch', ['usage', '--json']);
    expect(totals).toMatchObject({ requests: 4, tokens_out: 40 });
    const { quota, sessions } = await snapshot(home);
    const accounts = ['codex:own', `codex:${home.path(roots[2])}`, `codex:${home.path(roots[3])}`];
    expect(percents(quota)).toEqual({
      codex: [10],
      [accounts[0]]: [11],
      [accounts[1]]: [12],
      [accounts[2]]: [13],
    });
    expect(threads.map(({ id }) => sessions[id].account)).toEqual([undefined, ...accounts]);
    expect(threads.map(({ id }) => Object.keys(sessions[id].cost_by_window).join())).toEqual([
      '300',
      '301',
      '302',
      '303',
    ]);
  });

  test("each of Claude Code's has its own status lines and hooks", async () => {
    const home = scratchHome();
    const ids = ['11111111-1111-4111-8111-111111111111', '22222222-2222-4222-8222-222222222222'];
    const roots = ['.claude', 'work'];
    for (const [index, root] of roots.entries()) {
      home.write(`${root}/settings.json`, '{}');
      home.env.CLAUDE_CONFIG_DIR = home.path(root);
      await runStatusLine(home, statusLineInput(ids[index], { fiveHour: 90 - 80 * index }));
      const hook = { session_id: ids[index], cwd: `/work/${index}`, hook_event_name: 'SessionStart' };
      await run(home, 'mishkan-emit', ['hook'], { input: JSON.stringify(hook) });
    }
    home.env.CLAUDE_CONFIG_DIR = roots.map((root) => home.path(root)).join();
    const { quota, sessions } = await snapshot(home);
    expect(percents(quota)).toEqual({ claude: [90, 41], 'claude:work': [10, 41] });
    expect(ids.map((id) => sessions[id].project)).toEqual(['/work/0', '/work/1']);
  });
});

test('a window that a newer record of its limit leaves out is gone', async () => {
  const home = scratchHome();
  hearing(new FakeThread(home), { primary: windowOf(300, 96), secondary: windowOf(10_080, 16) });
  hearing(new FakeThread(home), { primary: windowOf(10_080, 17), secondary: null });
  // Neither of these says anything of the main limit's windows.
  hearing(new FakeThread(home), { limit_id: 'spark', primary: windowOf(300, 3) });
  hearing(new FakeThread(home), { primary: null, secondary: null });
  expect((await snapshot(home)).quota.codex.windows).toMatchObject([
    { minutes: 10_080, used_percent: 17 },
    { minutes: 300, used_percent: 3, limit: 'spark' },
  ]);
});
