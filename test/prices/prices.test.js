import { readFileSync } from 'node:fs';
import { calcPrice } from '@pydantic/genai-prices';
import Sqlite from 'libsql';
import { describe, expect, test } from 'vitest';
import { listedModels } from '#listed-prices';
import { ADDED_FIGURES, ADDED_MODELS } from '../../src/prices/additions.ts';
import { findModel } from '../../src/prices/lookup.ts';
import { PriceList } from '../../src/prices/price-list.ts';
import { FakeSession } from '../support/claude.js';
import { counts, FakeThread } from '../support/codex.js';
import { scratchHome } from '../support/home.js';
import { json, snapshot } from '../support/programs.js';

const NONE = {
  input: 0,
  output: 0,
  cacheRead: 0,
  cacheWrite5m: 0,
  cacheWrite1h: 0,
  webSearches: 0,
  speed: null,
};

function usd(model, charge, { at = '2026-12-15', overrides } = {}) {
  const nanoUsd = new PriceList(overrides).nanoUsd({ ...NONE, model, ...charge }, Date.parse(at));
  return nanoUsd === null ? null : nanoUsd / 1e9;
}

/** Each session's cost, in ascending order. The state and `usage` must agree on them. */
async function costsIn(home) {
  const { sessions } = await snapshot(home);
  const { rows } = await json(home, 'mishkan-watch', ['usage', '--json', '--by', 'session']);
  const costs = (usages) => usages.map(({ cost_usd }) => cost_usd).sort((a, b) => a - b);
  expect(costs(Object.values(sessions).map(({ usage }) => usage))).toEqual(costs(rows));
  return costs(rows);
}

function reported(name, folder) {
  const home = scratchHome();
  home.copyFixture(`reported/${name}/${folder}`, folder);
  return home;
}

describe('the built program', () => {
  test.each([
    ['codex-older-models', [0.1275, 0.3325, 0.425]],
    ['codex-price-history', [0.032, 0.16, 0.8]],
    ['codex-fast-before-gpt-6', [1.2, 2]],
  ])('%s', async (name, costs) => {
    expect(await costsIn(reported(name, '.codex'))).toEqual(costs);
  });

  test("Copilot's ids have Claude's prices in OpenCode, and the API's windows", async () => {
    const home = reported('opencode-copilot-model-ids', '.local');
    const path = home.path('.local/share/opencode/opencode');
    new Sqlite(`${path}.db`).exec(readFileSync(`${path}.sql`, 'utf8'));
    expect(await costsIn(home)).toEqual([0.3, 0.5]);
    const sessions = Object.values((await snapshot(home)).sessions);
    expect(Object.fromEntries(sessions.map(({ model, context }) => [model, context.window]))).toEqual({
      'claude-sonnet-4.6': 1e6,
      'claude-opus-4.5': 200_000,
    });
  });

  test("each of Codex's service tiers has its rate, and models.json gives one that is missing", async () => {
    const home = scratchHome();
    home.write('.claude/mishkan/models.json', { 'gpt-6.3-astra': { flex_multiplier: 0.25 } });
    const tiers = [
      ['gpt-5.4', 'scale'],
      ['gpt-5.4', 'flex'],
      ['gpt-6.3-astra', 'flex'],
      ['gpt-5.4', 'default'],
      ['gpt-5.4', 'fast'],
    ];
    for (const [model, service_tier] of tiers)
      new FakeThread(home)
        .prompt('Go', { model })
        .event('thread_settings_applied', { thread_settings: { model, service_tier } })
        .request(counts(100_000, 0));
    expect(await costsIn(home)).toEqual([null, 0.125, 0.2, 0.25, 0.5]);
  });

  test("a client's window is not taken to be the API's", async () => {
    const home = scratchHome();
    new FakeThread(home).add('turn_context', { model: 'gpt-5.4' }).request();
    for (const model of ['claude-sonnet-4-6', 'claude-opus-4-6', 'claude-opus-4-7', 'kimi-k3']) {
      const session = new FakeSession(home);
      session.append(session.reply({ model }));
    }
    home.write('.claude/mishkan/models.json', { 'claude-opus-4-6': { context_window: 500_000 } });
    const sessions = Object.values((await snapshot(home)).sessions);
    expect(Object.fromEntries(sessions.map(({ model, context }) => [model, context.window]))).toEqual({
      'gpt-5.4': null,
      'claude-sonnet-4-6': 200_000,
      'claude-opus-4-6': 500_000,
      'claude-opus-4-7': 1e6,
      'kimi-k3': null,
    });
  });
});

describe('the table', () => {
  test('every listed model costs what genai-prices itself says, by day, size and service tier', () => {
    const vendors = [
      'anthropic',
      'openai',
      'google',
      'x-ai',
      'deepseek',
      'minimax',
      'mistral',
      'moonshotai',
      'zai',
    ];
    const days = ['2025-01-01T12:00Z', '2026-07-29T23:59Z', '2026-08-21T00:00Z', '2027-01-01T02:00Z'];
    const priceOf = (id, usage, options) =>
      vendors.map((providerId) => calcPrice(usage, id, { ...options, providerId })).find(Boolean);
    for (const { ids, periods, fast_multiplier, flex_multiplier } of listedModels()) {
      // The rule of the first does not match its own id, and the second has an addition.
      if (ids[0] === 'magistral-small' || ids[0] === 'claude-sonnet-4-0') continue;
      const id = ids.find((each) => priceOf(each, {}));
      const cases = days.flatMap((at) => [50_000, 600_000].map((input) => ({ at, input, speed: null })));
      if (fast_multiplier) cases.push({ at: days.at(-1), input: 50_000, speed: 'fast' });
      if (flex_multiplier) cases.push({ at: days.at(-1), input: 50_000, speed: 'flex' });
      for (const { at, input, speed } of cases) {
        const cacheRead = periods[0].cache_read === undefined ? 0 : 2000;
        const usage = {
          input_tokens: input + cacheRead + 3000,
          output_tokens: 1000,
          cache_read_tokens: cacheRead,
          cache_write_tokens: 3000,
        };
        const options = {
          timestamp: new Date(at),
          priceContext: speed ? { service_tier: speed } : undefined,
        };
        const price = priceOf(id, usage, options);
        const ours = usd(id, { input, cacheRead, cacheWrite5m: 3000, output: 1000, speed }, { at });
        // It rounds some cached rates of the flex tier.
        expect(ours, `${id} ${at} ${input} ${speed}`).toBeCloseTo(
          price.total_price,
          speed === 'flex' ? 4 : 7,
        );
      }
    }
  });

  test('no id has two prices, no added model is listed, and every added figure is needed', () => {
    const listed = listedModels();
    const ids = [...listed.flatMap((model) => model.ids), ...Object.keys(ADDED_MODELS)];
    expect(ids.filter((id, index) => ids.indexOf(id) !== index)).toEqual([]);
    for (const [named, figures] of ADDED_FIGURES)
      for (const id of named) {
        expect(findModel(id), id).toMatchObject(figures);
        expect(listed.find((model) => model.ids.includes(id)) ?? {}, id).not.toMatchObject(figures);
      }
  });

  test.each([
    ['gpt-5-codex', 0.125],
    ['gpt-5.1-codex-max', 0.125],
    ['gpt-5.1-codex-mini', 0.025],
    ['gpt-5.2-codex', 0.175],
    ['gpt-6.3-astra', 0.8],
    ['gpt-6-sol-2026-09-22', 0.2],
    ['openai/gpt-5.4', 0.25],
    ['anthropic/claude-opus-5.6', 0.4],
    ['claude-fable-5.1', 1],
    ['MiniMax-M2.7', 0.03],
    ['gpt-5.3-codex-spark', null],
    ['gpt-5.44', null],
    ['claude-opus-4.55', null],
    ['claude-opus-4-5-turbo', null],
    ['moonshotai/kimi-k3:free', null],
    ['gpt-oss-20b', null],
    ['constructor', null],
  ])('100,000 input tokens of %s cost %s', (id, cost) => {
    expect(usd(id, { input: 100_000 })).toBe(cost);
  });

  test('a long prompt is dearer only where its model has that tier', () => {
    const long = { input: 1e6 };
    expect(
      ['gpt-6.3-astra', 'gpt-5.4', 'gpt-5.4-mini', 'claude-sonnet-4-20250514'].map((id) => usd(id, long)),
    ).toEqual([16, 5, 0.75, 6]);
    expect(['2026-03-12', '2026-03-13'].map((at) => usd('claude-opus-4-6', long, { at }))).toEqual([10, 5]);
  });

  test("fast mode multiplies the day's rate, and is unpriced where the vendor lists none", () => {
    expect(usd('gpt-5.6-sol', { input: 1e5, speed: 'fast' }, { at: '2026-08-01' })).toBe(1);
    const long = { input: 1e6, speed: 'fast' };
    expect([usd('gpt-5.6-sol', long), usd('gpt-5.5', long)]).toEqual([16, null]);
    expect(usd('gpt-5.5', long, { overrides: { 'gpt-5.5': { fast_multiplier: 3 } } })).toBe(30);
  });

  test('weekends are off-peak since DeepSeek made them so', () => {
    const days = ['08-22', '08-23', '08-28', '08-29', '08-30', '08-31'];
    const costs = days.map((day) => usd('deepseek-v4-pro', { input: 1e6 }, { at: `2026-${day}T07:00Z` }));
    expect(costs).toEqual([1.32, 0.66, 1.32, 0.66, 0.66, 1.32]);
    expect(usd('deepseek-flash', { input: 1e6 }, { at: '2026-09-12T02:00Z' })).toBe(0.15);
  });

  test('peak hours start with the price change that brought them', () => {
    const times = ['2026-08-16T02:00Z', '2026-08-17T02:00Z', '2026-08-17T04:00Z'];
    expect(times.map((at) => usd('deepseek-v4-pro', { input: 1e6 }, { at }))).toEqual([0.435, 1.32, 0.66]);
  });

  test("the client's own cost comes before the list price only for a model that many hosts serve", () => {
    const stated = { input: 1e5, statedUsd: 7 };
    expect([usd('kimi-k3', stated), usd('kimi-k3', { input: 1e5 }), usd('gpt-5.4', stated)]).toEqual([
      7, 0.3, 0.25,
    ]);
    expect(usd('kimi-k3', stated, { overrides: { 'kimi-k3': { input: 1 } } })).toBe(0.1);
  });

  test('models.json wins on every day, under the closest spelling, and prices no plainer one', () => {
    const overrides = {
      'gpt-5.6-sol': { input: 1 },
      'gpt-5.5': { input: 8 },
      'claude-sonnet-4-6': { input: 10 },
      'claude-opus-4-5': { input: 20 },
      'claude-opus-4.5': { input: 0 },
    };
    const cost = (id, at) => usd(id, { input: 1e5 }, { at, overrides });
    expect([cost('gpt-5.6-sol', '2026-08-01'), cost('openai/gpt-5.6-sol')]).toEqual([0.1, 0.1]);
    expect(['claude-sonnet-4.6', 'claude-opus-4.5', 'claude-opus-4-5'].map((id) => cost(id))).toEqual([
      1, 0, 2,
    ]);
    expect(usd('gpt-5.5', { cacheWrite5m: 1e5 }, { overrides })).toBe(1);
  });
});
