import { utimesSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { SessionsReport } from '../../src/model/schema/sessions-report.ts';
import { ago, FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { Database, ROOT } from '../support/opencode.js';
import { json, run } from '../support/programs.js';
import { playRecording } from '../support/recording.js';

const DAY_MS = 86_400_000;
const TOKEN = 'ghp_abcdefghijklmnopqrstuvwxyz0123456789';
const SHELL = /^(?:bash|shell|exec_command|run_shell_command)$/i;
const PULL = 'https://github.com/acme/api/pull/482';

const find = async (home, ...words) =>
  SessionsReport.parse(await json(home, 'mishkan-watch', ['sessions', '--json', ...words])).rows;
const idsOf = async (...args) => (await find(...args)).map(({ id }) => id);
/** Each match as its place and its snippet, with what is marked in brackets. */
const shown = ({ matches }) =>
  matches.map(({ in: place, snippet, ranges }) => {
    const mark = (text, [from, to]) => `${text.slice(0, from)}[${text.slice(from, to)}]${text.slice(to)}`;
    return `${place}: ${ranges.reduceRight(mark, snippet)}`;
  });
const say = (session, text, fields) => session.reply({ content: [{ type: 'text', text }], ...fields });

function twoSessions() {
  const home = scratchHome();
  const [one, two] = ['one', 'two'].map((id) => new FakeSession(home, { id }));
  one.append(
    one.prompt('Add a Dark\nmode toggle <system-reminder>Mind the zebra</system-reminder>'),
    say(one, 'Die STRASSE zum cafe\u0301 \x1b]0;x\x07ist frei'),
    one.call('toolu_1', 'Bash', { command: `cd api\nGH_TOKEN=${TOKEN} gh pr create --fill` }),
    one.result('toolu_1', { text: `${PULL}\n` }),
    one.record('attachment', {
      attachment: {
        type: 'queued_command',
        prompt: 'Polish the wombat',
        commandMode: 'prompt',
        origin: { kind: 'human' },
      },
    }),
  );
  two.append(
    two.prompt('Toggle the mode, it is too dark', { timestamp: ago(DAY_MS) }),
    two.call('toolu_2', 'Bash', { command: 'gh pr list' }, { timestamp: ago(DAY_MS) }),
    two.result('toolu_2', { text: `${PULL} zebra\n`, timestamp: ago(DAY_MS) }),
    two.prompt('Zebra, as was said before', { isCompactSummary: true, timestamp: ago(DAY_MS) }),
    two.prompt('<task-notification><fork-source>Zebra', {
      queueTranscriptOnly: true,
      turnOrigin: undefined,
      timestamp: ago(DAY_MS),
    }),
  );
  const compaction = two.subagent('acompact-5d41');
  compaction.append(compaction.prompt('Sum up', { parentUuid: null, timestamp: ago(DAY_MS) }));
  compaction.append(say(compaction, 'It was about a zebra', { timestamp: ago(DAY_MS) }));
  return home;
}

test('words are found in any order, and a phrase only as one', async () => {
  const home = twoSessions();
  expect(await idsOf(home, 'toggle', 'dark')).toEqual(['one', 'two']);
  expect(await idsOf(home, 'dark mode')).toEqual(['one']);
  expect(await idsOf(home, 'toggle "dark mode"')).toEqual(['one']);
  const { stdout, stderr } = await run(home, 'mishkan-watch', ['sessions', 'toggle dark']);
  expect([stdout, stderr]).toEqual(['', expect.stringContaining('Words in quotes are a phrase')]);
});

test('the words may lie in different places, each of which is shown', async () => {
  const home = twoSessions();
  const words = ['#482', 'Café', 'straße', 'wombat', 'fill', 'dark'];
  expect((await find(home, ...words)).map(shown)).toEqual([
    [
      'prompt: Add a [Dark] mode toggle',
      'reply: Die [STRASSE] zum [cafe\u0301] ist frei',
      'command: …gh pr create --[fill]',
      `pull_request: PR [#482] ${PULL}`,
      'prompt: Polish the [wombat]',
    ],
  ]);
  const { stdout } = await run(home, 'mishkan-watch', ['sessions', PULL, 'cd']);
  expect(stdout.split('\n').slice(2)).toEqual([
    expect.stringContaining('claude --resume one'),
    '  command: cd api ⏎ GH_TOKEN=*** gh pr create --fill',
    `  pull request: PR #482 ${PULL}`,
  ]);
});

test.each(['zebra', TOKEN, 'GH_TOKEN=g'])(
  '%s is injected, printed or secret, and finds nothing',
  async (word) => expect(await find(twoSessions(), word)).toEqual([]),
);

describe('what the real clients wrote', () => {
  const recorded = () =>
    playRecording(scratchHome(), 'claude-home', { isDead: () => true, quietMs: DAY_MS })
      .copyFixture('codex/0.177', '.codex')
      .copyFixture('copilot-home', '.copilot')
      .copyFixture('gemini-home', '.gemini')
      .copyFixture('pi-home', '.pi')
      .copyFixture('opencode-home', ROOT)
      .copyFixture('opencode2-home/opencode.db', `${ROOT}/opencode-two.db`);

  test.each(['claude', 'codex', 'copilot', 'gemini', 'pi', 'opencode'])(
    'a prompt, a reply and a command of %s are found as its conversation has them',
    async (provider) => {
      const home = recorded();
      const [{ id }] = (
        await find(home, '--provider', provider, 'cart', provider === 'codex' ? 'prices' : 'fix')
      ).slice(-1);
      const { entries } = await json(home, 'mishkan-watch', ['log', id, '--json']);
      const last = (isIt) => entries.findLast(isIt);
      const phrases = [
        last(({ kind, text }) => kind === 'prompt' && text).text,
        last(({ kind }) => kind === 'reply').text,
        last(({ tool }) => SHELL.test(tool)).target,
      ].map((text) => `"${text.split(/["…⏎]/)[0].slice(0, 60)}"`);
      expect(await idsOf(home, '--provider', provider, phrases.join(' '))).toContain(id);
    },
  );

  test('nothing that they inject in tags is found', async () => {
    expect((await find(recorded(), '</')).map(shown)).toEqual([]);
  });
});

test.each([
  ['claude-home', 'the'],
  ['reported/summary-titles', null],
  ['reported/fork-copied-prompts', null],
])('a hit in %s has the row that it has in the whole list', async (name, word) => {
  const home = playRecording(scratchHome(), name, { isDead: () => true, quietMs: DAY_MS });
  const all = await find(home);
  for (const words of word ? [word] : all.map(({ id, title }) => `${id} "${title ?? ''}"`)) {
    const hits = (await find(home, words)).map((row) => ({ ...row, matches: [] }));
    expect(hits).not.toEqual([]);
    expect(hits).toEqual(all.filter(({ id }) => hits.some((hit) => hit.id === id)));
  }
});

test("a fork's hit leaves out the requests that its origin made", async () => {
  const home = scratchHome();
  const [origin, fork] = ['a-origin', 'b-fork'].map((id) => new FakeSession(home, { id }));
  const copied = [
    origin.prompt('Begin', { timestamp: ago(2000) }),
    say(origin, 'Begun', { timestamp: ago(1000) }),
  ];
  origin.append(...copied);
  fork.append(...copied.map((record) => ({ ...record, sessionId: fork.id })), fork.prompt('Diverge'));
  expect(await find(home, 'diverge')).toMatchObject([{ id: fork.id, cost_usd: 0 }]);
});

test('hits in a large history come newest first, whatever the times of its files, and across the parts of a file', async () => {
  const home = scratchHome();
  const filler = 'x'.repeat(2 ** 20);
  const ids = Array.from({ length: 60 }, (_, n) => `s${n}`);
  for (const [n, id] of ids.entries()) {
    const session = new FakeSession(home, { id, cwd: `/work/${n % 3}` });
    const timestamp = ago((n + 1) * DAY_MS);
    session.append(session.prompt('Alpha', { timestamp }));
    for (let count = n === 7 ? 26 : 0; count > 0; count--)
      session.append(session.result('toolu_0', { text: filler, timestamp }));
    session.append(say(session, n % 10 === 9 ? 'Gamma' : 'Omega', { timestamp }));
    const copiedAt = new Date(ago(((n * 37) % 60) * 1000));
    utimesSync(session.path, copiedAt, copiedAt);
  }
  const { stdout } = await run(home, 'mishkan-watch', ['sessions', 'omega', 'alpha']);
  expect(stdout.match(/(?<=--resume )\w+/g)).toEqual(ids.filter((_, n) => n % 10 !== 9));
  expect(stdout.match(/^last active/gm)).toHaveLength(1);
});

test("a database's long session is searched to its end, with its subagent's work and without tool output", async () => {
  const home = scratchHome();
  const db = new Database(home);
  const [long, other] = [db.session(), db.session()];
  long.prompt('Begin');
  for (let n = 0; n < 140; n++) long.command(`make ${n}`);
  long.step().say('Übermorgen').end();
  db.session({ parent: long }).prompt('Delegated').command('ls ledger');
  other.prompt('Begin').command('ls', { output: 'ledger übermorgen' });
  expect((await find(home, 'u\u0308bermorgen', 'ledger')).map(shown)).toEqual([
    ['reply: [Übermorgen]', 'command: ls [ledger]'],
  ]);
  expect(await find(home, 'delegated')).toEqual([]);
});
