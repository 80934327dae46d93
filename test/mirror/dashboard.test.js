import { appendFileSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keyTable } from '../../src/ui/mirror/keys.ts';
import { FakeTerminal } from '../support/agent-tty.js';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { run, startDaemon } from '../support/programs.js';
import { openTerminal } from '../support/tmux.js';
import { RECORDINGS } from './support.js';

async function dashboard(scratch, args = [], size = {}) {
  const viewer = await openTerminal(scratch, size);
  await viewer.launch('mishkan-watch', ['dashboard', ...args]);
  return viewer;
}

/** Every entry below a folder, with its bytes and the time of its last change. */
const contents = (folder) =>
  readdirSync(folder, { recursive: true }).map((name) => {
    const stats = statSync(join(folder, name));
    return [name, stats.ctimeMs, stats.isFile() && readFileSync(join(folder, name), 'latin1')];
  });

test('two viewers follow a terminal through output, a resize, its exit and its collection', async () => {
  const scratch = scratchHome();
  const terminal = new FakeTerminal(scratch, { name: 'tests', command: ['npm', 'test'] }).output('first\r\n');
  const { client } = await startDaemon(scratch);
  const viewers = await Promise.all([dashboard(scratch), dashboard(scratch, [], { cols: 80, rows: 24 })]);
  const allShow = (wanted) => Promise.all(viewers.map((viewer) => viewer.waitFor(wanted)));
  await allShow('first');
  await allShow(/running +npm test/);
  terminal.output('second\r\n');
  await allShow(/first *\n.*second/);
  const { actors } = (await client.request({ op: 'status' })).result;
  expect(actors.filter(({ group }) => group === 'followers')).toHaveLength(1);

  terminal.resize(40, 10);
  await allShow('40x10');
  await viewers[0].resize(70, 20);
  await viewers[0].waitFor(/^ {15}second/m);

  terminal.output('third').exit(3);
  for (const screen of await allShow('tests exited (code 3)'))
    expect(screen).toMatch(/active.*1\/1[^]*third/);

  terminal.collect();
  await allShow('Event Log collected — session no longer available');
  await allShow((screen) => !screen.includes('npm test\n') && !screen.includes('1/1'));
  new FakeTerminal(scratch).output('a newer one');
  await allShow('a newer one');
});

test('recorded screens are mirrored whole, and the home is left exactly as it was', async () => {
  const scratch = scratchHome().copyFixture('agent-tty-home', '.agent-tty');
  const before = contents(scratch.path('.agent-tty'));
  const viewer = await dashboard(scratch, [], { cols: 210, rows: 60 });
  await viewer.waitFor('Press a to see 8 ended sessions');
  await viewer.press('a');
  for (const { id, text } of RECORDINGS.toReversed().filter(
    ({ id }) => id !== '01MAQ2DNVRCH92355MY92ZPHQ2',
  )) {
    // tmux joins these emoji into fewer cells than the recorded terminal did.
    const rows = text.split('\n').filter((row) => !/^(zwj|skin)/.test(row));
    await viewer.waitFor((screen) => screen.includes(`${id} ·`) && rows.every((row) => screen.includes(row)));
    await viewer.press('j');
  }
  await viewer.press('q');
  await viewer.waitFor((screen) => !screen.includes('TERMINALS'));
  expect(contents(scratch.path('.agent-tty'))).toEqual(before);
});

test('styles reach the viewer, and nothing but cells does', async () => {
  const scratch = scratchHome();
  const styles = ['31', '38;5;208', '48;2;1;2;3', '1', '2', '3', '4', '7', '8', '9'];
  const terminal = new FakeTerminal(scratch).output('\x1b]0;stolen\x07\x1b]52;c;aGk=\x07\x1b[6n');
  terminal.output(styles.map((sgr) => `-\x1b[${sgr}mword\x1b[m-\r\n`).join('')).output('done');
  const viewer = await openTerminal(scratch);
  await viewer.tmux('set', '-g', 'set-clipboard', 'on');
  await viewer.launch('mishkan-watch', ['dashboard']);
  await viewer.waitFor('done');
  const screen = await viewer.screen({ colours: true });
  for (const sgr of styles) expect(screen).toContain(`-\x1b[${sgr}mword`);
  expect(await viewer.tmux('display', '-p', '#{pane_title}')).not.toContain('stolen');
  expect(await viewer.tmux('list-buffers')).toBe('');
});

test('at 80x24 a large screen can be panned, followed, shrunk and maximised; its flaws are flagged', async () => {
  const scratch = scratchHome();
  const terminal = new FakeTerminal(scratch, { cols: 200, rows: 60 }).output(
    'top left\x1b[60;188Hbottom right',
  );
  new FakeTerminal(scratch, { createdAt: '2100-01-01T00:00:00Z', id: 'NEWER' });
  const viewer = await dashboard(scratch, ['--session', '01t'], { cols: 80, rows: 24 });
  await viewer.waitFor(/clipped →120 ↓41 · 200x60 ═\ntop left/);
  for (const [keys, wanted] of [
    [['l'], /←1 →119 ↓41.*\nop left/],
    [['J', 'L', 'NPage'], '←81 →39 ↑20 ↓21'],
    [['Home', 'Tab', 'Down', 'Tab'], 'clipped →120 ↑1 ↓40'],
    [['f'], 'bottom right'],
    [['z'], /overview[^]*[▀-▟]{2}/],
    [['z', 'm'], /^══ 01TEST[^]*bottom right/],
    [['?'], 'Pan by a column'],
    [['?', 'm'], 'TERMINALS'],
  ]) {
    await viewer.press(...keys);
    await viewer.waitFor(wanted);
  }
  appendFileSync(terminal.log, 'garbage\n');
  terminal.resize(9999, 9999).seq++;
  terminal.output('\x1b[59;188Hstill here');
  await viewer.waitFor(/still here[^]*! bad line 2[^]*! resize to 9999x9999 ignored[^]*! gap in seq/);
});

test("s on an agent opens its terminal, which outlasts the daemon's death", async () => {
  const scratch = scratchHome();
  const driven = new FakeTerminal(scratch, { id: '01MAQ2CQ38YPXMQ6X9GRTPH9EN' }).output('the driven one');
  new FakeTerminal(scratch, { createdAt: '2100-01-01T00:00:00Z' }).output('another');
  const session = new FakeSession(scratch).register();
  session.append(
    session.prompt(),
    session.call('call', 'Bash', { command: `agent-tty run ${driven.id} ls` }),
  );
  const { client, daemon } = await startDaemon(scratch, []);
  expect(client.state.terminals[driven.id].driver).toMatchObject({ session: session.id });
  const viewer = await openTerminal(scratch);
  await viewer.launch('mishkan-watch');
  await viewer.waitFor('agent-tty run');
  await viewer.press('s');
  expect(await viewer.waitFor('the driven one')).toMatch(/┃.*» /);

  daemon.kill('SIGKILL');
  expect(await viewer.waitFor('⟳ stale')).toContain('the driven one');
  driven.output(' goes on');
  await viewer.waitFor((screen) => screen.includes('the driven one goes on') && !screen.includes('⟳ stale'));
  await viewer.press('Escape');
  await viewer.waitFor('agent-tty run');
});

test.each([
  [[], 'requires an interactive terminal'],
  [['--session', 'NOPE'], 'no terminal session has the id "NOPE"'],
])('dashboard %j in a pipe fails at once', async (args, message) => {
  const result = await run(scratchHome(), 'mishkan-watch', ['dashboard', ...args]);
  expect(result).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringContaining(message) });
});

test('--help lists every key', async () => {
  const { stdout } = await run(scratchHome(), 'mishkan-watch', ['dashboard', '--help']);
  for (const [keys, help] of keyTable()) expect(stdout.replace(/ +/g, ' ')).toContain(`${keys} ${help}`);
});
