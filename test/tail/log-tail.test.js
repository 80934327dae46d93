import { appendFileSync, renameSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withFile } from '../../src/tail/file.ts';
import { MAX_LINE_BYTES, readLines } from '../../src/tail/lines.ts';
import { LogTail } from '../../src/tail/log-tail.ts';
import { scratchHome } from '../support/home.js';
import { makeFifo } from '../support/scratch.js';

function linesIn(file, range) {
  const lines = [];
  readLines(file, range, (line) => lines.push(line && line.toString()));
  return lines;
}

function follow() {
  const path = scratchHome().path('log.jsonl');
  const tail = new LogTail(path);
  const poll = () => {
    const result = tail.poll((file, from, { end }) => linesIn(file, { from, to: end, end }));
    return result.value ?? result.cause ?? result.status;
  };
  return { path, poll };
}

const records = fc.array(
  fc.string({ unit: 'grapheme' }).map((text) => JSON.stringify({ text })),
  { minLength: 1 },
);
const cutsOf = (bytes, points) => [
  0,
  ...points.map((point) => point % bytes.length).sort((a, b) => a - b),
  bytes.length,
];

test('however the bytes arrive, each line is read whole and once', () => {
  const { path } = follow();
  const property = fc.property(
    records,
    fc.array(fc.nat()),
    fc.constantFrom('\n', '\r\n', '\n\n'),
    (lines, points, ending) => {
      const bytes = Buffer.from(`\ufeff${lines.join(ending)}${ending}`);
      const tail = new LogTail(path);
      const read = [];
      writeFileSync(path, '');
      cutsOf(bytes, points).reduce((from, to) => {
        appendFileSync(path, bytes.subarray(from, to));
        read.push(...tail.poll((file, start, { end }) => linesIn(file, { from: start, to: end, end })).value);
        return to;
      });
      expect(read).toEqual(lines);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('however a file is cut into ranges, each line is in exactly one', () => {
  const { path } = follow();
  const property = fc.property(records, fc.array(fc.nat()), (lines, points) => {
    const bytes = Buffer.from(`${lines.join('\n')}\n`);
    writeFileSync(path, bytes);
    const cuts = cutsOf(bytes, points);
    const read = withFile(path, (file) =>
      cuts.slice(1).flatMap((to, index) => linesIn(file, { from: cuts[index], to, end: bytes.length })),
    );
    expect(read).toEqual(lines);
  });
  fc.assert(property, { seed: 2, numRuns: 200 });
});

test('a file that is not there yet, and then gone', () => {
  const { path, poll } = follow();
  expect(poll()).toBe('missing');
  writeFileSync(path, '{"a":1}\n{"a":');
  expect(poll()).toEqual(['{"a":1}']);
  rmSync(path);
  expect(poll()).toBe('missing');
});

test.each([
  ['truncated', (path) => truncateSync(path, 8), ['{"a":1}']],
  ['rewritten at the same size', (path) => writeFileSync(path, '{"b":1}\n{"b":2}\n'), ['{"b":1}', '{"b":2}']],
  [
    'rewritten larger',
    (path) => writeFileSync(path, '{"b":1}\n{"b":2}\n{"b":3}\n'),
    ['{"b":1}', '{"b":2}', '{"b":3}'],
  ],
  [
    'replaced by a file that begins alike',
    (path) => {
      writeFileSync(`${path}.new`, '{"a":1}\n{"a":2}\n{"a":3}\n');
      renameSync(`${path}.new`, path);
    },
    ['{"a":1}', '{"a":2}', '{"a":3}'],
  ],
])('a log that is %s is read again from the start', (_name, change, lines) => {
  const { path, poll } = follow();
  writeFileSync(path, '{"a":1}\n{"a":2}\n');
  poll();
  change(path);
  expect([poll(), poll()]).toEqual(['replaced', lines]);
});

test('a line of many MB is read, and one past the limit is skipped alone', () => {
  const { path, poll } = follow();
  const lengths = [9 * 2 ** 20, MAX_LINE_BYTES + 1, 3];
  for (const length of lengths) appendFileSync(path, Buffer.alloc(length + 1, 'x').fill('\n', length));
  expect(poll().map((line) => line?.length)).toEqual([lengths[0], undefined, 3]);
});

test('a FIFO and a symlink loop are named, and do not hang', () => {
  const [fifo, loop] = [follow(), follow()];
  makeFifo(fifo.path);
  symlinkSync(loop.path, loop.path);
  expect([fifo.poll(), loop.poll()]).toEqual(['not a regular file', expect.stringContaining('ELOOP')]);
});
