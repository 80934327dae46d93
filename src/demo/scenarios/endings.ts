import type { DemoSession } from '../session.ts';
import type { Coroutine } from '../simulation.ts';
import { bash, edit, read } from '../tools.ts';

// Turns that are over, each of which has left something else behind.

const REST_MS = 10 * 60_000;

const thenRest = (prompt: string, work: (session: DemoSession) => Coroutine<string>) =>
  function* (session: DemoSession): Coroutine {
    yield* session.turn(prompt, work(session));
    yield REST_MS;
  };

export const endWithQuestion = thenRest('Move us to the new router.', function* ({ main }) {
  yield* read(main, 'web/routes.tsx');
  return 'There are 31 routes, and 4 of them use the old guards.\n\nAll at once, or route by route?';
});

/** Its reply claims more than it did. */
export const leaveTestsFailing = thenRest('Remove the legacy module.', function* ({ main }) {
  for (const file of ['api/app.py', 'api/export.py', 'api/legacy.py']) yield* edit(main, file);
  yield* bash(main, 'pytest', 5000, { failed: true, text: 'Exit code 1\n2 failed, 118 passed' });
  return 'All done! The legacy module is removed.';
});

export const openPullRequest = thenRest('Tokens expire too early. Fix it.', function* ({ main }) {
  yield* edit(main, 'api/tokens.py');
  yield* bash(main, 'pytest', 5000, { text: '120 passed' });
  yield* bash(main, 'git commit -am "Count the TTL in seconds"', 300);
  yield* bash(main, 'gh pr create --fill', 1500, { text: 'https://git.example.com/demo/billing/pull/482' });
  return 'Fixed the TTL and opened a PR.';
});

export function* beInterrupted(session: DemoSession): Coroutine {
  const { main } = session;
  session.startTurn('Rename the guides.');
  yield* read(main, 'docs/index.md');
  session.interrupt();
  yield REST_MS;
}
