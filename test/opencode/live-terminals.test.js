import { execFileSync } from 'node:child_process';
import { openSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchHome } from '../support/home.js';
import { startClient } from '../support/opencode.js';
import { Database2 } from '../support/opencode2.js';
import { openServer } from '../support/panes.js';
import { snapshot } from '../support/programs.js';
import { until } from '../support/until.js';
import { watched } from './support.js';

const is = (status) => (view) => view.status === status;
const needs = (kind) => (view) => view.attention?.kind === kind;
const blankRowOf = ({ pid }) => ({ id: `opencode-${pid}` });
const longAgo = () => Date.now() - 3 * 86_400_000;

test("a pane's title follows /new and a switch to an old session, also for a daemon that starts later", async () => {
  const { scratch, db, daemon, client, seen } = await watched();
  const old = db
    .session({ title: 'A session with a title of more than forty characters', now: longAgo })
    .prompt();
  old.step().end();
  const { tmux } = await openServer(scratch);
  const command = ['bash', '-c', 'exec -a opencode cat'];
  const made = await tmux(
    'new-window',
    '-d',
    '-t',
    'work:',
    '-P',
    '-F',
    '#{pane_id} #{pane_pid}',
    ...command,
  );
  const [pane, pid] = [made.split(' ')[0], Number(made.split(' ')[1])];
  async function show(title) {
    await tmux('select-pane', '-t', pane, '-T', title);
    await tmux('send-keys', '-t', pane, 'Enter');
  }
  await show('OpenCode');
  expect(await seen(blankRowOf({ pid }), (view) => view.pane)).toMatchObject({
    status: 'idle',
    pane: { id: pane },
  });
  const session = db.session({ title: 'First' }).prompt();
  session.step().end();
  await show('OC | First');
  expect((await seen(session, needs('done'))).pid).toBe(pid);
  await client.sync();
  await show('OpenCode');
  await seen(session, is('ended'));
  await seen(blankRowOf({ pid }));
  await show('OC | In no database');
  expect(JSON.stringify(await client.sync())).not.toContain('In no database');
  await show('OC | A session with a title of more than f…');
  expect((await seen(old, is('idle'))).pid).toBe(pid);
  daemon.kill();
  await daemon;
  const { sessions } = await snapshot(scratch);
  expect([sessions[old.id].pid, sessions[session.id].status]).toEqual([pid, 'ended']);
});

test('`--continue` has the newest session of its folder, and a fork is at rest', async () => {
  const { scratch, db, seen } = await watched();
  db.session({ now: longAgo }).prompt().step().end();
  const newest = db.session({ now: () => Date.now() - 5000 }).prompt();
  newest.step().end();
  const opencode = await startClient(scratch, { args: ['--continue'] });
  expect((await seen(newest, is('idle'))).pid).toBe(opencode.pid);
  const fork = db.session({ title: 'Old (fork #1)' });
  opencode.log(`created id=${fork.id}`);
  expect(await seen(fork, ({ pid }) => pid)).toMatchObject({ status: 'idle', attention: null });
  await seen(newest, is('ended'));
});

test("a server's sessions have their attached terminals, and it takes no other terminal's", async () => {
  const { scratch, db, seen } = await watched();
  const server = await startClient(scratch, { args: ['serve'], logsStart: false });
  server.log('loading path=opencode.json');
  const directory = scratch.path('api');
  const args = ['attach', 'http://127.0.0.1:4096', '--dir', directory];
  const attached = await startClient(scratch, { directory, args, logsStart: false });
  const plain = await startClient(scratch);
  server.log(`"creating instance" directory=${directory}`);
  const served = server.prompt(db.session({ directory }));
  const own = plain.prompt(db.session());
  const step = served.step();
  own.step();
  await seen(served, ({ pid }) => pid === attached.pid);
  await seen(own, ({ pid }) => pid === plain.pid);
  await Promise.all([attached.kill(), plain.kill()]);
  await seen(own, needs('died'));
  expect((await seen(served, ({ pid }) => pid === null)).status).toBe('busy');
  step.end();
  await seen(served, is('ended'));
});

test("the desktop app's sessions are live, by the database that its utility process has open", async () => {
  const { scratch, db, seen } = await watched();
  db.close();
  const args = ['--type=utility', '--utility-sub-type=node.mojom.NodeService'];
  const app = await startClient(scratch, { argv0: 'OpenCode-Helper', args, holds: openSync(db.path, 'r') });
  db.open();
  const sessions = [0, 1].map(() => app.prompt(db.session()));
  sessions[0].step().end();
  sessions[1].step();
  expect(await seen(sessions[0], needs('done'))).toMatchObject({ status: 'idle', pid: null });
  await seen(sessions[1], is('busy'));
});

test('a session is busy while a background subagent works, however long it is silent', async () => {
  const { scratch, db, seen } = await watched();
  const opencode = await startClient(scratch);
  const session = opencode.prompt(db.session());
  const child = db.session({ parent: session, title: 'Slow (@general subagent)' });
  const metadata = { sessionId: child.id, background: true };
  session
    .step()
    .call('task', { description: 'Slow' })({ status: 'completed', metadata })
    .end({ finish: 'tool-calls' });
  const step = child.prompt().step();
  session.step().end();
  await seen(session, ({ because }) => because === 'at work: a subagent works');
  const call = step.call('bash', { command: 'rm later' });
  expect((await seen(session, needs('permission'))).attention).toMatchObject({
    target: 'rm later',
    agent_id: child.id,
  });
  call({ status: 'completed', metadata: { exit: 0 } }).end({ finish: 'tool-calls' });
  child.step().end();
  session.step().end();
  await seen(session, needs('done'));
});

/** OpenCode 2's service, and a terminal of it. */
async function serviced() {
  const scratch = scratchHome();
  const world = await watched(scratch, new Database2(scratch));
  const service = await startClient(scratch, { args: ['serve', '--service'], logsStart: false });
  const terminal = await startClient(scratch, { logsStart: false });
  await world.seen(blankRowOf(terminal));
  return { ...world, service, terminal };
}

test('OpenCode 2: a wait outlives its terminal, with the command that brings it back', async () => {
  const { scratch, db, client, seen, service, terminal } = await serviced();
  const session = db.session().prompt();
  const finish = session.step('shell', { command: 'read line' });
  const waiting = await seen(session, needs('permission'));
  expect(waiting).toMatchObject({ pid: terminal.pid, attention: { tool: 'shell', target: 'read line' } });
  expect(waiting.attach).toBeUndefined();
  const { calls } = (await client.request({ op: 'detail', session: session.id })).result;
  expect(calls[0].input).toMatchObject({ kind: 'command', command: 'read line' });
  await terminal.kill();
  const left = await seen(session, ({ attach }) => attach);
  expect(left).toMatchObject({
    status: 'waiting',
    pid: null,
    attach: expect.stringContaining(`opencode -s ${session.id}`),
  });

  // The same command, run for another session, does not answer this one's prompt.
  const other = db.session({ directory: scratch.path('api') }).prompt();
  other.step('shell', { command: 'read line' });
  await seen(other, needs('permission'));
  service.runCommand('read line', other.id);
  await seen(other, is('busy'));
  expect((await client.sync()).sessions[session.id].status).toBe('waiting');

  // The turn's last row is read before the session's own row says that the turn is unseen.
  finish().step()().row('idle', { outcome: 'succeeded' });
  await client.sync();
  session.set('time_suspended = NULL, time_idle = ?', Date.now());
  await seen(session, needs('done'));
  session.set('time_viewed = time_idle');
  await seen(session, is('ended'));
  await service.kill();
  await seen(other, needs('died'));
});

test("OpenCode 2: the shared service does not take over a standalone terminal's session", async () => {
  const { scratch, db, client, seen } = await serviced();
  const directory = scratch.path('alone');
  const alone = await startClient(scratch, { directory, args: ['--standalone'], logsStart: false });
  // It stands in for the terminal's own service, and ends with it.
  alone.runCommand(`exec bash -c 'exec -a opencode sh -e -s -- serve --stdio'`);
  const serviceLine = new RegExp(`^ *${alone.pid} opencode .*--stdio`, 'm');
  await until(() => serviceLine.test(execFileSync('ps', ['-Aww', '-o', 'ppid=,args='])));
  await seen(blankRowOf(alone));
  await client.sync();
  const session = db.session({ directory }).prompt();
  session.step();
  await seen(session, ({ pid }) => pid === alone.pid);
  await alone.kill();
  await seen(session, needs('died'));
});

test('OpenCode 2: an edit, a rejection, a question, and a failure before any request', async () => {
  const { db, seen } = await serviced();
  const session = db.session().prompt();
  const finish = session.step('edit', { path: 'a.js', oldString: 'one', newString: 'two' });
  expect((await seen(session, needs('permission'))).attention.target).toBe('a.js');
  const error = { type: 'aborted', message: 'The user declined this tool call' };
  finish({ status: 'error', error }, { finish: 'error', error: { type: 'aborted' } });
  expect(await seen(session, is('idle'))).toMatchObject({ attention: null, tool_outcomes: { denied: 1 } });
  const answer = session.prompt().step('question', { questions: [{ question: 'Which?' }] });
  expect((await seen(session, needs('question'))).attention.target).toBe('Which?');
  answer().end('failed', { type: 'provider.auth', message: 'No key' });
  expect((await seen(session, needs('failed'))).attention.target).toBe('No key');
});
