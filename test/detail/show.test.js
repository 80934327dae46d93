import { expect, test } from 'vitest';
import { FakeSession } from '../support/claude.js';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { json, run } from '../support/programs.js';
import { ASKING, outputFile, recorded, sessionWith } from './support.js';

const shared = sharedDaemon();
const { scratch } = shared;
const show = async ({ id }) => (await run(scratch, 'mishkan-watch', ['show', id.slice(0, 8)])).stdout;

test('a permission prompt: the whole command, its description, and what is queued', async () => {
  const text = await show(recorded(scratch, 'permission', ASKING));
  expect(text).toContain(
    'Wants to run: Reset and migrate the staging database\n' +
      '  cd db && DATABASE_URL=$STAGING_URL ./migrate.sh --reset --yes && rm -rf ../build/cache\n',
  );
  const long = `./drop-all-tables.sh ${'--table orders '.repeat(40)}--last`;
  const two = sessionWith(scratch, ASKING, ['Bash', { command: long }], ['Bash', { command: 'git status' }]);
  expect(await show(two)).toContain(`  ${long}\n\nThen: git status\n`);
});

test.each([
  ['near and dear', 150_000, 'ephemeral_5m_input_tokens', true],
  ['cheap', 20_000, 'ephemeral_5m_input_tokens', false],
  ['an hour away', 150_000, 'ephemeral_1h_input_tokens', false],
])("the cache's expiry, when it is %s", async (_, tokens, kept, shows) => {
  const session = sessionWith(scratch, { status: 'idle' });
  session.append(
    session.reply({ usage: { cache_creation_input_tokens: tokens, cache_creation: { [kept]: tokens } } }),
  );
  const text = await show(session);
  expect(/Cache expires in \d+m\d\ds \([\d.]+k tokens to write again\)/.test(text), text).toBe(shows);
});

test('a question with its options', async () => {
  expect(
    await show(recorded(scratch, 'question', { status: 'waiting', waitingFor: 'input needed' })),
  ).toContain(
    'Should VAT be rounded per line or per invoice?\n  1. Per line: Matches Stripe\n  2. Per invoice: Matches the ledger',
  );
});

test('a plan', async () => {
  expect(await show(recorded(scratch, 'plan', ASKING))).toMatch(
    /Wants its plan approved:\n {2}# Partial refunds\n[^]*\n {2}4\. Backfill 2M rows\n/,
  );
});

test('a finished turn: its reply and its changed files', async () => {
  const session = recorded(scratch, 'done', { status: 'idle' });
  const text = await show(session);
  expect(text).toContain(
    'WARNING: terraform will REPLACE the production database. Do you want me to snapshot it first?',
  );
  expect(text).toContain('Changed 2 files +5/-1\n  +4/-0 CHANGELOG.md\n  +1/-1 main.tf');
  expect(await json(scratch, 'mishkan-watch', ['show', session.id, '--json'])).toMatchObject({
    session: session.id,
    attention: { kind: 'done' },
    last_reply: { text: expect.stringMatching(/^Committed\./) },
  });
});

test('an API error', async () => {
  expect(await show(recorded(scratch, 'failed', { status: 'idle' }))).toContain('API error: 529 Overloaded');
});

test('a running command and a background shell, with the end of their output', async () => {
  const running = recorded(scratch, 'running', { status: 'busy' });
  scratch.write(
    outputFile(running, 'b80x2roep'),
    'pull 10%\rpull 100%\r\n\x1b[33mwaiting for postgres\x1b[0m\n',
  );
  expect(await show(running)).toMatch(
    /Running \d+s: Run the e2e suite\n {2}\.\/e2e\.sh\n {2}│ pull 100%\n {2}│ waiting for postgres\n/,
  );
  const background = recorded(scratch, 'background', { status: 'shell' });
  scratch.write(outputFile(background, 'buntqgr8y'), 'VITE ready\n');
  expect(await show(background)).toMatch(/Background shell \d+s: \.\/dev\.sh\n {2}│ VITE ready\n/);
});

test('an edit and a write as diffs', async () => {
  const edit = { file_path: '/work/shop/a.js', old_string: 'one\ntwo\nthree', new_string: 'one\n\t2\nthree' };
  expect(await show(sessionWith(scratch, ASKING, ['Edit', edit]))).toContain(
    'Wants to change: Edit a.js\n    one\n  - two\n  +     2\n    three\n',
  );
  const write = { file_path: '/work/shop/b.md', content: '# B\r\nnew' };
  expect(await show(sessionWith(scratch, ASKING, ['Write', write]))).toContain(
    'Write b.md (the whole file)\n  + # B\n  + new\n',
  );
});

test('the task list, of which a half-written file costs only its own line', async () => {
  const session = sessionWith(scratch, {});
  const task = (n, content) => scratch.write(`.claude/tasks/${session.id}/${n}.json`, content);
  task(1, { id: '1', subject: 'Add the column', status: 'completed' });
  task(2, '{"id": "2", "subj');
  task(3, { id: '3', subject: 'Update checkout', status: 'in_progress' });
  expect(await show(session)).toMatch(
    /✓ Add the column\n {2}● Update checkout\n {2}\? .*2\.json.*not valid JSON/,
  );
});

test('with no daemon it reads for itself; an unknown or ambiguous id exits 1 and lists the candidates', async () => {
  const home = scratchHome();
  for (const [slot, id] of ['abc-1', 'abc-2'].entries()) {
    const session = new FakeSession(home, { id });
    session
      .append(session.prompt(), session.call(`t${slot}`, 'Bash', { command: `make ${id}` }))
      .register({ slot, ...ASKING });
  }
  const ask = (id) => run(home, 'mishkan-watch', ['show', id]);
  expect((await ask('abc-2')).stdout).toContain('  make abc-2\n');
  for (const [id, why] of [
    ['abc', 'ambiguous'],
    ['zzz', 'no session'],
  ]) {
    const { exitCode, stdout, stderr } = await ask(id);
    expect([exitCode, stdout]).toEqual([1, '']);
    for (const part of [why, 'abc-1', 'abc-2']) expect(stderr).toContain(part);
  }
});
