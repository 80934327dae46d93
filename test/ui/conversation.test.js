import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Viewport } from '../../src/ui/log/viewport.ts';
import { ago } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { bash, finish, liveSession, openViewer, selectedRow, spawnAgent } from './support.js';

const says = (session, text) => session.reply({ content: [{ type: 'text', text }] });
const foundRow = (text) => text.split('\n').find((row) => row.startsWith('▶')) ?? '';
const isAt = (words) => (text) => foundRow(text).includes(words);

test('L opens at the end, marks the session read, opens calls and subagents, and follows', async () => {
  const home = scratchHome();
  const session = liveSession(home, 'shop', { title: 'Fix the cart', status: 'idle' });
  session.append({ ...session.prompt('Why is the total a cent off?'), timestamp: ago(1) });
  const agent = spawnAgent(session, 'scout', 'Find the rounding');
  finish(agent, 'It rounds in total.js');
  session.append(
    session.result(agent.callId),
    ...bash(session, 'cat total.js'),
    ...bash(session, 'make cents'),
  );
  finish(session, 'It **rounded** twice.');
  const { client } = await startDaemon(home, []);
  const attention = () => client.state.sessions[session.id].attention;
  expect(attention()).toMatchObject({ kind: 'done', seen: false });

  const viewer = await openViewer(home, { cols: 80, rows: 24 });
  await viewer.waitFor('You asked: Why is the total a cent off?');
  const opened = await viewer.after(
    'L',
    /❯ Why is the total a cent off\?\s+── unread ─[^]*It rounded twice\.\s+── turn 2 /,
  );
  expect(selectedRow(opened)).toContain('▸ 2 calls: Bash ×2');
  expect(opened).not.toContain('make cents');
  await until(() => attention().seen);

  await viewer.after('Enter', /▾ 2 calls[^]*make cents/);
  await viewer.after('BTab', (text) => selectedRow(text).includes('↳ scout'));
  await viewer.after('Enter', /Fix the cart › Find the rounding[^]*It rounds in total\.js/);
  await viewer.after('Escape', /── unread ─[^]*make cents/);

  session.append(session.prompt('Now deploy'), session.call('deploy', 'Bash', { command: './deploy.sh' }));
  await viewer.waitFor(/❯ Now deploy\s+● Bash \.\/deploy\.sh|┃ +● Bash \.\/deploy\.sh/);
  session.append(session.result('deploy', { error: true, text: 'Exit code 1\nno such host' }));
  await viewer.waitFor(/✗ Bash \.\/deploy\.sh\s+.*no such host/);

  // Scrolled up, it stands still.
  await viewer.after('g', 'paused');
  session.append(says(session, 'The host is gone.'));
  await client.sync();
  expect(await viewer.screen()).toContain('❯ Go on');
  await viewer.after('G', /↓ auto[^]*The host is gone\./);

  await viewer.after('k k', 'paused');
  writeFileSync(session.path, `${JSON.stringify(session.prompt('Begun anew'))}\n`);
  expect(await viewer.waitFor('❯ Begun anew')).not.toContain('The host is gone');
  await viewer.after('q', '══ ACTIVE');
});

test('a long conversation is paged, jumped through by turn and searched whole, also from a hit in History', async () => {
  const home = scratchHome();
  const session = liveSession(home, 'shop', { title: 'Long one', status: 'idle' });
  for (let turn = 2; turn <= 400; turn++) {
    session.append(
      session.prompt(`Request ${turn}.`),
      ...bash(session, 'ls'),
      ...bash(session, turn === 200 ? 'grep needle haystack' : 'pwd'),
      says(session, turn === 7 ? 'A NEEDLE lies here.' : `Answer ${turn}.`),
    );
  }
  const viewer = await openViewer(home, { cols: 100, rows: 30 });
  await viewer.after('L', /turn 400\/400[^]*Answer 400\./);

  // Across more than a page of entries, no turn is left out or shown twice.
  const seen = new Set();
  const pageRows = 23;
  /** How many rows into the conversation a screen is. All these turns are of one height. */
  function depthOf(text) {
    const [first, second] = text.split('\n').flatMap((line, row) => {
      const turn = /Answer (\d+)\./.exec(line)?.[1];
      return turn ? { row, turn } : [];
    });
    return second && first.turn * (second.row - first.row) - first.row;
  }
  let screen = await viewer.screen();
  while (!seen.has(365)) {
    const turns = [...screen.matchAll(/Answer (\d+)\./g)].map(([, turn]) => Number(turn));
    expect(turns).toEqual(turns.map((_, at) => turns[0] + at));
    for (const turn of turns) seen.add(turn);
    // A key that outruns its page scrolls in two steps, so wait for the whole of it.
    const wanted = depthOf(screen) - pageRows;
    screen = await viewer.after('PageUp', (text) => depthOf(text) === wanted);
  }
  expect(seen.size).toBe(401 - Math.min(...seen));

  await viewer.after('g', /turn 1\/400[^]*❯ Go on/);
  await viewer.after(']', /turn 2\/400.*\n\n ❯ Request 2\./);
  await viewer.after('[', 'turn 1/400');
  await viewer.after('G', 'Answer 400.');
  await viewer.after('/ needle Enter', isAt('grep needle haystack'));
  await viewer.after('n', isAt('A NEEDLE lies here.'));
  await viewer.after('n', 'No older match');
  await viewer.after('N', isAt('grep needle haystack'));

  // No one entry has both of these words.
  await viewer.after('q H', '1 session');
  await viewer.type('haystack "request 33."');
  await viewer.waitFor('1 session found');
  await viewer.after('Enter', (text) => /haystack|Request 33\./.test(foundRow(text)));
  await viewer.after('Escape', /\/ haystack "request 33\."[^]*HISTORY 1 session found/);
});

test('the top row stays where it is while blocks come above it, and its own block grows at the start', () => {
  const block = (key, ...rows) => ({ key, rows });
  let blocks = [block('c', 'c1', 'c2', 'c3'), block('d', 'd1', 'd2'), block('e', 'e1')];
  const viewport = new Viewport(() => ({
    blocks,
    rowsOf: ({ rows }) => rows,
    hasStart: false,
    hasEnd: true,
  }));
  viewport.height = 2;
  const shown = () => viewport.rows().map(({ line }) => line);
  expect(shown()).toEqual(['d2', 'e1']);
  viewport.scroll(-3);
  expect(shown()).toEqual(['c2', 'c3']);
  blocks = [block('a', 'a1'), block('b', 'b1', 'c1', 'c2', 'c3'), ...blocks.slice(1), block('f', 'f1')];
  expect(shown()).toEqual(['c2', 'c3']);
  // A key that is pressed before its rows have come is not lost.
  viewport.scroll(-4);
  expect(shown()).toEqual(['a1', 'b1']);
  blocks = [block('0', 'x1', 'x2', 'x3'), ...blocks];
  expect(shown()).toEqual(['x3', 'a1']);
  viewport.scroll(99);
  expect([shown(), viewport.isFollowing]).toEqual([['e1', 'f1'], true]);
});
