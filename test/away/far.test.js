import { expect, test } from 'vitest';
import { scratchHome } from '../support/home.js';
import { byCommand, farHome, nameHosts, setClockAhead, unplug } from '../support/hosts.js';
import { run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { agent, inbox, started } from './support.js';

/** Has a link that is down tried at once, and resolves when it is up. */
async function reach(client) {
  await until(async () => {
    await client.request({ op: 'host', name: 'devbox' });
    return client.state.hosts.devbox?.state === 'up';
  });
}

test('a far session is told of once, through a lost link, a clock that is set and a restart here', async () => {
  const home = scratchHome();
  const far = farHome(home);
  setClockAhead(far, 0);
  nameHosts(home, { devbox: byCommand(far) });
  const [early, first, missed, last] = ['Early', 'First', 'Missed', 'Last'].map((title) => agent(far, title));
  let plug = await unplug(far);
  const { daemon, client } = await startDaemon(home);
  const box = inbox(home);
  await started(home, ['notify', '--no-autostart', '--exec', box.command], 'Notifying');
  const unreached = await started(home, ['wait', '--no-autostart', 'Early@devbox'], 'not reached yet');
  early.finish();
  plug();
  await reach(client);
  expect(await unreached.ended).toMatchObject({
    exitCode: 0,
    stdout: `${early.id}@devbox  done  devbox:shop · Early: Done`,
  });
  first.ask('ls');
  await box.waitFor('First');

  plug = await unplug(far);
  await until(() => client.state.sessions[`${early.id}@devbox`].stale);
  const across = await started(home, ['wait', '--no-autostart', 'Missed'], 'Waiting for');
  expect((await run(home, 'mishkan-watch', ['wait', 'Early', '--timeout', '2s'])).exitCode).toBe(124);
  missed.finish();
  // All that the host has recorded now seems to have happened minutes after we started.
  setClockAhead(far, -180_000);
  daemon.kill('SIGKILL');
  await daemon;
  const again = await startDaemon(home);
  plug();
  await reach(again.client);
  await box.waitFor('Missed');
  expect(await across.ended).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('Missed: Done') });
  last.finish();
  await box.waitFor('Last');
  expect(box.lines()).toEqual([
    'devbox:shop · First: Approve: Bash ls',
    'devbox:shop · Missed: Done',
    'devbox:shop · Last: Done',
  ]);
  expect(box.notes()[0]).toMatchObject({ session: `${first.id}@devbox`, host: 'devbox' });
});
