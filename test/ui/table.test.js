import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { DEAD_PID } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { bash, finish, liveSession, openViewer, selectedRow, spawnAgent, tableRows } from './support.js';

const selects = (words) => (text) => selectedRow(text).includes(words);
const titles = (text) => tableRows(text).flatMap((row) => /\bT-(\w+)/.exec(row)?.[1] ?? []);
const lists = (wanted) => (text) => titles(text).join(' ') === wanted;
const feedRows = (text) =>
  text.match(/\d\d:\d\d:\d\d .*/g)?.map((row) => row.slice(9).replace(/ +/g, ' ')) ?? [];

function asking(home, name, command, waitedMs = 0) {
  const session = liveSession(home, 'infra', {
    title: `T-${name}`,
    status: 'waiting',
    waitingFor: 'permission prompt',
    statusUpdatedAt: Date.now() - waitedMs,
  });
  return session.append(session.call(`ask-${name}`, 'Bash', { command }));
}

const finished = (home, name, text) =>
  finish(liveSession(home, 'web', { title: `T-${name}`, status: 'idle' }), text);

test('those in need come first, n visits them, and what was looked at is read or leaves', async () => {
  const home = scratchHome();
  liveSession(home, 'shop', { title: 'T-busy' });
  const done = finished(home, 'done', 'Committed.\nMind the database.');
  const died = liveSession(home, 'shop', { title: 'T-died', pid: DEAD_PID });
  died.append(died.call('last', 'Bash', { command: 'make certs' }));
  asking(home, 'newer', 'make newer');
  asking(home, 'older', 'make older', 90_000);
  const viewer = await openViewer(home, { cols: 160 });
  const screen = await viewer.waitFor(/Mind the database[^]*Wants to run/);
  expect(tableRows(screen)).toEqual([
    expect.stringMatching(/^⏸ approve \dm\d\ds infra T-older Bash make older /),
    expect.stringMatching(/^⏸ approve \w+ infra T-newer Bash make newer /),
    expect.stringMatching(/^✗ died • \w+ shop T-died during Bash make certs /),
    expect.stringMatching(/^✓ done • \w+ web T-done Committed\. Mind the database\. /),
    expect.stringMatching(/^● busy \w+ shop T-busy working… /),
  ]);
  expect(screen).toMatch(
    /5 sessions · 3 need you[^]* 2 waiting · 1 failed · 1 done · 1 busy ═[^]*⏸ 2 waiting · ✗ 1 failed · ✓ 1 done.*1 active/,
  );

  await viewer.after('n', (text) => selects('T-newer')(text) && text.includes('══ T-newer'));
  // A row's dot goes a frame after it is selected, once the daemon has taken the mark.
  const hasRead = (title) => (text) => selects(title)(text) && !selects('•')(text);
  await viewer.after('n', hasRead('T-died'));
  await viewer.after('n', hasRead('T-done'));
  // The one that died has been seen, and goes with its count. The selected one keeps its place.
  const later = await viewer.waitFor(lists('older newer done busy'));
  expect(later).toMatch(/4 sessions · 2 need you/);
  expect(later).not.toMatch(/1 failed|done •/);
  await viewer.after('n', (text) => selects('T-older')(text) && lists('older newer busy done')(text));

  finish(done.append(done.prompt()), 'And again.');
  await viewer.waitFor(/✓ done • .*T-done +And again\./);
});

test('the table sorts and filters, and the selection stays with its session', async () => {
  const home = scratchHome();
  for (const [project, name, input_tokens] of [
    ['web', 'a', 2000],
    ['api', 'b', 1000],
    ['shop', 'c', 3000],
  ]) {
    const session = liveSession(home, project, { title: `T-${name}` });
    session.append(...bash(session, `make ${project}`), session.reply({ usage: { input_tokens } }));
  }
  const viewer = await openViewer(home);
  await viewer.after('S', (text) => text.includes('by project') && lists('b c a')(text));
  await viewer.after('S', lists('a b c'));
  await viewer.after('j', selects('T-b'));
  await viewer.after(
    'S S',
    (text) => text.includes('by cost') && lists('c a b')(text) && selects('T-b')(text),
  );
  await viewer.after('S', (text) => !text.includes('by cost'));
  asking(home, 'asks', 'make deploy');
  expect(selectedRow(await viewer.waitFor((text) => titles(text)[0] === 'asks'))).toContain('T-b');

  const filtered = await viewer.after('/ w a i t i n g | T - c Enter', lists('asks c'));
  expect(filtered).toContain('make shop');
  expect(filtered).not.toContain('make web');
  await viewer.after('Escape', (text) => titles(text).length === 4);
});

test('a dozen sessions fit at 80x24, with their subagents counted where they have no row', async () => {
  const home = scratchHome();
  const sessions = Array.from({ length: 12 }, (_, n) => liveSession(home, 'shop', { title: `T-${n}` }));
  for (const type of ['reviewer', 'tester']) spawnAgent(sessions[3], type);
  const viewer = await openViewer(home, { cols: 80, rows: 24 });
  const screen = await viewer.waitFor(/12 busy · 2 subagents[^]*14 active/);
  expect(titles(screen)).toHaveLength(12);
  expect(screen).toMatch(/T-3 +\+2 /);
  expect(await viewer.after('z', /└ ● reviewer[^]*└ ● tester/)).not.toContain('+2');
  for (const [cols, header] of [
    [200, /NOW +CONTEXT +COST +BRANCH +MODEL$/m],
    [80, /NOW +COST$/m],
    [60, /SESSION$/m],
  ]) {
    await viewer.resize(cols, 24);
    await viewer.waitFor(header);
  }
});

test('a worktree reads as its repository with a branch', async () => {
  const home = scratchHome();
  home.write('shop/src/.keep', '');
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  const git = (...args) =>
    execFileSync('git', [...identity, ...args], { cwd: home.path('shop'), env: home.env, stdio: 'pipe' });
  git('init');
  git('commit', '--allow-empty', '-m', 'first');
  git('worktree', 'add', '-b', 'search', home.path('other-folder'));
  liveSession(home, home.path('shop/src'), { title: 'T-inside' });
  liveSession(home, home.path('other-folder'), { title: 'T-added' });
  liveSession(home, 'elsewhere', { title: 'T-elsewhere' });
  const viewer = await openViewer(home, { cwd: home.path('other-folder') });
  await viewer.waitFor((text) => /shop ⑂search +T-added/.test(text) && /shop +T-inside/.test(text));
  await viewer.after('p', (text) => titles(text).sort().join() === 'added,inside');
});

test('the feed has one row for a failure, an edit and a prompt, and a selected row keeps its colour', async () => {
  const home = scratchHome();
  const session = liveSession(home, 'shop', { title: 'Fix the cart', slot: 9000 });
  const edit = { file_path: '/work/shop/cart.js', old_string: 'a', new_string: 'b' };
  const permissionDecision = { source: 'user_temporary', decision: 'accept' };
  session.append(
    ...bash(session, 'npm test', { error: true, text: 'Exit code 1\nexpected 2 to be 3' }),
    session.call('fetch', 'WebFetch', { url: 'https://example.invalid' }),
    session.result('fetch', { error: true, text: 'no such host' }),
    session.call('edit', 'Edit', edit),
    session.result('edit', { permissionDecision }),
    session.call('drop', 'Bash', { command: './drop.sh' }),
    session.call('then', 'Bash', { command: 'git status' }),
  );
  session.register({ slot: 9000, status: 'waiting', waitingFor: 'permission prompt' });
  const viewer = await openViewer(home, { cols: 170 });
  expect(feedRows(await viewer.waitFor(/git status +queued/))).toEqual([
    expect.stringMatching(/^✗ Fix the cart Bash npm test: Exit code 1 expected 2 to be 3 \d+ms$/),
    expect.stringMatching(/^✗ Fix the cart WebFetch https:\/\/example.invalid: no such host \d+ms$/),
    '✓ Fix the cart Edit cart.js +1/-1',
    '⏸ Fix the cart Bash ./drop.sh asks',
    '○ Fix the cart Bash git status queued',
  ]);
  await viewer.after('j', selects('approve'));
  // The amber of a waiting row, deepened.
  expect(selectedRow(await viewer.screen({ colours: true }))).toContain('48;2;85;61;30');
});
