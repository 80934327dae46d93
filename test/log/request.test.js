import { randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ago, FakeSession } from '../support/claude.js';
import { FakeThread, script, shell } from '../support/codex.js';
import { FakeChat, shell as geminiShell } from '../support/gemini.js';
import { sharedDaemon } from '../support/home.js';
import { pageOf, sumOf, wholeLog } from '../support/log.js';
import { Database } from '../support/opencode.js';
import { bash, FakePi } from '../support/pi.js';
import { openClient } from '../support/programs.js';

const shared = sharedDaemon();
const { scratch } = shared;
const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const BULK = 'output '.repeat(6000);

const says = (session, text, fields) => session.reply({ content: [{ type: 'text', text }], ...fields });
const outline = (entries) =>
  entries.map(({ kind, text, target, outcome }) =>
    kind === 'call' ? `${target} ${outcome}` : (text ?? kind),
  );

async function page({ id }, query) {
  await shared.client.sync();
  return pageOf(shared.client, { session: id, ...query });
}

/** A second apart, so that nothing depends on how fast a test writes. */
function clock() {
  let ms = 3_600_000;
  return () => ({ timestamp: ago((ms -= 1000)) });
}

const STEPS = Array.from({ length: 40 }, (_, step) => step);
/** Each writes one turn of some megabytes, most of which no page is near. */
const LONG_TURNS = {
  claude() {
    const session = new FakeSession(scratch);
    session.append(session.prompt('Go'));
    for (const n of STEPS)
      session.append(
        session.call(`c${n}`, 'Bash', { command: `step ${n}` }),
        session.result(`c${n}`, { text: BULK }),
      );
    return session.append(says(session, 'Done.'));
  },
  codex() {
    const thread = new FakeThread(scratch).prompt('Go');
    for (const n of STEPS)
      thread
        .exec(`c${n}`, script(shell(`step ${n}`)))
        .request()
        .ran(`step ${n}`, 1)
        .output(`c${n}`, `Script completed\n${BULK}`);
    return thread.finish();
  },
  gemini() {
    const chat = new FakeChat(scratch).begin(ago(3_600_000));
    const at = clock();
    const history = [chat.prompt('Go', at())];
    chat.append(...history);
    for (const n of STEPS) {
      const reply = { ...chat.calls(geminiShell(`step ${n}`)), ...at() };
      chat.append(reply, chat.ended(reply, 'success', { output: BULK }));
      history.push(chat.ended(reply));
    }
    return chat.append({ $set: { messages: history } }, chat.reply());
  },
  pi() {
    const pi = new FakePi(scratch).begin().prompt('Go');
    const result = { role: 'toolResult', toolCallId: 'call_0', content: [{ type: 'text', text: BULK }] };
    for (const n of STEPS) pi.call(bash(`step ${n}`)).entry('message', { message: result });
    return pi.reply();
  },
};

test.each(Object.keys(LONG_TURNS))(
  'one long turn of %s pages both ways, and each call has its result',
  async (name) => {
    const { id: session } = LONG_TURNS[name]();
    const { usage } = await shared.read({ id: session });
    for (const backwards of [false, true]) {
      const { entries, turns } = await wholeLog(shared.client, { session, limit: 7 }, { backwards });
      // Codex tells of a failure apart from the call's output.
      const outcome = name === 'codex' ? 'error' : 'ok';
      expect(outline(entries)).toEqual(['Go', ...STEPS.map((n) => `step ${n} ${outcome}`), 'Done.']);
      expect(turns).toMatchObject([{ number: 1, usage }]);
    }
  },
);

test('a long session gives its newest page before it is counted', async () => {
  const session = new FakeSession(scratch);
  session.append(session.prompt('Go'), session.call('a', 'Bash', { command: 'far' }));
  for (let n = 0; n < 18; n++) session.append(session.prompt('x'.repeat(2 ** 20), { isMeta: true }));
  session.append(session.result('a'), says(session, 'Done.'));
  const first = await page(session, { counted: false });
  expect(first).toMatchObject({ is_counted: false, turns: [], turn_count: null });
  expect(outline(first.entries)).toEqual(['Done.']);
  const whole = await wholeLog(shared.client, { session: session.id }, { backwards: true });
  expect(outline(whole.entries)).toEqual(['Go', 'far unknown', 'Done.']);
});

test('a client follows a live session, and is told when it was rewritten', async () => {
  const session = new FakeSession(scratch).register();
  session.append(session.prompt('Go'), session.call('a', 'Bash', { command: 'make' }));
  let last = await page(session);
  let { entries } = last;
  const follow = async () => {
    const from = last.follow;
    last = await page(session, { from });
    entries = [...entries.filter(({ cursor }) => cursor < from), ...last.entries];
    return outline(entries);
  };
  expect(outline(entries)).toEqual(['Go', 'make open']);
  session.append(says(session, 'Meanwhile'));
  expect(await follow()).toEqual(['Go', 'make open', 'Meanwhile']);
  session.append(session.result('a', { error: true, text: 'Exit code 2\nno rule' }), session.prompt('Again'));
  expect(await follow()).toEqual(['Go', 'make error', 'Meanwhile', 'Again']);
  expect(entries[1].cause).toBe('Exit code 2 no rule');
  expect(last.turns).toMatchObject([{ number: 1, usage: { requests: 2 } }, { number: 2 }]);
  await follow();
  expect(outline(last.entries)).toEqual(['Again']);

  const { generation } = last;
  writeFileSync(session.path, `${JSON.stringify(session.prompt('Anew'))}\n`);
  last = await page(session);
  expect(outline(last.entries)).toEqual(['Anew']);
  expect(last.generation).not.toBe(generation);
});

test('rows of a database page both ways, and a prompt that was typed ahead is there once', async () => {
  let ms = Date.now() - 60_000;
  const session = new Database(scratch).session({ now: () => ms++ });
  const expected = [];
  for (let n = 0; n < 70; n++) {
    const step = session.prompt(`ask ${n}`).step();
    if (n % 9 === 4) session.prompt(`ahead ${n}`);
    step.say(`answer ${n}`);
    step.end();
    expected.push(`ask ${n}`, ...(n % 9 === 4 ? [`ahead ${n}`] : []), `answer ${n}`);
  }
  await expect.poll(async () => (await shared.read(session))?.usage.requests).toBe(70);
  for (const backwards of [false, true]) {
    const { entries, turns } = await wholeLog(
      shared.client,
      { session: session.id, limit: 11 },
      { backwards },
    );
    expect(outline(entries)).toEqual(expected);
    expect(turns).toHaveLength(78);
  }

  const { follow, generation } = await page(session);
  session.prompt('regret');
  await expect
    .poll(async () => outline((await page(session, { from: follow })).entries).at(-1))
    .toBe('regret');
  expect(await page(session)).toMatchObject({ generation, turn_count: 79 });
  session.removeMessage(session.promptId);
  await expect.poll(() => page(session)).toMatchObject({ generation: generation + 1, turn_count: 78 });
});

test('texts are masked, stripped and bounded, go to no one else, and a bad line costs only itself', async () => {
  const other = await openClient(scratch);
  const session = new FakeSession(scratch);
  session.append(session.prompt(`<system-reminder>injected</system-reminder>Use ${TOKEN} \x1b[2Jprivately`));
  appendFileSync(session.path, '{"type": "assistant", broken\n');
  session.append(
    session.call('a', 'Bash', { command: `export GH_TOKEN=${TOKEN}\ngh pr list` }),
    says(session, `confidential ${'word '.repeat(20_000)}`),
  );
  const { entries } = await page(session);
  expect(entries.map(({ kind }) => kind)).toEqual(['prompt', 'bad_record', 'call', 'reply']);
  expect(entries[0].text).toMatch(/^Use \S+ privately$/);
  expect(entries[2].command).toMatch(/\ngh pr list$/);
  expect(entries[3].text).toMatch(/\n… \d+ more characters$/);
  expect(JSON.stringify(entries)).not.toMatch(/a1B2|\\u001b/);
  expect((await page(session, { find: 'a1B2a1' })).found).toBeNull();
  await other.sync();
  expect(JSON.stringify(other.frames)).not.toMatch(/privately|confidential/);
});

test('finds the nearest entry with all the words, either way, and jumps to a turn', async () => {
  const session = new FakeSession(scratch);
  const at = clock();
  for (const n of STEPS)
    session.append(
      session.prompt(`ask ${n}`, at()),
      says(session, `${n % 15 ? 'plain' : 'Café toggle'} ${n} ${BULK.repeat(3)}`, at()),
    );
  const hit = async (query) => {
    const { found, entries } = await page(session, { find: 'TOGGLE cafe\u0301', limit: 4, ...query });
    return { found, text: entries.find(({ cursor }) => cursor === found)?.text.slice(0, 14) };
  };
  const newest = await hit();
  expect(newest.text).toBe('Café toggle 30');
  expect((await hit({ before: newest.found })).text).toBe('Café toggle 15');
  expect((await hit({ turn: 2 })).text).toBe('Café toggle 15');
  expect((await hit({ turn: 32 })).found).toBeNull();
  expect(await page(session, { turn: -2, limit: 1 })).toMatchObject({
    entries: [{ text: 'ask 38' }],
    turn_count: 40,
  });
});

test('marks a rewind, shows what a compaction repeats once, and leaves rests out of the time', async () => {
  const session = new FakeSession(scratch);
  const at = clock();
  const ask = (text, parentUuid) => [
    session.prompt(text, { parentUuid, ...at() }),
    says(session, `${text}!`, at()),
  ];
  const records = [...ask('one', null), ...ask('two', 'r1'), ...ask('three', 'r2'), ...ask('other', 'r1')];
  const system = (subtype) => session.record('system', { subtype, ...at() });
  session.append(...records, system('compact_boundary'), ...records.slice(-2), system('turn_duration'));
  session.append(session.prompt('tick', { turnOrigin: 'cron', timestamp: ago(5000) }));
  session.append(says(session, 'woken', { timestamp: ago(2000) }));
  const { entries, turns } = await page(session);
  expect(outline(entries).join(' ')).toBe(
    'one one! two two! three three! rewind other other! compaction woken',
  );
  expect(entries[6].turns).toBe(2);
  expect(turns.map(({ duration_ms }) => Math.round(duration_ms / 1000))).toEqual([1, 1, 1, 6]);
});

test('an unmarked fork pays only for its own turns, and a moved session is shown once', async () => {
  const origin = new FakeSession(scratch, { cwd: '/work/forks' });
  const at = clock();
  origin.append(origin.prompt('first', at()), says(origin, 'one', at()));
  await shared.read(origin);
  const fork = new FakeSession(scratch, { cwd: origin.cwd, id: `f${randomUUID().slice(1)}` });
  const copy = readFileSync(origin.path, 'utf8').replaceAll(origin.id, fork.id);
  scratch.write(fork.file, copy);
  fork.append(fork.prompt('second', at()), says(fork, 'two', at()));
  const moved = new FakeSession(scratch, { cwd: '/work/elsewhere', id: fork.id });
  scratch.write(moved.file, readFileSync(fork.path));
  moved.append(moved.prompt('third', at()), says(moved, 'three', at()));
  const { entries, turns } = await page(fork);
  expect(outline(entries)).toEqual(['first', 'one', 'second', 'two', 'third', 'three']);
  expect(turns.map(({ is_inherited, usage }) => [is_inherited, usage.requests])).toEqual([
    [true, 0],
    [false, 1],
    [false, 1],
  ]);
  expect(sumOf(turns.map(({ usage }) => usage))).toEqual(sumOf([(await shared.read(fork)).usage]));
});

test('the unread part begins after the last prompt, until the turn is marked as read', async () => {
  const session = new FakeSession(scratch);
  const prompt = session.prompt('Go', { timestamp: ago(9000) });
  session
    .append(prompt, says(session, 'Done.', { timestamp: ago(8000) }))
    .register({ status: 'idle', slot: 1 });
  expect((await page(session)).unread_after).toBe(prompt.timestamp);
  const since = ago(7000);
  await shared.client.request({ op: 'seen', session: session.id, kind: 'done', since });
  expect((await page(session)).unread_after).toBe(since);
});

test('says what it cannot find', async () => {
  const session = new FakeSession(scratch);
  session.append(session.prompt());
  await expect(page({ id: 'nobody' })).rejects.toThrow('no session has the id');
  await expect(page(session, { agent: 'nobody' })).rejects.toThrow('has no subagent');
  await expect(page(session, { before: '12' })).rejects.toThrow('not a cursor');
});
