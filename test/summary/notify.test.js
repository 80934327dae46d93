import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { notificationSequence } from '../../src/ui/notify/text.ts';
import { agent } from '../away/support.js';
import { ASKING, sessionWith } from '../detail/support.js';
import { scratchHome } from '../support/home.js';
import { openServer } from '../support/panes.js';
import { bin, startDaemon } from '../support/programs.js';
import { openTerminal } from '../support/tmux.js';
import { until } from '../support/until.js';

const VIEWER = `${process.execPath} ${bin('mishkan-watch')}`;

/** All that is written to a terminal from now on. */
async function record(home, terminal, name = 'bytes') {
  const path = home.write(name, '');
  await terminal.tmux('pipe-pane', `cat >> ${path}`);
  const bytes = () => readFileSync(path, 'utf8');
  const notes = () =>
    bytes()
      .split('\x1b]9;')
      .slice(1)
      .map((rest) => rest.split('\x1b\\')[0]);
  const waitFor = (words) =>
    until(
      () => notes().some((note) => note.includes(words)),
      () => notes().join('\n'),
    );
  return { bytes, notes, waitFor };
}

function ask(session, command, registration = {}) {
  session.append(session.call(`toolu_${command}`, 'Bash', { command }));
  return session.register({ ...ASKING, pid: session.pid, ...registration });
}

const titleOf = (terminal) => terminal.tmux('display', '-p', '#{pane_title}');

test('once for each occasion, never for history, and only with --notify; the title has the count', async () => {
  const home = scratchHome();
  sessionWith(home, ASKING, ['Bash', { command: 'history' }]);
  const session = sessionWith(home, { slot: 903 });
  const { client } = await startDaemon(home);
  const [loud, quiet] = [await openTerminal(home), await openTerminal(home)];
  const [heard, unheard] = [await record(home, loud), await record(home, quiet, 'quiet')];
  await quiet.tmux('select-pane', '-T', 'my shell');
  for (const [terminal, flag] of [
    [loud, '--notify'],
    [quiet, ''],
  ]) {
    await terminal.type(`env -u TMUX ${VIEWER} ${flag}\n`);
    await expect.poll(() => titleOf(terminal)).toBe('(1) mishkan-watch');
  }
  ask(session, 'first', { slot: 903 });
  await heard.waitFor('first');
  await expect.poll(() => titleOf(quiet)).toBe('(2) mishkan-watch');

  await client.request({ op: 'restart', actor: 'aggregator' });
  await until(async () => (await client.actor('aggregator')).restarts === 1);
  await client.sync();
  session.append(session.result('toolu_first'));
  ask(session, 'second', { slot: 903 });
  await heard.waitFor('second');
  const name = `mishkan-watch: shop · ${session.id.slice(0, 8)}`;
  expect(heard.notes()).toEqual([`${name}: Approve: Bash first`, `${name}: Approve: Bash second`]);
  expect(heard.bytes().split('\x07')).toHaveLength(3);
  expect([unheard.notes(), unheard.bytes().includes('\x07')]).toEqual([[], false]);

  await quiet.press('q');
  await expect.poll(() => titleOf(quiet)).toBe('my shell');
});

test('in tmux it reaches the outer terminal, but not for the pane in view or a prompt that is answered at once', async () => {
  const home = scratchHome();
  const server = await openServer(home);
  const [seen, brief, hidden] = [await server.agent(), await server.agent(), await server.agent()];
  const { client } = await startDaemon(home);
  await until(() => client.state.sessions[seen.id].pane);
  const desk = await server.attach();
  const heard = await record(home, desk);
  await desk.type(`${VIEWER} --notify\n`);
  await desk.waitFor('Go on');
  await server.tmux('switch-client', '-c', desk.tty, '-t', seen.paneId);

  ask(seen, 'seen');
  await until(() => client.state.sessions[seen.id].attention);
  ask(brief, 'brief');
  await until(() => client.state.sessions[brief.id].attention);
  brief.register({ pid: brief.pid });
  ask(hidden, 'hidden');
  await heard.waitFor('hidden');
  expect(heard.notes()).toHaveLength(1);
});

test.each([
  ['xterm-256color', '9;mishkan-watch: 4,1: '],
  ['foot', '777;notify;4,1;'],
  ['xterm-kitty', '99;;4,1: '],
])('the text is inert on %s', (term, start) => {
  const body = 'a\x07b\x1b\\c\x9cd\x1b]52;c;eA==\x07 <b>e;f\ng';
  const sequence = notificationSequence(term, { title: '4;1', body });
  expect([sequence.slice(0, start.length + 2), sequence.slice(-2)]).toEqual([`\x1b]${start}`, '\x1b\\']);
  expect(sequence.slice(start.length + 2, -2)).toMatch(/^a b[\w \\]*‹b›e,f g$/);
});

test('--on chooses the kinds, and a finished turn is told only on request', async () => {
  const home = scratchHome();
  const [finisher, asker] = [agent(home, 'Finisher'), agent(home, 'Asker')];
  await startDaemon(home);
  const heard = [];
  for (const flags of ['--notify', '--notify --on done,waiting']) {
    const terminal = await openTerminal(home);
    heard.push(await record(home, terminal, `bytes${heard.length}`));
    await terminal.type(`env -u TMUX ${VIEWER} ${flags}\n`);
    await terminal.waitFor('Finisher');
  }
  finisher.finish();
  await heard[1].waitFor('Finisher: Done');
  asker.ask('ls');
  for (const each of heard) await each.waitFor('Asker');
  expect(heard.map((each) => each.notes().length)).toEqual([1, 2]);
});
