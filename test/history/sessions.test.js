import { chmodSync, mkdirSync, utimesSync } from 'node:fs';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { SessionsReport } from '../../src/model/schema/sessions-report.ts';
import { ago, DEAD_PID, FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { json, run, snapshot, startDaemon } from '../support/programs.js';
import { playRecording } from '../support/recording.js';
import { until } from '../support/until.js';
import { openViewer } from '../ui/support.js';

const DAY_MS = 86_400_000;
const rowsOf = async (home, ...args) =>
  SessionsReport.parse(await json(home, 'mishkan-watch', ['sessions', '--json', ...args])).rows;
const idsOf = async (...args) => (await rowsOf(...args)).map(({ id }) => id);

test.each([
  'claude-home',
  'reported/summary-titles',
  'reported/fork-copied-prompts',
  'reported/phantom-agents',
])('the rows of %s agree with the daemon', async (name) => {
  const home = playRecording(scratchHome(), name, { isDead: () => true, quietMs: DAY_MS });
  const [rows, { sessions }] = [await rowsOf(home), await snapshot(home)];
  expect(rows.map(({ id }) => id).sort()).toEqual(Object.keys(sessions).sort());
  for (const row of rows) {
    const { provider, title, project, branch, last_record_at, usage, resume } = sessions[row.id];
    expect(row).toMatchObject({
      provider,
      title,
      project,
      branch,
      last_record_at,
      // The recorded folders are not on this disk.
      resume: `mkdir -p ${project} && ${resume}`,
      cost_usd: usage.cost_usd,
    });
  }
});

test('the newest is first, and --since selects whole sessions by their last record', async () => {
  const home = scratchHome();
  const [old, long, open] = ['old', 'long', 'open'].map((id) => new FakeSession(home, { id }));
  old.append(old.reply({ timestamp: ago(9 * DAY_MS) }));
  long.append(long.reply({ timestamp: ago(20 * DAY_MS) }), long.prompt('Again', { timestamp: ago(DAY_MS) }));
  open.append(open.prompt('Wait', { timestamp: ago(30 * DAY_MS) })).register();
  const all = await rowsOf(home);
  expect(all.map((row) => [row.id, row.open])).toEqual([
    ['long', false],
    ['old', false],
    ['open', true],
  ]);
  expect(all[0].cost_usd).toBeGreaterThan(0);
  expect(await rowsOf(home, '--since', '7d')).toEqual([all[0], all[2]]);
});

describe('TEXT', () => {
  function team() {
    const home = scratchHome();
    const [a, b] = ['one', 'two'].map((id) => new FakeSession(home, { id, cwd: `/work/${id}-service` }));
    const edit = (session, id, file_path, result) => [
      session.call(id, 'Edit', { file_path, old_string: 'x', new_string: 'y' }),
      session.result(id, result),
    ];
    a.append(a.prompt('Hello'), a.prompt('Round the\n"ÜBER" tax (c++)', { gitBranch: 'fix/vat' }), {
      type: 'ai-title',
      aiTitle: 'Invoice totals',
    });
    const helper = a.subagent('a1');
    helper.append(helper.prompt('Delegated words'), ...edit(helper, 'toolu_1', '/work/src/ledger.js'));
    b.append(
      b.prompt('Hello'),
      b.call('toolu_2', 'Read', { file_path: '/work/src/ledger.js' }),
      b.result('toolu_2', { text: 'Invoice totals: round the "über" tax (c++), fix/vat' }),
      ...edit(b, 'toolu_3', '/work/src/ledger.js', { error: true }),
    );
    return home;
  }

  test.each(['invoice', 'ONE-serv', 'fix/vat', 'src/ledger', 'the "über"', '(c++)'])(
    '%s is found only where it counts',
    async (text) => expect(await idsOf(team(), text)).toEqual(['one']),
  );

  test("a subagent's prompt is not the user's, and no match is said so", async () => {
    const { stdout, stderr, exitCode } = await run(team(), 'mishkan-watch', ['sessions', 'delegated']);
    expect([exitCode, stdout]).toEqual([0, '']);
    expect(stderr).toContain('No sessions with "delegated"');
  });
});

describe('resuming', () => {
  test('the command runs the client in its folder, whatever that is called', async () => {
    const home = scratchHome();
    const cwd = home.path(`it's a "$(touch ran)" \\ folder;`);
    mkdirSync(cwd);
    const [session, option] = [
      new FakeSession(home, { id: 'a b', cwd }),
      new FakeSession(home, { id: '--help' }),
    ];
    option.append(option.prompt('Go', { timestamp: ago(1000) }));
    session.append(session.prompt());
    const [{ resume }, refused] = await rowsOf(home);
    expect(refused.resume).toBe(null);
    chmodSync(home.write('bin/claude', `#!/bin/sh\nprintf '%s\\n' "$PWD" "$@"`), 0o755);
    const options = { cwd: home.home, env: { ...home.env, PATH: home.path('bin') }, extendEnv: false };
    expect((await execa('/bin/sh', ['-c', resume], options)).stdout).toBe(`${cwd}\n--resume\na b`);
    expect((await run(home, 'mishkan-watch', ['sessions'])).stdout).toContain(`\n  ${resume}\n`);
  });

  test("show explains a session from before the daemon's period", async () => {
    const home = scratchHome();
    const [old, twin] = ['3f2a-old', '3f2b-old'].map((id) => new FakeSession(home, { id }));
    for (const session of [old, twin]) {
      const content = [{ type: 'text', text: `Said by ${session.id}` }];
      session.append(session.reply({ content, timestamp: ago(400 * DAY_MS) }));
      utimesSync(session.path, new Date(ago(399 * DAY_MS)), new Date(ago(399 * DAY_MS)));
    }
    await startDaemon(home, []);
    const { stdout } = await run(home, 'mishkan-watch', ['show', '3f2a']);
    expect(stdout).toMatch(
      /Resume: mkdir -p \/work\/shop && cd \/work\/shop && claude --resume 3f2a-old\n[^]*Said by 3f2a-old/,
    );
    expect((await run(home, 'mishkan-watch', ['show', '3f2'])).stderr).toMatch(
      /ambiguous[^]*3f2a-old\n +3f2b-old/,
    );
  });

  test('the viewer offers the command for a session that died, and c copies it', async () => {
    const home = scratchHome();
    const session = new FakeSession(home);
    session.append(session.prompt(), session.call('toolu_1', 'Bash', { command: 'make' }));
    session.register({ pid: DEAD_PID });
    const viewer = await openViewer(home, { cols: 160 });
    await viewer.tmux('set', '-s', 'set-clipboard', 'on');
    const command = `mkdir -p /work/shop && cd /work/shop && claude --resume ${session.id}`;
    await viewer.waitFor('Resume: mkdir -p /work/shop && cd /work/shop');
    await viewer.after('c', 'Sent to the clipboard');
    expect(await until(() => viewer.tmux('show-buffer').catch(() => ''))).toBe(command);
  });
});

test('files that are read while others are still being listed each count once', async () => {
  const home = scratchHome();
  const count = 6000;
  for (let n = 0; n < count; n++) {
    const session = new FakeSession(home, { cwd: `/work/${n % 40}` });
    session.append(session.reply());
  }
  expect(new Set(await idsOf(home, '--since', '7d')).size).toBe(count);
  expect((await json(home, 'mishkan-watch', ['usage', '--json'])).totals.requests).toBe(count);
});
