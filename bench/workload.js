import {
  appendFileSync,
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  writeSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { FakeSession } from '../test/support/claude.js';
import { fixture } from '../test/support/scratch.js';

/** A seeded source of integers below `bound`. */
export function seeded(seed) {
  let state = seed;
  return (bound) => (state = (state * 48_271) % 2_147_483_647) % bound;
}

export const sessionId = (n) => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;

/** The recorded main transcripts but the fork. */
function recordings() {
  const root = fixture('claude-home/projects');
  return readdirSync(root, { recursive: true })
    .filter((path) => /^[^/]+\/[^/]+\.jsonl$/.test(path))
    .sort()
    .map((path) => ({ id: path.slice(-42, -6), text: readFileSync(join(root, path), 'utf8') }))
    .filter(({ text }) => !text.includes('requestSessionId'));
}

/** Writes history: the recordings over and over, each time with ids of its own. */
export class History {
  #recordings = recordings();
  #random = seeded(7);
  #copies = 0;

  write(session, bytes) {
    mkdirSync(dirname(session.path), { recursive: true });
    const fd = openSync(session.path, 'a');
    let written = 0;
    while (written < bytes) {
      const { id, text } = this.#recordings[this.#random(this.#recordings.length)];
      const copy = text
        .replaceAll(id, session.id)
        .replace(/"(msg|req|toolu)_/g, `"$1_${(this.#copies++).toString(36)}x`);
      written += writeSync(fd, copy);
    }
    closeSync(fd);
    return written;
  }
}

/** A live session that appends turns of two records of about 1 KB: a request with a call, and its result. */
export class Worker {
  turns = 0;
  tokensOut = 0;
  #random;
  #parts;

  constructor(scratch, n) {
    this.session = new FakeSession(scratch, { id: sessionId(n), cwd: `/work/project-${n % 20}` });
    const { session } = this;
    const usage = {
      output_tokens: '@out@',
      cache_read_input_tokens: 24_000,
      cache_creation_input_tokens: 900,
    };
    const input = { command: 'npm test -- src/cart/@key@.test.ts', description: 'Run the tests of the cart' };
    const records = [
      session.call('toolu_@key@', 'Bash', input, {
        id: 'msg_@key@',
        usage,
        timestamp: '@ts@',
        requestId: 'req_@key@',
      }),
      session.result('toolu_@key@', {
        text: 'ok 12 passed\n'.repeat(30),
        toolUseResult: { stdout: 'ok 12 passed\n'.repeat(30) },
        timestamp: '@ts@',
      }),
    ];
    this.#parts = records
      .map((record) => `${JSON.stringify(record)}\n`)
      .join('')
      .replace('"@out@"', '@out@')
      .split('@');
    this.#random = seeded(n + 1);
    this.slot = n + 1;
    session.append(session.prompt()).register({ slot: this.slot });
  }

  /** Appends turns in one write, and returns the id of the last one's call event. */
  work(turns = 1) {
    const fields = { ts: new Date().toISOString() };
    let text = '';
    for (let turn = 0; turn < turns; turn++) {
      Object.assign(fields, { key: `${this.slot}x${this.turns++}`, out: 1 + this.#random(900) });
      this.tokensOut += fields.out;
      this.#parts.forEach((part, index) => (text += index % 2 ? fields[part] : part));
    }
    appendFileSync(this.session.path, text);
    return `tool_call:toolu_${fields.key}`;
  }

  isExactIn(state) {
    const { usage, tool_outcomes } = state.sessions[this.session.id] ?? {};
    return (
      usage?.tokens_out === this.tokensOut && usage.requests === this.turns && tool_outcomes.ok === this.turns
    );
  }
}

export const workers = (scratch, count) => Array.from({ length: count }, (_, n) => new Worker(scratch, n));

/** Calls `step` `perSecond` times a second, catching up after a delay, while `goOn` says so. */
export async function paced(perSecond, goOn, step) {
  const start = performance.now();
  for (let done = 0; goOn(done); done++) {
    const aheadMs = start + (done * 1000) / perSecond - performance.now();
    if (aheadMs > 0 || done % 50 === 0) await pause(Math.max(0, aheadMs));
    step(done);
  }
}
