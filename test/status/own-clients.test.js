import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ProcessTable } from '../../src/os/processes.ts';
import { ps } from '../../src/os/ps.ts';
import { PROVIDERS } from '../../src/providers/index.ts';
import { clientsOfRoot } from '../../src/providers/own-clients.ts';
import { scratchHome } from '../support/home.js';

async function start(scratch, env, ...args) {
  const options = { argv0: 'some-agent', env, stdio: ['pipe', 'ignore', 'ignore'] };
  const child = spawn('/bin/sh', ['-c', 'read line', ...args], options);
  scratch.onCleanup(() => child.kill());
  await once(child, 'spawn');
  return child.pid;
}

test.each(PROVIDERS)('$name: a client with another home or data folder is not ours', async (provider) => {
  const scratch = scratchHome();
  const HOME = scratch.path('my home');
  const { root } = provider.locate(HOME, {}, {});
  mkdirSync(root, { recursive: true });
  symlinkSync(HOME, scratch.path('link'));
  const ours = [{ HOME }, { HOME: scratch.path('link') }, {}, { HOME, [provider.variable]: 'relative' }];
  const others = [{ HOME: scratch.path('other') }, { HOME, [provider.variable]: scratch.path('other') }];
  const pids = await Promise.all([...ours, ...others].map((env) => start(scratch, env)));
  const table = (await ProcessTable.look(0)).only(clientsOfRoot(provider, root));
  const found = (await table.running(/^some-agent$/)).map(({ pid }) => pid);
  expect(pids.filter((pid) => found.includes(pid))).toEqual(pids.slice(0, ours.length));
});

test('ps tells variables from arguments, and keeps their spaces', async () => {
  const scratch = scratchHome();
  const pid = await start(scratch, { HOME: '/my home', NEXT: 'a=b' }, 'set XDG_DATA_HOME=/x');
  await ps.list(0);
  expect((await ps.environmentOf(pid)).variables).toEqual({ HOME: '/my home', NEXT: 'a=b' });
});
