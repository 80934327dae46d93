import { expect, test } from 'vitest';
import { unwrapped } from '../../src/status/wrapped.ts';

const SECRET = 'QZXQZJXQZQJZXQQZJXZQXJQZZXQJZQXZJQXQ';

/** The two ways in which clients wrap: anywhere, and at spaces unless a word is longer than a line. */
const WRAPS = [
  (text, width) => text.match(new RegExp(`.{1,${width}}`, 'g')),
  (text, width) => text.match(new RegExp(`.{1,${width}}(?: |$)|.{${width}}`, 'g')),
];

test.each([
  `./deploy.sh --env staging --password ${SECRET} && rm -rf build`,
  `cd app && GITHUB_TOKEN=${SECRET} ./release.sh && rm -rf build`,
  `./publish.sh ghp_${SECRET} --now && rm -rf build`,
  `curl -H "Authorization: Bearer ${SECRET}" localhost/x && rm -rf build`,
  `psql postgres://admin:${SECRET}@db.internal/shop && rm -rf build`,
])('no part of a secret is shown at any width: %s', (command) => {
  for (const wrap of WRAPS) {
    for (let width = 24; width < 90; width++) {
      const lines = wrap(command, width).map((line) => ` │ ${line}`);
      const shown = unwrapped(lines.join('\n'), width + 4);
      expect(shown, `${width}`).not.toMatch(/[QZXJ]/);
      expect(shown.replace(/[ ⏎]/g, ''), `${width}`).toMatch(/rm-rfbuild$/);
    }
  }
});

test('a line after a secret is a command of its own, and is shown', () => {
  expect(unwrapped(` export TOKEN=${SECRET}\n rm -rf build`, 200)).toBe('export TOKEN=*** ⏎ rm -rf build');
});
