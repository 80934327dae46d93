import { mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { counts, escalated, FakeThread, namedCodex, script, startClient } from '../support/codex.js';
import { scratchHome } from '../support/home.js';
import { openServer } from '../support/panes.js';
import { startDaemon } from '../support/programs.js';

const pane = (name) =>
  readFileSync(new URL(`../fixtures/codex/screens/${name}.txt`, import.meta.url), 'utf8');
const PATCH = ['apply_patch', '*** Begin Patch\n*** Add File: ../notes.txt\n+hi\n*** End Patch'];

/** `row` polls a session, by its id, in a new daemon. */
async function watched(home) {
  const { client } = await startDaemon(home);
  const sessions = async () => (await client.sync()).sessions;
  return { sessions, row: ({ id }) => expect.poll(async () => (await sessions())[id], { timeout: 15_000 }) };
}

/** A terminal of the shared daemon in a real pane, which shows a recorded screen for each key that `show` presses. */
async function withTerminal() {
  const home = scratchHome();
  const cwd = home.path('shop');
  for (const folder of [cwd, home.path('.codex')]) mkdirSync(folder, { recursive: true });
  const { tmux } = await openServer(home);
  const server = await startClient(home, [], ['app-server', '--managed-daemon']);
  const program = [
    namedCodex(home, '/bin/sh', 'terminal'),
    home.write('draw', 'while read x; do cat ../screen; done'),
  ];
  const id = await tmux('new-window', '-d', '-c', cwd, '-P', '-F', '#{pane_id}', ...program);
  await tmux('resize-window', '-t', id, '-x', '200', '-y', '45');
  const show = (name) => (home.write('screen', pane(name)), tmux('send-keys', '-t', id, 'Enter'));
  return { home, cwd, server, id, show, ...(await watched(home)) };
}

test('a pane tells the trust dialog, which of two calls asks, and that a plan was declined', async () => {
  const { home, cwd, server, id, show, sessions, row } = await withTerminal();
  await show('trust-50');
  await expect
    .poll(async () => Object.values(await sessions()), { timeout: 15_000 })
    .toMatchObject([{ status: 'waiting', attention: { kind: 'dialog' }, pane: { id } }]);

  const thread = new FakeThread(home, { cwd }).prompt();
  await server.load(thread.exec('a', script(escalated('rm -r src'))));
  thread.exec('b', script(escalated('sleep 20 && touch x')));
  await show('run-50');
  await row(thread).toMatchObject({
    attention: { target: 'sleep 20 && touch x', call_id: 'b' },
    pane: { id },
  });
  expect(Object.keys(await sessions())).toEqual([thread.id]);

  thread.output('a').output('b').item({ type: 'Plan', text: '# VAT' }).finish();
  await show('plan-50');
  await row(thread).toMatchObject({ status: 'waiting', attention: { kind: 'plan' } });
  await show('declined-50');
  await row(thread).toMatchObject({ status: 'idle', attention: { kind: 'done' } });
}, 60_000);

test('after /new and /fork the new thread has the pane before its first prompt', async () => {
  const { home, cwd, server, id, show, row } = await withTerminal();
  const first = new FakeThread(home, { cwd });
  await server.load(first.prompt().finish());
  await row(first).toMatchObject({ pane: { id } });

  await show('idle-200');
  const blank = new FakeThread(home, { cwd });
  home.write(`.codex/tui-thread-reference-capabilities/${blank.id}`, '');
  await server.load(blank);
  await row(blank).toMatchObject({ status: 'idle', pane: { id } });
  await row(first).toMatchObject({ status: 'ended', pane: null });

  const fork = new FakeThread(home, { cwd, meta: { forked_from_id: first.id, history_base: {} } });
  await server.load(fork.event('thread_settings_applied'));
  await row(fork).toMatchObject({ status: 'idle', attention: null, pane: { id } });
}, 60_000);

test('without a pane, a patch waits, two calls are not told apart, and a reviewing model needs nobody', async () => {
  const home = scratchHome();
  const client = await startClient(home, [], ['app-server']);
  const [patch, two, held, reviewed] = [0, 1, 2, 3].map(() => new FakeThread(home).prompt());
  reviewed
    .add('turn_context', { approvals_reviewer: 'auto_review' })
    .exec('r', script(escalated('git push')));
  held.exec('slow', script(['mcp__notes__search', {}])).exec('over', script(escalated('touch x')));
  held.ran('touch x');
  patch.exec('p', script(PATCH));
  two.exec('a', script(escalated('touch a'))).exec('b', script(escalated('rm -r b')));
  for (const thread of [patch, two, held, reviewed]) await client.load(thread);
  const { row } = await watched(home);
  await row(patch).toMatchObject({ status: 'waiting', attention: { target: '../notes.txt' } });
  await row(two).toMatchObject({ status: 'waiting', attention: { kind: 'permission', target: null } });
  for (const thread of [held, reviewed]) await row(thread).toMatchObject({ status: 'busy', attention: null });
}, 60_000);

test('a question that does not stop the turn needs the user until the next prompt', async () => {
  const home = scratchHome();
  const client = await startClient(home, []);
  const thread = new FakeThread(home).prompt();
  await client.load(thread.item({ type: 'AgentMessage', questions: [{ title: 'Which port?' }] }));
  const { row } = await watched(home);
  const attention = { kind: 'question', target: 'Which port?' };
  await row(thread).toMatchObject({ status: 'busy', attention });
  await row(thread.finish()).toMatchObject({ status: 'idle', attention });
  await row(thread.prompt().finish()).toMatchObject({ attention: { kind: 'done' } });
});

test('a client without locks is found where `sessions` is a link', async () => {
  const home = scratchHome();
  const { pid, load } = await startClient(home, []);
  const thread = new FakeThread(home, { isOld: true }).prompt();
  renameSync(home.path('.codex/sessions'), home.path('elsewhere'));
  symlinkSync(home.path('elsewhere'), home.path('.codex/sessions'));
  await load(thread);
  await (await watched(home)).row(thread).toMatchObject({ status: 'busy', pid });
});

test("an older client's review is its parent's agent, and a helper without one needs nobody", async () => {
  const home = scratchHome();
  const make = (subagent) => {
    const thread = new FakeThread(home, { isOld: true, meta: subagent && { source: { subagent } } });
    return Object.assign(thread, { ms: Date.now() - 20_000 });
  };
  const [parent, review, stray] = [make(), make('review'), make('memory_consolidation')];
  review.prompt().count(counts(1000, 400), counts(1000, 400)).finish();
  parent.event('entered_review_mode').prompt('Review', { turn: review.turn });
  parent.event('user_message', { message: 'Review' }).finish();
  stray.prompt();
  const { row } = await watched(home);
  await row(parent).toMatchObject({
    prompts: 1,
    usage: { tokens_out: 400 },
    agents: { [review.id]: { name: 'review' } },
  });
  await row(stray).toMatchObject({ status: 'ended', attention: null, resume: null });
});
