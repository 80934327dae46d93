import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { PROVIDERS } from '../../src/providers/index.ts';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { connectTo, run, startDaemon } from '../support/programs.js';
import { openTerminal } from '../support/tmux.js';
import { bash, lacks, liveSession, openViewer, spawnAgent, tableRows } from './support.js';

test('appended lines appear, and go on appearing after the reader is restarted', async () => {
  const home = scratchHome();
  const session = liveSession(home, 'shop');
  const viewer = await openViewer(home);
  session.append(...bash(session, 'make first'));
  await viewer.waitFor(/✓ Go on +Bash make first/);
  expect((await run(home, 'mishkan-watchd', ['restart', 'transcripts'])).exitCode).toBe(0);
  session.append(...bash(session, 'make second'));
  const screen = await viewer.waitFor(/✓ Go on +Bash make second/);
  expect(screen.match(/make first/g)).toHaveLength(1);
  await viewer.waitFor('20 in · 10 out');
});

test('who waits comes first with the reason, and agents show their tool until they end', async () => {
  const home = scratchHome();
  liveSession(home, 'resting', { status: 'idle' });
  const busy = liveSession(home, 'shop', { title: 'Fix the cart' });
  const agent = spawnAgent(busy, 'reviewer', 'Check totals');
  agent.append(agent.call('read', 'Read', { file_path: '/work/shop/src/cart.ts' }));
  const statusUpdatedAt = Date.now() - 180_000;
  liveSession(home, 'docs', { status: 'waiting', waitingFor: 'permission prompt', statusUpdatedAt });
  const viewer = await openViewer(home);
  const screen = await viewer.waitFor(/reviewer.*Read[^]*^ ⏸ 1 waiting · ⏵ .* · 2 active +last 24h/m);
  expect(tableRows(screen)).toEqual([
    expect.stringMatching(/^⏸ approve 3m\d\ds docs (Go on|\w+) \? the call is not known/),
    expect.stringMatching(/^● busy \w+ shop Fix the cart Agent Check totals/),
    expect.stringMatching(/^└ ● reviewer Check totals \d+s Read src\/cart.ts/),
    expect.stringMatching(/^○ idle \w+ resting /),
  ]);
  expect(screen).not.toMatch(/WORKTREES|KNOWLEDGE|WORKFLOWS/);

  busy.append(busy.result(agent.callId));
  await viewer.waitFor((text) => text.includes('1 active') && !text.includes('reviewer Check totals'));
});

test('an empty home says where it looked, every empty tab what would fill it, and a guess is marked', async () => {
  const home = scratchHome();
  const viewer = await openViewer(home, { cols: 160 });
  const screen = await viewer.waitFor('No session found (last 24h)');
  expect(screen).toContain(home.path('.claude/projects'));
  expect(screen).toContain(`${home.path('.codex')}  (CODEX_HOME)`);
  for (const { name } of PROVIDERS) expect(screen).toContain(name);
  for (const tab of ['Agents', 'Workflows', 'Knowledge', 'Activity', 'Org-Ref', 'Usage', 'Skills']) {
    const text = await viewer.tab(tab);
    const body = text
      .split('\n')
      .slice(2, -2)
      .filter((row) => row.trim() !== '');
    expect(body, text).toEqual([expect.stringContaining('appear here')]);
  }
  await viewer.tab('Live');
  const unregistered = new FakeSession(home, { cwd: '/work/old-client' });
  unregistered.append(unregistered.prompt());
  await viewer.waitFor(/●~busy .* old-client/);
});

test('a lost daemon is reported over the last picture, and the viewer connects again', async () => {
  const home = scratchHome();
  const session = liveSession(home, 'shop');
  session.append(...bash(session, 'make first'));
  const { daemon } = await startDaemon(home, []);
  const viewer = await openViewer(home);
  daemon.kill('SIGKILL');
  expect(await viewer.waitFor('Daemon disconnected')).toContain('make first');
  session.append(...bash(session, 'make second'));
  await viewer.waitFor('make second');
  await viewer.waitFor(lacks('Daemon disconnected'));
});

test('a daemon that has not answered yet is waited for, and q quits meanwhile', async () => {
  const home = scratchHome();
  const socket = home.path('mute.sock');
  await startDaemon(home, []);
  // The command's probe reaches the daemon. The viewer's own connection, which comes next, gets no answer.
  let connections = 0;
  const server = createServer((client) => {
    client.on('error', () => {});
    if (connections++ === 0) client.pipe(connectTo(home.socket).on('error', () => {})).pipe(client);
  }).listen(socket);
  home.onCleanup(() => void server.close());
  const viewer = await openTerminal(home);
  await viewer.launch('mishkan-watch', ['--socket', socket]);
  await viewer.waitFor(/^ {47,48}Connecting to the daemon…\n.*\n +q quits$/m);
  await viewer.press('q');
  await viewer.waitFor((text) => !text.includes('Connecting'));
});
