import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import xterm from '@xterm/headless';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { makeEvent } from '../../src/model/events.ts';
import { describeEvent } from '../../src/ui/event-text.ts';
import {
  formatDuration,
  formatElapsed,
  formatTokens,
  formatUsd,
  formatWhen,
  pad,
} from '../../src/ui/format.ts';
import { View } from '../../src/ui/model/view.ts';
import { fit, lineWidth, span } from '../../src/ui/paint/line.ts';
import { Painter } from '../../src/ui/paint/painter.ts';
import { Theme } from '../../src/ui/paint/theme.ts';
import { bindingFor, appKeys } from '../../src/ui/app/keys.ts';
import { linkWarning } from '../../src/ui/app/notices.ts';
import { Tabs } from '../../src/ui/tabs/tabs.ts';
import { widgetsOf } from '../../src/ui/page.ts';
import { Cursor } from '../../src/ui/widgets/cursor.ts';
import { EventLog } from '../../src/ui/model/event-log.ts';
import { scratchHome } from '../support/home.js';
import { snapshot } from '../support/programs.js';

const seeded = { seed: 5, numRuns: 200 };
const textOf = (spans) => spans.map(({ text }) => text).join('');
const unit = fc.constantFrom(
  'a',
  ' ',
  '漢',
  '🚀',
  '👩‍💻',
  '❤️',
  'בְּ',
  'é',
  '\x1b[31m',
  '\x07',
  '\n',
  '\ud800',
  '⏸',
);
const hardText = fc.array(unit, { maxLength: 30 }).map((units) => units.join(''));

test('figures round without lying, and unknown is ?', () => {
  expect([999, 1000, 999_949, 999_950, 2e9, null].map(formatTokens)).toEqual([
    '999',
    '1.0k',
    '999.9k',
    '1.0M',
    '2.0B',
    '?',
  ]);
  expect([0, 0.001, 1234.5, null].map(formatUsd)).toEqual(['$0.00', '<$0.01', '$1,234.50', '?']);
  expect([312, 999.7, 61_000, null].map(formatDuration)).toEqual(['312ms', '1.0s', '1m01s', '?']);
  expect([-5, 8_040_000, 9e7, NaN].map(formatElapsed)).toEqual(['0s', '2h14m', '1d01h', '?']);
  const noon = new Date(2026, 11, 24, 12).toISOString();
  expect([1e6, 9e7].map((laterMs) => formatWhen(noon, Date.parse(noon) + laterMs))).toEqual([
    '12:00:00',
    'Dec 24',
  ]);
  expect([pad('漢字漢字', 6), pad('x', 3, 'right')]).toEqual(['漢字… ', '  x']);
});

test('any payload of any type reads as one plain line', () => {
  const source = readFileSync(new URL('../../src/ui/event-text.ts', import.meta.url), 'utf8');
  const types = [...source.matchAll(/^ {2}(\w+): \(p/gm)].map(([, type]) => type);
  const keys = [...source.matchAll(/\bp\.(\w+)/g)].map(([, key]) => key);
  expect(types.length).toBeGreaterThan(25);
  const payloads = fc.dictionary(fc.constantFrom(...keys), fc.oneof(fc.jsonValue(), hardText), {
    minKeys: 20,
    maxKeys: 40,
  });
  fc.assert(
    fc.property(fc.constantFrom(...types, 'constructor', 'novel'), payloads, (type, payload) => {
      const text = describeEvent(makeEvent(0, { id: 'x', source: 'bus', type, payload }));
      expect(text).not.toMatch(/[\x00-\x1f]|undefined|NaN|\[object/);
    }),
    seeded,
  );
});

test('the painter keeps any text in its pane, and writes only rows that changed', async () => {
  const terminal = new xterm.Terminal({ cols: 20, rows: 2, allowProposedApi: true });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  let written = '';
  const painter = new Painter((text) => (written += text), new Theme('dark', 24));
  const paint = (line) => {
    written = '';
    painter.paint([
      { id: 'right', rect: { x: 12, y: 0, width: 8, height: 2 }, lines: [[span('|kept')], [span('|still')]] },
      { id: 'left', rect: { x: 0, y: 0, width: 12, height: 2 }, lines: [line, [span('steady')]] },
    ]);
    return new Promise((resolve) => terminal.write(written, resolve));
  };
  await paint([]);
  await fc.assert(
    fc.asyncProperty(hardText, async (text) => {
      expect(lineWidth(fit(span(text), 9))).toBe(9);
      await paint([span(text)]);
      expect(written).not.toMatch(/steady|kept/);
      expect(terminal.buffer.active.getLine(0).translateToString(false, 12)).toBe('|kept   ');
    }),
    seeded,
  );
  await paint([{ text: '\x1b[2Jx', width: 5 }]);
  expect(terminal.buffer.active.getLine(1).translateToString()).toBe('steady      |still  ');
});

test('a row that is written in parts ends up as one that is written whole', async () => {
  const text = fc.constantFrom('', 'a', ' ', '9s', '10s', '日', '───');
  const rows = fc.array(fc.array(text, { minLength: 4, maxLength: 4 }), { minLength: 2 });
  const rowAfter = async (frames) => {
    const terminal = new xterm.Terminal({ cols: 12, rows: 1, allowProposedApi: true });
    const painter = new Painter((written) => terminal.write(written), new Theme('dark', 24));
    const rect = { x: 2, y: 0, width: 7, height: 1 };
    for (const texts of frames)
      painter.paint([{ id: 'row', rect, lines: [texts.map((each) => span(each))] }]);
    await new Promise((resolve) => terminal.write('', resolve));
    return terminal.buffer.active.getLine(0).translateToString();
  };
  await fc.assert(
    fc.asyncProperty(rows, async (frames) => {
      expect(await rowAfter(frames)).toBe(await rowAfter(frames.slice(-1)));
    }),
    seeded,
  );
});

test('a cursor keeps its item selected and in view, however the list changes', () => {
  const lists = fc.array(fc.uniqueArray(fc.nat(40), { minLength: 1, maxLength: 30 }), { minLength: 2 });
  fc.assert(
    fc.property(lists, fc.nat(29), fc.integer({ min: 1, max: 12 }), ([first, ...later], index, height) => {
      const cursor = new Cursor(String);
      cursor.pin(first, index);
      let chosen = cursor.follow(first, 'start');
      for (const items of later) {
        const now = cursor.follow(items, 'start');
        if (items.includes(chosen)) expect(now).toBe(chosen);
        const linesOf = (item) => Array.from({ length: 1 + (item % 3) }, (_, line) => `${item}.${line}`);
        const shown = cursor.window(items.length, height, (at) => linesOf(items[at]));
        expect(shown).toContain(`${now}.0`);
        expect(shown).toHaveLength(Math.min(height, items.flatMap(linesOf).length));
        chosen = now;
      }
    }),
    seeded,
  );
});

test('no keys at any size make a pane throw or overflow, and a troubled source is marked', async () => {
  const state = await snapshot(scratchHome().copyFixture('claude-home', '.claude'));
  const events = new EventLog(new EventEmitter(), () => {}).events(state);
  const drawAll = (tabs, size) => {
    const view = new View(state, events, size, tabs.project);
    return widgetsOf(tabs.layout(view)).map((widget) => ({
      lines: widget.draw(view, { x: 0, y: 0, ...size }),
      heading: widget.heading?.(view),
    }));
  };
  const app = {
    showDialog() {},
    notify() {},
    copy() {},
    show: (page) => page?.close?.(),
    repaint() {},
    replica: Object.assign(new EventEmitter(), { state, link: { status: 'connected' }, send() {} }),
  };
  const keys = new Tabs(app, {}).bindings.flatMap((binding) => binding.keys).filter((key) => key !== 's');
  const sizes = fc.record({
    width: fc.integer({ min: 40, max: 220 }),
    height: fc.integer({ min: 12, max: 70 }),
  });
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...keys), { minLength: 15, maxLength: 30 }),
      sizes,
      (pressed, size) => {
        const tabs = new Tabs(app, {});
        for (const key of pressed) {
          const view = new View(state, events, size, tabs.project);
          if (!tabs.capture(key)) bindingFor(tabs.bindings, key, view)?.run(view, key);
          const lines = drawAll(tabs, size).flatMap((widget) => widget.lines);
          expect(Math.max(...lines.map(lineWidth))).toBeLessThanOrEqual(size.width);
          expect(lines.map(textOf).join()).not.toMatch(/undefined|NaN|\[object/);
        }
      },
    ),
    { ...seeded, numRuns: 40 },
  );

  state.sources.bus.state = 'restarting';
  const widgets = drawAll(new Tabs(app, {}), { width: 160, height: 40 });
  const badges = widgets.flatMap(({ heading }) =>
    heading ? `${heading.title} ${textOf([heading.badge].flat())}` : [],
  );
  expect(badges).toEqual(expect.arrayContaining(['ACTIVE ', 'FEED ⟳ bus restarting']));
  expect(textOf(widgets.at(-1).lines[0])).toContain('⟳ bus restarting');
  expect(linkWarning({ status: 'silent', sinceMs: 0, error: null }, { nowMs: 12_000 })).toMatch(
    /not responding.*12s ago/,
  );
});

test('no key of the tabs is bound twice', () => {
  const bindings = [...new Tabs({}, {}).bindings, ...appKeys({})];
  const keys = bindings.flatMap((binding) => binding.keys);
  expect(new Set(keys).size).toBe(keys.length);
});
