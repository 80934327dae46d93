import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { sharedDaemon } from '../support/home.js';
import { openServer } from '../support/panes.js';
import { bash, FakePi } from '../support/pi.js';
import { until } from '../support/until.js';

// Like Pi, it renames itself. A line on its stdin starts a command, or a subagent, which is another Pi.
const STAND_IN = `
  process.title = process.env.TITLE ?? 'pi';
  const { spawn } = require('node:child_process');
  process.stdin.on('end', () => process.exit()).on('data', (line) => {
    if (/subagent/.test(line)) spawn(process.execPath, [__filename]).stdout.pipe(process.stdout);
    else spawn('cat', ['-u']);
  });
  if (process.argv[2]) require('node:fs').writeFileSync(process.argv[2], String(process.pid));
  console.log(process.pid);`;

const shared = sharedDaemon((home) => {
  mkdirSync(home.path('.pi/agent/sessions'), { recursive: true });
  home.write('stand-in.cjs', STAND_IN);
});
const { scratch } = shared;
const sessions = () => shared.client.state.sessions;
const becomes = ({ id }, fields) =>
  expect.poll(() => sessions()[id], { timeout: 25_000 }).toMatchObject(fields);

let folders = 0;
function newFolder() {
  const cwd = scratch.path(`project-${++folders}`);
  mkdirSync(cwd);
  return cwd;
}

const nextPid = (child) =>
  new Promise((resolve) => child.stdout.once('data', (pid) => resolve(parseInt(pid))));

/** ps rounds a start down by up to two seconds, and clients that start closer together cannot be told apart. */
function apart() {
  const earliestMs = Date.now() + 2200;
  return until(() => Date.now() >= earliestMs);
}

async function open(cwd = newFolder(), TITLE = 'pi') {
  const options = { cwd, env: { ...scratch.env, TITLE }, extendEnv: false, reject: false, detached: true };
  const child = execa(process.execPath, [scratch.path('stand-in.cjs')], options);
  const stop = () => (child.stdin.end(), child);
  scratch.onCleanup(stop);
  const pid = await nextPid(child);
  return Object.assign(new FakePi(scratch, { cwd }).begin().prompt(), { pid, child, stop });
}

test('a session is busy, waits, runs, is done, is interrupted and ends', async () => {
  const pi = await open();
  await becomes(pi, { provider: 'pi', status: 'busy', pid: pi.pid });
  pi.call(bash('cat -u'));
  await becomes(pi, { status: 'waiting', attention: { kind: 'permission', target: 'cat -u' } });
  pi.child.stdin.write('run\n');
  await becomes(pi, { status: 'busy' });
  await becomes(pi.result(), { status: 'busy', tool_outcomes: { ok: 1 } });
  await becomes(pi.reply(), { status: 'idle', attention: { kind: 'done' } });
  await becomes(pi.prompt().cutOff('aborted'), { status: 'idle', attention: null });
  await pi.stop();
  await becomes(pi, { status: 'ended', attention: null });
});

test('a failure counts only if no retry follows', async () => {
  const pi = await open();
  await becomes(pi.cutOff('error', '503: {"message":"Overloaded"}'), {
    attention: { kind: 'failed', target: '503 Overloaded' },
  });
  await becomes(pi.entry('context_edit', { targetId: pi.lastId }), { status: 'busy', attention: null });
  await pi.stop();
  await becomes(pi, { status: 'ended', attention: { kind: 'died' } });
});

test('a fork that has had no prompt is idle, and takes its source’s client', async () => {
  const source = (await open(newFolder(), 'pi-rpc')).reply();
  await becomes(source, { status: 'idle' });
  await apart();
  const fork = new FakePi(scratch, { cwd: source.cwd }).begin({ parentSession: source.file });
  await becomes(fork, { status: 'idle', attention: null, pid: source.pid });
  await becomes(source, { status: 'ended', attention: null });
});

test('two in one folder and a subagent each have their own process', async () => {
  const first = await open();
  await apart();
  const second = await open(first.cwd);
  await apart();
  first.call({ type: 'toolCall', id: 'call_0', name: 'subagent', arguments: {} });
  first.child.stdin.write('subagent\n');
  const pid = await nextPid(first.child);
  const subagent = new FakePi(scratch, { cwd: first.cwd }).begin().prompt();
  await becomes(subagent, { status: 'busy', pid });
  await becomes(first, { status: 'busy', pid: first.pid });
  await becomes(second, { status: 'busy', pid: second.pid });
  await second.stop();
  await becomes(second, { status: 'ended' });
  await becomes(first, { status: 'busy', pid: first.pid });
});

test('a terminal has a row before its first prompt, which its session then takes over', async () => {
  const { tmux } = await openServer(scratch, { cols: 120, rows: 40 });
  const cwd = newFolder();
  const said = `${cwd}/pid`;
  await tmux(
    'new-window',
    '-d',
    '-t',
    'work:',
    '-c',
    cwd,
    process.execPath,
    scratch.path('stand-in.cjs'),
    said,
  );
  await until(() => existsSync(said) && readFileSync(said, 'utf8'));
  const pid = Number(readFileSync(said, 'utf8'));
  const pi = new FakePi(scratch, { cwd });
  await becomes({ id: `pi-${pid}` }, { provider: 'pi', status: 'idle', pid, project: cwd });
  await becomes(pi.begin().prompt(), { status: 'busy', pid });
  await expect.poll(() => sessions()[`pi-${pid}`]).toBeUndefined();
});
