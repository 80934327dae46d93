import { utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { finished } from '../seen/support.js';
import { ago, FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { openServer } from '../support/panes.js';
import { json, run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';

test('show, screen and jump take a title in any case, and refuse one that two sessions have', async () => {
  const home = scratchHome();
  const server = await openServer(home);
  const agent = await server.agent({ title: 'Fix the cart' });
  agent.output('its own pane');
  const twins = [finished(home, 'Twin'), finished(home, 'Twin')];
  const user = await server.attach();
  await startDaemon(home);
  const watch = (...args) => run(home, 'mishkan-watch', args, { env: user.env });
  expect((await watch('show', 'fix the CART')).stdout).toContain('Fix the cart');
  expect((await watch('screen', 'Fix the cart')).stdout).toContain('its own pane');
  await watch('jump', 'Fix the cart');
  expect(await user.shownPane()).toBe(agent.paneId);
  for (const command of [['show'], ['screen'], ['jump'], ['tail', '--session']]) {
    const { exitCode, stderr } = await watch(...command, 'twin');
    expect([exitCode, ...twins.map(({ id }) => stderr.includes(id))]).toEqual([1, true, true]);
    expect(stderr).toContain('"twin" is ambiguous');
  }
});

test("show finds a title from before the daemon's period", async () => {
  const home = scratchHome();
  const monthMs = 30 * 86_400_000;
  const old = new FakeSession(home);
  old.append(old.prompt('Go', { timestamp: ago(monthMs) }));
  old.append({ type: 'custom-title', customTitle: 'Long ago', sessionId: old.id });
  utimesSync(home.path(old.file), new Date(ago(monthMs)), new Date(ago(monthMs)));
  expect((await json(home, 'mishkan-watch', ['show', 'long ago', '--json'])).title).toBe('Long ago');
});

test('tail --session takes a prefix, a title, or the id of a session that is yet to come', async () => {
  const home = scratchHome();
  const one = finished(home, 'Fix the cart');
  const toCome = new FakeSession(home);
  await startDaemon(home);
  const tails = [one.id.slice(0, 6), 'Fix the cart', toCome.id].map((wanted) => {
    const said = { stdout: '', stderr: '' };
    const child = run(home, 'mishkan-watch', ['tail', '--json', '--session', wanted]);
    for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (said[name] += chunk));
    return said;
  });
  await until(() => tails.every(({ stderr }) => stderr.includes('Following events')));
  expect(tails.map(({ stderr }) => stderr.includes('Waiting for a session'))).toEqual([false, false, true]);
  for (const session of [one, toCome])
    session.append(
      session.prompt(),
      session.call(session.id, 'Bash', { command: 'ls' }),
      session.result(session.id),
    );
  await until(() => tails.every(({ stdout }) => stdout.endsWith('\n')));
  const sessionsOf = ({ stdout }) => [
    ...new Set(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).session),
    ),
  ];
  expect(tails.map(sessionsOf)).toEqual([[one.id], [one.id], [toCome.id]]);
});

test('list with no terminals points to ps', async () => {
  expect(await run(scratchHome(), 'mishkan-watch', ['list'])).toMatchObject({
    exitCode: 0,
    stdout: '',
    stderr: expect.stringContaining('mishkan-watch ps'),
  });
});
