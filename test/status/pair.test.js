import { expect, test } from 'vitest';
import { Pairings } from '../../src/status/pairings.ts';

/** Times are in seconds. */
const client = (startedS, { typedS, ...fields } = {}) => ({
  provider: 'any',
  cwd: '/shop',
  role: 'terminal',
  startedMs: startedS * 1000,
  typedMs: typedS === undefined ? null : typedS * 1000,
  named: null,
  resumes: false,
  commands: [],
  ...fields,
});

/** A session is given as its openings, such as `start 3, prompt 9`. The last of its times is that of its last record. */
function session(id, story, { cwd = '/shop', runBy = [] } = {}) {
  const steps = story.split(', ').map((step) => step.split(' '));
  const openings = steps.map(([kind, seconds, run]) => ({ kind, ms: seconds * 1000, run }));
  const sighting = { cwd, openings: openings.filter(({ kind }) => kind !== 'wrote') };
  return { id, provider: 'any', sighting, openings: [], lastMs: openings.at(-1).ms, runBy };
}

/** For each session: its client's place in the list, `?` if it is open in one that cannot be told, or null. */
function paired(clients, stories, pairings = new Pairings(), nowS = 1000) {
  const sessions = Object.entries(stories).map(([id, story]) => session(id, ...[story].flat()));
  const running = clients.flatMap((each, at) => (each ? { ...each, pid: at + 1 } : []));
  pairings.update(running, sessions, nowS * 1000);
  return sessions.map(({ id }) => {
    const { process } = pairings.of(id) ?? {};
    return !process || process.isLeft ? null : process.pid ? process.pid - 1 : '?';
  });
}

// prettier-ignore
test.each([
  ['clients that start in turn', [client(0), client(5)], { a: 'start 0.9', b: 'start 5.9' }, [0, 1]],
  ['clients that start together are in doubt', [client(0), client(0.1)], { a: 'start 3', b: 'start 4' }, ['?', '?']],
  ['until a terminal is silent at a prompt', [client(0, { typedS: 0 }), client(0.1, { typedS: 29 })], { a: 'start 3, prompt 30', b: 'start 4' }, [1, 0]],
  ['or a command runs under one', [client(0), client(0.1)], { a: ['start 3', { runBy: [2] }], b: 'start 4' }, [1, 0]],
  ['an id in the arguments is taken as it is', [client(0), client(1, { named: 'a' })], { a: 'start 3', b: 'start 4' }, [1, 0]],
  ['a client in another folder', [client(0, { cwd: '/api' }), client(0.01)], { a: 'start 0.9', b: ['start 0.91', { cwd: '/api' }] }, [1, 0]],
  ['a client that a dialog held up', [client(0), client(60)], { a: 'start 90', b: 'start 61' }, [0, 1]],
  ['a client that is starting takes no session', [client(0), client(100)], { a: 'start 3, wrote 101' }, [0]],
  ['the newest client has the one file that is left', [client(0), client(20), client(40)], { c: 'start 45' }, [2]],
  ['a session from before a client is not its own', [client(100)], { a: 'start 3, wrote 50' }, [null]],
  ['a job never moves on', [client(0, { role: 'job' })], { a: 'start 3, wrote 50', b: 'start 60' }, [0, null]],
  ['/clear moves a client on', [client(0)], { a: 'start 3, wrote 50', b: 'start 60, wrote 70' }, [null, 0]],
  ['a record after it shows that it was no /clear', [client(0)], { a: 'start 3, wrote 80', b: 'start 60, wrote 70' }, [0, null]],
  ['even if a job that was never seen had a prompt', [client(0)], { a: 'start 3, prompt 9, wrote 80', b: 'start 60, prompt 61' }, [0, null]],
  ['and so does a silent terminal', [client(0, { typedS: 43 })], { a: 'start 3, wrote 50', b: 'start 60' }, [0, null]],
  ['/clear is in the terminal that had keys', [client(0, { typedS: 59 }), client(10, { typedS: 40 })], { a: 'start 1', b: 'start 11, prompt 41', c: 'start 60' }, [null, 1, 0]],
  ['if both had, either session may be open', [client(0, { typedS: 59 }), client(10, { typedS: 59 })], { a: 'start 1', b: 'start 11', c: 'start 60' }, ['?', '?', '?']],
  ['/resume goes back', [client(0)], { a: 'start 3, resume 80, wrote 90', b: 'start 60, wrote 70' }, [0, null]],
  ['a compression moves nothing', [client(0), client(20)], { a: 'start 3, resume 80, wrote 90', b: 'start 23, wrote 30' }, [0, 1]],
  ['--resume takes the old session', [client(100, { resumes: true }), client(100.1)], { a: 'start 3, resume 104', b: 'start 103' }, [0, 1]],
  ['a run keeps to one client', [client(0), client(5)], { x: 'launch 1 x', y: 'launch 6 y', a: 'prompt 20 y', b: 'prompt 30 x' }, [null, null, 1, 0]],
  ['also one that is prompted as it comes up', [client(5)], { a: 'prompt 6 y', b: 'prompt 6.001 x', y: 'launch 6 y' }, [0, null, null]],
  ["a server's pid is no session's", [client(0, { role: 'server' })], { x: 'launch 1 x', a: 'prompt 20 x' }, [null, '?']],
])('%s', (_name, clients, stories, expected) => expect(paired(clients, stories)).toEqual(expected));

test('a client that has gone still explains the session that it opened', () => {
  const pairings = new Pairings();
  const stories = { a: 'start 3, wrote 50', b: 'start 60, wrote 70' };
  expect(paired([client(0), client(58)], stories, pairings, 71)).toEqual([0, 1]);
  expect(paired([client(0), null], stories, pairings, 72)).toEqual([0, null]);
});

test('of many clients that start together, none is taken for sure', () => {
  const clients = Array.from({ length: 9 }, (_, at) => client(at / 100));
  const stories = Object.fromEntries(clients.map((_, at) => [`s${at}`, `start ${3 + at / 100}`]));
  expect(new Set(paired(clients, stories))).toEqual(new Set(['?']));
});

test('keys that are seen only after their prompt still count', () => {
  const pairings = new Pairings();
  const stories = { a: 'start 1, prompt 100', b: 'start 11, prompt 95', c: 'start 101' };
  paired([client(0, { typedS: 5 }), client(10, { typedS: 95 })], stories, pairings);
  const later = [client(0, { typedS: 99 }), client(10, { typedS: 95 })];
  expect(paired(later, stories, pairings)).toEqual(paired(later, stories));
});
