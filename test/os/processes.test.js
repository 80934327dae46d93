import { execa } from 'execa';
import { expect, test } from 'vitest';
import { ProcessTable, system } from '../../src/os/processes.ts';
import { ps } from '../../src/os/ps.ts';
import { run } from '../../src/os/run.ts';
import { isAlive } from '../../src/os/proc.ts';
import { scratchHome } from '../support/home.js';
import { until } from '../support/until.js';

test('the process table finds a client, with its folder, its parent and its files, as ps and lsof do', async () => {
  const home = scratchHome();
  const script = `require('fs').openSync(${JSON.stringify(home.write('open', ''))}); console.log(); setInterval(() => {}, 1e3)`;
  const options = { cwd: home.home, reject: false };
  const child = execa(process.execPath, [home.write('client.cjs', script), 'one'], options);
  home.onCleanup(() => (child.kill(), child));
  await new Promise((resolve) => child.stdout.once('data', resolve));
  const table = await ProcessTable.look(0);
  const [found, ...others] = await table.running(new RegExp(`${home.home}/client`));
  expect([found.pid, found.cwd, found.args, others]).toEqual([child.pid, home.home, ['one'], []]);
  expect(table.childrenOf(process.pid).map(({ pid }) => pid)).toContain(child.pid);
  for (const each of [system, ps]) expect(await each.openFilesOf(child.pid)).toContain(home.path('open'));
  expect(Math.abs((await ps.one(child.pid)).startedMs - found.startedMs)).toBeLessThan(3000);
});

test('a fork that has yet to start its command is no client, and its parent is no launcher', async () => {
  const home = scratchHome();
  const script = 'import os, sys\nif os.fork() == 0: print(os.getpid(), flush=True)\nsys.stdin.read()';
  const client = execa('python3', [home.write('client.py', script)], { cwd: home.home, reject: false });
  home.onCleanup(() => (client.stdin.end(), client));
  const fork = Number(await new Promise((resolve) => client.stdout.once('data', resolve)));
  const table = await ProcessTable.look(0);
  const running = await table.running(new RegExp(`${home.home}/client`));
  expect(running.map(({ pid }) => pid)).toEqual([client.pid]);
  expect(table.ancestry(fork).map(({ pid }) => pid)).toContain(client.pid);
  await ps.list(0);
  for (const each of [system, ps])
    expect([(await each.one(client.pid)).isFork, (await each.one(fork)).isFork]).toEqual([false, true]);
});

test('a program that misses its deadline is ended with all that it started, and a missing one is named', async () => {
  const home = scratchHome();
  const deadline = new AbortController();
  const ran = run('sh', ['-c', `sleep 600 & echo $! > ${home.path('pid')}; wait`], {
    signal: deadline.signal,
  });
  const read = () => execa('cat', [home.path('pid')], { reject: false });
  const pid = await until(async () => Number((await read()).stdout));
  deadline.abort();
  expect((await ran).status).toBe('late');
  await until(() => !isAlive(pid));
  expect((await run('no-such-program', [], { signal: new AbortController().signal })).status).toBe('missing');
});
