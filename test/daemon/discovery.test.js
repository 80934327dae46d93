import { utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ago, FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { snapshot, startDaemon, whileStopped } from '../support/programs.js';

/** Scans come so rarely here that whatever is found was found by a watch. */
const unscannedHome = () => scratchHome({ MISHKAN_POLL_SCALE: '1000' });

const inProjects = (home, count) =>
  Array.from({ length: count }, (_, index) => new FakeSession(home, { cwd: `/work/p${index}` }));

test('an old session that is resumed from another folder is found at once', async () => {
  const home = unscannedHome();
  const old = new FakeSession(home, { cwd: '/work/old' });
  utimesSync(old.append(old.reply({ timestamp: ago(2e8) })).path, 1, 1);
  for (const one of inProjects(home, 20)) one.append(one.reply());
  const { client } = await startDaemon(home, []);
  old.register({ cwd: '/work/elsewhere' });
  await expect.poll(() => client.state.sessions[old.id]?.usage.requests).toBe(1);
});

test('of many projects that appear at once, none waits for a scan', async () => {
  const home = unscannedHome();
  const first = new FakeSession(home);
  first.append(first.reply());
  const { client, daemon } = await startDaemon(home);
  await whileStopped(daemon, () => inProjects(home, 40).forEach((one) => one.append(one.reply())));
  await expect.poll(() => Object.keys(client.state.sessions).length).toBe(41);
});

test("an old time inside a long last record does not pass for the session's", async () => {
  const home = scratchHome();
  const one = new FakeSession(home);
  one.append(one.result('rows', { toolUseResult: { rows: 'x'.repeat(40_000), timestamp: ago(2e8) } }));
  expect((await snapshot(home, [])).sessions).toHaveProperty(one.id);
});
