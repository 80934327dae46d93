import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PatternReader } from '../../src/actors/panes/pattern-reader.ts';
import { SHIPPED } from '../../src/actors/other-agents/shipped.ts';

const paneOf = (cols) => ({ isAlone: true, activityMs: 0, terminal: { cols } });
const DEPLOY = 'rm -rf build && ./deploy.sh --password *** --env staging';

// Panes of Qwen Code 0.15.10, with their width in their names.
test.each([
  ['sh-50', { shows: 'prompt', kind: 'permission', tool: 'Shell', call: DEPLOY }],
  ['sh-200', { shows: 'prompt', kind: 'permission', tool: 'Shell', call: DEPLOY }],
  ['write-50', { shows: 'prompt', kind: 'permission', tool: 'WriteFile', call: 'a.js' }],
  ['busy-50', { shows: 'busy' }],
  ['busy-200', { shows: 'busy' }],
  ['idle-50', { shows: 'idle' }],
  ['quote-50', { shows: 'idle' }],
])('%s', (name, reading) => {
  const text = readFileSync(new URL(`../fixtures/screens/qwen/${name}.txt`, import.meta.url), 'utf8');
  const reader = new PatternReader(SHIPPED.find((entry) => entry.name === 'qwen').patterns, new Set());
  expect(reader.read(text, paneOf(Number(name.split('-')[1])), 60_000)).toMatchObject(reading);
});

function readerOf(patterns = {}) {
  const all = Object.entries(patterns).map(([shows, source]) => ({ shows, source }));
  const reader = new PatternReader(all, new Set());
  return (seconds, text) => reader.read(text, paneOf(40), seconds * 1000);
}

test('one change is no work, and neither is output that changes nothing', () => {
  const read = readerOf();
  const screens = { 60: 'a', 70: 'b', 71: 'b', 80: 'c', 81: 'd', 82: 'd' };
  const until = Object.entries(screens).map(([seconds, text]) => read(seconds, text).changesUntilMs);
  expect(until).toEqual([undefined, undefined, undefined, undefined, 85_000, 85_000]);
});

test('a question that stays in sight is over once a line follows it', () => {
  const read = readerOf({ waiting: '\\(Y\\)es' });
  expect(read(60, 'Run it? (Y)es')).toMatchObject({ shows: 'prompt', call: 'Run it? (Y)es' });
  expect(read(61, 'Run it? (Y)es y\n>').shows).toBe('silent');
  expect(read(62, 'Run it? (Y)es y\nAnd this? (Y)es')).toMatchObject({
    call: 'And this? (Y)es',
    sinceMs: 62_000,
  });
});

test('a question whose line has a spinner stays the same question', () => {
  const read = readerOf({ waiting: 'Allow' });
  expect(read(60, '⠏ Allow? (9s)')).toBe(read(61, '⠋ Allow? (8s)'));
});

test('the lowest match counts, and none that is far from the end', () => {
  const patterns = { waiting: 'Allow\\?', busy: 'Thinking' };
  expect(readerOf(patterns)(60, 'Allow?\nThinking').shows).toBe('busy');
  expect(readerOf(patterns)(60, 'Thinking\nAllow?\n1. Yes').shows).toBe('prompt');
  expect(readerOf(patterns)(60, `Allow?${'\nmore'.repeat(10)}`).shows).toBe('silent');
});

test('the rest of a secret on the line of a question is masked', () => {
  const wrapped = 'Run ./deploy.sh --now --password hunter2\nhunter2 now? (Y)es';
  expect(readerOf({ waiting: '\\(Y\\)es' })(60, wrapped).call).not.toContain('hunter');
});
