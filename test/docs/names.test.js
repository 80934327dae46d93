// Checks the names in the manual that are written by hand against the code.
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { SHIPPED } from '../../src/actors/other-agents/shipped.ts';
import { DAEMON_COMMANDS, WATCH_COMMANDS } from '../../src/cli/commands/all.ts';
import { scratchHome } from '../support/home.js';
import { run } from '../support/programs.js';
import { PAGES, pathOf, read } from './pages.js';

const manual = PAGES.map(read).join('\n');
const sources = readdirSync(pathOf('src'), { recursive: true })
  .filter((name) => /\.tsx?$/.test(name))
  .map((name) => read(`src/${name}`))
  .join('\n');

const matches = (text, pattern) => [...new Set(text.match(pattern))].sort();

/** The names in the first column of the table that has this header. */
function namesUnder(page, header) {
  const [table] = read(page)
    .slice(read(page).indexOf(`| ${header} `))
    .split('\n\n');
  return table.split('\n').flatMap((row) => matches(row.split('|')[1], /(?<=`)[\w-]+(?=`)/g));
}

test.each([
  ['mishkan-watch', WATCH_COMMANDS],
  ['mishkan-watchd', DAEMON_COMMANDS],
])('every command of %s is shown, and only with options that it has', async (program, commands) => {
  const home = scratchHome();
  for (const command of Object.keys(commands)) {
    const calls = matches(manual, new RegExp(`${program} ${command}\\b[^\`'|#&\n]*`, 'g'));
    expect(calls, command).not.toEqual([]);
    const options = matches(calls.join(' '), /--[a-z-]+/g);
    if (options.length === 0) continue;
    const words = command === 'hooks' ? ['hooks', 'install'] : [command];
    const { stdout } = await run(home, program, [...words, '--help']);
    expect(matches(stdout, /--[a-z-]+/g), command).toEqual(expect.arrayContaining(options));
  }
});

test('the table of events has the types that the viewer can describe', () => {
  const described = matches(read('src/ui/event-text.ts'), /(?<=^ {2})\w+(?=: \(p)/gm);
  // It has no payload to describe.
  const types = [...described, 'interrupt'];
  expect(namesUnder('docs/protocol.md', 'Type').sort()).toEqual(types.sort());
});

test('the table of schemas has those that are shipped', () => {
  const listed = namesUnder('docs/protocol.md', 'Name').map((name) => `${name}.json`);
  expect(listed.sort()).toEqual(readdirSync(pathOf('dist/schema')).sort());
});

test('the variables in the setup page are ones that the code names', () => {
  const variables = matches(read('docs/setup.md'), /\b[A-Z]+(?:_[A-Z]+)+\b/g);
  expect(variables).toContain('CODEX_HOME');
  expect(variables.filter((name) => !sources.includes(name))).toEqual([]);
});

test('the agents that need no entry are those that are shipped', () => {
  const [sentence] = /These are known already:[^.]+/.exec(read('docs/products.md'));
  expect(matches(sentence, /(?<=`)[\w-]+(?=`)/g)).toEqual(SHIPPED.map(({ name }) => name).sort());
});
