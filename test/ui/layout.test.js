import { readFileSync } from 'node:fs';
import stringWidth from 'string-width';
import { expect, test, vi } from 'vitest';
import { scratchHome } from '../support/home.js';
import { bash, liveSession, openViewer, showsTab, spawnAgent, TABS } from './support.js';

const NAMES = ['請求書レビュー担当', '🚀👩‍💻 shipper❤️', 'בְּצַלְאֵל', 'plain'];
/** What a tab's table has in the column after such a name. */
const AFTER_A_NAME = { Activity: /\bBash[ :]/g, Knowledge: /\? unknown/g };
const definition = (name) => `---\nname: "${name}"\ndescription: "${`${name} `.repeat(30)}"\n---\n`;

/** The recorded home, with live sessions, agents, skills and servers whose names are hard to measure. */
function worldlyHome() {
  const home = scratchHome().copyFixture('claude-home', '.claude');
  for (const [index, name] of NAMES.entries()) {
    const session = liveSession(home, name, { title: `${name} `.repeat(8) });
    const agent = spawnAgent(session, name, name.repeat(12));
    agent.append(
      ...bash(agent, `echo ${name.repeat(20)}`),
      ...bash(agent, name, { error: true, text: name.repeat(20) }),
    );
    home.write(`.claude/agents/${index}.md`, definition(name));
    home.write(`.claude/skills/s${index}/SKILL.md`, definition(name));
  }
  const agents = NAMES.map((alias) => ({ alias, role: alias, description: alias.repeat(20) }));
  home.write('.claude/mishkan/org/org.json', {
    groups: [{ id: 'g', label: NAMES[0], hebrew: NAMES[2], agents }],
  });
  const servers = NAMES.map((name) => [name, { command: 'never-run' }]);
  home.write('.claude/.claude.json', { mcpServers: Object.fromEntries(servers) });
  return home;
}

/** The cells at which a pattern matches in a row. */
const columnsOf = (row, pattern) =>
  [...row.matchAll(pattern)].map(({ index }) => stringWidth(row.slice(0, index)));

function expectSound(text, cols, rows, where) {
  const lines = text.split('\n');
  const said = `${where}\n${text}`;
  expect(lines, said).toHaveLength(rows);
  expect(lines[0], said).toMatch(/1 Live.*8 Skills/);
  expect(lines.at(rows >= 30 ? -2 : -1), said).toMatch(/est\. \$[\d.]+.* active.* all history/);
  expect(lines.at(-1).endsWith('q quit'), said).toBe(rows >= 30);
  let open = [];
  for (const row of lines.slice(1, rows >= 30 ? -2 : -1)) {
    // Only rules reach the last cell, so text that ran over would show there.
    expect(stringWidth(row), said).toBeLessThanOrEqual(/[═│]$/.test(row) ? cols : cols - 1);
    if (row.endsWith('═')) expect(stringWidth(row), said).toBe(cols);
    const down = columnsOf(row, /(?<!^)[│╤╞╡╪]/g);
    if (row.includes('╤') || (!/[│╞╡╪]/.test(row.slice(1)) && row.startsWith('══'))) open = down;
    else
      expect(
        down.filter((column) => open.includes(column)),
        said,
      ).toEqual(open);
  }
}

test('every tab fits every size, with its columns in line', async () => {
  const viewer = await openViewer(worldlyHome(), { args: ['--since', 'all'] });
  for (const [cols, rows] of [
    [120, 40],
    [80, 24],
    [200, 60],
  ]) {
    await viewer.resize(cols, rows);
    for (const tab of TABS) {
      await viewer.tab(tab);
      // Again if need be, as tmux can be caught in the middle of a frame or a resize.
      await vi.waitFor(async () => {
        const text = await viewer.screen();
        expectSound(text, cols, rows, `${tab} at ${cols}x${rows}`);
        if (!(tab in AFTER_A_NAME)) return;
        const starts = text.split('\n').flatMap((row) => columnsOf(row, AFTER_A_NAME[tab]));
        expect(starts.length, text).toBeGreaterThanOrEqual(NAMES.length);
        expect(new Set(starts).size, text).toBe(1);
      }, 20_000);
    }
  }
});

test('escape sequences in a title, command, path or name show as harmless text', async () => {
  const home = scratchHome();
  const evil = (word) => `${word}\x1b]2;owned\x07\x1b[2J\x1b[?1049l\x9b31m\r\u202e-end`;
  const session = liveSession(home, evil('dir'), { title: evil('title') });
  spawnAgent(session, evil('agent'));
  session.append(
    ...bash(session, evil('command')),
    session.call('w', 'Write', { file_path: evil('file'), content: 'x' }),
  );
  home.append(`.claude/mishkan/logs/${session.id}.jsonl`, {
    ts: new Date().toISOString(),
    session: session.id,
    type: 'custom',
    payload: { [evil('key')]: evil('value') },
  });
  const viewer = await openViewer(home, { cols: 200 });
  await viewer.tmux('pipe-pane', `cat > '${home.path('written')}'`);
  const screen = await viewer.waitFor(/value ?-end/);
  for (const word of ['dir', 'title', 'agent', 'file']) expect(screen).toMatch(new RegExp(`${word} ?-end`));
  expect(screen).toContain('command␛]2;owned');
  for (const [index, tab] of TABS.entries()) {
    await viewer.after(`${index + 1} Enter`, (text) => showsTab(tab)(text) && text.includes('DETAIL'));
  }
  await expect.poll(() => readFileSync(home.path('written'), 'utf8')).toContain('SKILLS');
  const ours = /\x1b\[(?:[\d;]*[mHGX]|\?2026[hl])/g;
  expect(readFileSync(home.path('written'), 'utf8').replace(ours, '')).not.toMatch(
    /[\x00-\x1f\x7f-\x9f\u202e]/,
  );
  expect(await viewer.tmux('display', '-p', '#{alternate_on} #{pane_title}')).toMatch(/^1 (?!owned)/);
});
