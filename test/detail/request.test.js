import { readFileSync, renameSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { ago } from '../support/claude.js';
import { sharedDaemon } from '../support/home.js';
import { openClient } from '../support/programs.js';
import { makeFifo } from '../support/scratch.js';
import { ASKING, outputFile, sessionWith } from './support.js';

const shared = sharedDaemon();
const { scratch } = shared;
const Schema = z.fromJSONSchema(
  JSON.parse(readFileSync(new URL('../../dist/schema/session-detail.json', import.meta.url))),
);

async function detailOf({ id }) {
  await shared.client.sync();
  return Schema.parse((await shared.client.request({ op: 'detail', session: id })).result);
}
const inputOf = async (...call) => (await detailOf(sessionWith(scratch, ASKING, call))).calls[0];

/** Calls that have been approved, and run. */
function running(...timestamps) {
  const session = sessionWith(scratch, {});
  timestamps.forEach((timestamp, index) => {
    const [id, input] = [`toolu_${index}_${session.id}`, { command: `make ${index}` }];
    session.append(
      session.record('call-started', { toolUseId: id, name: 'Bash', input, timestamp }),
      session.call(id, 'Bash', input, { timestamp }),
    );
  });
  return session;
}

test('only the client that asked gets the detail', async () => {
  const other = await openClient(scratch);
  await other.request({ op: 'subscribe', events: true });
  const session = sessionWith(scratch, { status: 'idle' });
  session.append(session.reply({ content: [{ type: 'text', text: 'for your eyes only' }] }));
  expect((await detailOf(session)).last_reply.text).toBe('for your eyes only');
  await other.request({ op: 'resync' });
  expect(await other.sync()).toHaveProperty(['sessions', session.id]);
  expect(JSON.stringify(other.frames)).not.toContain('your eyes');
  expect(await other.request({ op: 'detail', session: 'nobody' })).toMatchObject({
    type: 'error',
    message: 'no session has the id "nobody"',
  });
});

test('secrets are masked, and a mask hides no other line', async () => {
  const command = 'export API_KEY="hunter2\nmysql -u root \\\n  --password \\\n  hunter2\nrm -rf build';
  expect((await inputOf('Bash', { command })).input.command).toBe(
    'export API_KEY=***\nmysql -u root \\\n  --password \\\n  ***\nrm -rf build',
  );
  const body = `${'MIIEvQ1a'.repeat(8)}\nhunter2==`;
  const secrets = [
    [
      'Write',
      { file_path: '/k.pem', content: `-----BEGIN PRIVATE KEY-----\n${body}\n-----END PRIVATE KEY-----` },
    ],
    ['Edit', { file_path: '/k.pem', old_string: body, new_string: 'password: hunter2' }],
    ['mcp__db__connect', { password: 'hunter2', options: { api_key: 'hunter2' } }],
    ['ExitPlanMode', { plan: 'Use postgres://me:hunter2@db/shop' }],
    ['AskUserQuestion', { questions: [{ question: 'Which?', options: [{ label: 'TOKEN=hunter2' }] }] }],
  ];
  for (const call of secrets) {
    const text = JSON.stringify((await inputOf(...call)).input);
    expect(text).toContain('***');
    expect(text).not.toMatch(/hunter2|MIIE/);
  }
});

test('text is inert and bounded', async () => {
  const command = 'a\x1b]0;title\x07b\x1b[2Jc\x9b31md\u202ee\rf\x08\ng';
  expect((await inputOf('Bash', { command })).input.command).toBe(
    'a␛]0;title␇b␛[2Jc‹U+009B›31md‹U+202E›e␍f␈\ng',
  );
  const { input } = await inputOf('Bash', { command: 'x'.repeat(100_000) });
  expect(input.command).toBe(`${'x'.repeat(64_000)}\n… 36000 more characters`);
  expect(await inputOf('Write', { file_path: '/big', content: 'x'.repeat(5 * 2 ** 20) })).toMatchObject({
    target: '/big',
    input: null,
    problem: 'its record is larger than the limit of 4 MiB',
  });
});

test('a plan that is not in its call is read from the plans folder, and from nowhere else', async () => {
  const secret = scratch.write('private.md', 'not for the socket');
  const plan = (name) => scratch.path('.claude/plans', name);
  scratch.write('.claude/plans/good.md', '\ufeff# Plan\r\nDo it\r\n');
  truncateSync(scratch.write('.claude/plans/huge.md', ''), 2 ** 30);
  makeFifo(plan('fifo.md'));
  symlinkSync(secret, plan('link.md'));
  const ask = (planFilePath) => inputOf('ExitPlanMode', { planFilePath });
  expect((await ask(plan('good.md'))).input.plan).toBe('# Plan\nDo it');
  const refused = [
    [secret, /plans\/private\.md: missing$/],
    [`${plan('')}/../../private.md`, /missing$/],
    [plan('huge.md'), /larger than the limit of 1 MiB$/],
    [plan('fifo.md'), /not a regular file$/],
    [plan('link.md'), /a link, which is not followed$/],
  ];
  for (const [path, why] of refused)
    expect(await ask(path)).toMatchObject({ input: null, problem: expect.stringMatching(why) });
});

test('an output file that cannot be used costs only the output, and says why', async () => {
  const session = running(ago(5000));
  const path = scratch.path(outputFile(session, 'b1'));
  const output = async () => {
    const [call] = (await detailOf(session)).calls;
    expect(call.input.command).toBe('make 0');
    rmSync(path, { force: true });
    return call.output.text ?? call.output.problem;
  };
  expect(await output()).toMatch(/^no output file in /);
  makeFifo(path);
  expect(await output()).toMatch(/not a regular file$/);
  symlinkSync(scratch.write('private.txt', 'not for the socket'), path);
  expect(await output()).toMatch(/a link, which is not followed$/);
  truncateSync(scratch.write(outputFile(session, 'b1'), ''), 2 ** 32);
  expect(await output()).toBe(`${path}: its last line is longer than 16 KiB`);
  const lines = Array.from({ length: 100_000 }, (_, n) => `line ${n}`);
  scratch.write(outputFile(session, 'b1'), Buffer.from(`${lines.join('\n')}\nhalf é`).subarray(0, -1));
  expect(await output()).toBe([...lines.slice(-19), 'half'].join('\n'));

  scratch.write(outputFile(session, 'b1'), 'not for the socket');
  renameSync(dirname(path), scratch.path('elsewhere'));
  symlinkSync(scratch.path('elsewhere'), dirname(path));
  expect(await output()).toMatch(/a link, which is not followed$/);
});

test('output is never given to a command that may not be its own', async () => {
  const session = running(ago(5000), ago(4000));
  for (const task of ['b1', 'b2']) scratch.write(outputFile(session, task), task);
  const unknown = { text: null, problem: expect.stringMatching(/^several commands run/) };
  expect((await detailOf(session)).calls).toMatchObject([{ output: unknown }, { output: unknown }]);
});

test('a task id in a transcript cannot name another file', async () => {
  const session = running(ago(5000));
  scratch.write(outputFile(session, '../stolen'), 'not for the socket');
  session.append(
    session.result(`toolu_0_${session.id}`, { toolUseResult: { backgroundTaskId: '../stolen' } }),
  );
  expect((await detailOf(session)).background).toMatchObject([
    { output: { text: null, problem: 'its id is no file name' } },
  ]);
});
