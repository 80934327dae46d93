import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { screen } from '../../src/providers/gemini/screen.ts';
import { readScreen } from '../../src/status/screen.ts';

/** The end of a pane of Gemini CLI 0.72.0. The number in its name is its width. */
const pane = (name) =>
  readFileSync(new URL(`../fixtures/gemini-screens/${name}.txt`, import.meta.url), 'utf8');
const read = (text, title = '') => readScreen(screen, { title, text });
const prompt = (kind, tool = null, call = null) => ({ shows: 'prompt', kind, tool, call });

// prettier-ignore
test.each([
  ['second-command-200', prompt('permission', 'run_shell_command', 'touch par-b; sleep 15')],
  ['long-command-200', prompt('permission', 'run_shell_command', 'touch some/very/long/path/that/goes/on/and/on/for/a/while/first.txt && echo "second part of it" \\ ⏎ && rm -f third')],
  ['long-command-50', prompt('permission', 'run_shell_command', 'touch some/very/long/path/that/goes/on/and/on/for/a/while/first.txt && echo "second part of it" \\ ⏎ && rm -f third')],
  ['alternate-buffer-50', prompt('permission', 'run_shell_command', 'touch par-b; sleep 15')],
  ['prompt-below-quote-200', prompt('permission', 'run_shell_command', 'sleep 20')],
  ['edit-50', prompt('permission', 'replace', 'src/cart.js')],
  ['tall-write-50', prompt('permission', 'write_file', 'src/new.js')],
  ['tall-command-50', prompt('permission')],
  ['mcp-50', prompt('permission')],
  ['fetch-50', prompt('permission')],
  ['question-50', prompt('question')],
  ['plan-50', prompt('plan')],
  ['quota-50', prompt('dialog')],
  ['trust-50', prompt('dialog')],
  ['command-asks-200', prompt('dialog')],
  ['command-focused-200', { shows: 'silent' }],
  ['busy-50', { shows: 'busy' }],
  ['busy-200', { shows: 'busy' }],
  ['idle-200', { shows: 'idle' }],
])('%s', (name, reading) => expect(read(pane(name))).toEqual(reading));

test('a reply that quotes a prompt is none', () => {
  expect(read(pane('quoted-prompt-50')).shows).not.toBe('prompt');
  const quoted = pane('second-command-200').replace(/^/gm, '  ');
  expect(read(quoted + pane('idle-200')).shows).not.toBe('prompt');
});

test('a command that has only fallen silent is no prompt, whatever the title says', () => {
  const silent = pane('command-asks-200').replace('│ Ok to proceed? (y)  ', '│ Compiling           ');
  expect(read(silent, '✋  Action Required (shop)')).toEqual({ shows: 'busy' });
  expect(read(pane('command-silent-50'))).toEqual({ shows: 'busy' });
});

test('a box whose top has scrolled away is a prompt that names no call', () => {
  expect(read(pane('edit-50').split('\n').slice(-10).join('\n'))).toEqual(prompt('permission'));
});

// Each would hang the test if a pattern backtracked over it.
test.each([
  '│',
  '│ ',
  '│\n',
  '─',
  '╭─╮\n',
  '╭─╮\n│ ? Shell\n',
  '│ ╭\n│ │\n',
  '│ ● 1. Allow once\n',
  '? ',
  '(esc ',
  '\n─',
])('a screen of %j alone proves nothing', (piece) =>
  expect(read(piece.repeat(20_000))).toEqual({ shows: 'silent' }),
);
