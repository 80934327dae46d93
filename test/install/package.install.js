import { cpSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { logOf, payloads } from '../emit/lines.js';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { fixture, Scratch } from '../support/scratch.js';
import { openTerminal } from '../support/tmux.js';
import { until } from '../support/until.js';
import { exampleFromDocs } from './example.js';

const checkout = fileURLToPath(new URL('../..', import.meta.url)).replace(/\/$/, '');
const expected = JSON.parse(readFileSync(fixture('claude-expected.json'), 'utf8'));
const TERMINAL = '01MAQ2CQ38YPXMQ6X9GRTPH9EN';
const packed = new Scratch();
let tarball;
let shipped;

/** A home that keeps npm's registry settings and cache, which `npm run` passes on, and nothing else of the checkout. */
function strangersHome() {
  const home = scratchHome({
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_prefer_offline: 'true',
  });
  for (const name of [
    'npm_config_local_prefix',
    'npm_config_loglevel',
    'npm_config_prefix',
    'NODE_PATH',
    'NODE_ENV',
  ])
    delete home.env[name];
  const path = home.env.PATH.split(delimiter).filter((folder) => !folder.startsWith(checkout));
  home.env.PATH = [home.path('global/bin'), home.path('node_modules/.bin'), ...path].join(delimiter);
  home.write('package.json', { private: true, type: 'module' });
  home.run = (program, args, options) =>
    execa(program, args, { cwd: home.home, env: home.env, extendEnv: false, ...options });
  return home;
}

/** A repository with the files of the checkout as they are now, committed or not. */
async function repositoryIn(home) {
  const repository = home.path('repository');
  const { stdout } = await home.run(
    'git',
    ['-c', 'safe.directory=*', 'ls-files', '-zco', '--exclude-standard'],
    { cwd: checkout },
  );
  for (const file of stdout.split('\0').filter((name) => name && existsSync(join(checkout, name))))
    cpSync(join(checkout, file), join(repository, file));
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Snapshot']])
    await home.run('git', args, { cwd: repository });
  return `git+file://${repository}`;
}

async function expectWorking(home, { native }) {
  home.copyFixture('claude-home', '.claude').copyFixture('agent-tty-home', '.agent-tty');
  const json = async (...args) => JSON.parse((await home.run(args[0], args.slice(1))).stdout);
  const report = await json('mishkan-watch', 'usage', '--json');
  const models = [expected.totals.tokens, expected.totals.compactionTokens].flatMap(Object.values);
  expect(report.totals.tokens_out).toBe(models.reduce((sum, { output }) => sum + output, 0));

  const daemon = home.run('mishkan-watchd', ['start', '--since', 'all'], { reject: false });
  home.onCleanup(() => (daemon.kill(), daemon));
  await until(() => existsSync(home.socket));
  const { sessions } = await json('mishkan-watch', 'snapshot', '--since', 'all');
  expect(Object.keys(sessions).sort()).toEqual(Object.keys(expected.sessions).sort());
  await expect
    .poll(async () =>
      (await json('mishkan-watchd', 'status', '--json')).actors.filter(
        ({ state, restarts }) => state !== 'running' || restarts,
      ),
    )
    .toEqual([]);

  const screen = readFileSync(fixture(`agent-tty-expected/${TERMINAL}.txt`), 'utf8').trim();
  expect((await home.run('mishkan-watch', ['screen', TERMINAL])).stdout.trim()).toBe(screen);
  const ghostty = await home.run('mishkan-watch', ['screen', TERMINAL, '--renderer', 'libghostty-vt'], {
    reject: false,
  });
  if (native) expect(ghostty.stdout.trim()).toBe(screen);
  else expect(ghostty).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('npm install') });

  await home.run('mishkan-watchd', ['hooks', 'install']);
  const { command } = JSON.parse(
    readFileSync(home.path('.claude/settings.json'), 'utf8'),
  ).hooks.PreToolUse.at(-1).hooks[0];
  expect(command).toContain(home.home);
  const call = { ...payloads.find((hook) => hook.hook_event_name === 'PreToolUse'), session_id: 'own' };
  await home.run('sh', ['-c', command], { input: JSON.stringify(call) });
  await home.run('mishkan-emit', ['deploy', '--session', 'own']);
  expect(logOf(home, 'own').map(({ type }) => type)).toEqual(['tool_call', 'deploy']);
}

beforeAll(async () => {
  const { stdout } = await execa(
    'npm',
    ['pack', '--json', '--foreground-scripts=false', '--pack-destination', packed.home],
    { cwd: checkout },
  );
  const [{ filename, files }] = JSON.parse(stdout);
  [tarball, shipped] = [packed.path(filename), files.map(({ path }) => path)];
});
afterAll(() => packed.remove());

test('the package holds what runs, its types and schemas, bus.sh and the licences', () => {
  const running = /^dist\/(?:(?:bin|workers)\/[\w-]+\.c?js|index\.js|types\/.*\.d\.ts|schema\/[\w-]+\.json)$/;
  const others = shipped.filter((path) => !running.test(path) && path !== 'README.md');
  expect(others.filter((path) => !path.startsWith('node_modules/comlink/')).sort()).toEqual([
    'LICENSE',
    'bus.sh',
    'dist/THIRD-PARTY-NOTICES.txt',
    'package.json',
  ]);
  expect(shipped).toContain('dist/schema/bus-line.json');
  const notices = readFileSync(join(checkout, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const name of ['ink', 'react', 'commander', 'chokidar', '@xterm/headless', '@pydantic/genai-prices'])
    expect(notices).toContain(`\n${name} `);
  for (const path of shipped)
    expect(readFileSync(join(checkout, path), 'utf8'), path).not.toContain(`${checkout}/src`);
  expect(readFileSync(join(checkout, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});

test('every bundled library is a dependency, where audits see it', () => {
  const notices = readFileSync(join(checkout, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
  const bundled = [...notices.matchAll(/^-{78}\n(\S+ \S+)$/gm)].map(([, name]) => name);
  const installed = Object.entries(
    JSON.parse(readFileSync(join(checkout, 'package-lock.json'), 'utf8')).packages,
  )
    .filter(([, { dev }]) => !dev)
    .map(([path, { version }]) => `${path.split('node_modules/').at(-1)} ${version}`);
  expect(bundled.length).toBeGreaterThan(10);
  // Only its figures are bundled, and none of its code.
  expect(bundled.filter((name) => !installed.includes(name))).toEqual([
    expect.stringMatching(/^@pydantic\/genai-prices /),
  ]);
});

test('installed globally from the tarball', async () => {
  const home = strangersHome();
  await home.run('npm', ['install', '--global', '--prefix', home.path('global'), tarball]);
  await expectWorking(home, { native: true });
});

test('installed from the tarball without the native package, with a client that compiles and runs', async () => {
  const home = strangersHome();
  await home.run('npm', ['install', '--omit=optional', tarball]);
  await expectWorking(home, { native: false });

  home.write('status-line.ts', exampleFromDocs());
  home.write(
    'typed.ts',
    `import { type Session, watchState } from 'mishkan-watch';
    watchState().on('change', (paths) => paths?.length);
    export const status = (session: Session): 'busy' | 'waiting' | 'idle' | 'ended' => session.status;
    // @ts-expect-error
    export const wrong = (session: Session): string => session.usage.tokens_in;`,
  );
  const types = ['--typeRoots', join(checkout, 'node_modules/@types'), '--types', 'node'];
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', ...types, 'status-line.ts', 'typed.ts'];
  await home.run(join(checkout, 'node_modules/.bin/tsc'), flags);
  const { stdout } = await home.run('node', [home.write('status-line.js', exampleFromDocs())]);
  expect(stdout).toMatch(/^\d+ busy/);
});

test('installed from a git URL without the native package', async () => {
  const home = strangersHome();
  await home.run('npm', ['install', '--omit=optional', await repositoryIn(home)]);
  await expectWorking(home, { native: false });
});

test('installed globally from a git URL, once the flag that npm needs for it is given', async () => {
  const home = strangersHome();
  const install = ['install', '--global', '--prefix', home.path('global'), await repositoryIn(home)];
  await expect(home.run('npm', install)).rejects.toThrow('add --install-links');
  await home.run('npm', [...install, '--install-links']);
  await expectWorking(home, { native: true });
});

test('npx on the tarball opens the viewer', async () => {
  const home = strangersHome();
  // npx installs into the cache.
  home.env.npm_config_cache = home.path('cache');
  const session = new FakeSession(home, { cwd: '/work/lighthouse' }).register();
  session.append(session.prompt(), session.call('t1', 'Bash', { command: 'make beacon' }));
  const terminal = await openTerminal(home);
  await terminal.type(`npx --yes file:${tarball}`);
  await terminal.press('Enter');
  await until(async () => (await terminal.screen()).includes('make beacon'), terminal.screen, 300_000);
  expect(await terminal.screen()).toContain('lighthouse');
});
