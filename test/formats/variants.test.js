import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { json, snapshot } from '../support/programs.js';

/** What is known of a home, but for where its records lie in their files. */
async function readAll(home) {
  const [state, report] = await Promise.all([
    snapshot(home),
    json(home, 'mishkan-watch', ['usage', '--by', 'session', '--json']),
  ]);
  const { sessions, sources } = state;
  return JSON.parse(
    JSON.stringify({ sessions, sources, report }, (key, value) => (key === 'offset' ? undefined : value)),
  );
}

function rewriteAll(folder, change) {
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) writeFileSync(path, change(readFileSync(path, 'utf8')));
  }
}

test.each([
  ['claude-home', '.claude', '.claude/projects'],
  ['codex/0.177', '.codex', '.codex'],
  ['codex/0.130', '.codex', '.codex'],
  ['gemini-home', '.gemini', '.gemini'],
  ['pi-home', '.pi', '.pi'],
])(
  '%s reads the same with a BOM, CRLF, blank lines, unknown fields and no last line end',
  async (name, root, logs) => {
    const home = scratchHome().copyFixture(name, root);
    const clean = await readAll(home);
    rewriteAll(
      home.path(logs),
      (text) =>
        `\ufeff\r\n${text.trimEnd().replace(/^\{"/gm, '{"später":"日本語","').replaceAll('\n', ' \r\n\r\n')}`,
    );
    expect(await readAll(home)).toEqual(clean);
  },
);

test('names outside ASCII are kept, and UTF-16 and CR line ends are refused by name', async () => {
  const home = scratchHome();
  const [one, wide] = [new FakeSession(home, { cwd: '/work/日本語 שלום é' }), new FakeSession(home)];
  one.append(one.call('c', 'Read', { file_path: '🧪/ü.ts' })).register();
  home.write(wide.file, Buffer.from(`\ufeff${JSON.stringify(wide.reply())}\r\n`, 'utf16le'));
  home.write('.claude/mishkan/logs/old-mac.jsonl', '{"type":"a"}\r{"type":"b"}\r');
  const { sessions, sources } = await snapshot(home);
  expect(sources.bus.problems).toEqual([expect.stringContaining('end in LF or CRLF')]);
  expect(sessions[one.id]).toMatchObject({
    project: '/work/日本語 שלום é',
    current_tool: { target: '🧪/ü.ts' },
  });
  expect(sources.transcripts.problems).toEqual([expect.stringContaining('not UTF-8 text')]);
});
