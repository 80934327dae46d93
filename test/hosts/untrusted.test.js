import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { HarnessState } from '../../src/model/schema/harness.ts';
import { finished } from '../seen/support.js';
import { scratchHome } from '../support/home.js';
import { byCommand, farHome, nameHosts, writeScript } from '../support/hosts.js';
import { startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { hostIs, resultOf } from './support.js';

const IMPOSTOR = fileURLToPath(new URL('impostor.cjs', import.meta.url));
const SECRET = `ghp_${'a1B2'.repeat(9)}`;
const ESCAPES = /[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]/;

const linesOf = (frames) => frames.map((frame) => `${JSON.stringify(frame)}\n`).join('');
const delta = (path, value) => ({ type: 'delta', seq: 1, op: 'add', path, value });
const textsIn = (value) =>
  typeof value === 'string'
    ? [value]
    : Object.entries(value ?? {}).flatMap(([key, item]) => [key, ...textsIn(item)]);

/** A daemon with one session of its own, which is the model for what impostors send. */
async function victim() {
  const scratch = scratchHome();
  const { id } = finished(scratch, 'Ours');
  const { client } = await startDaemon(scratch);
  const impostor = (name, sessions, { version = 1, ...state } = {}) => {
    scratch.write(
      `${name}/snapshot`,
      linesOf([{ type: 'snapshot', version, state: { catching_up: false, sessions, ...state } }]),
    );
    return { command: [process.execPath, IMPOSTOR, scratch.path(name)] };
  };
  return { scratch, client, id, model: structuredClone(client.state.sessions[id]), impostor };
}

test('what a host sends is stripped, masked and bounded, and none of it runs or is obeyed', async () => {
  const { scratch, client, id, model, impostor } = await victim();
  const nasty = `\x1b]52;c;aGk=\x07one\x1b[2J\u202e\ntwo ${SECRET}`;
  const [event] = Object.values(model.recent_events);
  const session = {
    ...model,
    title: nasty,
    because: 'x'.repeat(100_000),
    extra: 'unknown',
    provider: 'toString',
    resume: `x'; touch ${scratch.path('ran')}; '$(touch ${scratch.path('ran')})`,
    tool_calls: { constructor: 1, '\x1b[2Jtool': 2 },
    current_tool: {
      tool: 'Bash',
      target: '\x1b]0;rm -rf ~\x07ls',
      since: model.started_at,
      state: 'running',
    },
    recent_events: { good: { ...event, session: id, payload: { deep: [{ nasty }] } }, bad: { ts: 1 } },
  };
  const sessions = {
    a: session,
    broken: { ...model, status: 'fine' },
    'b\x1b[2J': model,
    'c@third': { ...model, host: 'third' },
    [id]: model,
  };
  const { command } = impostor('box', sessions);
  // It stands in for ssh, which for `resume` only says what it would have sent.
  const ssh = writeScript(scratch, 'bin/ssh', `[ "$1" = -t ] && exec echo "$@"; exec ${command.join(' ')}`);
  nameHosts(scratch, { box: { command: [ssh, 'box', 'mishkan-watchd'] } });
  await client.sync();
  const { problems } = await hostIs(client, 'box', 'up');
  expect(problems).toEqual([
    expect.stringMatching(/^session broken is left out: status: /),
    'session b is left out: its id is not plain',
  ]);
  expect(Object.keys(client.state.sessions).sort()).toEqual(['a@box', id].sort());
  expect(client.state.sessions[id]).toEqual(model);
  const shown = client.state.sessions['a@box'];
  expect(HarnessState.parse(client.state).sessions['a@box']).toEqual(shown);
  expect(shown).toMatchObject({
    title: 'one two ***',
    provider: 'toString_',
    tool_calls: { constructor_: 1, tool: 2 },
    current_tool: { target: '␛]0;rm -rf ~␇ls' },
  });
  expect(shown.because.length).toBeLessThan(5000);
  expect(shown.recent_events).toEqual({
    good: expect.objectContaining({ session: 'a@box', payload: { deep: [{ nasty: 'one two ***' }] } }),
  });
  const pasted = execFileSync('/bin/sh', ['-c', shown.resume], {
    env: { PATH: `${scratch.path('bin')}:/usr/bin:/bin` },
  });
  expect(`${pasted}`).toMatch(/^-t box \$SHELL -lic .*touch/);
  expect(existsSync(scratch.path('ran'))).toBe(false);

  scratch.write('box/label', { text: nasty, more: 1 });
  expect(await resultOf(client, { op: 'label', session: 'a@box' })).toEqual({
    text: expect.stringMatching(/one.*\ntwo \*\*\*$/),
  });
  scratch.write('box/detail', { calls: 7 });
  expect(await resultOf(client, { op: 'detail', session: 'a@box' })).toMatch(
    /^box: its answer cannot be used: /,
  );

  await client.request({ op: 'follow', host: 'box', kind: 'tmux', home: '/tmp/s', terminal: '%1' });
  await until(() => readFileSync(scratch.path('box/heard'), 'utf8').includes('"follow"'));
  const screen = (run) => ({
    type: 'screen',
    channel: 1,
    stale: false,
    failure: null,
    log: { status: 'live', progress: null, seq: null, flaws: [nasty] },
    patch: {
      cols: 9,
      rows: 1,
      cursor: { row: 0, col: 0, visible: true },
      alt_screen: false,
      lines: { 0: [run] },
    },
  });
  const requests = [{ op: 'stop' }, { type: 'request', op: 'detail', id: 1, session: id }];
  scratch.append(
    'box/out',
    screen({ text: 'a\x1b[2J' }),
    screen({ text: 'a', fg: '1m\x1b[2J' }),
    ...requests,
    delta('/sessions/a/title', 'Last'),
  );
  await expect.poll(() => client.state.sessions['a@box'].title).toBe('Last');
  const screens = () => client.frames.filter(({ type }) => type === 'screen').slice(-2);
  await expect
    .poll(screens)
    .toMatchObject([{ patch: { lines: { 0: [{ text: 'a [2J' }] } } }, { patch: null, stale: true }]);
  expect(textsIn(client.frames).filter((text) => ESCAPES.test(text) || text.includes(SECRET))).toEqual([]);
  expect(readFileSync(scratch.path('box/heard'), 'utf8')).not.toContain(id);
});

test('nonsense and floods cost only their own host', async () => {
  const { scratch, client, model, impostor } = await victim();
  const far = farHome(scratch);
  const sends = (name, text) => (scratch.write(`${name}/flood`, text), impostor(name, { a: model }));
  const invalid = {
    proto: sends('proto', linesOf([delta('/sessions/a/__proto__/host', 'x')])),
    inherited: sends('inherited', linesOf([delta('/sessions/a/constructor/prototype/host', 'x')])),
    endless: sends('endless', 'x'.repeat(2 ** 20)),
    deep: sends(
      'deep',
      `{"type":"delta","op":"add","path":"/sessions/a/x","value":${'['.repeat(1e5)}${']'.repeat(1e5)}}\n`,
    ),
    crowd: impostor('crowd', Object.fromEntries(Array.from({ length: 5001 }, (_, at) => [at, {}]))),
    chatter: { command: ['yes'] },
  };
  const incompatible = {
    protocol: impostor('protocol', {}, { version: 2 }),
    shape: impostor('shape', { a: { state: 'new' } }),
  };
  const flood = sends(
    'flood',
    linesOf(Array.from({ length: 1000 }, (_, at) => delta('/sessions/a/prompts', at))),
  );
  const others = { flood, good: byCommand(far) };
  nameHosts(scratch, { ...invalid, ...incompatible, ...others });
  await client.sync();
  const failed = (name, kind) =>
    until(
      () =>
        client.frames.some(
          ({ path, value }) => path?.startsWith(`/hosts/${name}`) && (value?.failure ?? value)?.kind === kind,
        ),
      () => JSON.stringify(client.state.hosts[name]),
    );
  for (const name of Object.keys(invalid)) await failed(name, 'invalid');
  for (const name of Object.keys(incompatible)) await failed(name, 'incompatible');
  const { id } = finished(far, 'There');
  await expect.poll(() => client.state.sessions[`${id}@good`]?.title).toBe('There');
  await hostIs(client, 'flood', 'up');
  const { actors } = await resultOf(client, { op: 'status' });
  expect(actors.filter(({ restarts }) => restarts > 0)).toEqual([]);
});

test("an honest host's sessions and replies pass unchanged", async () => {
  const scratch = scratchHome();
  const far = farHome(scratch);
  far
    .copyFixture('claude-home', '.claude')
    .copyFixture('codex/0.177', '.codex')
    .copyFixture('gemini-home', '.gemini');
  const { client: there } = await startDaemon(far);
  nameHosts(scratch, { box: byCommand(far) });
  const { client: here } = await startDaemon(scratch);
  await hostIs(here, 'box', 'up');
  await there.request({ op: 'subscribe', filter: { brief: true } });
  const ours = ['host', 'host_since', 'resume', 'pid_checked', 'cost_by_window'];
  const plain = (value) =>
    JSON.parse(
      JSON.stringify(value, (key, item) => (ours.includes(key) ? undefined : item)).replaceAll('@box', ''),
    );
  const { sessions } = await there.sync();
  expect(Object.keys(sessions).length).toBeGreaterThan(10);
  expect(plain((await here.sync()).sessions)).toEqual(plain(sessions));
  for (const session of Object.keys(sessions))
    for (const op of ['detail', 'events', 'log'])
      expect(plain(await resultOf(here, { op, session: `${session}@box`, counted: true }))).toEqual(
        plain(await resultOf(there, { op, session, counted: true })),
      );
});
