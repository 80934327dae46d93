import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fold, parseQuery } from '../../src/formats/query.ts';
import { Findings } from '../../src/search/findings.ts';
import { filterOf, spellingOf } from '../../src/search/spelling.ts';

const TRICKY = [
  ...'aAsSiIkKfe1.-_:( \n\t"\'\\/#<ßẞſİıςσΣΐᾳéÉǰŉﬁﬆ…™ＡｓKÅжЖ検가각ｶﾞガ𝐬😀\u00a0',
  ...'\u0301\u0307\u0323\u0345\u1100\u1161\u11a8\u3099',
];
const character = fc.oneof(
  { weight: 6, arbitrary: fc.constantFrom(...TRICKY) },
  fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
);
const text = fc.string({ unit: character, minLength: 1, maxLength: 12 });
const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
const passes = (term, json) => filterOf([spellingOf(term)])(Buffer.from(json), 0, Buffer.byteLength(json));

/** The ways in which clients write a string, and one that escapes everything. */
function jsonOf(written) {
  const line = JSON.stringify({ text: written });
  return [
    line,
    line.replace(/[^ -~]/g, escaped),
    line.replaceAll('/', '\\/'),
    JSON.stringify({ arguments: line }),
    `{"text":"${written.replace(/[^]/g, (unit) => escaped(unit).toUpperCase().replace('U', 'u'))}"}`,
  ];
}

test('the filter of bytes passes whatever the matcher finds, in any form and however it is escaped', () => {
  const holds = fc.property(text, fc.nat(), fc.nat(), (typed, from, length) => {
    const folded = [...fold(typed)];
    const term = folded
      .slice(from % folded.length)
      .slice(0, 1 + (length % 6))
      .join('');
    const forms = ['NFC', 'NFD', 'NFKC', 'NFKD'].map((form) => typed.normalize(form));
    const filter = filterOf([spellingOf(term)]);
    for (const written of [typed, typed.toUpperCase(), typed.toLowerCase(), ...forms])
      for (const json of fold(written).includes(term) ? jsonOf(written) : [])
        expect(filter(Buffer.from(json), 0, Buffer.byteLength(json)), json).toBe(true);
  });
  fc.assert(holds, { seed: 24, numRuns: 300, examples: [['\u0345\uff9ea', 1, 1]] });
});

test('it passes over other words, other scripts and keys', () => {
  const json = JSON.stringify({ content_type: 'Naïve → 検索 \x1b[0m', '/src/cart.js': {} });
  for (const term of ['reindex', 'type', 'content', 'журнал', '索引'])
    expect(passes(term, json), term).toBe(false);
  for (const term of ['naïve', 'cart.js', 'js']) expect(passes(term, json), term).toBe(true);
});

test('every word that a text has is marked in a short snippet, wherever it lies', () => {
  const word = fc.string({ unit: fc.constantFrom(...'abßİéΣ検😀'), minLength: 3, maxLength: 8 });
  const holds = fc.property(word, word, fc.nat(9000), fc.nat(9000), (first, second, before, between) => {
    const findings = new Findings(parseQuery(`${second} ${first.normalize('NFD')}`));
    findings.offer('reply', `${'😎'.repeat(before)}${first}\n${'x '.repeat(between)}${second}`);
    expect(findings.missing).toEqual([]);
    const marked = findings.list.flatMap(({ snippet, ranges }) =>
      ranges.map((range) => snippet.slice(...range)),
    );
    for (const term of findings.terms) expect(fold(marked.join(' '))).toContain(term);
    for (const { snippet } of findings.list) expect(snippet).toMatch(/^[^\n\p{Cs}]{1,122}$/u);
  });
  fc.assert(holds, { seed: 24, numRuns: 60 });
});
