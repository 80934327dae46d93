import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { PAGES, pathOf, read } from './pages.js';

const withoutCode = (text) => text.replace(/^```[^]*?^```/gm, '');

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  [...withoutCode(read(page)).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function isBroken(link) {
  const [path, anchor] = link.split('#');
  return !existsSync(pathOf(path)) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
}

test.each([...PAGES, 'CHANGELOG.md'])('the links of %s, and the files that it names, exist', (page) => {
  const text = withoutCode(read(page));
  const links = [...text.matchAll(/\]\((?!https:)(.+?)\)/g)].map(([, link]) =>
    link.startsWith('#') ? page + link : join(dirname(page), link),
  );
  const files = text.match(/(?<=`)(?:src|test|bench|scripts|dist)\/[a-z\d/.-]+(?=`)/g) ?? [];
  expect([...links, ...files].filter(isBroken)).toEqual([]);
});

test('the pages that the code names exist', () => {
  // The demo makes up a project with docs of its own.
  const files = readdirSync(pathOf('src'), { recursive: true }).filter((name) =>
    /^(?!demo).*\.tsx?$/.test(name),
  );
  const links = [...files.map((name) => `src/${name}`), '.oxlintrc.json'].flatMap(
    (file) => read(file).match(/\bdocs\/[\w/-]+\.md(?:#[\w-]+)?/g) ?? [],
  );
  expect(links).not.toEqual([]);
  expect(links.filter(isBroken)).toEqual([]);
});

test('the README leads to every page', () => {
  const unlisted = PAGES.filter(
    (page) => /^docs\/[^/]+$/.test(page) && !read('README.md').includes(`(${page})`),
  );
  expect(unlisted).toEqual([]);
});
