import type { DemoSession } from '../session.ts';
import type { Coroutine } from '../simulation.ts';
import { bash, edit, read, write } from '../tools.ts';

/** A task's subject, its wording while it is under way, and the work that completes it. */
type Task = [subject: string, activeForm: string, work: Coroutine];

/** Makes a task list, and works through it in order. */
function* workThrough(session: DemoSession, tasks: Task[]): Coroutine {
  const { main, sim } = session;
  const folder = `.claude/tasks/${main.context.id}`;
  session.files.push(folder);
  const numbered = tasks.map(([subject, activeForm, work], index) => {
    const input = { subject, description: subject, activeForm };
    const id = `${index + 1}`;
    const save = (status: string): void =>
      sim.folder.write(`${folder}/${id}.json`, { id, ...input, status, blocks: [], blockedBy: [] });
    return { id, input, work, save };
  });
  for (const { input, save } of numbered) {
    yield* main.call('TaskCreate', input, 20);
    save('pending');
  }
  for (const { id, work, save } of numbered) {
    for (const status of ['in_progress', 'completed']) {
      if (status === 'completed') yield* work;
      yield* main.call('TaskUpdate', { taskId: id, status }, 20);
      save(status);
    }
  }
}

// Sessions that go wrong, each in another way.

const MINUTE_MS = 60_000;
const FAILURE = 'Exit code 1\nFAIL test/cart/empty.test.js\nAssertionError: expected NaN to equal 0';

export function* failOnOverload(session: DemoSession): Coroutine {
  const { main } = session;
  session.startTurn('Rewrite the router.');
  yield* read(main, 'web/router.tsx');
  yield* edit(main, 'web/router.tsx');
  yield* main.resend(3, 4000);
  main.fail(529, 'API Error: 529 Overloaded');
  session.endTurn();
  yield 10 * MINUTE_MS;
}

export function* dieInMidTurn(session: DemoSession): Coroutine {
  const { main } = session;
  session.startTurn('Rotate the TLS certificates.');
  yield* read(main, 'certs/README.md');
  yield* main.startCall('Bash', {
    command: './rotate-certs.sh --all',
    description: 'Replace every certificate',
  });
  yield 5000;
  session.kill();
  yield 12 * MINUTE_MS;
}

function* retest({ main }: DemoSession): Coroutine<string> {
  // The session that fixes the cart's totals edits this file too.
  yield* edit(main, 'src/cart/total.js');
  for (let run = 0; run < 20; run++) yield* bash(main, 'npm test', 30_000, { failed: true, text: FAILURE });
  yield* edit(main, 'src/cart/total.js');
  yield* bash(main, 'npm test', 9000);
  return 'An empty cart now totals zero.';
}

export const loopOnTest = (session: DemoSession): Coroutine =>
  session.turn('Make the tests pass.', retest(session));

function* reindex(session: DemoSession): Coroutine<string> {
  const { main } = session;
  function* build(): Coroutine {
    yield* main.resend(9, MINUTE_MS);
    yield* bash(main, 'npm run reindex', 8000);
  }
  yield* workThrough(session, [
    ['Define the index', 'Defining the index', write(main, 'src/search/index.js')],
    ['Build it', 'Building the index', build()],
    ['Switch the queries over', 'Switching the queries', edit(main, 'src/search/query.js')],
  ]);
  return 'Search now uses the new index.';
}

export const retryOnRateLimit = (session: DemoSession): Coroutine =>
  session.turn('Reindex the catalogue.', reindex(session));

function* backfill(session: DemoSession): Coroutine {
  const input = {
    command: 'make backfill',
    description: 'Fill in the currency of old invoices',
    timeout: MINUTE_MS,
  };
  const call = yield* session.main.startCall('Bash', input);
  session.writeOutput('batch 41 of 300 done\nbatch 42 of 300 done\nwaiting for a lock on invoices\n');
  yield 13 * MINUTE_MS;
  session.main.endCall(call);
}

function* addCurrencies(session: DemoSession): Coroutine<string> {
  const { main } = session;
  yield* workThrough(session, [
    ['Add a currency column', 'Adding the column', write(main, 'db/migrations/currency.sql')],
    ['Store it on new invoices', 'Storing the currency', edit(main, 'api/models.py')],
    ['Backfill old invoices', 'Backfilling', backfill(session)],
    ['Show it on the PDF', 'Updating the PDF', edit(main, 'pdf/render.py')],
    ['Run the tests', 'Testing', bash(main, 'pytest', 9000)],
  ]);
  return 'Invoices now carry their currency.';
}

export const stallOnLock = (session: DemoSession): Coroutine =>
  session.turn('Support several currencies.', addCurrencies(session));
