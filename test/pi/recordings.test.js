import { readdirSync, readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { bash, FakePi } from '../support/pi.js';
import { json, snapshot } from '../support/programs.js';
import { fixture, makeFifo } from '../support/scratch.js';

// Recorded from Pi 1.11.0 and 0.73.1. The expected figures are those that the API served.
const expected = JSON.parse(readFileSync(fixture('pi-expected.json'), 'utf8'));
const all = Object.entries(expected.sessions);
const shared = sharedDaemon((scratch) => scratch.copyFixture('pi-home', '.pi'));

const tokens = ({ cache_write, ...rest }) => ({ ...rest, cache_write_5m: cache_write });
const sessionOf = (part) => Object.entries(shared.client.state.sessions).find(([id]) => id.includes(part))[1];
const contentsOf = (root) =>
  readdirSync(root, { recursive: true })
    .sort()
    .map((name) => [name, statSync(`${root}/${name}`).isFile() && readFileSync(`${root}/${name}`, 'utf8')]);

test.each(all)('%s has the tokens, calls and folder that the API side saw', (id, own) => {
  const session = sessionOf(id);
  expect(session).toMatchObject({ provider: 'pi', status: 'ended', project: own.project });
  expect(session.usage).toMatchObject(tokens(own.usage));
  expect(Object.keys(session.usage_by_model).sort()).toEqual(Object.keys(own.by_model).sort());
  for (const [model, usage] of Object.entries(own.by_model))
    expect(session.usage_by_model[model]).toMatchObject(tokens(usage));
  expect(Object.values(session.tool_calls).reduce((sum, count) => sum + count, 0)).toBe(own.tool_calls);
  // An extension declined one call of this session, in words of its own.
  expect(session.tool_outcomes.error ?? 0).toBe(own.tool_errors + Number(id.includes('-5b85-')));
});

test('usage agrees with the API side, and no file changes', async () => {
  const { totals, rows } = await json(shared.scratch, 'mishkan-watch', [
    'usage',
    '--json',
    '--by',
    'session',
  ]);
  expect(totals).toMatchObject(tokens(expected.totals));
  for (const [id, own] of all) expect(rows.find(({ key }) => key === id)).toMatchObject(tokens(own.usage));
  expect(contentsOf(shared.scratch.path('.pi'))).toEqual(contentsOf(fixture('pi-home')));
});

test('names, interruptions, deaths, changes and the last reply are told', async () => {
  expect(sessionOf('-5b85-')).toMatchObject({ title: 'Billing clean-up', tool_outcomes: { interrupted: 1 } });
  expect(sessionOf('-63f6-').attention).toMatchObject({ kind: 'died', target: 'rm -f package.tgz' });
  expect(sessionOf('-5de4-')).toMatchObject({ title: null, attention: null });
  const shown = JSON.stringify(
    await json(shared.scratch, 'mishkan-watch', ['show', '01a2ce61-5de4', '--json']),
  );
  for (const part of ['Fix the cart total', 'One commit so far.', 'NOTES.md', 'pi --session 01a2ce61-5de4'])
    expect(shown).toContain(part);
  expect(shown).toMatch(/cart\.js"[^}]*added":2,[^}]*removed":1/);
});

test('flat folders are read, but no subagent’s folder and no credential', async () => {
  const home = scratchHome();
  home.write('.pi/agent/settings.json', { sessionDir: '~/by-setting' });
  // Whoever opened one of these would hang or complain.
  makeFifo(home.path('.pi/agent/auth.json'), home.path('.pi/agent/models.json'));
  home.env.PI_CODING_AGENT_SESSION_DIR = home.path('by-variable');
  const folders = [
    'by-setting',
    'by-variable',
    '.pi/agent/sessions/subagent',
    '.pi/agent/sessions/--a--/run-0',
  ];
  const ids = folders.map((folder) => new FakePi(home, { folder }).begin().prompt().reply().id);
  expect(Object.keys((await snapshot(home)).sessions).sort()).toEqual(ids.slice(0, 2).sort());
});

test('side usage counts, a repeated call id is a new call, and a title may precede the header', async () => {
  const home = scratchHome();
  const session = new FakePi(home);
  home.append(session.file, { type: 'title', title: 'From a fork of Pi' });
  session
    .begin()
    .prompt()
    .call(bash('ls'))
    .result()
    .call(bash('curl -H "Authorization: Bearer abcdef1234567890xyz"'));
  session.result('ok', { usage: { input: 1000, output: 0 } }).reply();
  session.entry('usage', {
    kind: 'cache_warm',
    model: 'gpt-5.5',
    usage: { input: 0, output: 0, cacheRead: 7 },
  });
  const state = await snapshot(home);
  expect(state.sessions[session.id]).toMatchObject({
    title: 'From a fork of Pi',
    model: 'claude-opus-5-5',
    tool_outcomes: { ok: 2 },
    usage_by_model: { 'claude-opus-5-5': { tokens_in: 1030 }, 'gpt-5.5': { cache_read: 7 } },
  });
  expect(JSON.stringify(state)).not.toMatch(/abcdef1234567890xyz|Fix the cart/);
});

test('a newer format is named, and its cost is unknown', async () => {
  const home = scratchHome();
  const session = new FakePi(home).begin({ version: 4 }).prompt();
  session.reply({ usage: { tokens: [1, 2] } });
  const state = await snapshot(home);
  expect(state.sessions[session.id].usage.unpriced_models).toEqual(['?']);
  expect(JSON.stringify(state)).toContain('a format newer than this version reads');
});
