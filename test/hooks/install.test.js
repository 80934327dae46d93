import {
  chmodSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { execa } from 'execa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as status from '../../src/cli/hooks/status.ts';
import { storedShWord } from '../../src/cli/installed.ts';
import { editUserFile } from '../../src/cli/user-file.ts';
import * as settings from '../../src/formats/hook-settings.ts';
import { hookNames } from '../../src/providers/claude/hook-payload.ts';
import { jsonLines, payloads } from '../emit/lines.js';
import { scratchHome } from '../support/home.js';
import { run } from '../support/programs.js';
import { fixture } from '../support/scratch.js';

const events = hookNames().filter((name) => name !== 'Interrupt');
const hooksStatus = (root) => status.hooksStatus({ path: `${root}/settings.json`, events });
const editSettings = (text, command) => settings.editSettings(text, command, hookNames());

const SETTINGS = '.claude/settings.json';
const COMMAND = '/opt/node /opt/mishkan-emit.cjs hook';
const recorded = readFileSync(fixture('claude-home/settings.json'), 'utf8');

const hooks = (home, ...args) => run(home, 'mishkan-watchd', ['hooks', ...args]);
const textOf = (home, path = SETTINGS) => readFileSync(home.path(path), 'utf8');
const backups = (home) => readdirSync(home.claude).filter((name) => name.endsWith('.bak'));
const group = (...commands) => ({ hooks: commands.map((command) => ({ type: 'command', command })) });

test('installs async hooks that run without a PATH, and never one on WorktreeCreate', async () => {
  const home = scratchHome();
  const logs = home.path("it's my $logs");
  expect(hooksStatus(home.claude).state).toBe('absent');
  expect(await hooks(home, 'install', '--log-dir', logs)).toMatchObject({ exitCode: 0, stdout: '' });
  const installed = JSON.parse(textOf(home)).hooks;
  expect(Object.keys(installed)).toEqual(
    expect.arrayContaining(['PreToolUse', 'PostToolUse', 'PermissionRequest', 'SubagentStop']),
  );
  expect(installed).not.toHaveProperty('WorktreeCreate');
  for (const groups of Object.values(installed))
    expect(groups).toMatchObject([{ hooks: [{ type: 'command', async: true }] }]);
  expect(hooksStatus(home.claude).state).toBe('installed');

  const payload = payloads.find((hook) => hook.hook_event_name === 'PermissionRequest');
  const options = { input: JSON.stringify(payload), env: { ...home.env, PATH: '' }, extendEnv: false };
  await execa('/bin/sh', ['-c', installed.PermissionRequest[0].hooks[0].command], options);
  expect(jsonLines(`${logs}/${payload.session_id}.jsonl`)).toMatchObject([{ type: 'permission' }]);
});

test("keeps the user's hooks, a link and a mode, backs up, is idempotent, and can be undone", async () => {
  const home = scratchHome();
  const real = home.write('dotfiles/claude.json', recorded);
  chmodSync(real, 0o660);
  mkdirSync(home.claude);
  symlinkSync('../dotfiles/claude.json', home.path(SETTINGS));

  const { stderr } = await hooks(home, 'install');
  const installed = textOf(home);
  const before = JSON.parse(recorded);
  expect(JSON.parse(installed)).toMatchObject({ permissions: before.permissions });
  expect(JSON.parse(installed).hooks.PreToolUse).toEqual([...before.hooks.PreToolUse, expect.anything()]);
  expect(stderr).toContain(backups(home)[0]);
  expect(textOf(home, `.claude/${backups(home)[0]}`)).toBe(recorded);

  expect((await hooks(home, 'install')).stderr).toContain('Nothing to do');
  expect([textOf(home), backups(home).length]).toEqual([installed, 1]);

  await hooks(home, 'uninstall');
  expect(textOf(home)).toBe(recorded);
  expect(lstatSync(home.path(SETTINGS)).isSymbolicLink()).toBe(true);
  expect(statSync(real).mode & 0o777).toBe(0o660);
  expect(readdirSync(home.path('dotfiles'))).toEqual(['claude.json']);
});

test('a dry run prints a diff, and neither it nor an idle uninstall writes anything', async () => {
  const home = scratchHome();
  expect((await hooks(home, 'install', '--dry-run')).stdout).toMatch(/^\+ +"PreToolUse": \[$/m);
  expect(await hooks(home, 'uninstall')).toMatchObject({ exitCode: 0 });
  expect(existsSync(home.claude)).toBe(false);
});

test('keeps a byte order mark, CRLF, tabs and numbers as they are written', async () => {
  const home = scratchHome();
  const text =
    '\ufeff{\r\n\t"big": 12345678901234567890,\r\n\r\n\t"näme": "\\u00e9 界",\r\n\t"last": 1.50\r\n}\r\n';
  home.write(SETTINGS, text);
  await hooks(home, 'install');
  expect(textOf(home)).toContain('\r\n\t\t"PreToolUse": [\r\n');
  await hooks(home, 'uninstall');
  expect(textOf(home)).toBe(text);
});

test.each([
  ['a missing comma', '{\n  "a": 1\n  "b": 2\n}', 'line 3'],
  ['a comment', '{\n  // mine\n  "a": 1\n}', 'line 2'],
  ['a list', '[]', 'not a JSON object'],
  ['hooks of the wrong shape', '{"hooks":{"PreToolUse":{}}}', '"hooks.PreToolUse" is not a list'],
  ['two hooks keys', '{"hooks":{},"hooks":{"Stop":[]}}', 'given twice'],
  ['UTF-16', Buffer.from('\ufeff{}', 'utf16le'), 'not UTF-8'],
])('refuses %s, and leaves the file alone', async (_, content, cause) => {
  const home = scratchHome();
  const path = home.write(SETTINGS, content);
  const { exitCode, stderr } = await hooks(home, 'install');
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect(stderr).toContain(path);
  expect(readFileSync(path)).toEqual(Buffer.from(content));
  expect(readdirSync(home.claude)).toEqual(['settings.json']);
});

test('refuses to replace a link that leads nowhere', async () => {
  const home = scratchHome();
  mkdirSync(home.claude);
  symlinkSync('../gone.json', home.path(SETTINGS));
  expect(await hooks(home, 'install')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('a link'),
  });
});

test("replaces its hooks from another place, and leaves the user's own uses of mishkan-emit", () => {
  const own = ['mishkan-emit hook_fire --from-hook', 'tee copy | mishkan-emit hook', 'my-mishkan-emit hook'];
  const old = [
    'mishkan-emit hook',
    `/old/node ${storedShWord("/it's old/mishkan-emit.cjs")} hook --log-dir '/a b'`,
  ];
  const text = JSON.stringify({
    hooks: { PreToolUse: [group(...old, ...own)], Stop: [group(old[0])], Setup: [] },
  });
  const installed = JSON.parse(editSettings(text, COMMAND)).hooks;
  expect(installed.PreToolUse).toMatchObject([group(...own), group(COMMAND)]);
  expect(installed).not.toHaveProperty('Stop');
  expect(JSON.parse(editSettings(text, null))).toEqual({ hooks: { PreToolUse: [group(...own)], Setup: [] } });
});

test.each(['', '\n', '{}', '{"hooks":null}', '{"hooks":{}}', '{"a":1}'])(
  'installs into %j and out again',
  (text) => {
    const installed = editSettings(text, COMMAND);
    expect(JSON.parse(installed).hooks.SessionStart).toMatchObject([group(COMMAND)]);
    expect(JSON.parse(editSettings(installed, null))).toEqual({
      ...JSON.parse(text.trim() || '{}'),
      hooks: undefined,
    });
  },
);

test.each([
  ['broken', editSettings('', '/gone/node /gone/mishkan-emit.cjs hook'), '/gone/node'],
  ['partial', { hooks: { PreToolUse: [group('mishkan-emit hook')] } }, 'PostToolUse'],
  ['disabled', editSettings('{"disableAllHooks":true}', 'mishkan-emit hook'), 'disableAllHooks'],
  ['unreadable', '{\n,', 'line 2'],
])('the status can be %s', (state, content, detail) => {
  const home = scratchHome();
  home.write(SETTINGS, content);
  expect(hooksStatus(home.claude)).toMatchObject({
    state,
    detail: expect.stringContaining(detail),
    remedy: expect.any(String),
  });
});

test.each([
  ['on one line', undefined],
  ['indented', 2],
])("a dry run shows none of the user's values in a file that is %s", async (_, indent) => {
  const home = scratchHome();
  const own = { hooks: { PreToolUse: [group('audit opaque-1')] }, env: { A: 'opaque-2' }, b: 'opaque-3' };
  const statusLine = { type: 'command', command: 'API_KEY=opaque-4 my-line' };
  home.write(SETTINGS, JSON.stringify({ statusLine, ...own }, null, indent));
  const { stdout } = await hooks(home, 'install', '--dry-run', '--statusline');
  expect(stdout).toMatch(/^\+.*mishkan-emit\S* hook"/m);
  expect(stdout).not.toContain('opaque');
});

test('a hard link still names the same file', async () => {
  const home = scratchHome();
  linkSync(home.write(SETTINGS, recorded), home.path('linked.json'));
  await hooks(home, 'install');
  expect(textOf(home, 'linked.json')).toContain('mishkan-emit');
  await hooks(home, 'uninstall');
  expect([textOf(home), textOf(home, 'linked.json')]).toEqual([recorded, recorded]);
});

test.each([
  ['changed', 'old'],
  ['made', null],
])('a file that is %s during an edit is edited again, and backed up as it then was', (_, before) => {
  const home = scratchHome();
  mkdirSync(home.claude);
  if (before) home.write(SETTINGS, before);
  const backup = editUserFile(home.path(SETTINGS), (text) => {
    if (text !== 'theirs') home.write(SETTINGS, 'theirs');
    return `${text} and ours`;
  });
  expect([textOf(home), readFileSync(backup, 'utf8')]).toEqual(['theirs and ours', 'theirs']);
  expect(readdirSync(home.claude)).toHaveLength(2);
});

test('a file that never stops changing is left to its writer', () => {
  const home = scratchHome();
  const path = home.write(SETTINGS, 'x');
  const edit = (text) => (writeFileSync(path, `${text}x`), 'ours');
  expect(() => editUserFile(path, edit)).toThrow('keeps changing');
  expect([textOf(home), readdirSync(home.claude)]).toEqual([
    expect.stringMatching(/^x+$/),
    ['settings.json'],
  ]);
});

test('comments between any two tokens outlast installing and removing', () => {
  const old = 'mishkan-emit hook';
  const shapes = [
    {},
    { a: 1 },
    { hooks: { Stop: [group('mine')], PreToolUse: [] }, z: [] },
    { a: 1, hooks: { PreToolUse: [group(old), group('mine', old), group(old, 'too')], Stop: [group(old)] } },
    { hooks: { Stop: [group(old)] }, z: 1 },
  ];
  const gaps = fc.array(fc.constantFrom('', ' ', '\n  ', '\r\n', ' // #,\n', '/* #, */'), { minLength: 1 });
  const commentsOf = (text) => text.match(/\/[/*] \d+,/g) ?? [];
  const property = fc.property(fc.constantFrom(...shapes), gaps, (shape, between) => {
    const plain = JSON.stringify(shape);
    const text = plain.replace(
      /[{}[\]:,]/g,
      (mark, at) => mark + between[at % between.length].replace('#', at),
    );
    let edited = text;
    for (const command of [COMMAND, null]) {
      edited = settings.editSettings(edited, command, ['PreToolUse', 'Setup'], undefined, true);
      expect(commentsOf(edited)).toEqual(commentsOf(text));
      const found = settings.ownHooks(settings.parseSettings(edited, true)).map(({ event }) => event);
      expect(found.sort()).toEqual(command ? ['PreToolUse', 'Setup'] : []);
      expect(edited.match(/"(mine|too|a|z)"/g)).toEqual(text.match(/"(mine|too|a|z)"/g));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});
