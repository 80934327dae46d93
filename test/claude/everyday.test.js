import { mkdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ago, FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { openServer } from '../support/panes.js';
import { run, snapshot, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';

const onLinux = test.skipIf(process.platform !== 'linux');
const WAITS = { status: 'waiting', waitingFor: 'permission prompt' };
const rowOf = async (scratch, { id }, ...args) => (await snapshot(scratch, ...args)).sessions[id];

const apiError = (session, text, fields) =>
  session.reply({
    model: '<synthetic>',
    content: [{ type: 'text', text }],
    isApiErrorMessage: true,
    ...fields,
  });

/** Runs `cat` under the client's name, below the trust dialog, and returns its pid. */
async function startClient(server, cwd) {
  mkdirSync(cwd, { recursive: true });
  const format = ['-P', '-F', '#{pane_pid}'];
  const text = readFileSync(new URL('../fixtures/screens/claude/trust-50.txt', import.meta.url), 'utf8');
  const command = ['bash', '-c', 'printf %s "$0"; exec -a claude cat', text];
  return Number(await server.tmux('new-window', '-d', '-t', 'work:', '-c', cwd, ...format, ...command));
}

test('the trust dialog is a wait, even in an empty home on a fast machine, and its row gives way to the session', async () => {
  const scratch = scratchHome();
  mkdirSync(scratch.path('.claude/sessions'), { recursive: true });
  const pid = await startClient(await openServer(scratch, { cols: 50 }), scratch.path('new'));
  // By this clock a scan of the folders takes no time, so the next one is always due.
  const clock = scratch.write('clock.cjs', 'performance.now = () => 0;');
  const env = { MISHKAN_POLL_SCALE: '0.1', NODE_OPTIONS: `--require ${clock}` };
  const { client } = await startDaemon(scratch, [], { env });
  const row = () => client.state.sessions[`claude-${pid}`];
  await until(() => row()?.because.startsWith('pane:'));
  expect(row()).toMatchObject({
    provider: 'claude',
    project: scratch.path('new'),
    attention: { kind: 'dialog' },
  });
  const session = new FakeSession(scratch).register({ pid, status: 'idle' });
  await until(() => !row() && client.state.sessions[session.id]?.pane);
});

test('of two panes that show one session, the one that waits counts', async () => {
  const scratch = scratchHome();
  const server = await openServer(scratch);
  const waiting = await server.agent({ ...WAITS, statusUpdatedAt: Date.now() - 5000 });
  const later = await server.agent();
  waiting.register({ pid: later.pid, status: 'idle' });
  expect(await rowOf(scratch, waiting)).toMatchObject({ status: 'waiting', pane: { id: waiting.paneId } });
});

test('a suspended client is idle', async () => {
  const scratch = scratchHome();
  // tmux wakes the process that it started itself.
  const agent = await (await openServer(scratch)).agent({ wrap: (command) => `${command}; true` });
  process.kill(agent.pid, 'SIGSTOP');
  scratch.onCleanup(() => process.kill(agent.pid, 'SIGCONT'));
  expect((await rowOf(scratch, agent)).because).toMatch(/^suspended/);
});

test('a session in a container that cannot be seen stays at its prompt', async () => {
  const scratch = scratchHome();
  const session = new FakeSession(scratch);
  const elsewhere = { pid: 1, procStart: '999999999999', pidDomain: 'linux:other:pid:[1]' };
  session.append(session.prompt('Go', { timestamp: ago(3_600_000) }));
  session.register({ ...elsewhere, ...WAITS, statusUpdatedAt: Date.now() - 3_600_000 });
  expect(await rowOf(scratch, session, ['--since', '5m'])).toMatchObject({
    status: 'waiting',
    status_guessed: true,
  });
});

onLinux("a host follows a container's client under its own pid, to its end", async () => {
  const scratch = scratchHome();
  const pid = await startClient(await openServer(scratch), scratch.path('box'));
  const procStart = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ')[19];
  const session = new FakeSession(scratch);
  session
    .append(session.prompt())
    .register({ pid: 1, procStart, pidDomain: 'linux:other:pid:[1]', status: 'idle' });
  const { client } = await startDaemon(scratch, [], { env: { MISHKAN_POLL_SCALE: '0.1' } });
  await until(() => client.state.sessions[session.id]?.pane);
  expect(client.state.sessions).toMatchObject({ [session.id]: { pid, status_guessed: false } });
  process.kill(pid);
  await until(() => client.state.sessions[session.id].status === 'ended');
});

test('a run from a script that ends in an error has failed', async () => {
  const scratch = scratchHome();
  const session = new FakeSession(scratch);
  const error = apiError(session, 'Credit balance is too low', { entrypoint: 'sdk-cli' });
  session.append(session.prompt(), error, { type: 'cost-state' });
  const attention = { kind: 'failed', target: 'Credit balance is too low' };
  expect(await rowOf(scratch, session)).toMatchObject({ status: 'ended', attention });
});

test('a usage limit that the client waits out says until when, and is a failure once that is cancelled', async () => {
  const scratch = scratchHome();
  const session = new FakeSession(scratch).register({ status: 'idle' });
  scratch.env.TZ = 'UTC';
  const resets = new Date(Date.now() + 3_600_000);
  const notice = (content) => session.record('system', { subtype: 'informational', content });
  session.append(
    session.prompt(),
    apiError(session, "You've hit your 5-hour limit", {
      quotaLimits: { resetsAt: Math.floor(resets / 1000) },
    }),
    notice('Usage limit reached · set to continue automatically at 4:13am'),
  );
  const detail = `usage limit until ${resets.toISOString().slice(11, 16)}, then it goes on`;
  expect(await rowOf(scratch, session)).toMatchObject({
    attention: null,
    warnings: [{ detail }],
  });
  session.append(notice('Automatic continue cancelled · /rate-limit-options to wait again'));
  expect(await rowOf(scratch, session)).toMatchObject({ attention: { kind: 'failed' }, warnings: [] });
});

test('a background job is not in the pane that it was started from, and jump says how to attach', async () => {
  const scratch = scratchHome();
  const job = await (await openServer(scratch)).agent({ ...WAITS, kind: 'bg', jobId: 'a0262f41' });
  expect(await rowOf(scratch, job)).toMatchObject({ pane: null, attach: 'claude attach a0262f41' });
  const { stderr } = await run(scratch, 'mishkan-watch', ['jump']);
  expect(stderr).toContain('it runs in the background; run: claude attach a0262f41');
});

test('a stdio server is up only while a session that has used it is open', async () => {
  const scratch = scratchHome();
  scratch.write('.claude.json', { mcpServers: { notes: { command: 'notes' } } });
  const session = new FakeSession(scratch).register();
  session.append(session.prompt(), session.call('one', 'mcp__notes__search'), session.result('one'));
  const servers = async () => Object.values((await snapshot(scratch)).mcp_servers);
  expect(await servers()).toMatchObject([{ status: 'up' }]);
  session.register({ procStart: '1' }).append({ type: 'cost-state' });
  expect(await servers()).toMatchObject([{ status: 'unknown', detail: 'its session has ended' }]);
});
