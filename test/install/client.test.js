import { mkdirSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { connect, DaemonError, eventsOf, readState } from '../../dist/index.js';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { json, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { exampleFromDocs } from './example.js';

function runExample(home, index) {
  const script = home.write('example.mjs', exampleFromDocs(index));
  const child = execa(process.execPath, [script], { env: home.env, extendEnv: false, reject: false });
  home.onCleanup(() => (child.kill(), child));
  return child;
}

/** A home with the package in reach of `import`, a busy session and a waiting one. */
function twoSessions() {
  const home = scratchHome();
  mkdirSync(home.path('node_modules'));
  symlinkSync(fileURLToPath(new URL('../..', import.meta.url)), home.path('node_modules/mishkan-watch'));
  const busy = new FakeSession(home).register({ slot: 1 });
  const waiting = new FakeSession(home, { cwd: '/work/docs' }).register({
    slot: 2,
    status: 'waiting',
    waitingFor: 'permission prompt',
  });
  const usage = { input_tokens: 0, output_tokens: 100_000 };
  for (const session of [busy, waiting]) session.append(session.prompt(), session.reply({ usage }));
  return { home, busy, waiting };
}

test('the status line of the docs is ten lines, and prints what they say', async () => {
  const { home } = twoSessions();
  expect(exampleFromDocs().trim().split('\n').length).toBeLessThanOrEqual(10);
  expect(await runExample(home, 0)).toMatchObject({ exitCode: 0, stdout: '' });
  await startDaemon(home);
  expect(await runExample(home, 0)).toMatchObject({ exitCode: 0, stdout: '1 busy · 1 waiting · $4.00' });
});

test('the watcher of the docs waits for a daemon, and tells of each session that comes to wait', async () => {
  const { home, busy } = twoSessions();
  let said = '';
  runExample(home, 1).stdout.on('data', (chunk) => (said += chunk));
  await startDaemon(home);
  await until(() => said.includes('/work/docs'));
  busy.register({ slot: 1, status: 'waiting', waitingFor: 'dialog open' });
  await expect.poll(() => said).toBe('/work/docs: permission prompt\n/work/shop: dialog open\n');
});

test('readState narrows by a filter, and gives up on a suspended daemon', async () => {
  const { home, waiting } = twoSessions();
  const { socket } = home;
  expect([await readState({ socket }), await connect({ socket })]).toEqual([null, null]);
  const { daemon } = await startDaemon(home);
  const { sessions } = await readState({ socket, filter: { project: '/work/docs' }, deadlineMs: 30_000 });
  expect(Object.keys(sessions)).toEqual([waiting.id]);
  expect(eventsOf(sessions[waiting.id].recent_events)).toContainEqual(
    expect.objectContaining({ type: 'token_usage' }),
  );

  process.kill(daemon.pid, 'SIGSTOP');
  home.onCleanup(() => process.kill(daemon.pid, 'SIGCONT'));
  await expect(readState({ socket, deadlineMs: 50 })).rejects.toThrow(DaemonError);
});

test('real frames, state and reports pass the shipped JSON Schemas', async () => {
  const home = scratchHome().copyFixture('claude-home', '.claude');
  const shipped = async (name) => z.fromJSONSchema((await import(`../../dist/schema/${name}.json`)).default);
  const { client } = await startDaemon(home);
  const frame = await shipped('frame');
  expect(client.frames.map(({ type }) => type)).toContain('snapshot');
  for (const received of client.frames) frame.parse(received);
  (await shipped('state')).parse(client.state);
  (await shipped('usage-report')).parse(await json(home, 'mishkan-watch', ['usage', '--json']));
  const request = await shipped('request');
  expect(
    [{ op: 'subscribe', events: true }, { op: 'dance' }].map((sent) => request.safeParse(sent).success),
  ).toEqual([true, false]);
});
