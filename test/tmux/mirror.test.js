import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Frame } from '../../src/protocol/frames.ts';
import { ScreenReport } from '../../src/model/schema/screen.ts';
import { patched } from '../../src/terminals/screen.ts';
import { textOf } from '../mirror/support.js';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { openServer, recordTmuxCalls } from '../support/panes.js';
import { json, openClient, run, startDaemon } from '../support/programs.js';
import { openViewer } from '../ui/support.js';

const follow = (client, server, { paneId }) =>
  client.request({
    op: 'follow',
    kind: 'tmux',
    home: server.socket,
    terminal: paneId,
    server_pid: server.pid,
  });
const frames = (client) =>
  client.frames.filter(({ type }) => type === 'screen').map((frame) => Frame.parse(frame));
const screenOf = (client) =>
  frames(client).reduce((screen, { patch }) => (patch ? patched(screen, patch) : screen), null);
const shown = (client) => textOf(screenOf(client))?.trim();
const logOf = (client) => frames(client).at(-1)?.log;

async function followers(client) {
  const { actors } = (await client.request({ op: 'status' })).result;
  return actors.filter(({ group }) => group === 'followers').map(({ name }) => name);
}

async function agentInTmux(options) {
  const scratch = scratchHome();
  const server = await openServer(scratch);
  return { scratch, server, agent: await server.agent(options) };
}

test("screen prints a session's pane with its colours, wide characters, line drawing and cursor", async () => {
  const { scratch, server, agent } = await agentInTmux();
  agent.output(
    `\x1b[1;31mred\n\x1b[22mstill\x1b[m 語e\u0301\n\x1b(0lqk\x1b(B q\n\x1b[48;2;1;2;3m  \x1b[m\n${'x'.repeat(60)}y\x1b[2;4H`,
  );
  await expect.poll(() => server.tmux('display', '-p', '-t', agent.paneId, '#{cursor_y}')).toBe('1');
  // A service runs with no locale.
  const env = { LC_ALL: 'C', LANG: 'C' };
  const report = ScreenReport.parse(
    await json(scratch, 'mishkan-watch', ['screen', agent.id.slice(0, 8), '--json'], { env }),
  );
  expect(report).toMatchObject({
    id: agent.paneId,
    cols: 60,
    rows: 12,
    cursor: { row: 1, col: 3, visible: true },
  });
  expect(report.lines.slice(0, 7)).toEqual([
    [{ text: 'red', fg: 1, bold: true }],
    [{ text: 'still', fg: 1 }, { text: ' ' }, { text: '語', width: 2 }, { text: 'e\u0301', width: 1 }],
    [{ text: '┌─┐ q' }],
    [{ text: '  ', bg: '#010203' }],
    [{ text: 'x'.repeat(60) }],
    [{ text: 'y' }],
    [],
  ]);
  expect((await run(scratch, 'mishkan-watch', ['screen', agent.paneId])).stdout).toBe(report.text.join('\n'));
});

test('screen says why an id gives no pane, and lists the candidates', async () => {
  const scratch = scratchHome();
  ['abc-1', 'abc-2'].forEach((id, slot) => {
    const session = new FakeSession(scratch, { id });
    session.append(session.prompt()).register({ slot: slot + 1 });
  });
  for (const [id, message] of [
    ['abc', /ambiguous[^]*abc-1[^]*abc-2/],
    ['zzz', /no session has the id "zzz"[^]*abc-1[^]*abc-2/],
    ['abc-1', new RegExp(`in no tmux pane .*pid ${process.pid}, /work/shop`)],
    ['%7', /no session runs in a pane with the id "%7"/],
  ]) {
    const result = await run(scratch, 'mishkan-watch', ['screen', id]);
    expect(result).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringMatching(message) });
  }
});

test('viewers share a follower, and a pane is captured only while one looks', async () => {
  const { scratch, server, agent } = await agentInTmux();
  const { env, count } = recordTmuxCalls(scratch);
  const { client } = await startDaemon(scratch, [], { env });
  agent.output('one\n');
  expect([count('list-panes') > 0, count('capture-pane')]).toEqual([true, 0]);
  const viewers = [await openClient(scratch), await openClient(scratch)];
  for (const viewer of viewers) await follow(viewer, server, agent);
  for (const viewer of viewers) await expect.poll(() => shown(viewer)).toBe('one');
  agent.output('two');
  for (const viewer of viewers) await expect.poll(() => shown(viewer)).toBe('one\ntwo');
  expect(frames(viewers[0]).at(-1).patch.lines).toEqual({ 1: [{ text: 'two' }] });
  await server.tmux('resize-window', '-t', agent.paneId, '-x', '30', '-y', '5');
  await expect.poll(() => screenOf(viewers[0])).toMatchObject({ cols: 30, rows: 5 });
  expect(await followers(client)).toEqual([`follower:${agent.paneId}`]);
  for (const viewer of viewers) await viewer.request({ op: 'unfollow' });
  expect(await followers(client)).toEqual([]);
});

test("mirroring leaves the server's clients, hooks, environment and panes untouched", async () => {
  const { scratch, server, agent } = await agentInTmux();
  const hooks = [
    'client-attached',
    'client-detached',
    'client-resized',
    'client-session-changed',
    'pane-focus-in',
  ];
  for (const hook of [
    ...hooks,
    'after-send-keys',
    'after-resize-pane',
    'after-resize-window',
    'after-pipe-pane',
  ])
    await server.tmux('set-hook', '-g', hook, `set -g @fired ${hook}`);
  await server.tmux('set-environment', '-t', 'work', 'SSH_AUTH_SOCK', '/agent.sock');
  const paneFacts =
    '#{session_attached} #{window_active} #{pane_width}x#{pane_height} #{pane_pipe} #{pane_in_mode}';
  const queries = [
    ['list-clients'],
    ['list-buffers'],
    ['show-hooks', '-g'],
    ['show-options', '-g'],
    ['show-environment', '-g'],
    ['show-environment', '-t', 'work'],
    ['list-panes', '-a', '-F', paneFacts],
  ];
  const facts = () => Promise.all(queries.map((query) => server.tmux(...query)));
  const before = await facts();
  const { client } = await startDaemon(scratch);
  await follow(client, server, agent);
  agent.output('watched');
  await expect.poll(() => shown(client)).toBe('watched');
  expect(await facts()).toEqual(before);
  await client.request({ op: 'unfollow' });
  expect(await facts()).toEqual(before);
  expect(before.join()).not.toMatch(/^@fired/m);
});

test('a hung tmux is named while the last screen stays, and the mirror resumes', async () => {
  const { scratch, server, agent } = await agentInTmux();
  const { client } = await startDaemon(scratch);
  agent.output('before');
  await follow(client, server, agent);
  await expect.poll(() => shown(client)).toBe('before');
  process.kill(server.pid, 'SIGSTOP');
  await expect
    .poll(() => logOf(client))
    .toMatchObject({ status: 'unreadable', flaws: ['tmux does not answer'] });
  expect(shown(client)).toBe('before');
  process.kill(server.pid, 'SIGCONT');
  await expect.poll(() => logOf(client)).toMatchObject({ status: 'live', flaws: [] });
});

test("a later server's pane with the same id is never shown as the old one", async () => {
  const { scratch, server, agent } = await agentInTmux();
  const { client } = await startDaemon(scratch);
  await server.stop();
  const later = await openServer(scratch);
  const stranger = await later.agent();
  stranger.output('stranger');
  expect(stranger.paneId).toBe(agent.paneId);
  await follow(client, server, agent);
  await expect.poll(() => logOf(client)?.status).toBe('ended');
  expect(screenOf(client)).toBeNull();
  await follow(client, later, stranger);
  await expect.poll(() => shown(client)).toBe('stranger');
});

test('s on a session mirrors its pane, with styles and nothing else, and keeps it when it closes', async () => {
  const { scratch, server, agent } = await agentInTmux({ title: 'Fix the cart' });
  const viewer = await openViewer(scratch);
  const title = () => viewer.tmux('display', '-p', '#{pane_title}');
  await viewer.tmux('set', '-g', 'set-clipboard', 'on');
  await viewer.waitFor('Fix the cart');
  await viewer.after('s', 'work:1 Fix the cart');
  const titleBefore = await title();
  agent.output(
    '\x1b]0;planted\x07\x1b]52;c;cGxhbnRlZA==\x07\x1b]8;;http://planted\x07link\x1b]8;;\x07 \x1b[38;5;201mpink',
  );
  await viewer.waitFor('link pink');
  const painted = await viewer.screen({ colours: true });
  expect(painted).toMatch(/\x1b\[(38;5;201|95)m(\x1b\[\d+m)*pink/);
  expect([painted.includes('planted'), await title(), await viewer.tmux('list-buffers')]).toEqual([
    false,
    titleBefore,
    '',
  ]);
  await server.tmux('kill-pane', '-t', agent.paneId);
  expect(await viewer.waitFor('The pane has closed. This was its last screen.')).toContain('link pink');
});

test("v on Live previews the selected session's pane, which is followed only while the preview shows", async () => {
  const { scratch, server, agent: busy } = await agentInTmux({ title: 'Second' });
  const waiting = await server.agent({ title: 'First', status: 'waiting' });
  await server.tmux('resize-window', '-t', waiting.paneId, '-y', '60');
  waiting.output('top of first\x1b[59HProceed?');
  busy.output('inside second');
  const { client } = await startDaemon(scratch);
  const viewer = await openViewer(scratch);
  expect(await followers(client)).toEqual([]);
  expect(await viewer.after('v', 'Proceed?')).toMatch(/PANE work:2 · First[^]*top of first/);
  await viewer.after('j', 'inside second');
  expect(await followers(client)).toEqual([`follower:${busy.paneId}`]);

  await viewer.after('s', 'TERMINALS');
  busy.output(', more');
  await viewer.waitFor('inside second, more');
  await viewer.after('s', /PANE[^]*inside second, more/);
  await viewer.tab('Usage');
  await expect.poll(() => followers(client)).toEqual([]);
  await viewer.after('1', 'inside second');
  await viewer.after('v', 'FEED');
  await expect.poll(() => followers(client)).toEqual([]);
});

test('screen works with tmux 3.0, whose capture-pane has no -N', async () => {
  const { scratch, agent } = await agentInTmux();
  agent.output('hello');
  const refusal = `echo 'usage: capture-pane [-aCeJpPq] [-b buffer-name]' >&2; exit 1`;
  const old = `#!/bin/sh\ncase "$*" in *' -N '*) ${refusal};; esac\nPATH=\${PATH#*:} exec tmux "$@"\n`;
  chmodSync(scratch.write('old/tmux', old), 0o755);
  const env = { PATH: `${scratch.path('old')}:${scratch.env.PATH}` };
  const screen = async () =>
    (await run(scratch, 'mishkan-watch', ['screen', agent.id], { env })).stdout.trim();
  await expect.poll(screen).toBe('hello');
});
