import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { Notification } from '../../src/model/schema/notification.ts';
import { scratchHome } from '../support/home.js';
import { openServer } from '../support/panes.js';
import { bin, run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { agent, inbox, started } from './support.js';

const notifying = (home, ...args) => started(home, ['notify', '--no-autostart', ...args], 'Notifying');

async function isRunning(pid) {
  const { stdout } = await execa('ps', ['-o', 'stat=', '-p', `${pid}`], { reject: false });
  return stdout !== '' && !stdout.trim().startsWith('Z');
}

test('each occasion once, across restarts and dialogs; nothing for history, a resumed turn or what is read', async () => {
  const home = scratchHome();
  const old = agent(home, 'Old').finish();
  const [first, read, missed, last] = ['First', 'Read', 'Missed', 'Last'].map((title) => agent(home, title));
  const { daemon, client } = await startDaemon(home);
  const box = inbox(home);
  await notifying(home, '--exec', box.command, '--on', 'done,permission');
  read.finish();
  const { since } = await until(() => client.state.sessions[read.id].attention);
  await client.request({ op: 'seen', session: read.id, kind: 'done', since });
  first.finish();
  await box.waitFor('First');
  for (const session of [old, first]) {
    session.state('waiting', { waitingFor: 'dialog open' });
    await until(() => client.state.sessions[session.id].status === 'waiting');
    session.state('idle');
  }
  daemon.kill('SIGKILL');
  await daemon;
  missed.finish();
  await startDaemon(home);
  await box.waitFor('Missed');
  last.ask('ls');
  await box.waitFor('Last');
  expect(box.lines()).toEqual(['shop · First: Done', 'shop · Missed: Done', 'shop · Last: Approve: Bash ls']);
  expect(Notification.parse(box.notes()[0])).toMatchObject({ session: first.id, kind: 'done', host: null });
  expect(JSON.stringify(box.notes())).not.toContain('SECRET');
});

test('a run that finishes and exits is told of, and a session that is quit afterwards is not again', async () => {
  const home = scratchHome();
  const [told, read, script, last] = ['Told', 'Read', 'Script', 'Last'].map((title) => agent(home, title));
  const { client } = await startDaemon(home);
  const box = inbox(home);
  await notifying(home, '--exec', box.command);
  read.finish();
  const { since } = await until(() => client.state.sessions[read.id].attention);
  await client.request({ op: 'seen', session: read.id, kind: 'done', since });
  told.finish();
  await box.waitFor('Told');
  script.finish();
  for (const { slot } of [told, read, script]) rmSync(home.path(`.claude/sessions/${slot}.json`));
  await box.waitFor('Script');
  last.ask('ls');
  await box.waitFor('Last');
  expect(client.state.sessions[script.id].status).toBe('ended');
  expect(box.lines()).toEqual(['shop · Told: Done', 'shop · Script: Done', 'shop · Last: Approve: Bash ls']);
});

test('a storm is coalesced and loses nothing', async () => {
  const home = scratchHome();
  const team = Array.from({ length: 20 }, (_, at) => agent(home, `Worker ${at}`));
  await startDaemon(home);
  const box = inbox(home);
  await notifying(home, '--exec', box.command);
  for (const session of team) session.finish();
  const told = () => box.notes().flatMap((note) => [note, ...note.others].map(({ session }) => session));
  await until(() => told().length >= team.length);
  expect(told().sort()).toEqual(team.map(({ id }) => id).sort());
  expect(box.notes().length).toBeLessThanOrEqual(5);
  expect(box.lines().join()).toMatch(/\d+ sessions: shop · Worker \d+: Done \| /);
});

test('a second start leaves, other flags take over, and a killed one leaves no lock', async () => {
  const home = scratchHome();
  const session = agent(home, 'Once');
  await startDaemon(home);
  const box = inbox(home);
  const killed = await notifying(home, '--exec', box.command);
  killed.ended.kill('SIGKILL');
  await killed.ended;
  const rivals = [1, 2, 3].map(() => started(home, ['notify', '--exec', box.command], 'ing'));
  const children = (await Promise.all(rivals)).map(({ ended }) => ended);
  await until(() => children.filter(({ exitCode }) => exitCode === 0).length === 2);
  const { ended } = await notifying(home, '--exec', box.command, '--on', 'done');
  await Promise.all(children);
  session.finish();
  await box.waitFor('Once');
  await run(home, 'mishkan-watch', ['notify', '--stop']);
  expect([(await ended).exitCode, box.lines()]).toEqual([0, ['shop · Once: Done']]);
});

test('a command that hangs is ended with its children, and it has nothing of a session but on stdin', async () => {
  const home = scratchHome();
  const session = agent(home, 'Private');
  await startDaemon(home);
  const command =
    '[ -e child ] && { echo no route >&2; exit 7; }; (env; ps -o args= -p $$) > seen; sleep 600 & echo $! > child; wait';
  const { says } = await notifying(home, '--exec', command);
  session.ask('ls');
  await until(() => existsSync(home.path('child')));
  session.finish();
  await says('was ended after 10 s');
  await says('failed (7): no route');
  await expect.poll(() => isRunning(Number(readFileSync(home.path('child'), 'utf8')))).toBe(false);
  expect(readFileSync(home.path('seen'), 'utf8')).not.toMatch(new RegExp(`Private|${session.id}`));
});

test("the page's line for tmux.conf: one process however often it is read, one notification beside a viewer", async () => {
  const [, line] = /```tmux\n(.*)\n/.exec(
    readFileSync(new URL('../../docs/away.md', import.meta.url), 'utf8'),
  );
  const home = scratchHome();
  const wrapper = `#!/bin/sh\necho $$ >> ~/pids\nexec ${process.execPath} ${bin('mishkan-watch')} "$@" 2>> ~/said\n`;
  chmodSync(home.write('bin/mishkan-watch', wrapper), 0o755);
  home.env.PATH = `${home.path('bin')}:${home.env.PATH}`;
  const text = (name) => (existsSync(home.path(name)) ? readFileSync(home.path(name), 'utf8') : '');
  const count = (name, words) => text(name).split(words).length - 1;
  const alive = async () =>
    (await Promise.all(text('pids').trim().split('\n').map(isRunning))).filter(Boolean).length;
  const [session, second, third] = ['Cart', 'Second', 'Third'].map((title) => agent(home, title));
  await startDaemon(home);
  const [server, other] = [await openServer(home), await openServer(home, { name: 'other' })];
  const conf = home.write('tmux.conf', `${line}\n`);
  for (const each of [server, other]) {
    for (let load = 0; load < 2; load++) await each.tmux('source-file', conf);
    await until(() => count('said', 'Notifying') === 1);
  }
  await until(() => count('said', 'already running') === 3);
  await expect.poll(alive).toBe(2);

  const desk = await other.attach();
  await desk.tmux('pipe-pane', `cat >> ${home.path('bytes')}`);
  await desk.type(`${process.execPath} ${bin('mishkan-watch')} --notify\n`);
  await desk.waitFor('Cart');
  session.ask('ls');
  await until(() => count('bytes', 'Cart: Approve'));
  await server.stop();
  await until(() => count('said', 'Notifying') === 2);
  second.finish();
  await until(() => count('bytes', 'Second: Done'));
  expect(count('bytes', '\x1b]9;')).toBe(2);

  await other.tmux('run-shell', '-b', 'mishkan-watch notify --exec "exit 3"');
  await until(() => count('said', 'Notifying') === 3);
  third.finish();
  await desk.waitFor('mishkan-watch notify: the --exec command failed (3)');
  await other.stop();
  await expect.poll(alive).toBe(0);
});
