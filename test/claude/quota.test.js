import { expect, test } from 'vitest';
import { QuotaState, reportsOfFact, reportsOfStatusLine } from '../../src/state/quota.ts';
import { ago, FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { run, snapshot, startDaemon } from '../support/programs.js';
import { runStatusLine, statusLineInput } from '../support/status-line.js';
import { openViewer } from '../ui/support.js';

const [MINUTE_MS, HOUR_MS] = [60_000, 3_600_000];
const say = (home, session, figures) => runStatusLine(home, statusLineInput(session, figures));
const percents = ({ quota }) => quota.claude?.windows.map(({ used_percent }) => used_percent);

test("a daemon follows the status lines, and an idle session's figure lowers nothing", async () => {
  const home = scratchHome();
  const { client } = await startDaemon(home);
  expect(client.state.quota).toEqual({});
  await say(home, 'busy', { fiveHour: 62 });
  await expect.poll(() => percents(client.state)).toEqual([62, 41]);
  await say(home, 'idle', { fiveHour: 20 });
  await say(home, 'last-window', { fiveHour: 99, resetsIn: -60 });
  expect(percents(await client.sync())).toEqual([62, 41]);
  await say(home, 'idle', { fiveHour: 63.5 });
  await expect.poll(() => percents(client.state)).toEqual([63.5, 41]);
  expect(client.state.sessions).toEqual({});
  expect((await snapshot(home, [])).quota).toEqual(client.state.quota);
  const summary = async (...args) => (await run(home, 'mishkan-watch', ['summary', ...args])).stdout;
  expect(await summary()).toMatch(/^\$0\.00 5h 64% ↻1h\d\dm 7d 41% ↻2d07h$/);
  expect(JSON.parse(await summary('--json')).quota).toEqual(client.state.quota);
});

test('a window is unknown from its reset on, with no new input', async () => {
  const home = scratchHome();
  const { client } = await startDaemon(home);
  const input = statusLineInput('one');
  input.rate_limits.five_hour.resets_at = Date.now() / 1000 + 2;
  await runStatusLine(home, input);
  await expect.poll(() => percents(client.state), { timeout: 15_000 }).toEqual([null, 41]);
});

function joined(...reports) {
  const quota = new QuotaState();
  quota.set('all', reports.flat());
  quota.update(2 * HOUR_MS);
  return percents({ quota: quota.value });
}
const window = (usedPercent) => ({ minutes: 300, usedPercent, resetsMs: 5 * HOUR_MS });
const line = (percent, seenMs, isFresh) =>
  reportsOfStatusLine({ account: 'claude', windows: [{ ...window(percent), seenMs, isFresh }] });
const fact = (percent, ms, limit = null) =>
  reportsOfFact('claude', { ms, limit, windows: [window(percent)] });

test('a figure falls only for one that is known to be newer, as after a change of plan', () => {
  expect(joined(line(80, 0, true), line(20, HOUR_MS, false))).toEqual([80]);
  expect(joined(line(80, 0, true), line(79, MINUTE_MS, true))).toEqual([80]);
  expect(joined(line(80, 0, true), line(20, HOUR_MS, true))).toEqual([20]);
  expect(joined(fact(5, 9, 'spark'), fact(20, 2), fact(80, 1))).toEqual([20, 5]);
});

test("the client's own window and cache expiry hold until a request outdates them", async () => {
  const home = scratchHome();
  const one = new FakeSession(home);
  const usage = { input_tokens: 190_000, cache_creation_input_tokens: 10 };
  one.append(one.prompt(), one.reply({ usage })).register({ status: 'idle' });
  const { client } = await startDaemon(home);
  const input = statusLineInput(one.id, { window: 200_000 });
  await runStatusLine(home, input);
  expect((await client.sync()).sessions[one.id]).toMatchObject({
    context: { window: 200_000 },
    cache_expires_at: new Date(input.prompt_cache.expires_at * 1000).toISOString(),
    warnings: [{ kind: 'context' }],
  });
  const reply = one.reply({ model: 'claude-opus-5-6', usage });
  one.append(reply);
  expect((await client.sync()).sessions[one.id]).toMatchObject({
    context: { window: 1e6 },
    cache_expires_at: new Date(Date.parse(reply.timestamp) + 5 * MINUTE_MS).toISOString(),
  });
});

test("the viewer shows the quota, when it runs out, who spent it and today's cost", async () => {
  // In this zone it is about noon.
  const offset = new Date().getUTCHours() - 12;
  const home = scratchHome({ TZ: `Etc/GMT${offset < 0 ? '' : '+'}${offset}` });
  const spend = (title, ...requests) => {
    const one = new FakeSession(home);
    const reply = ([usd, ms]) =>
      one.reply({ timestamp: ago(ms), usage: { input_tokens: usd * 250_000, output_tokens: 0 } });
    one.append({ type: 'custom-title', customTitle: title }, ...requests.map(reply));
  };
  // The window began three and a half hours ago.
  spend('Rewrite router', [100, 15 * HOUR_MS], [50, 4 * HOUR_MS], [20, 2 * HOUR_MS], [10, MINUTE_MS]);
  spend('Fix cart', [10, HOUR_MS]);
  await say(home, 'any', { fiveHour: 80 });
  const viewer = await openViewer(home);
  await viewer.waitFor(/5h 80% ↻1h\d\dm · 7d 41% ↻2d07h/);
  const screen = await viewer.tab('Usage');
  // $40 were 80%, so $10 are left, and the last 15 minutes took as much.
  expect(screen).toMatch(/claude 5h .* 80% +resets in 1h\d\dm · est\. full in 15m at this rate/);
  expect(screen).toMatch(
    /an estimate.*\n.* 75% +≈60% of limit +\$30\.00 +Rewrite router.*\n.* 25% +≈20% of limit +\$10\.00 +Fix cart/,
  );
  expect(screen).toMatch(/est\. cost +today.*\n +\$190\.00 +\$90\.00/);
});
