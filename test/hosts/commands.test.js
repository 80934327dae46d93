import { cpSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { byCommand, farHome, nameHosts, unplug } from '../support/hosts.js';
import { openServer } from '../support/panes.js';
import { json, run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { bash, finish, liveSession } from '../ui/support.js';

function twoMachines() {
  const scratch = scratchHome();
  const far = farHome(scratch);
  nameHosts(scratch, { box: byCommand(far) });
  const watch = (...args) => run(scratch, 'mishkan-watch', args);
  return { scratch, far, watch };
}

/** An ended session with one request at this time. */
function spent(home, timestamp, text) {
  const session = new FakeSession(home);
  return session.append(session.prompt(text, { timestamp }), session.reply({ timestamp }));
}

test('far sessions are named by their host, and are stale and not done while it is down', async () => {
  const { scratch, far, watch } = twoMachines();
  liveSession(scratch, 'shop', { title: 'Same title' });
  const done = finish(liveSession(far, 'shop', { title: 'Same title', status: 'idle' }), 'All is far.');
  const server = await openServer(far);
  const inPane = await server.agent({ title: 'In a pane' });
  inPane.output('a far screen');
  const { client } = await startDaemon(scratch);
  await until(async () => (await client.sync()).sessions[`${inPane.id}@box`]?.pane);

  expect((await watch('ps')).stdout).toMatch(
    /done • .* box:shop +Same title +All is far\.[^]* busy .* shop /,
  );
  expect((await watch('summary')).stdout).toBe('✓ 1 ● 2 <$0.01');
  expect((await watch('show', 'same title')).stderr).toContain('fits 2 sessions');
  for (const name of [done.id, `${done.id.slice(0, 6)}@box`, 'same title@box'])
    expect((await watch('show', name)).stdout).toMatch(/All is far\.[^]*box:\/work\/shop/);
  expect((await watch('screen', 'In a pane')).stdout).toContain('a far screen');

  await unplug(far);
  await until(() => client.state.hosts.box.state === 'down');
  const { sessions } = await json(scratch, 'mishkan-watch', ['ps', '--json']);
  expect(sessions.map(({ host, state, unread, now }) => [host, state, unread, now]).sort()).toEqual([
    [null, 'busy', false, 'working…'],
    ['box', 'stale', false, 'last seen: busy'],
    ['box', 'stale', false, 'last seen: done'],
  ]);
  expect((await watch('summary')).stdout).toBe('● 1 ⟳ 2 (box) <$0.01+?');
  expect((await watch('show', done.id)).stdout).toMatch(/^Same title · stale\n[^]*box was last heard/);
  for (const args of [
    ['screen', inPane.id],
    ['usage', '--host', 'box'],
    ['log', 'unknown@box'],
  ])
    expect(await watch(...args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(': box: ') });
  const { checks } = JSON.parse((await watch('doctor', '--json')).stdout);
  expect(checks.find(({ name }) => name === 'hosts').detail).toMatch(/^box: unreachable: no route/);
});

test('ps names a host that has not answered yet', async () => {
  const { scratch, watch } = twoMachines();
  nameHosts(scratch, { slow: { command: ['sleep', '600'] } });
  expect((await watch('ps')).stderr).toContain('slow: it has not answered yet');
});

test('usage and sessions are local and say so; with --host they ask it, in our time zone', async () => {
  const { scratch, far, watch } = twoMachines();
  scratch.env.TZ = 'Asia/Tokyo';
  spent(scratch, '2026-03-02T01:00:00.000Z', 'a near needle');
  const old = spent(far, '2026-03-01T20:00:00.000Z', 'a far needle');
  spent(far, '2026-03-01T10:00:00.000Z', 'far hay');
  await startDaemon(scratch);
  const requests = async (...args) =>
    (await json(scratch, 'mishkan-watch', ['usage', '--json', ...args])).rows.map((row) => [
      row.key,
      row.requests,
    ]);

  expect((await watch('usage')).stderr).toContain('This machine only. --host box');
  expect(await watch('sessions', '--json')).toMatchObject({
    stderr: '',
    stdout: expect.not.stringContaining(old.id),
  });
  expect(await requests('--host', 'box', '--host', '.')).toEqual([
    ['2026-03-01', 1],
    ['2026-03-02', 2],
  ]);
  expect(await requests('--host', 'box', '--since', '2026-03-02', '--by', 'project')).toEqual([
    ['box:/work/shop', 1],
  ]);
  const { rows } = await json(scratch, 'mishkan-watch', ['sessions', 'needle', '--host', 'box', '--json']);
  expect(rows).toMatchObject([{ id: `${old.id}@box`, host: 'box', matches: [{ snippet: 'a far needle' }] }]);
  expect(await watch('usage', '--host', '-oProxyCommand=x')).toMatchObject({ exitCode: 2 });
});

test('two hosts with one home count once, and log reads a session that neither holds', async () => {
  const { scratch, far, watch } = twoMachines();
  nameHosts(scratch, { box: byCommand(far), twin: byCommand(far) });
  const old = spent(far, '2026-03-01T20:00:00.000Z', 'long ago');
  utimesSync(old.path, new Date('2026-03-02'), new Date('2026-03-02'));
  const report = await json(scratch, 'mishkan-watch', ['usage', '--json', '--host', 'box', '--host', 'twin']);
  expect(report.totals.requests).toBe(1);
  // So does a session of two homes that have only some in common.
  cpSync(old.path, old.path.replace(far.home, scratch.home));
  for (const home of [scratch, far]) spent(home, '2026-03-01T21:00:00.000Z', 'its own');
  const both = await json(scratch, 'mishkan-watch', ['usage', '--json', '--host', 'box', '--host', '.']);
  expect(both.totals).toMatchObject({ requests: 3, tokens_out: 3 * report.totals.tokens_out });
  expect((await watch('log', `${old.id}@box`)).stdout).toContain('long ago');
});

test('tail names the host, and --project means a folder of this machine', async () => {
  const { scratch, far, watch } = twoMachines();
  const there = liveSession(far, 'shop', { title: 'Far work' });
  const here = liveSession(scratch, 'shop');
  await startDaemon(scratch);
  const tails = [
    ['--session', 'far work@box'],
    ['--project', '/work/shop'],
  ].map((args) => {
    const said = { stdout: '', stderr: '' };
    const child = watch('tail', ...args);
    for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (said[name] += chunk));
    return said;
  });
  await until(() => tails.every(({ stderr }) => stderr.includes('Following')));
  const [ofSession, ofProject] = tails;
  there.append(...bash(there, 'echo there'));
  await until(() => /box:shop +Far work .*echo there/.test(ofSession.stdout));
  here.append(...bash(here, 'echo here'));
  await until(() => ofProject.stdout.includes('echo here'));
  expect(ofProject.stdout).not.toContain('echo there');
});
