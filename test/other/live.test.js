import { chmodSync, constants, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Snapshot } from '../../src/model/schema/harness.ts';
import { scratchHome } from '../support/home.js';
import { openServer } from '../support/panes.js';
import { json, run, snapshot, startDaemon } from '../support/programs.js';
import { openTerminal } from '../support/tmux.js';
import { until } from '../support/until.js';

const QUICK = { env: { MISHKAN_POLL_SCALE: '0.05' } };

function configure(scratch, agents, folder = '.config') {
  chmodSync(scratch.write(`${folder}/mishkan-watch/config.json`, JSON.stringify({ agents })), 0o600);
}

/** A script of this name, in a pane of its own. */
async function startAgent(scratch, server, name) {
  const script = scratch.write(`bin/${name}`, 'cat; true\n');
  const format = ['-P', '-F', '#{pane_pid} #{pane_id} #{pane_tty}'];
  const made = await server.tmux(
    'new-window',
    '-d',
    '-t',
    'work:',
    '-c',
    scratch.home,
    ...format,
    'sh',
    script,
  );
  const [pid, paneId, tty] = made.split(' ');
  const output = (text) => writeFileSync(tty, text, { flag: constants.O_WRONLY | constants.O_NOCTTY });
  return { id: `${name}-${pid}`, paneId, output };
}

test('a shipped name is busy while its pane changes, then idle and never done, and goes with its process', async () => {
  const scratch = scratchHome();
  const server = await openServer(scratch);
  const { id, paneId, output } = await startAgent(scratch, server, 'aider');
  const { client } = await startDaemon(scratch, [], QUICK);
  const row = () => client.state.sessions[id];
  await until(() => row()?.because === 'pane alone: its pane is still');
  expect(Snapshot.parse(await snapshot(scratch, [])).sessions[id]).toMatchObject({
    provider: 'aider',
    project: scratch.home,
    pane: { id: paneId },
    status_guessed: true,
    usage: { cost_usd: null },
  });
  expect((await snapshot(scratchHome())).sessions).toEqual({});
  await until(() => (output(`${performance.now()}\n`), row().status === 'busy'));
  await until(() => row().status === 'idle');
  expect(row().attention).toBeNull();
  const desk = await server.attach();
  await run(scratch, 'mishkan-watch', ['jump', id], { env: desk.env });
  expect(await desk.shownPane()).toBe(paneId);
  await server.tmux('kill-pane', '-t', paneId);
  await until(() => !row());
});

test('a running daemon takes up a new entry and a changed one, and stops a slow pattern', async () => {
  const scratch = scratchHome();
  const { id, output } = await startAgent(scratch, await openServer(scratch), 'bot');
  const { client } = await startDaemon(scratch, [], QUICK);
  const row = () => client.state.sessions[id];
  expect(row()).toBeUndefined();
  output(`${'a'.repeat(50)}!\nThinking\nGo on? [y/n] `);
  configure(scratch, { bot: { busy: ['^(a+)+$', 'Thinking'] } });
  await until(() => row()?.because === 'pane alone: its pane matches a pattern for busy');
  const { stdout } = await run(scratch, 'mishkan-watch', ['doctor']);
  expect(stdout).toContain('config.json:1:27: agents.bot.busy[0]: too slow');

  configure(scratch, { bot: { waiting: '\\[y/n\\]' } });
  await until(() => row().attention?.target === 'Go on? [y/n]…');
  expect(await json(scratch, 'mishkan-watch', ['summary', '--json'])).toMatchObject({ waiting: 1 });
  await until(() => client.state.sources.panes.problems.length === 0);
  expect(JSON.stringify(client.frames)).not.toContain('Thinking');
});

test("the viewer names a fault's place, and a relative XDG_CONFIG_HOME leads into no project", async () => {
  const scratch = scratchHome();
  configure(scratch, { bot: { wating: [] } });
  configure(scratch, { planted: { other: [] } }, 'relative');
  const terminal = await openTerminal(scratch, { env: { XDG_CONFIG_HOME: 'relative' } });
  await terminal.launch('mishkan-watch');
  expect(await terminal.waitFor('config.json:1:19: agents.bot.wating: unknown key')).not.toContain('planted');
});
