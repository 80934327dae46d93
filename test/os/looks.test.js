import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import * as codex from '../support/codex.js';
import * as gemini from '../support/gemini.js';
import { scratchHome } from '../support/home.js';
import { startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';

const SPY = fileURLToPath(new URL('spy.cjs', import.meta.url));
const isLinux = process.platform === 'linux';
const LONG_MS = 90_000;

function homeWithProducts() {
  const home = scratchHome();
  for (const folder of ['.codex/sessions', '.codex/thread-writer-locks', '.gemini/tmp', '.claude/sessions'])
    mkdirSync(home.path(folder), { recursive: true });
  return home;
}

async function spiedDaemon(home, env) {
  const log = home.write('looks', '');
  const NODE_OPTIONS = `${home.env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(SPY)}`;
  const { client } = await startDaemon(home, [], { env: { ...env, NODE_OPTIONS } });
  const looks = () => (readFileSync(log, 'utf8').match(/.+(?=\n)/g) ?? []).map((line) => JSON.parse(line));
  return {
    client,
    looks,
    timesOf: (name, sinceMs) => looks().flatMap(([ms, what]) => (what === name && ms > sinceMs ? ms : [])),
    // Each client of another test that comes up meanwhile costs one more ps, to learn whose it is.
    listsSince: (sinceMs) => looks().flatMap(([ms, , first]) => (first === '-Aww' && ms > sinceMs ? ms : [])),
    read: async ({ id }) => (await client.sync()).sessions[id],
    shown: ({ id }) => client.state.sessions[id],
  };
}

/** A process that does nothing until its input ends or has a line, under the name `argv0`. */
async function startShell(home, argv0, args, cwd = home.home) {
  mkdirSync(cwd, { recursive: true });
  const child = spawn('bash', args, { argv0, cwd, env: home.env, stdio: 'pipe' });
  home.onCleanup(() => child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return child;
}

const startGemini = (home, cwd, script = 'echo; read') =>
  startShell(home, 'node', [home.write('bin/gemini', script)], cwd);

function busyChat(home, cwd) {
  const chat = new gemini.FakeChat(home, { cwd, slug: `slug-${cwd.length}` }).begin();
  return chat.append(chat.prompt());
}

test('a client is found under paths with spaces, in a folder with accents, in any time zone', async () => {
  const home = homeWithProducts();
  const cwd = home.path('mon café 語');
  const node = home.write('Application Support/fnm/node', '');
  const script = home.write('Application Support/npm/gemini', 'echo; read');
  const { pid } = await startShell(home, node, [script], cwd);
  const chat = busyChat(home, cwd);
  for (const TZ of ['Asia/Tokyo', 'America/Los_Angeles']) {
    const { read, client } = await spiedDaemon(home, { TZ });
    expect(await read(chat)).toMatchObject({ status: 'busy', pid });
    client.send({ op: 'stop' });
    await until(() => client.closed);
  }
});

test('a client that changes folder, as for a worktree, is followed', async () => {
  const home = homeWithProducts();
  const child = await startGemini(home, home.path('shop'), 'echo; read; mkdir tree; cd tree; echo; read');
  const { shown } = await spiedDaemon(home);
  child.stdin.write('\n');
  await once(child.stdout, 'data');
  const chat = busyChat(home, home.path('shop/tree'));
  await expect.poll(() => shown(chat)).toMatchObject({ status: 'busy', pid: child.pid });
});

test("whoever holds a thread's lock is its client, whatever its name", async () => {
  const home = homeWithProducts();
  const thread = new codex.FakeThread(home).prompt();
  const [lock] = thread.openFiles();
  const hold = `import fcntl, sys; f = open(sys.argv[1]); fcntl.flock(f, fcntl.LOCK_EX); print(flush=True); sys.stdin.read()`;
  const { pid } = await startShell(home, 'bash', ['-c', 'exec python3 -c "$0" "$1"', hold, lock]);
  const { read } = await spiedDaemon(home);
  expect(await read(thread)).toMatchObject({ status: expect.not.stringMatching('ended'), pid });
});

describe.runIf(isLinux)('with /proc', () => {
  test('an old shell that becomes a client is found, and a flood of writes does not read every process again', async () => {
    const home = homeWithProducts();
    const script = home.write('bin/gemini', 'echo; read');
    const child = await startShell(home, 'bash', ['-c', 'echo; read; exec -a node bash "$0"', script]);
    const { shown, timesOf } = await spiedDaemon(home);
    const floodMs = Date.now();
    const others = Array.from({ length: 20 }, () => new codex.FakeThread(home));
    let writes = 0;
    // After ten seconds, the shell is no longer read again at every look.
    await until(() => others[writes++ % others.length].prompt() && Date.now() - floodMs > 11_000);
    expect(timesOf('init', floodMs).length).toBeLessThanOrEqual(2 + (Date.now() - floodMs) / 1000);
    child.stdin.write('\n');
    await once(child.stdout, 'data');
    const chat = busyChat(home, home.home);
    await expect.poll(() => shown(chat)).toMatchObject({ status: 'busy', pid: child.pid });
  });

  test('a client is as old as it was, although the uptime has lost a sleep, as on WSL2', async () => {
    const home = homeWithProducts();
    // Real clients look at their own folder in /proc as they start.
    const { pid } = await startGemini(home, home.home, 'test -e /proc/self/exe; echo; read');
    const chat = busyChat(home, home.home);
    home.write('slept', '600');
    const { read } = await spiedDaemon(home);
    expect(await read(chat)).toMatchObject({ status: 'busy', pid });
  });
});

describe.runIf(!isLinux)('with ps and lsof', () => {
  test('a daemon with no client lists the processes at most every 10 s', async () => {
    const { listsSince } = await spiedDaemon(homeWithProducts());
    const startedUpMs = Date.now() + 5000;
    await until(() => listsSince(startedUpMs).length >= 2, undefined, LONG_MS);
    const [first, second] = listsSince(startedUpMs);
    expect(second - first).toBeGreaterThanOrEqual(10_000);
  });

  test('ten idle clients and one that waits soon cost a ps every 10 s, and share one lsof', async () => {
    const home = homeWithProducts();
    for (let count = 0; count < 10; count++) await startGemini(home, home.path(`idle-${count}`));
    const thread = new codex.FakeThread(home);
    const client = await codex.startClient(home, []);
    await client.load(thread.prompt().exec('asks', codex.script(codex.escalated('rm -r lib'))));
    const { shown, timesOf, listsSince, looks } = await spiedDaemon(home);
    await until(() => shown(thread)?.status === 'waiting');
    const quietMs = Date.now() + 15_000;
    await until(() => listsSince(quietMs).length >= 2, undefined, LONG_MS);
    const [first, second] = listsSince(quietMs);
    expect(second - first).toBeGreaterThanOrEqual(10_000);
    expect(timesOf('lsof', quietMs).length).toBeLessThanOrEqual(2);
    for (const look of looks().filter(([, name]) => name === 'lsof'))
      expect(look).toEqual(expect.arrayContaining(['-n', '-P']));
    await client.kill();
    await until(() => shown(thread).attention?.kind === 'died');
  });

  test.each([
    ['ps', 'exit 1'],
    ['ps', 'sleep 600'],
    ['lsof', 'exit 1'],
  ])('while %s does `%s`, nothing dies, and afterwards all is known', async (program, fault) => {
    const home = homeWithProducts();
    const older = await startGemini(home, home.path('a'));
    const known = busyChat(home, home.path('a'));
    const { read, client } = await spiedDaemon(home);
    const script = home.write(`${program}.sh`, fault);
    const newer = await startGemini(home, home.path('bb'));
    const unseen = busyChat(home, home.path('bb'));
    expect(await read(unseen)).toMatchObject({ status: 'busy', status_guessed: true, pid: null });
    expect(client.state.sessions[known.id]).toMatchObject({ status: 'busy', pid: older.pid });
    rmSync(script);
    await until(() => client.state.sessions[unseen.id].pid === newer.pid);
    expect(JSON.stringify(client.frames)).not.toContain('"died"');
  });
});
