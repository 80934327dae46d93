import { expect, test } from 'vitest';
import { eventsIn } from '../support/claude.js';
import { FakeThread, script, shell } from '../support/codex.js';
import { sharedDaemon } from '../support/home.js';

const daemon = sharedDaemon();

const HEADER = 'Script completed\nWall time 0.9 seconds\nOutput:\n';
const blocks = (...texts) => [HEADER, ...texts].map((text) => ({ type: 'input_text', text }));
const result = (exit_code, output = '1 test failed\n') => ({
  chunk_id: 'a1',
  wall_time_seconds: 0.8,
  exit_code,
  output,
});
const printed = (...values) => blocks(...values.map((value) => JSON.stringify(value)));

test.each([
  ['an abort after the wall time', 'interrupted', 'Wall time: 4.2 seconds\naborted by user'],
  ['a command that prints "aborted"', 'ok', 'Exit code: 0\nWall time: 1 seconds\nOutput:\naborted by user'],
  ["a script's failed command", 'error', printed(result(1))],
  ['the second of two', 'error', printed(result(0), result(-1))],
  ['one in a list', 'error', printed([result(0), result(2)])],
  ['one that is indented', 'error', blocks(JSON.stringify(result(1), null, 2))],
  ['one in an output that is a string', 'error', HEADER + JSON.stringify(result(1))],
  [
    'one whose result is a text',
    'error',
    blocks('Exit code: 1\nWall time: 1 seconds\nOutput:\n1 test failed'),
  ],
  ["a command that prints another's result", 'ok', printed(result(0, JSON.stringify(result(1))))],
  ['an object that is no result', 'ok', printed({ exit_code: 1 })],
])('without items, %s is %s', async (_, outcome, output) => {
  const thread = new FakeThread(daemon.scratch, { isOld: true }).prompt();
  const session = await daemon.read(
    thread.exec(thread.id, script(shell('npm test'))).output(thread.id, output),
  );
  expect(Object.entries(session.tool_outcomes).filter(([, count]) => count > 0)).toEqual([[outcome, 1]]);
  if (outcome === 'error')
    expect(JSON.stringify(eventsIn(session, 'error'))).toMatch(/Exit code -?\d.{1,3}1 test failed/);
});
