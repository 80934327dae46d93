import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ConfigFile } from '../../src/tail/config-file.ts';
import { entriesIn } from '../../src/actors/other-agents/entries.ts';
import { scratchHome } from '../support/home.js';

function load(text, mode = 0o644) {
  const path = scratchHome().write('config.json', text);
  chmodSync(path, mode);
  const file = new ConfigFile(path);
  const entries = entriesIn(file);
  return { entries, problems: file.problems.map((problem) => problem.replace(path, '')) };
}

test('comments, a BOM, CRLF, a last comma and an empty file read as a clean file does', () => {
  const { entries, problems } = load(
    '\ufeff{ // mine\r\n"agents": {"bot": {"process": ["a", "b"], "busy": "x",}}}',
  );
  expect([entries.get('b'), problems]).toMatchObject([{ name: 'bot', patterns: [{ source: 'x' }] }, []]);
  expect(load('').problems).toEqual([]);
});

test('each fault is named with its place, and loses nothing else', () => {
  const { entries, problems } = load(`{
"agnets": {},
"agents": {
"bot": { "wating": [], "busy": ["(", 7, "x*", "ok"] },
"claude": {},
"path": { "process": "/bin/path" },
"list": []
}}`);
  expect(problems).toEqual([
    expect.stringMatching(/^:2:1: agnets: unknown key; known are agents/),
    ':4:10: agents.bot.wating: unknown key; known are process, waiting, busy, idle',
    ':4:38: agents.bot.busy[1]: expected a text',
    ':4:33: agents.bot.busy[0]: not a pattern: Unterminated group',
    ':4:41: agents.bot.busy[2]: it matches every screen',
    ':5:11: agents.claude: its own files are read, so it needs no entry',
    ":6:22: agents.path.process: expected a program's name alone",
    ':7:9: agents.list: expected an object',
  ]);
  expect(entries.get('bot').patterns).toMatchObject([{ source: 'ok' }]);
});

test('what stands before and after a fault of syntax still counts', () => {
  const { entries, problems } = load('{"agents": {"a": {}\n"b": {}}}');
  expect([entries.has('a'), entries.has('b'), problems]).toEqual([
    true,
    true,
    [':2:1: not JSON (CommaExpected)'],
  ]);
});

test('a shipped entry can be changed in part, or switched off', () => {
  const { entries } = load('{"agents": {"aider": false, "qwen": {"process": "q"}}}');
  expect(['aider', 'qwen', 'droid'].map((name) => entries.has(name))).toEqual([false, false, true]);
  expect(entries.get('q').patterns).not.toEqual([]);
});

test.each([0o664, 0o646])('a file that others can write is refused', (mode) => {
  const { entries, problems } = load('{"agents": {"bot": {}}}', mode);
  expect([entries.has('bot'), entries.has('aider')]).toEqual([false, true]);
  expect(problems).toEqual([': not read, as others can write it; chmod go-w it']);
});
