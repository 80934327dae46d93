import { appendFileSync, cpSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { ScreenReport } from '../../src/model/schema/screen.ts';
import { FakeTerminal } from '../support/agent-tty.js';
import { scratchHome } from '../support/home.js';
import { bin, json, run, startDaemon } from '../support/programs.js';
import { hasGhostty, RECORDINGS } from './support.js';

const recorded = () => scratchHome().copyFixture('agent-tty-home', '.agent-tty');
const watch = (scratch, ...args) => run(scratch, 'mishkan-watch', args, { stripFinalNewline: false });

for (const renderer of ['xterm', 'libghostty-vt']) {
  describe.skipIf(renderer !== 'xterm' && !hasGhostty)(renderer, () => {
    test('screen prints every recorded screen', async () => {
      const scratch = recorded();
      const results = RECORDINGS.map(({ id }) => watch(scratch, 'screen', id, '--renderer', renderer));
      expect(await Promise.all(results)).toMatchObject(
        RECORDINGS.map(({ text }) => ({ stdout: text, stderr: '', exitCode: 0 })),
      );
    });
  });
}

test('screen --json has the size, the cursor, the styles and the flaws', async () => {
  const scratch = scratchHome();
  const terminal = new FakeTerminal(scratch, { home: 'other', cols: 10, rows: 2 }).output('\x1b[2mhi');
  appendFileSync(terminal.log, 'oops\n');
  const { stdout, stderr } = await watch(scratch, 'screen', '01test', '--json', '--home', 'other');
  expect(ScreenReport.parse(JSON.parse(stdout))).toMatchObject({
    id: terminal.id,
    text: ['hi', ''],
    lines: [[{ text: 'hi', dim: true }], []],
    cursor: { row: 0, col: 2 },
    flaws: ['bad line 2 skipped (not valid JSON)'],
  });
  expect(stderr).toContain('events.jsonl: bad line 2');
});

test.each([
  [['screen', 'NOPE'], 1, 'no terminal session has the id "NOPE"'],
  [['screen', '01MAQ2D'], 1, 'ambiguous'],
  [['screen', 'BROKEN'], 1, 'session.json: not valid JSON'],
  [['screen', '01MAQ2C', '--renderer', 'browser'], 2, 'xterm, libghostty-vt'],
])('%j is refused', async (args, exitCode, message) => {
  const scratch = recorded();
  scratch.write('.agent-tty/sessions/BROKEN/session.json', '{');
  expect(await watch(scratch, ...args)).toMatchObject({
    exitCode,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('without the optional package, its renderer fails at once and says how to install it', async () => {
  const scratch = recorded();
  cpSync(dirname(dirname(bin('mishkan-watch'))), scratch.path('install/dist'), { recursive: true });
  scratch.write('install/package.json', { type: 'module' });
  const program = [scratch.path('install/dist/bin/mishkan-watch.js'), 'screen', '01MAQ2C', '--renderer'];
  const options = { env: scratch.env, extendEnv: false, reject: false };
  expect(await execa(process.execPath, [...program, 'libghostty-vt'], options)).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringMatching(/not available[^]*npm install @coder\/libghostty-vt-node/),
  });
  expect((await execa(process.execPath, [...program, 'xterm'], options)).exitCode).toBe(0);
});

test('list shows the active terminals, and with --all every one, newest first', async () => {
  const scratch = recorded();
  const { id } = new FakeTerminal(scratch, {
    name: 'dev',
    command: ['npm', 'start'],
    createdAt: '2100-01-01T00:00:00Z',
  });
  const [active, all] = await Promise.all([
    watch(scratch, 'list'),
    json(scratch, 'mishkan-watch', ['list', '--all', '--json']),
  ]);
  expect(active.stdout).toMatch(new RegExp(`^id .*\n${id} +running +0s +dev +- +/work/shop +npm start\n$`));
  expect(all.terminals.map((terminal) => terminal.id)).toEqual([
    id,
    ...RECORDINGS.map((one) => one.id).reverse(),
  ]);
});

test("a command's own home travels to a shared daemon", async () => {
  const scratch = recorded();
  const { id, home } = new FakeTerminal(scratch, { home: 'other' });
  symlinkSync(home, scratch.path('link'));
  await startDaemon(scratch);
  const lists = await Promise.all([
    json(scratch, 'mishkan-watch', ['list', '--all', '--json', '--home', 'link']),
    json(scratch, 'mishkan-watch', ['list', '--all', '--json'], { env: { AGENT_TTY_HOME: home } }),
  ]);
  expect(lists).toMatchObject([{ terminals: [{ id, home }] }, { terminals: [{ id, home }] }]);
});
