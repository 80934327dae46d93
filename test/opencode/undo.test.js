import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { repository } from '../git/support.js';
import { scratchHome } from '../support/home.js';
import { wholeLog } from '../support/log.js';
import { startClient } from '../support/opencode.js';
import { Database2 } from '../support/opencode2.js';
import { watched } from './support.js';

const diffOf = (...names) => names.map((name) => `diff --git a/${name} b/${name}\n-x`).join('\n');

const rewindsIn = async (client, { id }) =>
  (await wholeLog(client, { session: id })).entries.flatMap(({ kind, turns }) =>
    kind === 'rewind' ? turns : [],
  );

test('/undo takes back the question, the edits and the dirty files of a turn, and /redo returns them', async () => {
  const { scratch, db, client } = await watched();
  const repo = repository(scratch, 'shop');
  const openCode = await startClient(scratch, { directory: repo.path });
  let ms = 0;
  const session = db.session({ directory: repo.path, now: () => (ms = Math.max(ms + 1, Date.now())) });
  const [notes, plan] = ['notes.md', 'the plän.md'].map((name) => {
    const step = openCode.prompt(session).step();
    repo.write({ [name]: 'x\n' });
    const done = { status: 'completed', metadata: { exists: false } };
    step.call('write', { filePath: `${repo.path}/${name}`, content: 'x\n' }, done);
    step.end({ finish: 'tool-calls' }).step().say('Shall I go on?').end();
    return { name, messageID: session.promptId };
  });
  // Git and the database are read apart, and either can be first.
  const becomes = (wanted) => expect.poll(() => client.state.sessions[session.id]).toMatchObject(wanted);
  const whole = { outcome: { asks: true, rewound: false }, changes: { files: 2 }, git: { dirty: 2 } };
  await becomes(whole);
  const usage = { ...client.state.sessions[session.id].usage };

  for (const undone of [[plan], [notes, plan]]) {
    rmSync(`${repo.path}/${undone[0].name}`);
    session.revert({ messageID: undone[0].messageID, diff: diffOf(...undone.map(({ name }) => name)) });
    const files = 2 - undone.length;
    await becomes({
      status: 'idle',
      outcome: { asks: false, rewound: true },
      changes: { files },
      git: { dirty: files },
      usage,
    });
    expect(await rewindsIn(client, session)).toEqual([undone.length]);
  }

  repo.write({ [notes.name]: 'x\n', [plan.name]: 'x\n' });
  session.revert(null);
  await becomes({ ...whole, usage });
  expect(await rewindsIn(client, session)).toEqual([]);
});

test('in OpenCode 2 only the files that it lists were put back, and a spoilt record costs nothing else', async () => {
  const scratch = scratchHome();
  const { db, client, seen } = await watched(scratch, new Database2(scratch));
  const session = db.session().prompt();
  for (const path of ['plan.md', 'ignored.md']) session.step('write', { path, content: 'x\n' })();
  session.step()().end();
  await seen(session, ({ changes }) => changes.files === 2);
  const [{ id: messageID }] = db.all(`SELECT id FROM session_message WHERE type = 'user'`);
  const revert = (text) =>
    session.set('revert = ?, time_updated = max(time_updated + 1, ?)', text, Date.now());

  revert(JSON.stringify({ messageID, files: [{ file: 'plan.md' }] }));
  expect((await seen(session, ({ outcome }) => outcome.rewound)).changes.files).toBe(1);
  expect(await rewindsIn(client, session)).toEqual([1]);
  revert('{"messageID":');
  expect((await seen(session, ({ outcome }) => !outcome.rewound)).changes.files).toBe(2);
});
