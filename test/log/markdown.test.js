import fc from 'fast-check';
import { expect, test } from 'vitest';
import { markdownLines } from '../../src/ui/log/markdown.ts';
import { lineText, lineWidth } from '../../src/ui/paint/line.ts';

const rendered = (text, width = 40) => markdownLines(text, width).map((row) => lineText(row).trimEnd());

test('a reply reads as text', () => {
  const reply = [
    '## Plan',
    'Use **bold**, `a < b && c` and [docs](https://x.io/d); a_b_c & <T> stay.',
    '1. One item that is long enough to need a second line\n   - [x] nested\n2. Two',
    '> Quoted',
    '```js\nif (a) {\n  b();\n}\n```',
    '| Name | n |\n|---|--:|\n| 日本 | 12 |',
  ];
  expect(rendered(reply.join('\n\n')).join('\n')).toBe(`Plan

Use bold, a < b && c and docs
(https://x.io/d); a_b_c & <T> stay.

1. One item that is long enough to need
   a second line
   • [x] nested
2. Two

│ Quoted

  js
  if (a) {
    b();
  }

Name   n
────  ──
日本  12`);
});

test('a table that is too wide loses no cell', () => {
  expect(rendered('| File | Why |\n|---|---|\n| cart.js | it sums the prices twice |', 30)).toEqual([
    'File: cart.js',
    'Why: it sums the prices twice',
  ]);
});

test('whatever the marks, every line fits and no word is lost', () => {
  const marks = [
    '**',
    '*',
    '`',
    '\n',
    '\n\n',
    '\n- ',
    '\n> ',
    '\n# ',
    '\n    ',
    ' ',
    ' ',
    '~~',
    '日本',
    'x'.repeat(50),
  ];
  const texts = fc
    .array(fc.constantFrom(...marks, 'Q'), { maxLength: 40, size: 'max' })
    .map((parts) => parts.join(''));
  const count = (text) => text.split('Q').length;
  fc.assert(
    fc.property(texts, fc.integer({ min: 8, max: 60 }), (text, width) => {
      const lines = markdownLines(text, width);
      expect(Math.max(0, ...lines.map(lineWidth))).toBeLessThanOrEqual(width);
      expect(count(lines.map(lineText).join(''))).toBe(count(text));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('nesting past all reason is shown as it is written', () => {
  expect(rendered(`${'> '.repeat(20_000)}deep`).at(-1)).toBe('deep');
});
