import { cpSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { findModel } from '../../src/prices/lookup.ts';
import { PriceList } from '../../src/prices/price-list.ts';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { json, run, snapshot, startDaemon } from '../support/programs.js';
import { playRecording } from '../support/recording.js';
import { fixture } from '../support/scratch.js';

const ONE = '11111111-1111-4111-8111-111111111111';
const SHOP = '.claude/projects/-home-dev-code-shop';
const reported = (name, options) => playRecording(scratchHome(), `reported/${name}`, options);

/** `[requests, tokens out]` by the first character of each session's id, on which the state and `usage` must agree. */
async function countsIn(home) {
  const { sessions } = await snapshot(home);
  const { rows } = await json(home, 'mishkan-watch', ['usage', '--json', '--by', 'session']);
  const counts = (entries) =>
    Object.fromEntries(
      entries.flatMap(([id, { requests, tokens_out }]) =>
        requests > 0 ? [[id[0], [requests, tokens_out]]] : [],
      ),
    );
  const inState = counts(Object.entries(sessions).map(([id, { usage }]) => [id, usage]));
  expect(counts(rows.map((row) => [row.key, row]))).toEqual(inState);
  return inState;
}

describe('a gateway that gives every reply one id', () => {
  const RIGHT = { 1: [2, 800], 2: [1, 200] };
  test.each([
    ['as reported', (text) => text],
    ['from an older client', (text) => text.replace(/"requestRef":"[^"]+",/g, '')],
    ['with request ids', (text) => text.replaceAll('"requestRef"', '"requestId"')],
    ['with a long id', (text) => text.replaceAll('"relay"', '"msg_00000000000000000000"')],
    [
      'with equal prompts in two sessions',
      (text) => text.replace(/"requestRef":"[^"]+",/g, '').replace(':120,', ':190,'),
    ],
  ])('%s', async (_name, edit) => {
    expect(await countsIn(reported('relay-constant-message-id', { edit }))).toEqual(RIGHT);
  });

  test("a fork's copies count once", async () => {
    const home = reported('relay-constant-message-id');
    const copy = readFileSync(home.path(`${SHOP}/${ONE}.jsonl`), 'utf8');
    const fork = ONE.replaceAll('1', '3');
    home.write(
      `${SHOP}/${fork}.jsonl`,
      copy.replaceAll(`"sessionId":"${ONE}"`, `"sessionId":"${fork}","requestSessionId":"${ONE}"`),
    );
    expect(await countsIn(home)).toEqual(RIGHT);
  });
});

describe("a subagent's last request, written before its final count", () => {
  test("takes the count from the parent's result", async () => {
    const home = reported('subagent-final-output');
    expect(await countsIn(home)).toEqual({ 1: [2, 647] });
    expect((await snapshot(home)).sessions[ONE].agents.a9c8716.usage.tokens_out).toBe(640);
  });

  test('also where it lies in the main file', async () => {
    const edit = (text) => text.replace('"output_tokens":640', '"output_tokens":6');
    expect(await countsIn(reported('inline-subagents', { edit }))).toEqual({ 1: [2, 647] });
  });

  test('for each run of a resumed agent, while the daemon watches, and for no other request', async () => {
    const home = scratchHome();
    const parent = new FakeSession(home, { id: ONE });
    const child = parent.append(parent.prompt()).subagent('a1');
    const request = (input_tokens) => child.reply({ usage: { input_tokens, output_tokens: 2 } });
    const result = (input_tokens, output_tokens) =>
      parent.result(`t${input_tokens}`, {
        toolUseResult: { agentId: 'a1', usage: { input_tokens, output_tokens } },
      });
    child.append(request(10), request(20));
    const { client } = await startDaemon(home);
    parent.append(result(20, 300), result(30, 4000));
    expect((await client.sync()).sessions[ONE].agents.a1.usage.tokens_out).toBe(302);
    child.append(request(30));
    expect((await client.sync()).sessions[ONE].agents.a1.usage.tokens_out).toBe(4302);
    expect(await countsIn(home)).toEqual({ 1: [3, 4302] });
  });
});

describe('model ids', () => {
  test("Bedrock's and Vertex's are priced and have a window", async () => {
    const home = reported('provider-model-ids');
    const sessions = Object.values((await snapshot(home)).sessions);
    expect(sessions.map(({ usage, context }) => [usage.cost_usd, context.window]).sort()).toEqual([
      [0.1, 200_000],
      [0.3, 200_000],
    ]);
    expect((await json(home, 'mishkan-watch', ['usage', '--json'])).totals.cost_usd).toBe(0.4);
  });

  test.each([
    ['anthropic.claude-opus-4-7', 5, 1e6],
    ['global.anthropic.claude-opus-4-6-v1[1m]', 5, 1e6],
    ['us-gov.anthropic.claude-3-5-haiku-20241022-v1:0', 0.8, 200_000],
    ['arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-haiku-4-5-20251001-v1:0', 1, 200_000],
    ['claude-3-5-sonnet-v2@20241022', 3, 200_000],
    ['claude-3-5-haiku-20241022', 0.8, 200_000],
    ['claude-mythos-5', 10, 1e6],
    ['arn:aws:bedrock:us-east-1:1:application-inference-profile/a1b2c3', undefined, undefined],
    ['us.anthropic.claude-sonnet-4-55-v1:0', undefined, undefined],
    ['my-claude-sonnet-4-5', undefined, undefined],
  ])('%s', (id, input, window) => {
    expect([findModel(id)?.periods.at(-1).input, new PriceList().window(id) ?? undefined]).toEqual([
      input,
      window,
    ]);
  });

  test('a misspelt key in models.json is named, and the keys beside it hold', async () => {
    const home = reported('provider-model-ids');
    home.write('.claude/mishkan/models.json', {
      'claude-haiku-4-5': { input: 2, ouput: 9, $note: 'ours', long_context: { above: 1e6, inptu: 1 } },
    });
    const { stdout, stderr } = await run(home, 'mishkan-watch', ['usage', '--json']);
    expect(JSON.parse(stdout).totals.cost_usd).toBe(0.5);
    expect(stderr.match(/\S+(?=: unknown key)/g)).toEqual([
      'claude-haiku-4-5.ouput',
      'claude-haiku-4-5.long_context.inptu',
    ]);
  });
});

describe('CLAUDE_CONFIG_DIR', () => {
  function homeWith(...folders) {
    const home = scratchHome();
    cpSync(fixture('reported/several-config-dirs'), home.home, { recursive: true });
    home.env.CLAUDE_CONFIG_DIR = folders.map((name) => home.path(name)).join(' , ');
    return home;
  }

  test('may list several folders, and absent ones', async () => {
    expect(await countsIn(homeWith('gone', 'a', 'b', 'a'))).toEqual({ 1: [1, 100], 2: [1, 20] });
  });

  test('is one folder if it exists with its comma', async () => {
    const home = homeWith('a,b');
    cpSync(home.path('b'), home.path('a,b'), { recursive: true });
    expect(await countsIn(home)).toEqual({ 1: [1, 100], 2: [1, 20] });
  });

  test('finds a process in a later folder, and is not answered by the daemon of the first alone', async () => {
    const home = homeWith('a');
    home.socket = home.path('a/mishkan/run/watch.sock');
    await startDaemon(home);
    home.env.CLAUDE_CONFIG_DIR += `,${home.path('b')}`;
    home.write('b/sessions/1.json', {
      pid: process.pid,
      sessionId: ONE,
      cwd: '/home/dev/code/shop',
      status: 'busy',
    });
    const { sessions } = await snapshot(home);
    expect(
      Object.values(sessions)
        .map(({ status }) => status)
        .sort(),
    ).toEqual(['busy', 'ended']);
  });
});
