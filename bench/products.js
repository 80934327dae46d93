import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { execa } from 'execa';
import { FakeSession } from '../test/support/claude.js';
import { FakeThread } from '../test/support/codex.js';
import { FakeCopilot } from '../test/support/copilot.js';
import { FakeChat } from '../test/support/gemini.js';
import { Database, ROOT } from '../test/support/opencode.js';
import { openServer } from '../test/support/panes.js';
import { FakePi } from '../test/support/pi.js';
import { until } from '../test/support/until.js';

// Each product opens a session, whose client is a `cat` under that client's name: hundreds of them weigh nothing.
// A session has an `id`, and `begin` and `end` write the start and the end of a turn.

function claude(home, startClient) {
  return async (cwd) => {
    const session = new FakeSession(home, { cwd });
    const pid = await startClient('claude', cwd);
    const is = (status) => session.register({ pid, status, statusUpdatedAt: Date.now() });
    return {
      id: session.id,
      begin: () => (session.append(session.prompt()), is('busy')),
      end: () => (session.append(session.reply()), is('idle')),
    };
  };
}

function codex(home, startClient) {
  return async (cwd) => {
    const thread = new FakeThread(home, { cwd }).prompt().finish();
    const held = thread.openFiles().map((path, index) => `${3 + index}<'${path}'`);
    await startClient('codex', cwd, held.join(' '));
    return { id: thread.id, begin: () => thread.prompt(), end: () => thread.request().finish() };
  };
}

function openCode(home, startClient) {
  const database = new Database(home);
  mkdirSync(home.path(ROOT, 'log'), { recursive: true });
  return async (cwd) => {
    await startClient('opencode', cwd);
    const run = randomUUID().slice(0, 8);
    const log = (message) =>
      appendFileSync(
        home.path(ROOT, 'log/opencode.log'),
        `timestamp=${new Date().toISOString()} level=INFO run=${run} message=${message}\n`,
      );
    log(`"creating instance" directory=${JSON.stringify(cwd)}`);
    const session = database.session({ directory: cwd });
    return {
      id: session.id,
      begin: () => (session.prompt(), log(`loop session.id=${session.id} step=0`)),
      end: () => session.step().say('Done.').end(),
    };
  };
}

function gemini(home, startClient) {
  return async (cwd) => {
    await startClient('gemini', cwd);
    const chat = new FakeChat(home, { cwd }).begin();
    return { id: chat.id, begin: () => chat.append(chat.prompt()), end: () => chat.append(chat.reply()) };
  };
}

function copilot(home, startClient) {
  return async (cwd) => {
    const session = new FakeCopilot(home, { cwd }).lock(await startClient('copilot', cwd)).begin();
    return {
      id: session.id,
      begin: () => session.prompt().working(true),
      end: () => session.request().row().finish().working(false),
    };
  };
}

function pi(home, startClient) {
  return async (cwd) => {
    await startClient('pi', cwd);
    const session = new FakePi(home, { cwd }).begin();
    return { id: session.id, begin: () => session.prompt(), end: () => session.reply() };
  };
}

const PRODUCTS = {
  'Claude Code': claude,
  Codex: codex,
  OpenCode: openCode,
  'Gemini CLI': gemini,
  'Copilot CLI': copilot,
  Pi: pi,
};

/** Live sessions of each product in turn, each in a pane and a folder of its own, with one turn behind it. */
export async function sessionsInPanes(home, count = Object.keys(PRODUCTS).length) {
  const { tmux } = await openServer(home, { cols: 120, rows: 40 });
  async function startClient(name, cwd, redirections = '') {
    const command = ['bash', '-c', `exec -a ${name} cat ${redirections}`];
    const pid = await tmux(
      'new-window',
      '-d',
      '-t',
      'work:',
      '-c',
      cwd,
      '-P',
      '-F',
      '#{pane_pid}',
      ...command,
    );
    await until(async () => (await execa('ps', ['-o', 'args=', '-p', pid])).stdout.trim() === name);
    return Number(pid);
  }
  const products = Object.entries(PRODUCTS).map(([name, product]) => [name, product(home, startClient)]);
  const sessions = [];
  for (let n = 0; n < count; n++) {
    const [product, open] = products[n % products.length];
    const cwd = home.path(`in-pane-${n}`);
    mkdirSync(cwd);
    const session = await open(cwd);
    session.begin();
    session.end();
    sessions.push({ product, ...session });
  }
  return sessions;
}
