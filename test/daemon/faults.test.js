import { appendFileSync, chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { eventsIn, FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { run, startDaemon, whileStopped } from '../support/programs.js';
import { makeFifo } from '../support/scratch.js';

/** Has every thread of the programs in this home run some code first, to stand in for a fault of the system. */
function preload(home, code) {
  home.env.NODE_OPTIONS = `--require ${home.write('preload.cjs', code)}`;
}

const requestsOf = (client, one) => () => client.state.sessions[one.id]?.usage.requests;

test('FIFOs, symlink loops and folders that are named like files cost only themselves, and are named', async () => {
  const home = scratchHome();
  const one = new FakeSession(home).register();
  const project = dirname(one.append(one.reply()).subagent('fine').scratch.path(one.file));
  makeFifo(
    `${project}/fifo.jsonl`,
    home.path('.claude/sessions/7.json'),
    home.path(one.folder, 'subagents/agent-f.meta.json'),
  );
  symlinkSync(`${project}/loop.jsonl`, `${project}/loop.jsonl`);
  symlinkSync(home.path(one.folder, 'subagents'), home.path(one.folder, 'subagents/workflows'));
  mkdirSync(`${project}/folder.jsonl`);
  const { client, daemon } = await startDaemon(home);
  expect(client.state.sessions[one.id].usage.requests).toBe(1);
  expect(Object.keys(client.state.sessions)).toEqual([one.id]);
  const problems = Object.values(client.state.sources)
    .flatMap((source) => source.problems)
    .join('\n');
  const named = ['fifo.jsonl: not a regular file', 'folder.jsonl: not a regular file', 'loop.jsonl: ELOOP'];
  for (const text of [...named, '7.json: not a regular file', 'agent-f.meta.json: not a regular file'])
    expect(problems).toContain(text);
  const report = await run(home, 'mishkan-watch', ['usage', '--json']);
  expect(JSON.parse(report.stdout).totals.requests).toBe(1);
  for (const text of named) expect(report.stderr).toContain(text);
  daemon.kill();
  expect((await daemon).exitCode).toBe(0);
});

test('folders behind symbolic links are watched, not merely scanned', async () => {
  const home = scratchHome({ MISHKAN_POLL_SCALE: '1000' });
  const target = home.path('a/much/longer/path/on/another/disk/than/the/link/to/it/has');
  mkdirSync(`${target}/projects`, { recursive: true });
  mkdirSync(`${target}/project`);
  mkdirSync(home.claude);
  symlinkSync(`${target}/projects`, home.path('.claude/projects'));
  symlinkSync(`${target}/project`, home.path('.claude/projects/-work-shop'));
  const [linked, fresh] = [new FakeSession(home), new FakeSession(home, { cwd: '/work/new' })];
  linked.append(linked.reply());
  const { client } = await startDaemon(home);
  for (const requests of [1, 2]) {
    for (const one of [linked, fresh]) one.append(one.reply());
    await expect.poll(requestsOf(client, linked)).toBe(requests + 1);
    await expect.poll(requestsOf(client, fresh)).toBe(requests);
  }
});

test('an unreadable file is named, and is read once it can be', async () => {
  const home = scratchHome();
  // Root can read anything, so the mode is enforced here.
  preload(
    home,
    `const fs = require('node:fs');
     const { openSync } = fs;
     fs.openSync = (path, ...rest) => {
       if (fs.statSync(path, { throwIfNoEntry: false })?.mode % 512 !== 0) return openSync(path, ...rest);
       throw Object.assign(new Error('EACCES: permission denied, open'), { code: 'EACCES', syscall: 'open' });
     };
     require('node:module').syncBuiltinESMExports();`,
  );
  const one = new FakeSession(home);
  chmodSync(one.append(one.reply()).path, 0);
  const { client } = await startDaemon(home);
  expect(client.state.sources.transcripts.problems).toEqual([`${one.path}: EACCES: permission denied`]);
  chmodSync(one.path, 0o600);
  await expect.poll(requestsOf(client, one)).toBe(1);
  expect(client.state.sources.transcripts.problems).toEqual([]);
});

test('at the watch limit it polls, and says so', async () => {
  const home = scratchHome();
  preload(
    home,
    `require('node:fs').watch = () => {
       throw Object.assign(new Error('System limit for number of file watchers reached'), { code: 'ENOSPC', syscall: 'watch' });
     };
     require('node:module').syncBuiltinESMExports();`,
  );
  const one = new FakeSession(home).register();
  one.append(one.reply());
  const { client } = await startDaemon(home);
  const said = ['cannot watch folders (ENOSPC); polling instead'];
  await expect
    .poll(() => client.state.sources)
    .toMatchObject({ sessions: { problems: said }, transcripts: { problems: said } });
  const agent = one.append(one.reply()).register({ status: 'waiting' }).subagent('late');
  agent.append(agent.reply());
  await expect
    .poll(() => client.state.sessions[one.id])
    .toMatchObject({ status: 'waiting', usage: { requests: 3 } });
});

test('a sleep and a jump of the clock, either way, restart nothing and lose nothing', async () => {
  const home = scratchHome({ MISHKAN_POLL_SCALE: '0.1' });
  const offset = home.write('offset', '0');
  preload(
    home,
    `const { now } = Date;
     Date.now = () => now() + Number(require('node:fs').readFileSync(${JSON.stringify(offset)}, 'utf8'));`,
  );
  const [live, ended] = [new FakeSession(home).register(), new FakeSession(home)];
  for (const one of [live, ended]) one.append(one.reply());
  const { client, daemon } = await startDaemon(home, []);
  let requests = 1;
  for (const [jumpMs, held] of [
    [3e8, [live]],
    [-3e8, [live, ended]],
  ]) {
    await whileStopped(daemon, () => {
      writeFileSync(offset, `${jumpMs}`);
      live.append(live.reply());
    });
    await expect.poll(requestsOf(client, live)).toBe(++requests);
    await expect
      .poll(() => Object.keys(client.state.sessions).sort())
      .toEqual(held.map(({ id }) => id).sort());
  }
  const { actors } = (await client.request({ op: 'status' })).result;
  expect(actors.filter((actor) => actor.restarts > 0)).toEqual([]);
});

test('a script that overflows the parser is named, and the daemon lives', async () => {
  const home = scratchHome();
  const one = new FakeSession(home);
  home.write(`${one.append(one.reply()).folder}/workflows/scripts/deep-wf_1.js`, '`${'.repeat(1e5));
  const { client } = await startDaemon(home);
  expect(await client.actor('workflows')).toMatchObject({
    restarts: 0,
    problems: [expect.stringContaining('not valid JavaScript')],
  });
});

test('a line past the limit is skipped and counted, and its neighbours are read', async () => {
  const home = scratchHome();
  const one = new FakeSession(home);
  one.append(one.reply(), one.reply({ content: [{ type: 'text', text: 'x'.repeat(8 * 2 ** 20) }] }));
  appendFileSync(one.path, Buffer.alloc(64 * 2 ** 20 + 2, 'x').fill('\n', 64 * 2 ** 20 + 1));
  one.append(one.reply());
  const { client } = await startDaemon(home);
  expect(eventsIn(client.state.sessions[one.id])).toHaveLength(3);
  expect(await client.actor('transcripts')).toMatchObject({
    skipped: 1,
    problems: [expect.stringContaining('over the limit of 64 MiB')],
  });
});

test('history is read by a daemon that runs at the lowest priority', async () => {
  const home = scratchHome();
  const one = new FakeSession(home);
  one.append(one.reply(), { type: 'api-request-blob', text: 'x'.repeat(2 ** 21) }, one.reply());
  // Root may raise its priority, so the rule for everyone else is enforced here.
  preload(
    home,
    `const os = require('node:os');
     const { setPriority } = os;
     setPriority(19);
     os.setPriority = (to) => { if (to < os.getPriority()) throw new Error('EACCES'); setPriority(to); };
     require('node:module').syncBuiltinESMExports();`,
  );
  const { stdout } = await run(home, 'mishkan-watch', ['snapshot']);
  expect(JSON.parse(stdout).sessions[one.id].usage.requests).toBe(2);
});

test.each([
  ['the aggregator', '===', /the aggregator keeps failing: .*planted/],
  ['a source', '!==', /incomplete.*transcripts/],
])('when %s cannot start, snapshot says so and fails', async (_name, comparison, message) => {
  const home = scratchHome();
  preload(
    home,
    `const { workerData } = require('node:worker_threads');
    if (workerData && workerData.name ${comparison} 'aggregator') throw new Error('planted');`,
  );
  const { exitCode, stderr } = await run(home, 'mishkan-watch', ['snapshot'], { timeout: 25_000 });
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(message)]);
});
