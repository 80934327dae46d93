import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { screen } from '../../src/providers/claude/screen.ts';
import { readScreen } from '../../src/status/screen.ts';

const read = (text) => readScreen(screen, { title: '', text }, undefined);
const MIGRATE = 'cd src && API_TOKEN=*** ./migrate.sh --password *** --reset --yes && rm -rf ../build/cache';

// Panes of Claude Code 2.1.358, with their width in their names.
// prettier-ignore
test.each([
  ['two-200', 'permission', 'Bash', './drop-all-tables.sh'],
  ['long-200', 'permission', 'Bash', MIGRATE],
  ['long-50', 'permission', 'Bash', MIGRATE],
  ['multi-50', 'permission', 'Bash', './a.sh one ⏎ ./b.sh two ⏎ ./c.sh three'],
  ['sub-50', 'permission', 'Bash', 'rm -rf node_modules'],
  ['edit-200', 'permission', 'Edit', 'src/cart.js'],
  ['write-50', 'permission', 'Write', 'src/a-rather-long-folder-name/another-long-folder/new-file.js'],
  ['read-50', 'permission', 'Read', '/etc/hostname'],
  ['fetch-50', 'permission', 'WebFetch', 'http://127.0.0.1:9/docs/page'],
  ['mcp-200', 'permission', 'notes — Search', '"vat"'],
  ['ask-50', 'question', 'AskUserQuestion', 'Should VAT be rounded per line or per invoice, given that the ledger and Stripe differ?'],
  ['plan-50', 'plan', null, null],
  ['plan-200', 'plan', null, null],
  ['trust-50', 'dialog', null, null],
  ['trust-home-50', 'dialog', null, null],
  ['quote-50'],
  ['quote-200'],
])('%s', (name, kind, tool, call) => {
  const text = readFileSync(new URL(`../fixtures/screens/claude/${name}.txt`, import.meta.url), 'utf8');
  expect(read(text)).toEqual(kind ? { shows: 'prompt', kind, tool, call } : { shows: 'silent' });
  // Once it is answered, the input box is below it.
  expect(read(`${text}${'─'.repeat(50)}\n❯ \n  esc to cancel`).shows).toBe('silent');
});
