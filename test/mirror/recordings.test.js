import { appendFileSync, copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { GHOSTTY_PACKAGE, GhosttyRenderer } from '../../src/terminals/renderers/ghostty.ts';
import { EventLogTailSource } from '../../src/terminals/agent-tty/tail-source.ts';
import { XtermRenderer } from '../../src/terminals/renderers/xterm.ts';
import { scratchHome } from '../support/home.js';
import { follow, hasGhostty, RECORDINGS } from './support.js';

const native = hasGhostty && (await import(GHOSTTY_PACKAGE));
const ghostty = () => new GhosttyRenderer(native);

/** A file tail that gains the log's next chunk before each reading, so that no two chunks merge. */
function chunked(recording, seed) {
  const folder = scratchHome().path('terminal');
  mkdirSync(folder);
  copyFileSync(`${recording.folder}/session.json`, `${folder}/session.json`);
  const bytes = readFileSync(`${recording.folder}/events.jsonl`);
  const cuts = fc.sample(fc.noBias(fc.nat(bytes.length)), { seed, numRuns: 150 }).sort((a, b) => a - b);
  const chunks = [...cuts, bytes.length].map((cut, index) => bytes.subarray(cuts[index - 1] ?? 0, cut));
  const tail = new EventLogTailSource(folder);
  let wake;
  return {
    firstSize: () => tail.firstSize(),
    watch: (listener) => (wake = listener),
    read() {
      if (chunks.length > 0) appendFileSync(`${folder}/events.jsonl`, chunks.shift(), wake());
      return tail.read();
    },
  };
}

async function expectLastScreen(view, { text, expected }) {
  await expect.poll(() => view.screen && view.log.seq).toBe(expected.capturedAtSeq);
  await view.stop();
  expect(view.text()).toBe(text);
  expect(view.log.flaws).toEqual([]);
  expect(view.screen).toMatchObject({
    cols: expected.cols,
    rows: expected.rows,
    cursor: { row: expected.cursorRow, col: expected.cursorCol },
    alt_screen: expected.isAltScreen,
  });
}

for (const [name, open, installed] of [
  ['xterm', () => new XtermRenderer(), true],
  ['libghostty-vt', ghostty, hasGhostty],
]) {
  describe.skipIf(!installed)(name, () => {
    test.each(RECORDINGS)('$id ends on the recorded screen, whole or in random chunks', async (recording) => {
      const renderer = open();
      await expectLastScreen(follow(new EventLogTailSource(recording.folder), renderer), recording);
      for (const seed of [1, 2])
        await expectLastScreen(follow(chunked(recording, seed), renderer), recording);
    });

    test('colours and attributes are those recorded', async () => {
      const recording = RECORDINGS.find(({ expected }) => expected.cells);
      const view = follow(new EventLogTailSource(recording.folder), open());
      await expectLastScreen(view, recording);
      // The recording holds palette colours as hex, where xterm keeps the index. One must map to the other.
      const palette = new Map();
      const colour = (own, recorded) =>
        typeof own === 'number' ? (palette.get(own) ?? palette.set(own, recorded).get(own)) : own;
      for (const { lineNumber, cells } of recording.expected.cells) {
        const own = view.screen.lines[lineNumber].flatMap((run) => Array.from(run.text, () => run));
        for (const [col, { char, ...recorded }] of cells.entries()) {
          const { fg, bg, bold, italic, underline } = own[col] ?? {};
          const style = { fg: colour(fg, recorded.fg), bg: colour(bg, recorded.bg), bold, italic, underline };
          if (char) expect(style, `row ${lineNumber}, column ${col}`).toEqual(recorded);
        }
      }
    });
  });
}
