// Makes the manual's look-up tables from the code. `npm run docs` writes them; `npm test` fails if one is out of date.
import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { Request } from '../../src/protocol/requests.ts';
import { appKeys, labelOf } from '../../src/ui/app/keys.ts';
import { Tabs } from '../../src/ui/tabs/tabs.ts';
import { limitRows } from './limits.js';
import { PAGES, pathOf, read } from './pages.js';

const code = (text) => `\`${text}\``;

const keyRows = () =>
  [...new Tabs({}, {}).bindings, ...appKeys({})].map((binding) => [code(labelOf(binding)), binding.help]);

const requestRows = () =>
  Request.options.map(({ shape: { op, id: _id, ...fields }, description }) => [
    code(op.value),
    Object.keys(fields).map(code).join(', '),
    description,
  ]);

/** A page asks for one with `<!-- generated: NAME -->`, which stands before the table. */
const TABLES = {
  keys: [['Key', 'Does'], keyRows],
  limits: [['What', 'Limit', 'Past it'], limitRows],
  requests: [['`op`', 'Fields', 'Does'], requestRows],
};

function tableText(name) {
  const [header, rows] = TABLES[name];
  const lines = [header, header.map(() => '---'), ...rows()];
  return lines.map((cells) => `| ${cells.join(' | ')} |\n`).join('');
}

const GENERATED = /<!-- generated: (\w+) -->\n\n(?:\|.*\n)*/g;

test.each(Object.keys(TABLES))('one page has the table of %s, with no empty cell at the end', (name) => {
  expect(PAGES.filter((page) => read(page).includes(`<!-- generated: ${name} -->\n\n`))).toHaveLength(1);
  expect(TABLES[name][1]().filter((cells) => !cells.at(-1))).toEqual([]);
});

test.each(PAGES.filter((page) => read(page).match(GENERATED)))(
  'the tables of %s are current (npm run docs)',
  async (page) => {
    const filepath = pathOf(page);
    const text = read(page).replace(
      GENERATED,
      (_, name) => `<!-- generated: ${name} -->\n\n${tableText(name)}`,
    );
    await expect(await format(text, { ...(await resolveConfig(filepath)), filepath })).toMatchFileSnapshot(
      filepath,
    );
  },
);
