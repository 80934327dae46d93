import { rmSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { OccasionReport } from '../../src/model/schema/notification.ts';
import { DEAD_PID, taskNotification } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { bin, run, startDaemon, stopDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { agent, started } from './support.js';

const wait = (home, ...args) => run(home, 'mishkan-watch', ['wait', ...args]);
const waiting = (home, ...args) => started(home, ['wait', ...args], 'Waiting for');
const leave = (home, session) => rmSync(home.path(`.claude/sessions/${session.slot}.json`));

test('what is so already, what cannot come, the timeout and a wrong call each have their exit code', async () => {
  const home = scratchHome();
  home.onCleanup(() => stopDaemon(home));
  const done = agent(home, 'Finished').finish();
  agent(home, 'Blocked').ask('ls');
  leave(home, agent(home, 'Left').finish());
  const results = await Promise.all([
    wait(home, 'finished', '--json'),
    wait(home, 'Left', 'Blocked', '--until', 'waiting'),
    wait(home, 'Left'),
    wait(home, 'Nobody'),
    wait(home, 'Blocked', '--until', 'done', '--timeout', '1s'),
    wait(home, '--timeout', '1'),
    wait(home, '--timeout', 'soon'),
  ]);
  expect(results.map(({ exitCode }) => exitCode)).toEqual([0, 0, 1, 1, 124, 124, 2]);
  expect(OccasionReport.parse(JSON.parse(results[0].stdout))).toMatchObject({
    session: done.id,
    kind: 'done',
  });
  expect(results[1].stdout).toMatch(/ {2}permission {2}shop · Blocked: Approve: Bash ls$/);
  expect(results[2].stderr).toContain('has ended');
});

test('a whole turn is found that passed while the daemon was down, or before there was one', async () => {
  const home = scratchHome();
  const session = agent(home, 'Quick').finish();
  const { daemon } = await startDaemon(home);
  const early = await waiting(home, '--no-autostart');
  daemon.kill('SIGKILL');
  await daemon;
  // Without a daemon it says nothing, so this tells that its process has begun.
  const mark = home.write('mark.cjs', 'console.error("begun")');
  const late = await started(home, ['wait', '--no-autostart'], 'begun', {
    env: { NODE_OPTIONS: `-r ${mark}` },
  });
  session.work().finish('Shall I deploy it now?');
  await startDaemon(home);
  for (const { ended } of [early, late])
    expect(await ended).toMatchObject({
      exitCode: 0,
      stdout: `${session.id}  done  shop · Quick: Asks you something`,
    });
});

test('background work holds it up, also in the moment before that wakes its session', async () => {
  const home = scratchHome();
  const session = agent(home, 'Build');
  session.append(
    session.call('toolu_bg', 'Bash', { command: './build.sh', run_in_background: true }),
    session.result('toolu_bg', { toolUseResult: { backgroundTaskId: 'b1' } }),
  );
  session.finish();
  const { client } = await startDaemon(home);
  const { ended, says } = await waiting(home, 'Build', '--until', 'done');
  await says('Build (pending)');
  expect((await wait(home, 'Build', '--ignore-pending')).stdout).toContain('Turn over, 1 pending');
  session.append(
    session.record('queue-operation', { operation: 'enqueue', content: taskNotification('b1') }),
  );
  await until(() => client.state.sessions[session.id].outcome.pending === 0);
  session.work();
  await client.request({ op: 'restart', actor: 'aggregator' });
  session.finish('Shall I deploy it now?');
  expect((await ended).stdout).toContain('Asks you something');
});

test('a run that finishes and exits is done; a death and /clear are failures; a plan is followed past /clear', async () => {
  const home = scratchHome();
  const client = execa('sleep', ['600'], { reject: false });
  home.onCleanup(() => (client.kill(), client));
  const [script, dying, cleared] = ['Script', 'Dying', 'Cleared'].map((title) => agent(home, title));
  const planner = agent(home, 'Planner', { pid: client.pid });
  planner.append(planner.call('toolu_plan', 'ExitPlanMode', { plan: 'Do it' })).state('waiting');
  cleared.finish();
  await startDaemon(home);
  const waits = await Promise.all([
    waiting(home, 'Script', '--until', 'done'),
    waiting(home, 'Dying'),
    waiting(home, 'Cleared', '--until', 'waiting'),
    waiting(home, 'Planner', '--until', 'done'),
  ]);
  script.append(script.reply({ content: [{ type: 'text', text: 'Done.' }] }));
  leave(home, script);
  dying.state('busy', { pid: DEAD_PID });
  const next = agent(home, 'Next', { slot: cleared.slot });
  agent(home, 'Builder', { pid: client.pid, slot: planner.slot }).finish();
  expect(await Promise.all(waits.map(({ ended }) => ended))).toMatchObject([
    { exitCode: 0, stdout: expect.stringContaining('Script: Done') },
    { exitCode: 1, stdout: expect.stringContaining('Died in mid-turn') },
    { exitCode: 1, stderr: expect.stringContaining(`has gone on with ${next.id}`) },
    { exitCode: 0, stdout: expect.stringContaining('Builder: Done') },
  ]);
});

test('tail ends with its reader, although no further line is due', async () => {
  const home = scratchHome();
  const session = agent(home, 'Tailed');
  await startDaemon(home);
  const line = `${process.execPath} ${bin('mishkan-watch')} tail | grep -m1 needle`;
  const piped = execa('bash', ['-o', 'pipefail', '-c', line], { env: home.env, extendEnv: false });
  await new Promise((resolve) => piped.stderr.once('data', resolve));
  session.append(session.call('toolu_1', 'Bash', { command: 'echo needle' }));
  expect((await piped).stdout).toContain('echo needle');

  // Node gives a child a socket and no pipe.
  const { ended } = await started(home, ['tail'], 'Following');
  ended.stdout.destroy();
  expect((await ended).exitCode).toBe(0);
});
