import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { AgentTtyLister } from '../../src/terminals/agent-tty/lister.ts';
import { settingsOf } from '../../src/cli/settings.ts';
import { badge, findTerminal } from '../../src/terminals/list.ts';
import { Terminal } from '../../src/model/schema/terminal.ts';
import { FakeTerminal } from '../support/agent-tty.js';
import { scratchHome } from '../support/home.js';

const DEAD_PID = 5_000_001;

function count(scratch, extraHomes = []) {
  const lister = new AgentTtyLister(settingsOf({}, scratch.env).config);
  lister.scan(extraHomes, true);
  return lister;
}

const recorded = () => count(scratchHome().copyFixture('agent-tty-home', '.agent-tty'));

test('the recorded terminals get their real outcomes', () => {
  const { terminals, problems } = recorded();
  expect(problems).toEqual([]);
  expect(Object.values(terminals).map((terminal) => badge(Terminal.parse(terminal)))).toEqual([
    'exited (code 3)',
    'exited (code 0)',
    'exited (code 0)',
    'destroyed (signal 1)',
    'exited (signal 15)',
    'exited (code 0)',
    'exited (signal 9)',
    'failed',
    'failed',
  ]);
});

test.each([
  ['running', DEAD_PID, 'failed'],
  ['exiting', DEAD_PID, 'exited'],
  ['destroying', DEAD_PID, 'destroyed'],
  ['running', process.pid, 'running'],
  ['running', null, 'starting'],
  ['running', -1, 'starting'],
])('%s with host %s is %s, and its manifest is left alone', (status, hostPid, shown) => {
  const scratch = scratchHome();
  const { id, folder, manifest } = new FakeTerminal(scratch, { status, hostPid });
  expect(badge(count(scratch).terminals[id])).toBe(shown);
  expect(readFileSync(`${folder}/session.json`, 'utf8')).toBe(JSON.stringify(manifest));
});

test('a terminal whose log grows without a host here runs elsewhere, until its manifest says otherwise', async () => {
  const scratch = scratchHome();
  const old = new FakeTerminal(scratch, { hostPid: DEAD_PID }).output('$ ');
  const lister = count(scratch);
  const badgeAfter = (terminal) => (lister.scan([], true), badge(lister.terminals[terminal.id]));
  expect(badgeAfter(old)).toBe('failed');
  await expect.poll(() => badgeAfter(old.output('more'))).toBe('running');
  expect(badgeAfter(new FakeTerminal(scratch, { hostPid: DEAD_PID }).output('$ '))).toBe('running');
  expect(badgeAfter(old.resize(100, 30))).toBe('running');
  expect(badgeAfter(old.exit(3))).toBe('exited (code 3)');
});

test('default, registered and given homes are each listed once', () => {
  const scratch = scratchHome();
  const homes = ['.agent-tty', 'registered', 'given'];
  const [own, registered, given] = homes.map((home) => new FakeTerminal(scratch, { home, id: 'SAME' }));
  symlinkSync(own.home, scratch.path('link'));
  const paths = [registered.home, scratch.path('link'), scratch.path('gone'), 'relative', 7];
  scratch.write('.state/agent-tty/homes.json', { version: 1, homes: paths.map((path) => ({ path })) });
  const { terminals, problems } = count(scratch, [given.home]);
  expect(Object.values(terminals).map(({ home }) => home)).toEqual([own.home, registered.home, given.home]);
  expect(Object.keys(terminals).join()).toMatch(/^SAME,SAME@\w+,SAME@\w+$/);
  expect(problems).toEqual([]);
});

test('a broken file is named and costs only itself; strays are ignored', () => {
  const scratch = scratchHome();
  const good = new FakeTerminal(scratch);
  scratch.write(`${good.relative}/session.json`, `\ufeff${JSON.stringify(good.manifest, null, '\r\n')}`);
  const broken = scratch.write('.agent-tty/sessions/BROKEN/session.json', '{"status":');
  const registry = scratch.write('.state/agent-tty/homes.json', '[]');
  scratch.write('.agent-tty/sessions/notes.txt', 'stray');
  mkdirSync(scratch.path('.agent-tty/sessions/EMPTY'));
  const { terminals, problems } = count(scratch);
  expect(Object.keys(terminals)).toEqual([good.id]);
  expect(problems).toEqual([`${registry}: not a JSON object`, `${broken}: not valid JSON`]);
});

test('env is never read, and credentials and escapes in the command go no further', () => {
  const scratch = scratchHome();
  const command = ['deploy', '--token', 'hunter2', 'two words', '\x1b]0;x\x07'];
  const { id } = new FakeTerminal(scratch, { command, env: { KEY: 'hunter2' }, name: '\x1b[31mred' });
  const { terminals } = count(scratch);
  expect(terminals[id]).toMatchObject({ command: "deploy --token *** 'two words'", name: 'red' });
  expect(JSON.stringify(terminals)).not.toContain('hunter2');
});

test('a unique prefix finds a terminal, and nothing else does', () => {
  const { terminals } = recorded();
  expect(findTerminal(terminals, '01maq2c').id).toBe('01MAQ2CQ38YPXMQ6X9GRTPH9EN');
  expect(findTerminal(terminals, '01MAQ2D')).toMatch(/ambiguous: it starts 4 ids/);
  for (const id of ['02', '', 'constructor']) expect(findTerminal(terminals, id)).toMatch(/^no terminal/);
});
