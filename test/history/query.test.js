import { expect, test } from 'vitest';
import { fold, parseQuery, rangesOf } from '../../src/formats/query.ts';

const marked = (text, query) => rangesOf(text, parseQuery(query)).map((range) => text.slice(...range));

test.each([
  ['toggle  Dark toggle', ['toggle', 'dark']],
  ['a "Dark\n mode" “b c” "" "left open ', ['a', 'dark mode', 'b c', 'left open']],
  [' " ', []],
])('the terms of %j', (query, terms) => expect(parseQuery(query)).toEqual(terms));

test.each([
  ['STRASSE', 'Straße'],
  ['straße', 'STRAẞE'],
  ['istanbul', 'İSTANBUL'],
  ['ışık', 'IŞIK'],
  ['οδοσ', 'ΟΔΟΣ'],
  ['ΟΔΟΣ', 'οδος'],
  ['café', 'CAFE\u0301'],
  ['cafe\u0301', 'Café'],
  ['한글', '한글'.normalize('NFD')],
  ['ガイド', 'ｶﾞｲﾄﾞ'],
  ['api', 'ＡＰＩ'],
  ['検索', '検索'],
  ['"dark mode"', 'Dark\r\n\tmode'],
])('%s is found as %j, and only that is marked', (query, written) => {
  const text = `ß 😀  (${written}) ﬁ`;
  expect(fold(text)).toContain(parseQuery(query)[0]);
  expect(marked(text, query)).toEqual([written]);
});

test('ranges are in order and do not overlap, and a letter is not its accented form', () => {
  expect(marked('Toggle the darkness, toggle', 'dark toggle rkness')).toEqual([
    'Toggle',
    'darkness',
    'toggle',
  ]);
  expect(marked('cafe\u0301', 'cafe')).toEqual([]);
});
