// Months of one product's sessions. Each gives its size, and a `change` that adds a request to one of them.
import { statSync } from 'node:fs';
import { FakeSession } from '../test/support/claude.js';
import { counts, FakeThread } from '../test/support/codex.js';
import { Database } from '../test/support/opencode.js';
import { writeCodexHistory } from './codex-history.js';
import { History, seeded, sessionId } from './workload.js';

const SESSION_BYTES = 200_000;
/** One session in this many has this prompt, at its very end. */
const RARE = 100;
const RARE_PROMPT = 'Reindex the catalogue';

/** Every file is new, as after a restore, so that their times do not give the order away. */
export function claudeHistory(home, wantedBytes) {
  const history = new History();
  const sessions = [];
  let bytes = 0;
  for (let n = 1; n <= wantedBytes / SESSION_BYTES; n++) {
    const session = new FakeSession(home, { id: sessionId(n), cwd: `/work/${n % 50}` });
    bytes += history.write(session, n * SESSION_BYTES - bytes);
    if (n % RARE === 0) session.append(session.prompt(RARE_PROMPT));
    sessions.push(session);
  }
  const random = seeded(1);
  return { bytes, change: () => history.write(sessions[random(sessions.length)], 1) };
}

export function codexHistory(home, wantedBytes) {
  const info = { last_token_usage: counts(900, 40), total_token_usage: counts(900, 40) };
  return {
    bytes: writeCodexHistory(home, wantedBytes).bytes,
    change: () => new FakeThread(home).prompt().add('event_msg', { type: 'token_count', info }),
  };
}

export function openCodeHistory(home, sessionCount) {
  const db = new Database(home);
  const output = 'ok 12 passed in src/cart/total.test.ts\n'.repeat(30);
  const sessions = [];
  let ms = Date.now() - 100 * 86_400_000;
  db.exec('BEGIN');
  for (let n = 1; n <= sessionCount; n++) {
    const session = db.session({ title: `Task ${n}`, directory: `/work/${n % 50}`, now: () => (ms += 1000) });
    for (let turn = 0; turn < 3; turn++) {
      session.prompt('Fix the total of the cart');
      for (let call = 0; call < 3; call++) session.command(`npm test -- ${call}`, { output });
      session.step().say('The total is fixed, and the tests pass.').end();
    }
    if (n % RARE === 0) session.prompt(RARE_PROMPT);
    sessions.push(session);
  }
  db.exec('COMMIT');
  db.close();
  const random = seeded(1);
  const change = () => {
    db.open();
    sessions[random(sessions.length)].step().end();
    db.close();
  };
  return { bytes: statSync(db.path).size, change };
}
