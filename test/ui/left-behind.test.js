import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { PsReport } from '../../src/model/schema/ps-report.ts';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { json, run } from '../support/programs.js';
import { bash, finish, liveSession, openViewer, tableRows } from './support.js';

const COMMAND = './drop-all-tables.sh --env staging --yes --no-backup';

/** Sessions whose turns have ended in every way, and one that waits. */
function morning() {
  const home = scratchHome();
  const ended = (project, title, reply, work = () => []) => {
    const session = liveSession(home, project, { title, status: 'idle' });
    return finish(session.append(...work(session)), reply);
  };
  const waits = liveSession(home, 'infra', {
    title: 'Reset',
    status: 'waiting',
    waitingFor: 'permission prompt',
  });
  waits.append(...bash(waits, 'npm test'), waits.call('drop', 'Bash', { command: COMMAND }));
  ended('web', 'Router', 'There are 31 routes.\n\nAll at once, or route by route?');
  ended('api', 'Legacy', 'All done!', (session) =>
    bash(session, 'pytest', { error: true, text: 'Exit code 1' }),
  );
  ended('api', 'TTL', 'Fixed.', (session) => [
    ...bash(session, 'pytest'),
    ...bash(session, 'gh pr create --fill', { text: 'https://github.com/acme/api/pull/482' }),
  ]);
  ended('web', 'Build', 'Started.', (session) => [
    session.call('build', 'Bash', { command: './build.sh', run_in_background: true }),
    session.result('build', { text: 'Command running in background with ID: b1.' }),
  ]);
  const stopped = liveSession(home, 'docs', { title: 'Rename', status: 'idle' });
  const content = [{ type: 'text', text: '[Request interrupted by user]' }];
  stopped.append(stopped.record('user', { message: { role: 'user', content } }));
  return home;
}

const ROWS = [
  /^⏸ approve \w+ infra Reset Bash \.\/drop-all-tables\.sh --env staging --yes --no-backup /,
  /^\? asks • \w+ web Router All at once, or route by route\? /,
  /^✓ done • \w+ api Legacy All done! ✗ tests /,
  /^✓ done • \w+ api TTL Fixed\. ✓ tests · PR #482 /,
  /^◌ pending • \w+ web Build \.\/build\.sh runs in the background/,
  /^⊘ interrupted \w+ docs Rename/,
].map((row) => expect.stringMatching(row));

test('a row says how its turn ended and what it left behind, at every width', async () => {
  const viewer = await openViewer(morning());
  const screen = await viewer.waitFor((text) =>
    ['route by', 'All done!', 'Fixed.'].every((words) => text.includes(words)),
  );
  expect(tableRows(screen)).toEqual(expect.arrayContaining(ROWS));
  expect(screen).toMatch(/NOW +LEFT BEHIND +(CONTEXT +)?COST$/m);
  expect(screen).toMatch(/^ ⏸ 1 waiting · \? 1 asks · ✓ 3 done · ⏵ /m);

  await viewer.resize(80, 24);
  await viewer.waitFor(/Legacy +All done! +✗ tests/);
  await viewer.resize(45, 40);
  const narrow = await viewer.waitFor(/✓ done • +\w+ api +Legacy\n +All done! +✗ tests$/m);
  expect(narrow).not.toContain('FEED');
  expect(narrow).toMatch(/^ ⏸ 1 \? 1 ✓ 3 · .*est\. /m);
});

test('ps prints the same rows, as text or JSON', async () => {
  const home = morning();
  const [header, ...rows] = (await run(home, 'mishkan-watch', ['ps'])).stdout.split('\n');
  expect(header).toMatch(/^ +STATE +FOR PROJECT SESSION +NOW +LEFT BEHIND /);
  expect(rows.map((row) => row.replace(/ +/g, ' '))).toEqual(expect.arrayContaining(ROWS));
  const { sessions } = PsReport.parse(await json(home, 'mishkan-watch', ['ps', '--json']));
  expect(sessions).toHaveLength(ROWS.length);
  expect(sessions.slice(0, 2)).toMatchObject([
    { state: 'approve', title: 'Reset', unread: false, now: `Bash ${COMMAND}`, outcome: { tests: 'passed' } },
    { state: 'asks', title: 'Router', unread: true, now: 'All at once, or route by route?' },
  ]);
  const none = await run(scratchHome(), 'mishkan-watch', ['ps']);
  expect(none).toMatchObject({ exitCode: 0, stdout: '', stderr: expect.stringContaining('No session') });
});

test("the status bar counts a resumed session's age from its resume", async () => {
  const home = scratchHome();
  const session = new FakeSession(home, { cwd: '/work/shop' });
  const weekAgo = new Date(Date.now() - 7 * 86_400_000).toISOString();
  session.append({ ...session.prompt(), timestamp: weekAgo }, session.prompt());
  session.register({ startedAt: Date.now() - 125_000 });
  await (await openViewer(home)).waitFor(/⏵ \dm\d\ds · /);
});

test('every tab groups a worktree under its repository, and Activity and ERRORS filter by session', async () => {
  const home = scratchHome();
  home.write('shop/.keep', '');
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], { cwd: home.path('shop'), env: home.env, stdio: 'pipe' });
  git('init');
  git('add', '.');
  git('commit', '-m', 'first');
  git('worktree', 'add', '-b', 'search', home.path('elsewhere'));
  home.write('elsewhere/new.js', '');
  for (const [folder, title] of [
    ['shop', 'Cart'],
    ['elsewhere', 'Index'],
  ]) {
    const session = liveSession(home, home.path(folder), { title });
    session.append(...bash(session, `make ${title.length}`, { error: true, text: `broke ${title.length}` }));
  }
  const viewer = await openViewer(home, { cols: 160 });
  await viewer.waitFor(/shop ⑂search +Index .* 1 dirty/);
  await viewer.tab('Usage');
  await viewer.waitFor(/Index +shop /);

  await viewer.tab('Agents');
  expect(await viewer.waitFor(/▾ shop +2 /)).toMatch(/✗ Index shop /);
  await viewer.after('/ C a r t Enter', (text) => text.includes('✗ Cart shop') && !text.includes('broke 5'));

  await viewer.tab('Activity');
  await viewer.waitFor(/shop +Index +main +Bash make 5/);
  expect(await viewer.after('/ I n d e x Enter', /\[filtered\][^]*make 5/)).not.toContain('make 4');
  await viewer.after('Escape', 'make 4');
  await viewer.after('e', '╭─ SESSION');
  const chosen = await viewer.after('End Enter', /session: (Cart|Index)/);
  expect(new Set(chosen.match(/Cart|Index/g)).size).toBe(1);
});

test('a tab with nothing in it is dimmed until it has something', async () => {
  const home = scratchHome();
  liveSession(home, 'shop');
  const viewer = await openViewer(home);
  const labelOf = async (name) =>
    (await viewer.screen({ colours: true }))
      .split('\n')[0]
      .split('○')
      .find((label) => label.includes(name));
  // A dimmed label goes on in the colour of the ring before it.
  expect(await labelOf('Skills')).toMatch(/^8 Skills/);
  expect(await labelOf('Agents')).not.toMatch(/^2 Agents/);
  home.write('.claude/skills/tidy/SKILL.md', '---\nname: tidy\ndescription: Tidies\n---\n');
  await expect.poll(() => labelOf('Skills')).not.toMatch(/^8 Skills/);
});
