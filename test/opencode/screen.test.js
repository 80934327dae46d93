import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { screen } from '../../src/providers/opencode/screen.ts';
import { readScreen } from '../../src/status/screen.ts';
import { fixture } from '../support/scratch.js';

/** A pane of OpenCode 1.19.5, or with `v2`, of 2.2.5. The number in its name is its width. */
const pane = (name) => readFileSync(fixture(`opencode-screens/${name}.txt`), 'utf8');
const read = (text) => readScreen(screen, { title: '', text });
const prompt = (kind, call = null) => ({ shows: 'prompt', kind, tool: null, call });
const LONG =
  'rm -f par-b; echo this is a rather long command that has to wrap in a narrow pane of fifty columns';

test.each([
  ['command-200', prompt('permission', 'rm -f app.log; sleep 12')],
  ['command-50', prompt('permission', 'rm -f par-a; sleep 15')],
  ['second-50', prompt('permission', LONG)],
  ['subagent-100', prompt('permission', 'rm -f later')],
  ['edit-100', prompt('permission', 'src/cart.js')],
  ['edit-fullscreen-100', prompt('permission', 'src/cart.js')],
  ['fetch-50', prompt('permission', 'http://127.0.0.1:39281/slow')],
  ['outside-100', prompt('permission')],
  ['always-100', prompt('permission')],
  ['reject-100', prompt('permission')],
  ['question-50', prompt('question')],
  ['several-50', prompt('question')],
  ['busy-200', { shows: 'busy' }],
  ['rejected-50', { shows: 'busy' }],
  ['quote-200', { shows: 'busy' }],
  ['v2-command-50', prompt('permission', 'rm -f par-a; sleep 15')],
  ['v2-subagent-200', prompt('permission', 'rm -f later')],
  ['v2-edit-200', prompt('permission', 'src/cart.js')],
  ['v2-fetch-50', prompt('permission', 'http://127.0.0.1:39165/slow')],
  ['v2-question-200', prompt('question')],
  ['v2-busy-50', { shows: 'busy' }],
])('%s', (name, reading) => expect(read(pane(name))).toEqual(reading));

test('a whole prompt above the input box is a quotation', () => {
  const inputBox = pane('busy-200').trimEnd().split('\n').slice(-6).join('\n');
  for (const name of ['command-50', 'question-50', 'always-100'])
    expect(read(pane(name) + inputBox)).toEqual({ shows: 'busy' });
});

test('a screen of nothing but the parts of prompts is none', () => {
  const parts =
    '  ┃  △ Permission required\n  ┃\n  ┃  $ x\n  ┃\n  ┃  $ y\n  ┃ Allow once Allow always dismiss\n';
  expect(read(`${parts.repeat(500)}end`)).toEqual({ shows: 'silent' });
});
