import { expect, test } from 'vitest';
import { HarnessState } from '../../src/model/schema/harness.ts';
import { eventsIn } from '../support/claude.js';
import { sharedDaemon } from '../support/home.js';
import { playRecording } from '../support/recording.js';

// Fifteen sessions of Claude Code 2.1.358, cut down. Each expectation is what that client's own screen showed.
const shared = sharedDaemon((scratch) =>
  playRecording(scratch, 'claude-day', { isDead: ({ name }) => name === 'Backfill ledger' }),
);
const titled = (title) =>
  Object.values(shared.client.state.sessions).find((session) => session.title === title);

test('the state is as its schema says', () => {
  expect(Object.keys(HarnessState.parse(shared.client.state).sessions)).toHaveLength(15);
});

test.each([
  [
    'Apply staging migrations',
    { kind: 'permission', tool: 'Bash', target: expect.stringMatching(/^cd db && /) },
  ],
  ['Add VAT to invoices', { kind: 'question', target: 'Should VAT be rounded per line or per invoice?' }],
  ['Plan partial refunds', { kind: 'plan', tool: 'ExitPlanMode', target: 'Partial refunds' }],
  ['Check both stacks', { kind: 'permission', target: 'node -e "setTimeout(()=>{},100)"' }],
  [
    'Frontend audit',
    { kind: 'permission', target: 'rm -rf node_modules package-lock.json', agent_id: 'aab16fe1f544990ea' },
  ],
  // Its reply never reached the disk.
  ['Reset database', { kind: 'permission', tool: null, target: null }],
  ['Rewrite router', { kind: 'failed', target: expect.stringMatching(/^529 Overloaded/) }],
  ['Backfill ledger', { kind: 'died', tool: 'Bash', target: expect.stringMatching(/^echo backfilling/) }],
  ['Bump instance size', { kind: 'done', target: null }],
  ['Start dev server', { kind: 'done' }],
])('"%s" needs the user', (title, attention) => {
  const session = titled(title);
  expect(session.attention).toMatchObject(attention);
  expect(eventsIn(session, 'session_status')).toMatchObject([{ payload: { attention: attention.kind } }]);
});

test('only those that go wrong have warnings', () => {
  const warned = Object.values(shared.client.state.sessions).flatMap(({ title, warnings }) =>
    warnings.map(({ kind, detail }) => `${title}: ${kind}: ${detail}`),
  );
  expect(warned.sort()).toEqual([
    'Fix failing cart test: conflict: cart.js also edited by Multi-currency support',
    expect.stringMatching(/^Fix failing cart test: loop: \.\/test\.sh failed \d+ times alike$/),
    'Multi-currency support: conflict: cart.js also edited by Fix failing cart test',
    'Reindex catalogue: retrying: attempt 8',
  ]);
  for (const title of ['Fix failing cart test', 'Reindex catalogue', 'Run e2e suite'])
    expect(titled(title)).toMatchObject({ status: 'busy', attention: null });
});

test('a call that waits, and one behind it, do not look as if they ran', () => {
  const session = titled('Check both stacks');
  expect(eventsIn(session, 'tool_call').map(({ payload }) => payload.state)).toEqual(['waiting', 'queued']);
  expect(session.current_tool).toMatchObject({ state: 'waiting', target: expect.stringMatching(/^node/) });
  expect(titled('Run e2e suite').current_tool).toMatchObject({ state: 'running', target: './e2e.sh' });
});

test('tasks, changes, background commands and the context are told', () => {
  expect(titled('Multi-currency support')).toMatchObject({
    tasks: { done: 2, total: 5, current: 'Update checkout UI' },
    context: { window: 200_000 },
  });
  expect(titled('Bump instance size').changes).toEqual({ files: 2, lines_added: 5, lines_removed: 1 });
  expect(titled('Start dev server')).toMatchObject({
    status: 'idle',
    background_commands: [{ command: './dev.sh' }],
  });
  expect(titled('Read search module').context.tokens).toBe(3123);
});

test("a failure's excerpt has its cause", () => {
  const [{ payload }] = eventsIn(titled('Fix failing cart test'), 'error');
  expect(payload.message).toMatch(/^Exit code 1 … AssertionError: expected 10.04 to be 10.05 .*1 failed/);
});
