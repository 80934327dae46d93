import { expect, test } from 'vitest';
import { checkRenderer } from '../../src/terminals/renderers/readiness.ts';
import { patched, ScreenDiffer } from '../../src/terminals/screen.ts';
import { Screen } from '../../src/model/schema/screen.ts';
import { render, textOf } from './support.js';

test.each([
  ['31', { fg: 1 }],
  ['94;102', { fg: 12, bg: 10 }],
  ['38;5;208', { fg: 208 }],
  ['48;2;0;1;255', { bg: '#0001ff' }],
  ['1', { bold: true }],
  ['2', { dim: true }],
  ['3', { italic: true }],
  ['4', { underline: true }],
  ['4:3', { underline: true }],
  ['7', { inverse: true }],
  ['8', { hidden: true }],
  ['9', { strikethrough: true }],
])('SGR %s is kept', (sgr, style) => {
  const screen = Screen.parse(render(`a\x1b[${sgr}mbc\x1b[md`));
  expect(screen.lines[0]).toEqual([{ text: 'a' }, { text: 'bc', ...style }, { text: 'd' }]);
});

test('an erased background reaches the margin', () => {
  expect(render('ab\x1b[44m\x1b[K').lines[0]).toEqual([{ text: 'ab' }, { text: ' '.repeat(18), bg: 4 }]);
});

test('wide and combining characters get no added spaces and leave nothing behind', () => {
  expect(render(['xxxxxxxx\r日本e', '\u0301']).lines[0]).toEqual([
    { text: '日', width: 2 },
    { text: '本', width: 2 },
    { text: 'e\u0301', width: 1 },
    { text: 'xxx' },
  ]);
  expect(textOf(render('日本語\r\x1b[Ca'))).toBe(' a本語\n\n\n\n');
});

test('the cursor, and the screen under the alternate one', () => {
  expect(render('shell\x1b[?1049h\x1b[?25l\x1b[3;4H')).toMatchObject({
    alt_screen: true,
    cursor: { row: 2, col: 3, visible: false },
  });
  expect(textOf(render('shell\x1b[?1049hvim\x1b[?1049l'))).toBe('shell\n\n\n\n');
  expect(render('x'.repeat(20)).cursor).toEqual({ row: 0, col: 19, visible: true });
});

test('titles, clipboard writes, queries, links and direction overrides leave only their cells', () => {
  const noise = '\x1b]0;title\x07\x1b]52;c;aGk=\x07\x1b[6n\x1b[c\x1bP+q544e\x1b\\\x07\x9b2n\x1b_at1\x1b\\';
  const screen = render(`a${noise}b\u202e\x1b]8;;http://example.com\x07c\x1b]8;;\x07`);
  expect(textOf(screen)).toBe('abc\n\n\n\n');
});

test.each([...'STLMIZb'])('a count of two billion in CSI %s ends', (final) => {
  expect(textOf(render(`x\x1b[2000000000${final}\x1b[2J\x1b[Hdone`))).toBe('done\n\n\n\n');
});

test('a patch holds only the rows that changed, and rebuilds the screen', () => {
  const differ = new ScreenDiffer();
  const screens = [render('a\r\nb'), render('a\r\nc'), render('a', { cols: 9, rows: 2 }), render('a')];
  const patches = screens.map((screen) => differ.next(screen));
  expect(Object.keys(patches[1].lines)).toEqual(['1']);
  expect(differ.next(render('a'))).toBeNull();
  let shown = null;
  expect(patches.map((patch) => (shown = patched(shown, patch)))).toEqual(screens);
});

test('rows that scroll are not sent again', () => {
  const differ = new ScreenDiffer();
  const [before, after] = [render('a\r\nb\r\nc\r\nd'), render('b\r\nc\r\nd\r\ne')];
  differ.next(before);
  const patch = differ.next(after);
  expect(patch.lines).toEqual({ 0: 1, 1: 2, 2: 3, 3: [{ text: 'e' }] });
  expect(patched(before, patch)).toEqual(after);
});

test('readiness says what is missing and how to install it', async () => {
  expect(await checkRenderer('libghostty-vt', async () => {})).toEqual({ ready: true });
  const missing = await checkRenderer('libghostty-vt', () => Promise.reject(new Error('no such package')));
  expect(missing).toEqual({
    ready: false,
    cause: 'the libghostty-vt renderer is not available (no such package)',
    remedy: expect.stringContaining('npm install @coder/libghostty-vt-node'),
  });
});

test('emoji newer than Unicode 11 are two columns, and a flag is two in all', () => {
  expect(render('🫠🇯🇵').lines[0].map(({ width }) => width)).toEqual([2, 1, 1]);
});

test.each([
  [
    'a wider line keeps its cursor',
    [`$ ${'y'.repeat(20)}`, { cols: 30, rows: 2 }, 'Z'],
    `$ ${'y'.repeat(20)}Z\n\n`,
  ],
  ['a narrower line keeps its cursor', ['$ 0123456789', { cols: 10, rows: 2 }, 'Z'], '$ 01234567\n89Z\n'],
  ['text below the cursor stays', ['a\r\nb\r\nc\r\nd\x1b[3H', { cols: 20, rows: 2 }, 'Z'], 'Z\nd\n'],
])('after a resize, %s', (_, steps, text) => {
  expect(textOf(render(steps))).toBe(text);
});
