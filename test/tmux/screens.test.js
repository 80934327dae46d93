import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TmuxLister } from '../../src/terminals/tmux/index.ts';
import { scratchHome } from '../support/home.js';
import { openServer, recordTmuxCalls } from '../support/panes.js';
import { run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';

const WAITS = { status: 'waiting', waitingFor: 'permission prompt' };
const CLEAR = '\x1b[2J\x1b[H';
const SIZE = { cols: 50, rows: 40 };
const screenOf = (name) =>
  CLEAR + readFileSync(new URL(`../fixtures/screens/claude/${name}.txt`, import.meta.url), 'utf8');

async function watch(scratch) {
  const calls = recordTmuxCalls(scratch);
  const env = { ...calls.env, MISHKAN_POLL_SCALE: '0.02' };
  const { client } = await startDaemon(scratch, [], { env });
  const scans = async (count) => {
    const goal = calls.count('list-panes') + count;
    await until(() => calls.count('list-panes') >= goal);
  };
  const names = ({ id }, target) =>
    until(
      () => client.state.sessions[id]?.attention?.target === target,
      () => JSON.stringify(client.state.sessions[id]?.attention),
    );
  return { client, scans, names, captures: () => calls.count('capture-pane') };
}

test('a pane is captured only while the files leave a doubt, and only after it has had output', async () => {
  const scratch = scratchHome();
  const server = await openServer(scratch, SIZE);
  const [busy, settled] = [await server.agent(), await server.agent(WAITS)];
  settled.append(settled.call('one', 'Bash', { command: 'make' }));
  const { scans, names, captures } = await watch(scratch);
  await names(settled, 'make');
  await scans(2);
  // While its transcript was being read, it was in doubt.
  const atStart = captures();
  for (const agent of [busy, settled]) agent.output(screenOf('sub-50'));
  await scans(8);
  expect(captures()).toBe(atStart);

  busy.register({ pid: busy.pid, ...WAITS });
  await names(busy, 'rm -rf node_modules…');
  // tmux gives the time of the last output only to the second.
  await scans(8);
  const whenQuiet = captures();
  await scans(8);
  expect(captures()).toBe(whenQuiet);
  busy.output(screenOf('read-50'));
  await names(busy, '/etc/hostname…');
});

test('of a screen, only the masked call reaches the socket and show', async () => {
  const scratch = scratchHome();
  const agent = await (await openServer(scratch, SIZE)).agent(WAITS);
  const { client, names } = await watch(scratch);
  agent.output(screenOf('long-50'));
  const call = 'cd src && API_TOKEN=*** ./migrate.sh --password *** --reset --yes && rm -rf ../build/cache…';
  await names(agent, call);
  const shown = await run(scratch, 'mishkan-watch', ['show', agent.id]);
  expect(shown.stdout.replace(/\s+/g, ' ')).toContain(call);
  const sent = JSON.stringify([client.frames, client.state]) + shown.stdout;
  expect(sent).toContain('migrate.sh');
  expect(sent).not.toMatch(/ghp_|wxyz0123|hunter2|staging database|changes folder|auto mode/);
});

test('a hung server, a closed pane and a garbled one cost only their own evidence', async () => {
  const scratch = scratchHome();
  const server = await openServer(scratch, SIZE);
  const other = await openServer(scratch, { name: 'other', ...SIZE });
  const closed = await server.agent({ ...WAITS, wrap: (command) => `trap '' HUP; exec ${command}` });
  scratch.onCleanup(() => process.kill(closed.pid));
  const [garbled, sound, hung] = [
    await server.agent(WAITS),
    await server.agent(WAITS),
    await other.agent(WAITS),
  ];
  const { client } = await watch(scratch);
  const targetOf = ({ id }) => client.state.sessions[id]?.attention?.target;
  for (const agent of [closed, garbled, sound, hung]) agent.output(screenOf('sub-50'));
  await until(() => [closed, garbled, sound, hung].every(targetOf));

  process.kill(other.pid, 'SIGSTOP');
  hung.output(screenOf('read-50'));
  garbled.output(CLEAR + `${'─'.repeat(49)}\n Bash command\n${'╌ │ esc to \x00\x9b\n'.repeat(15)}`);
  sound.output(screenOf('read-50'));
  await server.tmux('kill-pane', '-t', closed.paneId);
  await until(() => targetOf(sound) === '/etc/hostname…' && !targetOf(garbled));
  expect([closed, garbled, hung].map(({ id }) => client.state.sessions[id].status)).toEqual(
    Array(3).fill('waiting'),
  );

  process.kill(other.pid, 'SIGCONT');
  await until(() => targetOf(hung) === '/etc/hostname…');
});

test('a pane that has closed since the last scan loses no other its capture', async () => {
  const server = await openServer(scratchHome());
  const [first, last] = [await server.agent(), await server.agent()];
  const lister = new TmuxLister({}, (_socket, call) => call(AbortSignal.timeout(20_000)));
  const screens = await lister.capture(server.socket, [first.paneId, '%99', last.paneId]);
  expect([...screens.keys()]).toEqual([first.paneId, last.paneId]);
});
