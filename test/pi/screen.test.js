import { expect, test } from 'vitest';
import { screen } from '../../src/providers/pi/screen.ts';
import { readScreen } from '../../src/status/screen.ts';

const RULE = '─'.repeat(120);
const FOOTER = [RULE, '~/code/shop (main)', '↑267 ↓482 W3.3k $0.027 0.4%/1.0M (auto)'];
const KEYS = ' ↑↓ navigate  enter select  escape/ctrl+c cancel';
const confirm = (...lines) => [RULE, ...lines, ' → Yes', '   No', KEYS];

test.each([
  [
    'a confirmation',
    confirm(' Run this command?', ' rm -rf build'),
    { kind: 'permission', call: 'rm -rf build' },
  ],
  [
    'one that ends in a question',
    confirm(' Dangerous:', '   rm -rf build', ' Allow?'),
    { call: 'rm -rf build' },
  ],
  ['one that names nothing', confirm(' Go on?'), { kind: 'permission', call: null }],
  ['another choice', [RULE, ' Which?', ' → Postgres', '   SQLite', KEYS], { kind: 'dialog' }],
  ['work', [`── ⠼ Working ${RULE}`], { shows: 'busy' }],
  ['a compaction', [`── ⠼ Compacting context... (escape to cancel) ${RULE}`], { shows: 'busy' }],
  ['a !command', [RULE, ' $ make', ' ⠙ Running... (escape to cancel)', RULE, RULE], { shows: 'busy' }],
  ['a dialog in a reply', [...confirm(' Run?', ' ls'), RULE, ' Working', RULE], { shows: 'silent' }],
])('%s', (_name, lines, reading) => {
  const text = [' Removing it.', ...lines, ...FOOTER].join('\n\n');
  expect(readScreen(screen, { title: 'π - shop', text })).toMatchObject(reading);
});
