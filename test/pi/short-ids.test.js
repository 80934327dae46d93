import { expect, test } from 'vitest';
import { shortenerOf } from '../../src/model/short-ids.ts';

test.each([
  [
    ['01a2ce61-5de4-7335', '01a2ce61-5b85-7730', 'abcdefab-1234-4000'],
    ['01a2ce61-5d', '01a2ce61-5b', 'abcdefab'],
  ],
  [
    ['opencode-1a2b3c4d', 'claude-4194304', 'pi-77', 'pi-771'],
    ['opencode-1a2b3c4d', 'claude-4194304', 'pi-77', 'pi-771'],
  ],
])('%j are shortened only as far as they stay unique', (ids, short) =>
  expect(ids.map(shortenerOf(ids))).toEqual(short),
);
