import { mkdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventsIn, FakeSession, taskNotification } from '../support/claude.js';
import { sharedDaemon } from '../support/home.js';
import { run } from '../support/programs.js';

const { scratch, read } = sharedDaemon();
let count = 0;

/** An idle session whose records are a second apart. */
function idle(cwd) {
  const one = new FakeSession(scratch, { cwd });
  const record = one.record.bind(one);
  let ms = Date.now() - 50_000;
  one.record = (type, fields) => record(type, { timestamp: new Date((ms += 1000)).toISOString(), ...fields });
  one.uses = (tool, input, result) => {
    const id = `call-${++count}`;
    return one.append(one.call(id, tool, input), one.result(id, result));
  };
  one.runs = (command, result) => one.uses('Bash', { command }, result);
  one.edits = (file) => one.uses('Write', { file_path: `${one.cwd}/${file}`, content: 'a\n' });
  one.says = (text) =>
    one.append(
      one.reply({ content: [{ type: 'text', text }] }),
      one.record('system', { subtype: 'turn_duration' }),
    );
  const backupOf = (version) => ({ backupFileName: version && `f@v${version}` });
  one.keeps = (trackingPath, version) => {
    const backup = { ...backupOf(version), backupTime: one.record().timestamp };
    return one.append({ type: 'file-history-delta', trackingPath, backup });
  };
  one.asks = (parentUuid, versions) => {
    const prompt = one.prompt('Go on', { parentUuid });
    const backups = Object.entries(versions).map(([path, version]) => [path, backupOf(version)]);
    const snapshot = { trackedFileBackups: Object.fromEntries(backups), timestamp: prompt.timestamp };
    return one.append(prompt, { type: 'file-history-snapshot', snapshot });
  };
  const slot = ++count;
  one.rests = (statusUpdatedAt) => one.register({ slot, status: 'idle', statusUpdatedAt });
  return one.append(one.prompt('Fix the TTL', { parentUuid: null })).rests();
}
const outcomeOf = async (one) => (await read(one)).outcome;
const show = async ({ id }, ...args) => (await run(scratch, 'mishkan-watch', ['show', id, ...args])).stdout;
const FAILS = { error: true, text: 'Exit code 1' };

test('tests, commits and a pull request are told by the calls, and `show` leads with them', async () => {
  const url = 'https://github.com/acme/shop/pull/482';
  const one = idle().edits('a.js').runs('npm test').runs('git commit -qm a').runs('git commit -m b', FAILS);
  one.runs('git commit -m c && git push', { error: true, text: 'Exit code 1\n[main 4d9aa5d] c' });
  one.runs('gh pr create --fill', { text: url }).runs('cat log', { text: `[main 1234567] x\n${url}0` });
  expect(await outcomeOf(one.says('Fixed.'))).toEqual({
    asks: false,
    interrupted: false,
    rewound: false,
    tests: 'passed',
    commits: 2,
    pull_request: { number: 482, url },
    pending: 0,
  });
  expect(await show(one)).toContain(
    `You asked: Fix the TTL\n\nLeft behind: ✓ tests passed · 2 commits · PR #482 ${url}`,
  );
});

test('the last test run counts, whatever the reply claims', async () => {
  const one = idle().runs('npm test').runs('npm test', FAILS).says('All done! The tests pass.');
  expect((await outcomeOf(one)).tests).toBe('failed');
  one.runs('npm test', { error: true, text: "The user doesn't want to proceed" });
  expect((await outcomeOf(one)).tests).toBe('failed');
  expect((await outcomeOf(one.runs('npm test | tail'))).tests).toBe('unknown');
  expect((await outcomeOf(one.runs('npm test').edits('a.js'))).tests).toBe('outdated');
  expect((await outcomeOf(one.runs('npm test').runs('sed -i s/a/b/ a.js'))).tests).toBe('outdated');
  expect((await outcomeOf(one.runs('npm test').runs('git diff > /tmp/a.js'))).tests).toBe('passed');
});

test('a closing question is read on demand, masked, and stands until the user speaks', async () => {
  const one = idle().says('Two ways. Is password=hunter2hunter2 right, or route by route?');
  const session = await read(one);
  expect(session.outcome.asks).toBe(true);
  expect(JSON.stringify(session)).not.toMatch(/route by route|Fix the TTL/);
  expect(JSON.parse(await show(one, '--json'))).toMatchObject({
    question: 'Is password=*** right, or route by route?',
    last_prompt: { text: 'Fix the TTL' },
  });
  one.append(one.prompt('By route'), one.prompt('[Request interrupted by user]'));
  expect(await outcomeOf(one)).toMatchObject({ asks: false, interrupted: true });
});

test('a background command is neither a success nor a failure until it ends', async () => {
  const one = idle().runs('npm test', { text: 'Command was manually backgrounded by user with ID: b1.' });
  const seen = async () => {
    const session = await read(one);
    return [eventsIn(session, 'tool_call')[0].outcome, session.outcome.tests, session.outcome.pending];
  };
  expect(await seen()).toEqual(['started', 'unknown', 1]);
  one.append(
    one.record('queue-operation', { operation: 'enqueue', content: taskNotification('b1', 'failed') }),
  );
  expect(await seen()).toEqual(['errored', 'failed', 0]);
});

test('a scheduled prompt is pending until it is deleted, or has fired its only time', async () => {
  const one = idle();
  const schedule = (id, recurring) =>
    one.uses('CronCreate', { cron: '* * * * *' }, { toolUseResult: { id, recurring } });
  const fire = (taskId) => one.append(one.record('system', { subtype: 'scheduled_task_fire', taskId }));
  schedule('once', false);
  expect((await outcomeOf(schedule('often', true))).pending).toBe(2);
  fire('once');
  expect((await outcomeOf(fire('often'))).pending).toBe(1);
  expect((await outcomeOf(one.uses('CronDelete', { id: 'often' }))).pending).toBe(0);
});

test.each([
  ['of the last turn', 'first', { 'a.js': 2, 'b.js': 3 }, 1],
  ['of the code alone', 'second', { 'a.js': 2, 'b.js': 3 }, 1],
  ['of both turns', null, { 'a.js': 4, 'b.js': 3 }, 0],
  ['of the conversation alone', 'first', { 'a.js': 2, 'b.js': 4 }, 2],
  ['of the whole conversation alone', null, { 'a.js': 2, 'b.js': 4 }, 2],
])(
  'the next prompt tells what a rewind %s took back, and its tokens stay',
  async (_, parent, versions, files) => {
    const one = idle()
      .keeps('a.js', 1)
      .edits('a.js')
      .asks('first', { 'a.js': 2 })
      .keeps('b.js', 3)
      .edits('b.js');
    const { usage } = await read(one.runs('npm test'));
    expect(await read(one.asks(parent, versions))).toMatchObject({
      changes: { files },
      outcome: { tests: files === 2 ? 'passed' : 'outdated' },
      usage,
    });
  },
);

test('before the next prompt, files that were put back during a dialog tell of a rewind', async () => {
  mkdirSync(scratch.path('shop'));
  const one = idle(scratch.path('shop')).keeps('a.js', 1).edits('a.js').keeps('b.js', null).edits('b.js');
  one.says('Both are changed. Commit them?');
  scratch.write(`.claude/file-history/${one.id}/f@v1`, 'old\n');
  for (const file of ['a.js', 'b.js']) scratch.write(`shop/${file}`, 'a\n');
  const asBefore = { changes: { files: 2 }, outcome: { rewound: false, asks: true } };
  expect(await read(one.rests(Date.now() - 5000))).toMatchObject(asBefore);
  scratch.write('shop/a.js', 'old\n');
  rmSync(scratch.path('shop/b.js'));
  // With no dialog since, this may be a switch of branch.
  expect(await read(one)).toMatchObject(asBefore);
  expect(await read(one.rests(Date.now()))).toMatchObject({
    changes: { files: 0 },
    outcome: { rewound: true, asks: false },
  });
  expect(await show(one)).toContain('Rewound');
  expect(await show(one)).not.toContain('Both are changed');
});
