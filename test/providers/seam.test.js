import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { ago, FakeSession } from '../support/claude.js';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { json, run, snapshot } from '../support/programs.js';
import { openTerminal } from '../support/tmux.js';

const root = fileURLToPath(new URL('../..', import.meta.url));

/** Builds the programs with one more line in the list of providers, and nothing else changed. */
async function buildWithToy(scratch) {
  const oneMoreLine = ({ path }) => ({
    loader: 'ts',
    contents: `${readFileSync(path, 'utf8')} import { toy } from '../../test/providers/toy.js'; PROVIDERS.push(toy);`,
  });
  const plugin = { name: 'toy', setup: (it) => it.onLoad({ filter: /providers\/index\.ts$/ }, oneMoreLine) };
  const common = { absWorkingDir: root, bundle: true, splitting: true, format: 'esm', platform: 'node' };
  for (const [from, to] of Object.entries({ 'src/cli/bin': 'bin', 'src/actors/workers': 'workers' })) {
    const entryPoints = readdirSync(join(root, from)).map((name) => `${from}/${name}`);
    const outdir = scratch.path('toy/dist', to);
    await build({ ...common, entryPoints, outdir, packages: 'external', plugins: [plugin] });
  }
  scratch.write('toy/package.json', { type: 'module' });
  symlinkSync(join(root, 'node_modules'), scratch.path('toy/node_modules'));
  scratch.binDir = scratch.path('toy/dist/bin');
}

const FORK = '00000000-0000-4000-8000-000000000002';
const request = (id, output = 1) => ({ id, timestamp: ago(0), output });
const shared = sharedDaemon(async (scratch) => {
  await buildWithToy(scratch);
  scratch.write('.claude/mishkan/models.json', { 'toy-1': { input: 0, output: 1000 } });
  scratch.append('.toy/days/1/first.jsonl');
});
const { scratch, read } = shared;

async function usageOf(id) {
  const [{ usage }, { rows }] = await Promise.all([
    read({ id }),
    json(scratch, 'mishkan-watch', ['usage', '--json', '--by', 'session']),
  ]);
  expect(rows).toContainEqual({ key: id, ...usage });
  return usage;
}

test('a long log that names its model at its start is priced to its end, also by a restarted reader', async () => {
  const long = Array.from({ length: 300 }, (_, index) => ({
    ...request(`r${index}`),
    text: 'x'.repeat(10_000),
  }));
  scratch.append('.toy/days/2/long.jsonl', { model: 'toy-1' }, ...long);
  await expect.poll(() => shared.client.state.sessions.long?.usage.requests).toBe(300);
  await shared.client.request({ op: 'restart', actor: 'transcripts' });
  scratch.append('.toy/days/2/long.jsonl', request('later'));
  expect(await usageOf('long')).toMatchObject({ requests: 301, cost_usd: 0.301, unpriced_models: [] });
});

test('a child session in a file of its own is an agent of its parent', async () => {
  scratch.append('.toy/days/1/parent.jsonl', { model: 'toy-1' }, request('p'));
  scratch.append('.toy/days/3/parent.child.jsonl', { model: 'toy-1' }, request('c', 5));
  expect((await usageOf('parent')).tokens_out).toBe(6);
  expect((await read({ id: 'parent' })).agents.child.usage.tokens_out).toBe(5);
});

test('its conversation is read, from a log and from a database', async () => {
  const turn = (id) => [
    { prompt: 'Count the files', timestamp: ago(3000) },
    { ...request(id, 7), timestamp: ago(1000), reply: 'There are **two**.' },
  ];
  scratch.append('.toy/days/1/spoken.jsonl', { model: 'toy-1' }, ...turn('s1'));
  scratch.write('.toy/db.json', { stored: turn('s2') });
  for (const id of ['spoken', 'stored']) {
    const { stdout } = await run(scratch, 'mishkan-watch', ['log', id]);
    expect(stdout).toMatch(/^❯ Count the files\n\n  There are two\.\n\n── turn 1 .* 7 tokens/);
  }
});

test('each reading of a database replaces the one before', async () => {
  scratch.write('.toy/db.json', { one: [request('a'), request('b')], two: [request('z', 7)] });
  expect([(await usageOf('one')).tokens_out, (await usageOf('two')).tokens_out]).toEqual([2, 7]);
  scratch.write('.toy/db.json', { one: [request('a', 40)], two: [request('z', 7)] });
  expect(await usageOf('one')).toMatchObject({ requests: 1, tokens_out: 40 });
  expect(Object.keys((await read({ id: 'one' })).recent_events)).toEqual(['token_usage:a']);
});

test('without a registry, the process table says who is alive', async () => {
  scratch.append('.toy/days/1/live.jsonl', { model: 'toy-1' }, request('l'));
  expect((await read({ id: 'live' })).status).toBe('ended');
  scratch.write('.toy/ps.json', { live: { pid: 77 } });
  expect(await read({ id: 'live' })).toMatchObject({ status: 'busy', status_guessed: true, pid: 77 });
});

describe('a wait that the client does not record', () => {
  const sessionOf = (id) => shared.client.state.sessions[id];
  function runs(id, process, fields) {
    scratch.append(
      `.toy/days/1/${id}.jsonl`,
      { model: 'toy-1' },
      { ...request(id), command: 'rm x', ...fields },
    );
    scratch.write('.toy/ps.json', { [id]: process });
    return read({ id });
  }
  const asks = (id) =>
    scratch.append(`.claude/mishkan/logs/${id}.jsonl`, {
      ts: ago(0),
      type: 'permission',
      tool: 'sh',
      outcome: 'started',
      payload: { decision: 'ask', input_excerpt: 'rm x' },
    });

  test("is guessed from its pane's title, for as long as that has the mark", async () => {
    const terminal = await openTerminal(scratch);
    const pid = Number(await terminal.tmux('display', '-p', '#{pane_pid}'));
    const busy = await runs('titled', { pid });
    expect(busy).toMatchObject({ status: 'busy', status_guessed: true, pane: { id: '%0' } });
    await terminal.tmux('select-pane', '-T', '✋  Action Required (toy)');
    const waiting = {
      status: 'waiting',
      status_guessed: true,
      attention: { kind: 'permission', target: 'rm x' },
    };
    await expect.poll(() => sessionOf('titled')).toMatchObject(waiting);
    await terminal.tmux('select-pane', '-T', 'Working');
    await expect.poll(() => sessionOf('titled')).toMatchObject({ status: 'busy', attention: null });
  });

  test('is exact from a hook, until the command runs or has run', async () => {
    await runs('hooked', { pid: 77 });
    asks('hooked');
    expect(await read({ id: 'hooked' })).toMatchObject({ status: 'waiting', status_guessed: false });
    scratch.write('.toy/ps.json', {
      hooked: { pid: 77, commands: [{ startedMs: Date.now(), lines: ['rm x'] }] },
    });
    expect((await read({ id: 'hooked' })).status).toBe('busy');
    scratch.write('.toy/ps.json', { hooked: { pid: 77 } });
    scratch.append('.toy/days/1/hooked.jsonl', { ...request('hooked'), exit: 0 });
    expect((await read({ id: 'hooked' })).status).toBe('busy');
  });

  test('is guessed from a command that has no process', async () => {
    const session = await runs(
      'childless',
      { pid: 77 },
      { timestamp: ago(5000), onceAllowed: 'has a process' },
    );
    expect(session).toMatchObject({ status: 'waiting', status_guessed: true });
  });
});

test.each([
  ["its parent's session id", {}],
  ['no mark at all', { sessionId: FORK }],
])('a fork whose copies have %s costs the same for any --since, and in usage', async (_name, mark) => {
  const home = scratchHome();
  const [parent, fork] = [undefined, FORK].map((id) => new FakeSession(home, { id }));
  const history = [parent.prompt('Go', { timestamp: ago(3e8) }), parent.reply({ timestamp: ago(3e8) })];
  parent.append(...history);
  await snapshot(home);
  fork.append(
    ...history.map((record) => ({ ...record, ...mark })),
    fork.reply({ usage: { output_tokens: 70 } }),
  );
  const [all, day] = [await snapshot(home), await snapshot(home, ['--since', '24h'])];
  const { rows } = await json(home, 'mishkan-watch', ['usage', '--json', '--by', 'session']);
  expect(all.sessions[FORK].usage).toMatchObject({ requests: 1, tokens_out: 70 });
  expect(day.sessions).toEqual({ [FORK]: all.sessions[FORK] });
  expect(rows).toContainEqual({ key: FORK, ...all.sessions[FORK].usage });
});

test.each(['state', 'ui', 'actors', 'cli', 'formats', 'providers/other'])(
  "the linter keeps src/%s out of a provider's folder",
  async (folder) => {
    const home = scratchHome();
    const path = folder.includes('/') ? '../claude' : '../providers/claude';
    home.write('.oxlintrc.json', readFileSync(join(root, '.oxlintrc.json')));
    home.write(
      `src/${folder}/a.ts`,
      `import { roleOf } from '${path}/layout.ts';\nexport const a = roleOf;\n`,
    );
    const { stdout } = await execa(join(root, 'node_modules/.bin/oxlint'), { cwd: home.home, reject: false });
    expect(stdout).toContain('no-restricted-imports');
  },
);
