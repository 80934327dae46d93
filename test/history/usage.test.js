import { appendFileSync, mkdirSync, symlinkSync } from 'node:fs';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { cutoffMs, endMs } from '../../src/model/since.ts';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { json, run, snapshot, startDaemon } from '../support/programs.js';
import { playRecording } from '../support/recording.js';

const report = (home, ...args) => json(home, 'mishkan-watch', ['usage', '--json', ...args]);
const outputs = async (home, ...args) =>
  Object.fromEntries((await report(home, ...args)).rows.map((row) => [row.key, row.tokens_out]));
const spend = (session, output_tokens, fields) => session.reply({ usage: { output_tokens }, ...fields });

describe('groups and periods', () => {
  function december() {
    const home = scratchHome({ TZ: 'Asia/Kolkata' });
    const session = new FakeSession(home);
    session.append(
      spend(session, 1, { timestamp: '2025-11-30T18:29:59Z' }),
      spend(session, 10, { timestamp: '2025-11-30T18:30:00Z', gitBranch: 'vat' }),
      spend(session, 100, { timestamp: '2025-12-07T18:29:59Z', gitBranch: 'vat' }),
      spend(session, 1000, { timestamp: '2025-12-07T18:30:00Z' }),
    );
    return home;
  }

  test.each([
    [['--by', 'week'], { '2025-11-24': 1, '2025-12-01': 110, '2025-12-08': 1000 }],
    [['--by', 'month'], { '2025-11': 1, '2025-12': 1110 }],
    [['--by', 'branch'], { main: 1001, vat: 110 }],
    [['--by', 'provider', '--provider', 'claude'], { claude: 1111 }],
    [['--since', '2025-12-01', '--until', '2025-12-07'], { '2025-12-01': 10, '2025-12-07': 100 }],
  ])('%j', async (args, rows) => expect(await outputs(december(), ...args)).toEqual(rows));

  test('a period that ends before it begins is a wrong call', async () => {
    const args = ['usage', '--since', 'today', '--until', 'yesterday'];
    expect(await run(scratchHome(), 'mishkan-watch', args)).toMatchObject({ exitCode: 2, stdout: '' });
  });

  test('today and yesterday are local days', () => {
    const nowMs = new Date(2025, 2, 1, 0, 30).getTime();
    expect(cutoffMs('today', nowMs)).toBe(new Date(2025, 2, 1).getTime());
    expect(cutoffMs('yesterday', nowMs)).toBe(new Date(2025, 1, 28).getTime());
    expect(endMs('yesterday', nowMs)).toBe(cutoffMs('today', nowMs));
  });

  test('a date is local also when a daemon in another zone was started with it', async () => {
    const home = scratchHome({ TZ: 'Asia/Tokyo' });
    const session = new FakeSession(home);
    session.append(session.prompt('Go', { timestamp: '2025-11-30T20:00:00Z' }));
    const since = ['--since', '2025-12-01'];
    const { client } = await startDaemon(home, since, { env: { TZ: 'America/Denver' } });
    expect(client.state.sessions).toEqual({});
    expect(Object.keys((await snapshot(home, since)).sessions)).toEqual([session.id]);
  });

  test('worktrees and subfolders are one repository, also after a worktree is removed', async () => {
    const home = scratchHome();
    playRecording(home, 'reported/worktree-projects', {
      edit: (text) => text.replaceAll('/home/dev', home.home),
    });
    const shop = home.path('code/shop');
    mkdirSync(`${shop}/packages/api`, { recursive: true });
    const git = (...args) =>
      execa('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
        cwd: shop,
        env: home.env,
      });
    await git('init');
    await git('commit', '--allow-empty', '-m', 'start');
    await git('worktree', 'add', '../shop-refunds');
    const { rows, totals } = await report(home, '--by', 'repository');
    expect(rows).toEqual([{ key: shop, ...totals }]);
    expect((await report(home, '--by', 'project')).rows).toHaveLength(4);
    const { sessions } = await snapshot(home);
    expect(Object.values(sessions).map(({ repository }) => repository)).toEqual([shop, shop, shop, shop]);
  });
});

describe('the table', () => {
  test.each(['session', 'repository', 'day'])('by %s fits 80 columns, with a bar', async (by) => {
    const home = scratchHome({ COLUMNS: '' });
    const session = new FakeSession(home, { cwd: `/work/${'長い名前/'.repeat(12)}shop` });
    const usage = { output_tokens: 987_654_321, cache_read_input_tokens: 98_765_432_100 };
    session.append(session.reply({ usage }), { type: 'ai-title', aiTitle: 'Fix the cart '.repeat(12) });
    const { stdout } = await run(home, 'mishkan-watch', ['usage', '--by', by]);
    const cells = (line) => line.replace(/[\u3000-\u9fff]/g, '..').length;
    expect(Math.max(...stdout.split('\n').map(cells))).toBeLessThanOrEqual(80);
    const start = {
      session: `${session.id.slice(0, 8)}  Fix the cart.*… +shop`,
      repository: '….*/shop',
      day: '20',
    };
    expect(stdout.split('\n')[1]).toMatch(new RegExp(`^${start[by]}.* \\$[\\d,.]+ +█{8}`));
  });
});

describe('the scan', () => {
  test('text that quotes a marker or a whole record is neither usage nor a title', async () => {
    const home = scratchHome();
    const session = new FakeSession(home);
    const quoted = [spend(session, 500), { type: 'custom-title', customTitle: 'Quoted' }];
    session.append(
      session.prompt(JSON.stringify(quoted)),
      session.call('toolu_1', 'Inspect', { records: quoted }, { usage: { output_tokens: 7 } }),
      session.result('toolu_1', { toolUseResult: { records: quoted } }),
    );
    expect((await report(home)).totals).toMatchObject({ requests: 1, tokens_out: 7 });
    expect((await json(home, 'mishkan-watch', ['sessions', '--json'])).rows[0].title).toBe(null);
  });

  test('a file of many parts counts whole, and what cannot be read is named', async () => {
    const home = scratchHome();
    const session = new FakeSession(home);
    const content = [{ type: 'text', text: 'é'.repeat(150_000) }];
    for (let turn = 0; turn < 40; turn++) {
      session.append(spend(session, 3, { content }), session.prompt());
      if (turn === 20) appendFileSync(session.path, '{"type":"assistant","message":{"id":"cut\n');
      if (turn === 30) appendFileSync(session.path, '{"usage":{"output_tokens":}}\n');
    }
    const loop = session.path.replace(session.id, 'loop');
    symlinkSync(loop, loop);
    const { stdout, stderr, exitCode } = await run(home, 'mishkan-watch', ['usage', '--json']);
    expect([exitCode, JSON.parse(stdout).totals.tokens_out]).toEqual([0, 120]);
    expect(stderr).toContain(`${session.path}: 2 skipped: not valid JSON`);
    expect(stderr).toContain(`${loop}: ELOOP`);
  });
});
