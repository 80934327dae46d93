import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { invocationOf } from '../../src/providers/codex/arguments.ts';
import { screen } from '../../src/providers/codex/screen.ts';
import { readScreen } from '../../src/status/screen.ts';

/** A pane of Codex 0.177. Its name ends in its width. */
const pane = (name) =>
  readFileSync(new URL(`../fixtures/codex/screens/${name}.txt`, import.meta.url), 'utf8');
const read = (text, title = '') => readScreen(screen, { title, text }, undefined);
const asks = (kind, call = null) => ({ shows: 'prompt', kind, call });
const LONG =
  'git log --oneline --decorate --graph --all -- src/some/very/long/path/name.js && echo "second part of it" ⏎ rm -r build';

test.each([
  ['run-50', asks('permission', 'sleep 20 && touch x')],
  ['sub-50', asks('permission', 'sleep 20 && touch x')],
  ['long-50', asks('permission', LONG)],
  ['long-200', asks('permission', LONG)],
  ['huge-50', asks('permission', expect.stringMatching(/^cat > big.txt <<'EOF' ⏎ line 0 /))],
  ['patches-200', asks('permission', '/home/dev/.codex/worktrees/n1.txt')],
  ['mcp-50', asks('permission')],
  ['ask-50', asks('question')],
  ['ask-200', asks('question')],
  ['plan-50', asks('plan')],
  ['plan-200', asks('plan')],
  ['trust-50', asks('dialog')],
  ...['declined-50', 'busy-50', 'typing-200', 'idle-200', 'async-busy-50', 'quote-200'].map((name) => [
    name,
    { shows: 'input' },
  ]),
])('%s', (name, reading) => {
  expect(read(pane(name))).toMatchObject(reading);
});

test('a prompt that is quoted above the input box, or above another prompt, does not count', () => {
  for (const name of ['long-50', 'patches-200', 'mcp-50', 'ask-50', 'plan-50', 'trust-50'])
    for (const below of ['idle-200', 'run-50', 'ask-200'])
      expect(read(pane(name) + pane(below))).toEqual(read(pane(below)));
});

test('the title counts only where no rule matches', () => {
  expect(read(pane('async-busy-50'), '[ ! ] Action Required').shows).toBe('input');
  expect(read('reworded', '[ ! ] Action Required').shows).toBe('prompt');
});

test('a screen full of the parts of prompts is no prompt', () => {
  const lines = ['run-50', 'patches-200', 'mcp-50', 'idle-200'].flatMap((name) => pane(name).split('\n'));
  for (const [at, line] of lines.entries()) {
    const garbled = `${lines.slice(0, at).join('\n')}\n${`${line}\n`.repeat(10_000 / (line.length + 1))}x`;
    expect(read(garbled).shows).toBe('silent');
  }
});

test.each([
  [['--profile', 'review'], { mode: 'interactive' }],
  [['fix the login page'], { mode: 'interactive' }],
  [['fix', 'the', 'login', 'page'], { mode: 'interactive' }],
  [['-m', 'gpt-6-sol', 'review'], { mode: 'batch' }],
  [['exec', 'app-server'], { mode: 'batch' }],
  [['--version'], { mode: 'batch' }],
  [['-c', 'a=1', 'app-server', '--listen', 'unix://'], { mode: 'server' }],
  [['resume', '-C', 'api', 'ID'], { mode: 'interactive', folder: '/work/api', resumed: 'ID', resumes: true }],
  [['fork', 'ID', '--cd=/api'], { mode: 'interactive', folder: '/api', resumed: undefined }],
])('codex %j', (args, expected) => {
  expect(invocationOf({ args, cwd: '/work' })).toMatchObject(expected);
});
